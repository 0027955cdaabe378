"""Every kind of host input gives the same analysis, and bad input gets a clear error."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from fastca import CA, Table
from fastca.backends import choose
from tests.engine.dense_reference import dense_ca, topic_table

COUNTS = topic_table(0, 9, 7).astype(np.int64)
FRAME = pd.DataFrame(COUNTS, index=list("abcdefghi"), columns=list("TUVWXYZ"))


def unsorted(table):
    reverse = np.arange(table.shape[1])[::-1]
    flipped = sp.csr_array(table[:, reverse])
    return sp.csr_array((flipped.data, reverse[flipped.indices], flipped.indptr), shape=table.shape)


def doubled(table):
    half = sp.csr_array(table / 2)
    return sp.csr_array(
        (half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), shape=table.shape
    )


INPUTS = {
    **{
        name: getattr(sp, f"{name}_array")
        for name in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
    },
    "csr_matrix": sp.csr_matrix,
    "unsorted": unsorted,
    "duplicates": doubled,
    "lists": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda table: np.repeat(table, 2, axis=1)[:, ::2],
    **{
        name: (lambda table, name=name: table.astype(name))
        for name in ("uint8", "uint64", "float16", "float32", "object", ">i4")
    },
    "pandas": pd.DataFrame,
    "pandas nullable": lambda table: pd.DataFrame(table).astype("Int64"),
    "pandas object": lambda table: pd.DataFrame(table).astype(object),
    "pandas sparse": lambda table: pd.DataFrame.sparse.from_spmatrix(sp.csr_array(table * 1.0)),
    "polars": lambda table: pl.DataFrame(table, orient="row"),
    "Table": lambda table: Table(sp.csr_array(table)),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_input_kind(kind):
    model, expected = CA(power=0.5).fit(INPUTS[kind](COUNTS)), dense_ca(COUNTS, power=0.5)
    assert model.rows_.principal.dtype == np.float64
    assert_allclose(
        np.abs(model.rows_.principal), np.abs(expected.rows.principal[:, :2]), atol=1e-12
    )
    assert_allclose(model.total_inertia_, expected.total_inertia, rtol=1e-13)


@pytest.mark.parametrize("threshold", [0, np.inf], ids=["fused", "plain"])
@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "unsorted", "duplicates"])
def test_the_callers_arrays_are_never_changed(monkeypatch, kind, threshold):
    monkeypatch.setattr(choose, "FUSED_FROM_NONZEROS", threshold)
    table = INPUTS[kind](COUNTS * 1.0)
    arrays = [table.data, *(table.coords if kind == "coo" else (table.indices, table.indptr))]
    before = [array.copy() for array in arrays]
    model = CA().fit(table)
    assert_allclose(model.project_columns(table).principal, model.columns_.principal, atol=1e-12)
    assert_allclose(model.total_inertia_, dense_ca(COUNTS).total_inertia, rtol=1e-13)
    for array, original in zip(arrays, before, strict=True):
        assert_array_equal(array, original)
        assert array.flags.writeable


def test_duplicate_integers_do_not_wrap():
    cells = np.array([200, 200, 10, 30, 90], np.uint8), ([0, 0, 0, 1, 1], [0, 0, 1, 0, 1])
    assert CA().fit(sp.coo_array(cells)).total_count_ == 530


def test_labels_are_kept():
    frame = CA().fit(FRAME).rows_.to_frame()
    assert frame.index.tolist() == list("abcdefghi")
    assert_allclose(frame["contribution_2"].sum(), 1)
    assert CA().fit(pl.DataFrame(FRAME.to_dict("list"))).columns_.labels.tolist() == list("TUVWXYZ")
    mixed = [1, "1", ("a", 2), 2.5, None, "007", pd.Timestamp("2020-01-01")]
    assert CA().fit(COUNTS, column_labels=mixed).columns_.labels.tolist() == mixed


def test_projection_matches_labels_and_says_what_is_unknown():
    model = CA().fit(FRAME)
    new = FRAME.iloc[:2, ::-1].assign(other=FRAME.iloc[:2].sum(axis=1))
    with pytest.warns(UserWarning, match=r"1 of 8 columns.*50\.0% of the counts: 'other'"):
        projected = model.project_rows(new)
    assert projected.labels.tolist() == ["a", "b"]
    assert_allclose(projected.principal, model.rows_.principal[:2], atol=1e-12)
    assert_allclose(
        model.project_columns(FRAME.iloc[::-1]).principal, model.columns_.principal, atol=1e-12
    )
    assert_allclose(
        model.project_rows(FRAME.drop(columns="U")).principal, model.transform(FRAME.assign(U=0))
    )


def test_default_labels_are_matched_too_but_never_against_names():
    frame = pd.DataFrame(COUNTS)
    for fitted, new in (frame, frame.iloc[::-1]), (FRAME, frame), (COUNTS, FRAME):
        model = CA().fit(fitted)
        assert_allclose(model.project_columns(new).principal, model.columns_.principal, atol=1e-12)


@pytest.mark.parametrize("columns", [list("TUVWXYZ"), range(2001, 2008)], ids=["names", "years"])
def test_transform_refuses_reordered_columns(columns):
    frame = FRAME.set_axis(columns, axis=1)
    with pytest.raises(ValueError, match=r"feature names should match|differ from the fitted"):
        CA().fit(frame).transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (COUNTS[:, :3], "3 columns and the fitted one 7"),
        (FRAME.add_prefix("x"), "None of the new table's column labels"),
        (FRAME[["T", "T", "U"]], "cannot be matched by label.*'T'"),
    ],
)
def test_projection_that_cannot_be_matched(new, message):
    with pytest.raises(ValueError, match=message):
        CA().fit(FRAME).project_rows(new)


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array, sp.csc_array, sp.coo_array])
@pytest.mark.parametrize(
    ("value", "cause"),
    [(-2, "Negative"), (np.nan, "NaN"), (np.inf, "infinit"), (-np.inf, "infinit")],
)
def test_the_first_bad_cell_is_named(convert, value, cause):
    table = COUNTS.astype(float)
    table[2, 4] = table[5, 1] = value
    with pytest.raises(ValueError, match=f"{cause}.*row 'c', column 'X'"):
        CA().fit(convert(table), row_labels=FRAME.index, column_labels=FRAME.columns)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME.assign(name="x").astype({"name": "string"}), "Column 'name' holds text"),
        (FRAME.assign(name="x").astype(object), "text.*row 'a', column 'name'"),
        (pl.DataFrame({"name": ["x", "y"], "n": [1, 2]}), "Column 'name' holds text"),
        (pl.DataFrame({"m": [1, None], "n": [1, 2]}), "NaN.*row 1, column 'm'"),
        (FRAME.astype("Int64").shift(), "NaN.*row 'a', column 'T'"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), "NaN.*row 1, column 0"),
        ([[1, 2], [3, "4"]], "text.*row 1, column 1"),
        ([[1, 2], [3]], "differ in length"),
        ([1, 2, 3], "two-dimensional"),
        ([[1, 2], [0, 0]], "two non-empty rows"),
        ([[1, 0], [2, 0]], "two non-empty columns"),
        (np.zeros((3, 3)), "every cell is 0"),
        (np.full((2, 2), 1e308), "too extreme"),
    ],
)
def test_bad_table(table, message):
    with pytest.raises(ValueError, match=message):
        CA().fit(table)


@pytest.mark.parametrize("convert", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize(
    ("array", "position", "value"),
    [
        ("indices", 3, 9),
        ("indices", 3, -1),
        ("indptr", 2, 10**6),
        ("indptr", -1, 10**6),
        ("indptr", 0, -5),
    ],
)
def test_malformed_structure(convert, array, position, value):
    table = convert(COUNTS)
    assert table.has_canonical_format  # Cached by SciPy, and about to become untrue.
    getattr(table, array)[position] = value
    with pytest.raises(ValueError, match="malformed"):
        CA().fit(table)


def test_malformed_coordinates():
    table = sp.coo_array(COUNTS)
    table.coords[0][0] = 99
    with pytest.raises(ValueError, match="malformed"):
        CA().fit(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_labels": ["a"]}, "row_labels has length 1, but the table needs 9"),
        ({"column_labels": "TUVWXYZ"}, "sequence of labels"),
        ({"subset_rows": [0, 1]}, "not positions"),
        ({"subset_rows": ["a", "q"]}, "names 'q'"),
        ({"subset_rows": [True, False]}, "mask of length 2"),
        ({"subset_rows": []}, "no non-empty row"),
    ],
)
def test_bad_labels(options, message):
    with pytest.raises(ValueError, match=message):
        CA().fit(FRAME, **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 2.5),
        ("solver", "svd"),
        ("tol", 0),
        ("power", 0),
        ("regularization", -1),
        ("coordinates", "x"),
        ("n_jobs", 0),
        ("max_iter", 0),
        ("device", "tpu"),
    ],
)
def test_bad_parameter(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        CA(**{name: value}).fit(COUNTS)


@pytest.mark.parametrize(
    "settings", [{"n_components": None}, {"solver": "direct"}, {"n_components": 30_000}]
)
def test_what_cannot_fit_in_memory_is_refused(settings):
    n = 2_000_000
    with pytest.raises(ValueError, match=r"would need about [\d,.]+ GB"):
        CA(**settings).fit(sp.eye_array(n, format="csr"))


def test_a_huge_declared_shape_is_refused():
    with pytest.raises(ValueError, match=r"would need about [\d,.]+ GB"):
        CA().fit(sp.coo_array(([1, 1], ([0, 1], [0, 1])), shape=(10**13, 10**13)))


def test_a_vocabulary_is_not_taken_for_labels():
    with pytest.raises(ValueError, match=r"column_labels .* in the table's order"):
        CA().fit([[3, 1], [1, 3]], column_labels={"wine": 1, "beer": 0})


def test_a_mask_in_another_order_is_refused():
    table = pd.DataFrame([[30, 15, 5], [15, 20, 15], [5, 15, 30]], list("abc"))
    mask = pd.Series([True, True, False], table.index)
    assert CA().fit(table, subset_rows=mask).rows_.active.tolist() == mask.tolist()
    with pytest.raises(ValueError, match="subset_rows holds the labels in another order"):
        CA().fit(table, subset_rows=mask[::-1])


@pytest.mark.parametrize("by", ["age", ["sex", "age"]])
def test_a_crosstab_with_its_margins_is_refused(by):
    people = pd.DataFrame(
        np.random.default_rng(0).integers(3, size=(300, 3)), columns=["sex", "age", "drink"]
    )
    table = people.pivot_table(index=by, columns="drink", aggfunc="size")
    keys = [people[name] for name in np.atleast_1d(by)]
    with_margins = pd.crosstab(keys, people["drink"], margins=True)
    with pytest.raises(ValueError, match=r"The row .*All.* is the total of the others"):
        CA().fit(with_margins)
    with pytest.raises(ValueError, match=r"drop\(columns=\['All'\]\)"):
        CA().fit(with_margins.iloc[:-1])
    assert_allclose(
        CA().fit(Table(with_margins)).total_inertia_, CA().fit(table).total_inertia_ / 4
    )


def test_a_word_that_is_only_named_like_a_total_is_analysed():
    assert CA().fit(FRAME.rename(columns={"T": "all", "Z": "total"})).columns_.active.all()


def test_a_file_name_is_sent_to_the_reader():
    with pytest.raises(ValueError, match="read_table"):
        CA().fit("drinks.csv")
