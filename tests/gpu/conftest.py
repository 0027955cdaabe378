import pytest

from fastca.backends.gpu import devices as gpu
from tests.gpu import libraries


@pytest.fixture(params=libraries.LIBRARIES)
def cp(request, monkeypatch):
    """CuPy: first its double, then the real one."""
    libraries.use(request.param, monkeypatch)
    return gpu.cupy()


@pytest.fixture
def machine(monkeypatch):
    """The double alone, for what cannot be arranged or counted on a real machine."""
    return libraries.install_double(monkeypatch)
