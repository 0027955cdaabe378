"""Finding a GPU that works, and saying what is missing when there is none."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from fastca.base.arrays import is_gpu_array
from fastca.base.errors import DeviceError, TooLargeError, counted
from fastca.base.memory import in_gigabytes

_INSTALL = (
    'In your clone of fastca, run pip install ".[cuda13]", or ".[cuda12]" if nvidia-smi shows '
    "CUDA 12."
)
_OR_CPU = "To compute without a GPU, use device='cpu'."
_NO_DEVICE = 100  # cudaErrorNoDevice


def cupy() -> ModuleType:
    try:
        return import_module("cupy")
    except ImportError as error:
        missing = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
        state = "is not installed" if missing else f"cannot be imported ({str(error).strip()})"
        raise DeviceError(f"A GPU needs CuPy, which {state}. {_INSTALL} {_OR_CPU}") from error


def cupy_sparse() -> ModuleType:
    return import_module("cupyx.scipy.sparse")


@dataclass(frozen=True)
class Gpu:
    """A CUDA device, numbered as CuPy does."""

    number: int

    def __str__(self) -> str:
        return f"cuda:{self.number}"

    def free_bytes(self) -> float:
        """Return what can still be allocated; no limit under an allocator with its own reserve."""
        cp = cupy()
        pool = cp.get_default_memory_pool()
        if cp.cuda.get_allocator() != pool.malloc:
            return float("inf")
        with cp.cuda.Device(self.number) as device:
            free, limit = device.mem_info[0] + pool.free_bytes(), pool.get_limit()
            return min(free, limit - pool.used_bytes()) if limit else free

    def require_memory(self, n_bytes: float, purpose: str, remedy: str) -> None:
        if n_bytes > (free := self.free_bytes()):
            raise TooLargeError(
                f"{purpose} would need about {in_gigabytes(n_bytes)} of GPU memory, "
                f"and {self} has {in_gigabytes(free)} free. {remedy}"
            )

    @contextmanager
    def at_work(self, advice: str) -> Iterator[None]:
        """Make this the current device, on which CuPy allocates and computes."""
        cp = cupy()
        try:
            with cp.cuda.Device(self.number):
                yield
        except cp.cuda.memory.OutOfMemoryError as error:
            raise TooLargeError(f"{self} ran out of GPU memory. {error} {advice}") from error


def gpu_of(table: Any) -> Gpu:
    """Return the GPU that holds a CuPy table."""
    return Gpu(cupy().cuda.Device((table if is_gpu_array(table) else table.data).device).id)


def find_gpu(number: int | None = None) -> Gpu:
    """Return this GPU, by default the current one, or raise `DeviceError`."""
    cp = cupy()
    try:
        n_devices = cp.cuda.runtime.getDeviceCount()
    except cp.cuda.runtime.CUDARuntimeError as error:
        raise DeviceError(f"{_why_no_device(cp, error.status)} ({error}). {_OR_CPU}") from error
    number = cp.cuda.Device().id if number is None else number
    if number >= n_devices:
        raise DeviceError(
            f"There is no cuda:{number}: CUDA sees {counted(n_devices, 'GPU')}, numbered from 0."
        )
    gpu = Gpu(number)
    with gpu.at_work(f"Other programs may be using it. {_OR_CPU}"):
        _load_libraries(cp, gpu)
    return gpu


def _why_no_device(cp: ModuleType, status: int) -> str:
    if status == _NO_DEVICE:
        return "The NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    version = cp.cuda.runtime.driverGetVersion()
    if not version:
        return "No NVIDIA driver was found. Install one, or start the container with its GPUs"
    return (
        f"CuPy cannot use the NVIDIA driver, which supports CUDA {version // 1000}. "
        "Install the extra of that version (cuda12 or cuda13) alone, or update the driver"
    )


def _load_libraries(cp: ModuleType, gpu: Gpu) -> None:
    """CuPy loads cuSPARSE, cuBLAS and its compiler on first use, which would be in mid-fit."""
    try:
        import_module("cupyx.cusparse")
        square = cp.ones((2, 2))
        square @ square
    except (ImportError, OSError, RuntimeError, cp.cuda.compiler.CompileException) as error:
        cause = " ".join(str(error).split())
        raise DeviceError(
            f"CuPy cannot compute on {gpu} ({cause}). If a CUDA library is missing: {_INSTALL}"
        ) from error
