import pytest

from fastca.backends import choose


@pytest.fixture(params=["plain", "fused"])
def place(request, monkeypatch):
    """Return a function that puts a host table where this backend will multiply it."""
    threshold = 0 if request.param == "fused" else float("inf")
    monkeypatch.setattr(choose, "FUSED_FROM_NONZEROS", threshold)
    return lambda table: table
