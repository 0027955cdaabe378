"""Options of the benchmarks, and the printing of their figures."""

from pathlib import Path

import pytest
import scipy.sparse as sp

from benchmarks.generate import shape_for, text_like
from tests.shared import SHARED


def pytest_addoption(parser):
    parser.addoption("--tables", type=Path, help="a folder of SciPy .npz tables to time fits on")
    parser.addoption("--axes", default="2,10,50", help="numbers of axes to time, with commas")


def pytest_generate_tests(metafunc):
    if "axes_to_time" in metafunc.fixturenames:
        axes = metafunc.config.getoption("--axes").split(",")
        metafunc.parametrize("axes_to_time", list(map(int, axes)), scope="module", ids=axes)


@pytest.fixture(scope="module")
def tables(pytestconfig):
    """The folder's tables above a million nonzeros, or generated ones if no folder was named."""
    folder = pytestconfig.getoption("--tables")
    paths = sorted((folder or SHARED / "tables").glob("*.npz"))
    found = {path.stem: sp.csr_array(sp.load_npz(path)) for path in paths}
    large = {name: table for name, table in found.items() if table.nnz > 10**6}
    if folder and not large:
        pytest.fail(f"{folder} has no .npz table above a million nonzeros")
    return large or {f"generated {size:.0e}": text_like(*shape_for(size)) for size in (2e6, 2e7)}


@pytest.fixture(autouse=True)
def _report_figures(request):
    """pytest-benchmark saves `extra_info` but never prints it, and the ratios are in there."""
    if "benchmark" not in request.fixturenames:
        yield
        return
    benchmark = request.getfixturevalue("benchmark")
    yield
    request.node.user_properties.extend(benchmark.extra_info.items())


def pytest_terminal_summary(terminalreporter):
    reports = [report for report in terminalreporter.getreports("") if report.when == "teardown"]
    for report in (report for report in reports if report.user_properties):
        terminalreporter.write_line(report.nodeid.removeprefix("benchmarks/"), bold=True)
        for name, value in report.user_properties:
            terminalreporter.write_line(f"    {name}: {_shown(value)}")


def _shown(value):
    if isinstance(value, dict):
        return ", ".join(f"{key} {_shown(item)}" for key, item in value.items())
    return f"{value:.3g}" if isinstance(value, float) else str(value)
