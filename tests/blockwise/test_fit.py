"""A Dask table gives what the same table gives in memory."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from fastca import CA, Table
from fastca.backends import choose
from tests.blockwise.tables import (
    COUNTS,
    assert_same_fit,
    assert_same_points,
    from_blocks,
    in_blocks,
)
from tests.engine import hard_tables
from tests.engine.dense_reference import dense_ca

TERMS = np.array([f"term{number}" for number in range(220)], object)
DOCUMENTS = np.array([f"doc{number}" for number in range(400)], object)


def test_fit_is_the_one_in_memory(scheduler, lazy):
    options = {"power": 0.5, "regularization": 1.0}
    model = CA(4, solver="lanczos", lazy_rows=lazy, **options).fit(in_blocks(COUNTS))
    assert (model.solver_, model.device_) == ("lanczos", "dask")
    assert isinstance(model.rows_.principal, da.Array if lazy else np.ndarray)
    assert isinstance(model.columns_.principal, np.ndarray)
    assert_same_fit(model, CA(4, **options).fit(COUNTS))
    exact = dense_ca(COUNTS, **options).singular_values[:4]
    assert_allclose(model.singular_values_, exact, rtol=1e-7)


@pytest.mark.parametrize("solver", ["direct", "lanczos", "randomized"])
@pytest.mark.parametrize("n_rows", [400, 40], ids=["tall", "wide"])
def test_every_solver(solver, n_rows, lazy):
    counts = COUNTS[:n_rows] + (n_rows < 400)
    model = CA(3, solver=solver, max_iter=30, lazy_rows=lazy)
    assert_same_fit(model.fit(in_blocks(counts, (7, n_rows - 7))), CA(3).fit(counts))


def test_workers_use_the_fused_kernel_on_large_parts(monkeypatch):
    from fastca.backends.cpu.fused import FusedProducts

    calls, gram = [], FusedProducts.gram
    monkeypatch.setattr(choose, "FUSED_FROM_NONZEROS", 0)
    monkeypatch.setattr(FusedProducts, "gram", lambda *x: calls.append(1) or gram(*x))
    model = CA(3, solver="lanczos").fit(in_blocks(COUNTS))
    assert calls
    assert_same_fit(model, CA(3).fit(COUNTS))


HARD = hard_tables.cases()


# The two left out try the solver alone, at length.
@pytest.mark.parametrize("name", sorted(set(HARD) - {"seriation", "kronecker"}))
def test_hard_table(name):
    table, k = HARD[name]
    third = table.shape[0] // 3
    blocks = from_blocks([table[:third], table[third : 2 * third], table[2 * third :]])
    model, expected = CA(k, lazy_rows=True).fit(blocks), CA(k).fit(table)
    assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-7)
    rows = model.rows_.take(slice(None))
    assert_allclose(rows.distances, expected.rows_.distances, rtol=1e-7, atol=1e-14)
    unit = rows.standard * np.sqrt(rows.masses)[:, None]
    assert_allclose(unit.T @ unit, np.eye(model.n_components_), atol=1e-8)


def unknown_heights():
    padded = da.from_array(np.vstack([COUNTS, np.full((30, 220), -1)]), chunks=(90, 100))
    return padded[padded[:, 0] >= 0]


def duplicated(cells):
    once = sp.coo_array(cells / 2)
    return sp.coo_array((np.tile(once.data, 2), np.tile(once.coords, 2)), shape=cells.shape)


LAYOUTS = {
    "dense": lambda: da.from_array(COUNTS.astype(np.int16), chunks=(130, -1)),
    "dense with split columns": lambda: da.from_array(COUNTS, chunks=(130, 100)),
    "sparse with split columns": lambda: da.from_array(COUNTS, chunks=(130, 100)).map_blocks(
        sp.csr_matrix
    ),
    "one block": lambda: in_blocks(COUNTS, (400,)),
    "csr_array": lambda: in_blocks(COUNTS, kind=sp.csr_array),
    "csc": lambda: in_blocks(COUNTS, kind=sp.csc_matrix),
    "coo with duplicates": lambda: in_blocks(COUNTS, kind=duplicated),
    "unknown heights": unknown_heights,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_of_blocks(layout):
    model = CA(3).fit(LAYOUTS[layout](), row_labels=DOCUMENTS)
    assert_same_fit(model, CA(3).fit(COUNTS, row_labels=DOCUMENTS))


def test_empty_margins_keep_their_place(scheduler, lazy):
    counts = COUNTS.copy()
    counts[150:153] = counts[399] = counts[:, 5] = 0  # One block has rows but no cells.
    with pytest.warns(UserWarning, match=r"4 empty rows \(150, 151, 152 and 1 more\)"):
        model = CA(3, lazy_rows=lazy).fit(in_blocks(counts))
    with pytest.warns(UserWarning, match="empty"):
        assert_same_fit(model, CA(3).fit(counts))


def test_disconnected_blocks_are_named(streaming, lazy):
    counts = sp.block_diag([COUNTS[:390], [[1, 2], [3, 1], [1, 1]], np.ones((7, 3))]).toarray()
    counts = counts[np.random.default_rng(0).permutation(400)]
    model = CA(3, lazy_rows=lazy).fit(in_blocks(counts, (50,) * 8))
    assert "its 3 blocks" in model.notes_[0]
    assert model.notes_ == CA(3).fit(counts).notes_


def test_among_tied_rows_the_first_is_positive(lazy):
    counts = np.array([[15, 20, 15], [30, 15, 5], [5, 15, 30]])
    for table in counts, counts[:, ::-1], counts[[0, 2, 1]]:
        rows = CA(lazy_rows=lazy).fit(in_blocks(table, (2, 1))).rows_.take(slice(None))
        assert_allclose(rows.principal[:, 0], [0, 0.612372, -0.612372], atol=5e-7)


def test_subsets(scheduler, lazy):
    rows, columns = np.flatnonzero(np.arange(400) % 3), np.arange(220) % 2 > 0
    model = CA(3, subset_columns=columns, lazy_rows=lazy).fit(in_blocks(COUNTS), subset_rows=rows)
    assert_same_fit(model, CA(3, subset_columns=columns).fit(COUNTS, subset_rows=rows))
    assert "266 active rows" in str(model.summary())


def test_projection_and_transform(scheduler, lazy):
    options = {"power": 0.5, "coordinates": "standard"}
    model = CA(3, lazy_rows=lazy, **options).fit(in_blocks(COUNTS))
    expected = CA(3, **options).fit(COUNTS)
    new_rows, new_columns = COUNTS[::-1] + 1, COUNTS[:, :7] + 1
    coordinates = model.transform(in_blocks(new_rows))
    assert isinstance(coordinates, da.Array if lazy else np.ndarray)
    assert_allclose(coordinates, expected.transform(new_rows), atol=1e-4)
    assert_allclose(model.transform(new_rows), expected.transform(new_rows), atol=1e-4)
    assert_same_points(model.project_rows(in_blocks(new_rows)), expected.project_rows(new_rows))
    projected = model.project_columns(in_blocks(new_columns, (100, 300)))
    assert isinstance(projected.singular_values, np.ndarray)
    assert_same_points(projected, expected.project_columns(new_columns))


def test_fit_transform(lazy):
    coordinates = CA(3, lazy_rows=lazy).fit_transform(in_blocks(COUNTS))
    assert_allclose(coordinates, CA(3).fit_transform(COUNTS), atol=1e-4)


def test_new_columns_are_matched_by_label(scheduler):
    model = CA(3).fit(COUNTS, column_labels=TERMS)
    labels = np.array(["unknown", *TERMS[:0:-1]], object)
    with pytest.warns(UserWarning, match="Left out 1 of 220") as here:
        expected = model.project_rows(Table(COUNTS, None, labels))
    with pytest.warns(UserWarning, match="Left out 1 of 220") as there:
        actual = model.project_rows(Table(in_blocks(COUNTS), None, labels))
    assert str(there[0].message) == str(here[0].message)
    assert_same_points(actual, expected)


@pytest.mark.parametrize(
    ("value", "message"),
    [(-2, "row 253, column 130 is -2"), (np.nan, "row 253, column 130 is missing")],
)
def test_the_first_bad_cell_is_named_by_its_place_in_the_table(scheduler, value, message):
    counts = COUNTS.copy()
    counts[253, 130] = counts[390, 0] = value
    with pytest.raises(ValueError, match=message):
        CA().fit(da.from_array(counts, chunks=(90, 100)))


def test_a_bad_cell_is_named_by_its_labels():
    counts = unknown_heights()
    counts = da.where(counts == COUNTS.max(), np.inf, counts)
    row, column = np.argwhere(COUNTS.max() == COUNTS)[0]
    with pytest.raises(ValueError, match=f"row 'doc{row}', column 'term{column}' is infinite"):
        CA().fit(counts, row_labels=DOCUMENTS, column_labels=TERMS)


def stray_index():
    block = sp.csr_array(COUNTS)
    block.indices[3] = 220
    return from_blocks([sp.csr_array(COUNTS), block])


REFUSED = {
    "two-dimensional": lambda: da.ones(5),
    "The table is empty": lambda: (x := da.ones((4, 3), chunks=2))[x[:, 0] < 0],
    "every cell is 0": lambda: da.zeros((4, 3), chunks=2),
    "Complex data": lambda: da.ones((4, 3), dtype=complex),
    "indices outside the range": stray_index,
    r"block 1 .* shape \(3, 4\), not \(2, 4\)": lambda: from_blocks(
        [np.ones((2, 4)), np.ones((3, 4))], [(2, 4), (2, 4)]
    ),
    "DataFrame is not a table": lambda: pytest.importorskip("dask.dataframe").from_pandas(
        pd.DataFrame(COUNTS), npartitions=2
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_table_is_refused(message):
    with pytest.raises(ValueError, match=message):
        CA().fit(REFUSED[message]())
