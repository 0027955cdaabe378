"""The `cupy` module: arrays, devices, memory and transfers."""

import weakref
from dataclasses import dataclass, field
from types import SimpleNamespace

import array_api_strict as xp
import numpy as np

Array = type(xp.asarray(0))
DEVICES = [xp.Device("device1"), xp.Device("device2")]


@dataclass
class Machine:
    """What a test may set, and what it may read afterwards."""

    capacity: float = 80e9
    most_cells: int = 2**31 - 1
    """Of a matrix that cuSPARSE will multiply or transpose."""
    driver: int = 13_000
    status: int = 0
    """The CUDA error that asking for a device gives."""

    current: list = field(default_factory=lambda: [0])
    allocations: dict = field(default_factory=dict)
    peak: int = 0
    uploaded: int = 0
    downloaded: int = 0
    scans: int = 0
    """Times that a sparse matrix was searched for duplicates."""

    @property
    def used(self):
        return sum(self.allocations.values())

    def allocate(self, array):
        while isinstance(array.base, np.ndarray):
            array = array.base
        if array.nbytes < 4096 or id(array) in self.allocations:
            return
        if self.used + array.nbytes > self.capacity:
            raise OutOfMemoryError(f"Out of memory allocating {array.nbytes:,} bytes.")
        self.allocations[id(array)] = array.nbytes
        self.peak = max(self.peak, self.used)
        weakref.finalize(array, self.allocations.pop, id(array))


machine = Machine()


class OutOfMemoryError(MemoryError):
    pass


class CompileException(Exception):
    pass


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


class _InstancesAreOnAGpu(type):
    def __instancecheck__(cls, x):
        return isinstance(x, Array) and x.device in DEVICES


class ndarray(metaclass=_InstancesAreOnAGpu):
    """No array's class derives from this one, so array-api-compat still picks strict functions."""


class Device:
    cusparse_handle = 1

    def __init__(self, device=None):
        device = machine.current[-1] if device is None else device
        self.id = DEVICES.index(device) if device in DEVICES else device

    def __enter__(self):
        machine.current.append(self.id)
        return self

    def __exit__(self, *exception):
        machine.current.pop()

    @property
    def mem_info(self):
        return machine.capacity - machine.used, machine.capacity

    def synchronize(self):
        pass


def memory_of(x):
    """Return the NumPy array behind a GPU array, as a kernel on the current device sees it."""
    if not isinstance(x, ndarray):
        raise TypeError(f"Expected a CuPy array, got {type(x)}")
    _require_current(x.device)
    return x._array


def on_gpu(values):
    """Wrap a kernel's result."""
    return Array._new(values, device=DEVICES[machine.current[-1]])


def _require_current(device):
    if device != DEVICES[machine.current[-1]]:
        raise ValueError("The device where the array resides is different from the current device")


def asarray(values, dtype=None):
    if isinstance(values, ndarray):
        is_here = values.device == DEVICES[machine.current[-1]]
        array = values if is_here else on_gpu(values._array.copy(order="K"))
    else:
        array = on_gpu(np.array(values, order="K"))
        machine.uploaded += array._array.nbytes
    return array if dtype is None else xp.astype(array, dtype, copy=False)


def _set(target, values):
    np.copyto(target._array, values, casting="no")
    machine.uploaded += values.nbytes


def asnumpy(x, order="C"):
    machine.downloaded += x._array.nbytes
    return x._array.copy(order=order)


def _count_devices():
    if machine.status:
        raise CUDARuntimeError(machine.status)
    return len(DEVICES)


def cupy_module():
    pool = SimpleNamespace(
        malloc=object(),
        free_bytes=lambda: 0,
        used_bytes=lambda: machine.used,
        get_limit=lambda: 0,
    )
    runtime = SimpleNamespace(
        CUDARuntimeError=CUDARuntimeError,
        CUDA_R_32F=0,
        getDeviceCount=_count_devices,
        driverGetVersion=lambda: machine.driver,
        getDeviceProperties=lambda _: {"name": b"test double"},
    )
    return SimpleNamespace(
        __version__="14.3.0",
        ndarray=ndarray,
        asarray=asarray,
        asnumpy=asnumpy,
        ascontiguousarray=lambda x: on_gpu(np.ascontiguousarray(memory_of(x))),
        empty=lambda shape, dtype: on_gpu(np.empty(shape, dtype)),
        ones=lambda shape: on_gpu(np.ones(shape)),
        get_default_memory_pool=lambda: pool,
        cuda=SimpleNamespace(
            Device=Device,
            compiler=SimpleNamespace(CompileException=CompileException),
            get_allocator=lambda: pool.malloc,
            memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
            runtime=runtime,
        ),
    )


def restrict_arrays(monkeypatch):
    """Add what CuPy forbids, or gets wrong in silence, to what the array API forbids."""
    new, assign, strict_asarray = Array._new, Array.__setitem__, xp.asarray

    def new_on_current_device(cls, x, /, device):
        array = new(x, device=device)
        if device in DEVICES:
            if x.base is None:  # A view needs no kernel.
                _require_current(device)
            machine.allocate(array._array)
        return array

    def assign_without_race(self, key, value):
        if isinstance(value, ndarray):
            target, source = self[key]._array, value._array
            same = target.__array_interface__ == source.__array_interface__
            if same:
                return
            if np.shares_memory(target, source):
                raise RuntimeError("CuPy copies between overlapping slices in no fixed order")
        assign(self, key, value)

    def asarray_by_copy(values, /, *, dtype=None, device=None, copy=None):
        if device not in DEVICES:
            return strict_asarray(values, dtype=dtype, device=device, copy=copy)
        with Device(device):
            return asarray(values, dtype)

    def counted(convert):
        def download(self):
            machine.downloaded += self._array.nbytes
            return convert(self)

        return download

    def no_export(self, **options):
        raise BufferError("Implicit conversion to a NumPy array is not allowed")

    def silent_cholesky(x):
        try:
            return on_gpu(np.linalg.cholesky(memory_of(x)))
        except np.linalg.LinAlgError:
            return on_gpu(np.tril(memory_of(x)))  # Finite, and wrong.

    monkeypatch.setattr(Array, "_new", classmethod(new_on_current_device))
    monkeypatch.setattr(Array, "__setitem__", assign_without_race)
    monkeypatch.setattr(Array, "__dlpack__", no_export)
    for name in "__bool__", "__int__", "__float__", "__index__":
        monkeypatch.setattr(Array, name, counted(getattr(Array, name)))
    pointer = property(lambda self: SimpleNamespace(ptr=self._array.ctypes.data))
    monkeypatch.setattr(Array, "data", pointer, raising=False)
    monkeypatch.setattr(Array, "set", _set, raising=False)
    monkeypatch.setattr(xp, "asarray", asarray_by_copy)
    monkeypatch.setattr(xp.linalg, "cholesky", silent_cholesky)
