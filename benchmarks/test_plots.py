"""Plots and the report of a million rows, from the fitted model to the finished file."""

from functools import cache
from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot

from benchmarks.generate import text_like
from benchmarks.timing import beside
from fastca import CA, report
from fastca.plot import contributions, factor_map, profiles
from fastca.stats import confidence_ellipses
from tests.plot.samples import artists, boxes_when_saved, overlapping_pairs

mpl.use("Agg")

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")

N_COLUMNS = 20_000


@cache
def fitted(n_rows):
    table = text_like(n_rows, N_COLUMNS, mean_length=12)
    labels = {
        "row_labels": [f"文書{i}" for i in range(n_rows)],
        "column_labels": [f"word{j}" for j in range(N_COLUMNS)],
    }
    return CA(10, regularization=1).fit(table, **labels), table


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def saved(ax):
    ax.figure.savefig(BytesIO(), format="png")
    return ax


def plain_scatter(model):
    _, ax = pyplot.subplots()
    for points in (model.rows_, model.columns_):
        ax.scatter(*points.principal[:, :2].T, s=2)
    return saved(ax)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("n_rows", [100_000, 1_000_000])
def test_map(benchmark, n_rows, grouped):
    model, _ = fitted(n_rows)
    groups = np.array([f"group {k}" for k in range(12)], object)[np.arange(n_rows) % 12]
    options = {"row_groups": groups} if grouped else {}
    # The peer is a bare scatter plot of the same points, without labels or fading.
    ax, _ = beside(
        benchmark, lambda: saved(factor_map(model, **options)), lambda: plain_scatter(model)
    )
    boxes = boxes_when_saved(ax)
    assert artists(ax, "density")
    assert len(boxes) >= 20
    assert overlapping_pairs(boxes) == 0
    assert benchmark.disabled or benchmark.stats["min"] < 3


@pytest.mark.parametrize("n_rows", [100_000, 1_000_000])
def test_report(benchmark, n_rows):
    html = benchmark.pedantic(report.render, fitted(n_rows), rounds=3)
    megabytes = benchmark.extra_info["megabytes"] = len(html.encode()) / 1e6
    assert megabytes < 10
    assert f"of {n_rows:,} rows" in html


def test_contributions(benchmark):
    model, _ = fitted(1_000_000)
    ax = benchmark.pedantic(lambda: saved(contributions(model, side="rows")), rounds=3)
    assert ax.patches[0].get_width() == pytest.approx(model.rows_.contributions[:, 0].max())


def test_profiles(benchmark):
    _, table = fitted(1_000_000)
    ax = benchmark.pedantic(lambda: saved(profiles(table)), rounds=3)
    assert len(ax.patches) == 15


def test_confidence_ellipses(benchmark):
    model, table = fitted(1_000_000)
    ellipses = benchmark.pedantic(confidence_ellipses, (model, table), rounds=3)
    np.testing.assert_allclose(ellipses.centres, model.rows_.principal[:, :2], atol=1e-3)
