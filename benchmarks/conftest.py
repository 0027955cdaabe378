"""Options of the benchmarks, and the printing of their figures."""

from pathlib import Path

import pytest

from tests.shared import SHARED


def pytest_addoption(parser):
    parser.addoption("--tables", type=Path, help="a folder of SciPy .npz tables to time fits on")
    parser.addoption("--axes", default="2,10,50", help="numbers of axes to time, with commas")


def pytest_generate_tests(metafunc):
    if "axes_to_time" in metafunc.fixturenames:
        axes = metafunc.config.getoption("--axes").split(",")
        metafunc.parametrize("axes_to_time", map(int, axes), scope="module", ids=axes)


@pytest.fixture(scope="session")
def table_files(pytestconfig):
    return sorted((pytestconfig.getoption("--tables") or SHARED / "tables").glob("*.npz"))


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
