"""CuPy for a test: the double or the real one, or a skip that says why not."""

import numpy as np
import pytest
import scipy.sparse as sp

from fastca import DeviceError
from fastca.backends import plain
from fastca.backends.gpu import cuda
from fastca.backends.gpu import devices as gpu

LIBRARIES = ["double", pytest.param("cupy", marks=pytest.mark.gpu)]


def install_double(monkeypatch):
    pytest.importorskip("array_api_strict")
    from tests.gpu import double

    return double.install(monkeypatch)


def require_gpu():
    try:
        return gpu.find_gpu()
    except DeviceError as error:
        pytest.skip(str(error))


def use(library, monkeypatch):
    """Make `library` the test's CuPy, with limits so low that small tables come in row blocks."""
    if library == "double":
        install_double(monkeypatch)
    else:
        require_gpu()
    monkeypatch.setattr(cuda, "CELLS_PER_BLOCK", 40_000)
    monkeypatch.setattr(plain, "CELLS_AT_A_TIME", 25_000)


def upload(table, form="csr"):
    """Put a host table on the current GPU as a user would. CuPy has no sparse integers."""
    if not sp.issparse(table):
        return gpu.cupy().asarray(np.asarray(table))
    floats = table if table.dtype.kind in "bf" else table.astype(np.float64)
    return getattr(gpu.cupy_sparse(), f"{form}_matrix")(floats)
