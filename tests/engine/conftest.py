import pytest

from fastca.backends import choose
from tests.gpu import libraries


@pytest.fixture(params=["plain", "fused", *libraries.LIBRARIES])
def place(request, monkeypatch):
    """Return a function that puts a host table where this backend will multiply it."""
    if request.param in ("double", "cupy"):
        libraries.use(request.param, monkeypatch)
        return libraries.upload
    threshold = 0 if request.param == "fused" else float("inf")
    monkeypatch.setattr(choose, "FUSED_FROM_NONZEROS", threshold)
    return lambda table: table
