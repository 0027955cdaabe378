"""What `device` means: where a table is multiplied, and where its results end up."""

import re
import sys
from collections.abc import Callable
from typing import Any

from fastca.backends.gpu.cuda import memory_needed
from fastca.backends.gpu.devices import Gpu, find_gpu, gpu_of
from fastca.base.arrays import Array, is_gpu_table, like, to_host
from fastca.base.errors import DeviceError, TooLargeError

AUTO_FROM_NONZEROS = 10_000_000
"""The CPU has about finished a smaller table by the time CuPy and CUDA have started."""

_AUTO_LEAVES_ROOM_FOR_AXES = 50


def check_device(device: Any) -> None:
    """Raise if `device` is misspelt, or names a GPU that cannot be used."""
    if device is None or device in ("cpu", "auto"):
        return
    find_gpu(_number(device))


def choose_gpu(device: Any, counts: Any, power: float) -> Gpu | None:
    """Return the GPU on which to multiply a sparse table, or None for the CPU."""
    if device == "cpu":
        return None
    if device in (None, "auto", "cuda") and is_gpu_table(counts):
        return find_gpu(gpu_of(counts).number)
    if device == "auto":
        return _gpu_if_it_pays(counts, power)
    return None if device is None else find_gpu(_number(device))


def is_row_blocks(counts: Any) -> bool:
    """Return whether validated counts lie on Dask's workers, without importing Dask."""
    module = sys.modules.get("fastca.backends.dask.row_blocks")
    return module is not None and isinstance(counts, module.RowBlocks)


def way_home(counts: Any) -> Callable[[Array], Array]:
    """Return the function that moves a result to where this sparse table is."""
    if is_row_blocks(counts):
        return lambda values: values
    return (lambda values: like(values, counts.data)) if is_gpu_table(counts) else to_host


def _number(device: Any) -> int | None:
    match = re.fullmatch("cuda(?::([0-9]+))?", device) if isinstance(device, str) else None
    if not match:
        raise ValueError(
            f"device must be 'cpu', 'cuda', 'cuda:N' (N from 0), 'auto' or None, got {device!r}"
        )
    return None if match[1] is None else int(match[1])


def _gpu_if_it_pays(counts: Any, power: float) -> Gpu | None:
    if counts.nnz < AUTO_FROM_NONZEROS:
        return None
    try:
        gpu = find_gpu()
    except (DeviceError, TooLargeError):
        return None
    needed = memory_needed(counts, power, _AUTO_LEAVES_ROOM_FOR_AXES)
    return gpu if needed <= gpu.free_bytes() else None
