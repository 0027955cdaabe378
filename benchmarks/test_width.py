"""Everything around the fit, through each interface, on tiny, large and ten times larger tables.

There is no peer here: each time is also given as a multiple of the plain CSR fit of its table.
"""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import fastca
from benchmarks.generate import shape_for, text_like
from benchmarks.peers import Residuals
from benchmarks.timing import fastest, python
from fastca import CA

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")

TABLES = {
    "tiny": lambda: sp.csr_array(np.random.default_rng(1).integers(1, 40, (12, 8))),
    "tall": lambda: text_like(*shape_for(2e6), seed=7),
    "tall x10": lambda: text_like(*shape_for(2e7), seed=7),
    "wide": lambda: text_like(3_000, 200_000, seed=7, mean_length=1000),
    "square": lambda: text_like(30_000, 30_000, seed=7),
    "thin": lambda: text_like(1_000_000, 12, seed=7, mean_length=5),
    "filled": lambda: text_like(8_000, 1_000, seed=7, mean_length=1000),
}


def unsorted(table):
    """As `CountVectorizer` leaves it."""
    flipped = table[:, ::-1]
    return sp.csr_array(
        (flipped.data, table.shape[1] - 1 - flipped.indices, flipped.indptr), table.shape
    )


SPARSE_FORMS = {
    "csr": lambda table: table,
    "csc": sp.csc_array,
    "coo": sp.coo_array,
    "unsorted": unsorted,
}
DENSE_FORMS = {
    "dense": lambda table: table.toarray(),
    "pandas": lambda table: pd.DataFrame(table.toarray()),
    "polars": lambda table: pl.DataFrame(table.toarray(), orient="row"),
}


@cache
def fitted(name):
    table = TABLES[name]()
    seconds, model = fastest(lambda: CA(10).fit(table), patience=60)
    assert Residuals(table).errors(model.singular_values_, model.columns_.standard).max() < 2e-5
    return table, model, seconds


def timed(benchmark, name, run):
    rounds = {"tiny": 50, "tall x10": 2}.get(name, 3)
    answer = benchmark.pedantic(run, rounds=rounds)
    if benchmark.stats:
        benchmark.extra_info["of the fit"] = benchmark.stats.stats.min / fitted(name)[2]
    return answer


@pytest.mark.parametrize(
    ("name", "form"),
    [(name, form) for name in TABLES for form in SPARSE_FORMS]
    + [(name, form) for name in ("tiny", "thin", "filled") for form in DENSE_FORMS],
)
def test_fit(benchmark, name, form):
    table, expected, _ = fitted(name)
    given = (SPARSE_FORMS | DENSE_FORMS)[form](table)
    model = timed(benchmark, name, lambda: CA(10).fit(given))
    assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-7)


def relabelled(table):
    """The same table with its columns in reverse, so that they must be matched by label."""
    return fastca.Table(table[:, ::-1], None, np.arange(table.shape[1])[::-1])


# Each feature: what prepares its input, and what gives the points' principal coordinates back.
FEATURES = {
    "transform": (None, lambda model, table: model.transform(table)),
    "transform one row": (lambda table: table[:1], lambda model, row: model.transform(row)),
    "project_rows": (None, lambda model, table: model.project_rows(table).principal),
    "project by label": (relabelled, lambda model, table: model.project_rows(table).principal),
    "to_frame": (None, lambda model, _: model.rows_.to_frame().filter(like="principal")),
}


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("name", TABLES)
def test_rows(benchmark, name, feature):
    (table, model, _), (prepare, run) = fitted(name), FEATURES[feature]
    given = prepare(table) if prepare else table
    rows = timed(benchmark, name, lambda: run(model, given))
    assert_allclose(rows, model.rows_.principal[: len(rows)], atol=1e-9)


@pytest.mark.parametrize("name", TABLES)
def test_project_columns(benchmark, name):
    table, model, _ = fitted(name)
    columns = timed(benchmark, name, lambda: model.project_columns(table))
    assert_allclose(columns.distances, model.columns_.distances, rtol=1e-9)


@pytest.mark.parametrize("name", TABLES)
def test_cos2(benchmark, name):
    rows = fitted(name)[1].rows_
    assert timed(benchmark, name, lambda: rows.cos2).sum(axis=1).max() < 1 + 1e-6


@pytest.mark.parametrize("name", TABLES)
def test_summary(benchmark, name):
    model = fitted(name)[1]
    assert "converged" in timed(benchmark, name, lambda: str(model.summary()))


@pytest.mark.parametrize("name", TABLES)
def test_save_and_load(benchmark, tmp_path, name):
    model, path = fitted(name)[1], tmp_path / "model.fastca"
    loaded = timed(benchmark, name, lambda: model.save(path) or fastca.load(path))
    assert np.array_equal(loaded.rows_.principal, model.rows_.principal)


@pytest.mark.parametrize("name", ["__version__", "CA", "TextCA", "MCA", "stats", "plot"])
def test_import(benchmark, name):
    code = f"import fastca; print(fastca.{name})"
    assert benchmark.pedantic(python, ("-c", code), rounds=2).strip()


@pytest.mark.parametrize("kernels", ["cached", "compiled first"])
def test_command(benchmark, tmp_path, kernels):
    table, model, _ = fitted("tall")
    sp.save_npz(tmp_path / "table.npz", table)
    cache_folder = {} if kernels == "cached" else {"NUMBA_CACHE_DIR": str(tmp_path)}
    arguments = "-m", "fastca", "fit", tmp_path / "table.npz", "-k", 10
    printed = benchmark.pedantic(python, arguments, cache_folder)
    assert f"{model.singular_values_[0]:.6f}" in printed
