"""The few array operations that the array API standard leaves out."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, device

Array: TypeAlias = Any
"""A dense array of NumPy, CuPy or another array API library."""


def is_gpu_array(x: Any) -> bool:
    """Return whether `x` is a dense CuPy array, without importing CuPy."""
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(x, cupy.ndarray)


def is_gpu_table(X: Any) -> bool:
    """Return whether `X` is a dense or a sparse table of CuPy, without importing CuPy."""
    sparse = sys.modules.get("cupyx.scipy.sparse")
    return is_gpu_array(X) or (sparse is not None and sparse.issparse(X))


def is_lazy(x: Any) -> bool:
    """Return whether `x` is a Dask collection, without importing Dask."""
    return hasattr(type(x), "__dask_graph__")


def gathered(*arrays: Array) -> list[np.ndarray]:
    """Return the arrays on the host, having computed the lazy ones together."""
    if any(map(is_lazy, arrays)):
        arrays = sys.modules["dask"].compute(*arrays, traverse=False)
    return [to_host(x) for x in arrays]


def on_device_of(x: Array) -> AbstractContextManager[Any]:
    """Return a context in which to compute with `x`. CuPy computes on the current device only."""
    return sys.modules["cupy"].cuda.Device(x.device) if is_gpu_array(x) else nullcontext()


def to_host(x: Array) -> np.ndarray:
    """Return `x` as a NumPy array. Every trip from a device to the host passes through here."""
    if isinstance(x, np.ndarray | np.generic):
        return np.asarray(x)
    if is_gpu_array(x):
        return sys.modules["cupy"].asnumpy(x, order="A")
    if is_lazy(x):
        raise ValueError(
            f"This needs in memory a lazy Dask array of shape {x.shape}, which is never gathered "
            "unasked. Call its compute(), or fit with lazy_rows=False."
        )
    return np.from_dlpack(x)


def downloaded(X: Any) -> Any:
    """Return a NumPy or SciPy copy of a CuPy table, and anything else as it is."""
    return to_host(X) if is_gpu_array(X) else X.get() if is_gpu_table(X) else X


def like(values: Any, model: Array, dtype: Any = None) -> Array:
    """Return `values` in the library and on the device of `model`."""
    if is_lazy(model):  # Dask combines its arrays with those of the host.
        return values if is_lazy(values) else like(values, np.empty(0), dtype)
    if is_lazy(values) or (is_gpu_array(values) and not is_gpu_array(model)):
        values = to_host(values)
    return array_namespace(model).asarray(values, dtype=dtype, device=device(model))


def divide(numerator: Array | float, denominator: Array) -> Array:
    """Divide, giving 0 where the denominator is 0."""
    xp = array_namespace(denominator)
    return numerator / xp.where(denominator == 0, xp.inf, denominator)


def read_only(x: np.ndarray) -> np.ndarray:
    """Return a contiguous view through which `x` cannot be changed."""
    view = np.ascontiguousarray(x).view()
    view.flags.writeable = False
    return view


def peaks(x: Array) -> np.ndarray:
    """Return, on the host, the largest magnitude in each row of `x`."""
    xp = array_namespace(x)
    return to_host(xp.maximum(xp.max(x, axis=1), -xp.min(x, axis=1)))
