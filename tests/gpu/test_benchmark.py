"""The GPU benchmark's logic and its checks, on small tables through the double."""

import sys
from types import SimpleNamespace

import pytest

from benchmarks.gpu import cases, rivals, test_fits, test_products
from benchmarks.gpu.__main__ import main
from fastca import CA
from fastca.backends.gpu import cuda

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")


@pytest.fixture
def once(machine, monkeypatch):
    """Stands in for pytest-benchmark's fixture: everything runs once, and takes a second."""
    monkeypatch.setattr(cases, "SIZES", {"100M": (4e4, 1), "1B": (4e4, 2), "2.3B": (4e4, 3)})
    monkeypatch.setattr(cuda, "CELLS_PER_BLOCK", 50_000)
    stats = SimpleNamespace(stats=SimpleNamespace(min=1.0))
    yield SimpleNamespace(pedantic=lambda work, **_: work(), stats=stats, extra_info={})
    cases.case_of.cache_clear()


def test_fits_are_right(once):
    for how in "resident", "uploaded", "cpu":
        test_fits.test_100m(once, 10, how)
    for dtype in "float32", "float64":
        del once.extra_info["times_resident"]
        test_fits.test_100m_svds(once, 10, dtype)
        assert once.extra_info["times_resident"] == 1
        assert once.extra_info["residual"] < 2 * cases.TOL
    test_fits.test_1b(once, "resident")
    test_fits.test_beyond_32_bit_indices(once)
    assert once.extra_info["nonzeros"] > 100_000


def test_a_wrong_fit_is_noticed(once):
    case = cases.case_of("100M")
    with pytest.raises(AssertionError):
        case.check(CA(2, power=0.999).fit(case.on_gpu))


@pytest.mark.parametrize("way", rivals.PRODUCTS)
def test_products_are_right(once, way):
    for side in "table", "transpose":
        test_products.test_product(once, way, side, 8)
    assert once.extra_info["floor_seconds"] > 0


def test_the_command_fails_at_once_without_cupy(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert "not installed" in main(["--out", str(tmp_path / "figures.json")])
    assert not list(tmp_path.iterdir())
