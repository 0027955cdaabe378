"""Tables on a GPU, and on their way to one: checks, formats, labels and where results go."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from fastca import CA, Table
from fastca.backends.gpu.devices import cupy_sparse
from fastca.base.arrays import is_gpu_array, to_host
from tests.engine.dense_reference import topic_table
from tests.engine.test_properties import assert_same_points
from tests.gpu.libraries import upload

COUNTS = topic_table(0, 9, 7)
ROWS, COLUMNS = np.array(list("abcdefghi")), np.array(list("TUVWXYZ"))


def shuffled_halves(table):
    """Store every cell twice, with each row's cells out of order."""
    half = sp.csr_array(np.hstack([table[:, ::-1], table]) / 2)
    columns = np.r_[np.arange(table.shape[1])[::-1], np.arange(table.shape[1])]
    return sp.csr_array((half.data, columns[half.indices], half.indptr), shape=table.shape)


def with_wide_indices(table):
    matrix = sp.csr_array(table)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def with_strided_values(table):
    matrix = upload(sp.csr_array(table))
    matrix.data = upload(to_host(matrix.data).repeat(2))[::2]
    return matrix


ON_GPU = {
    **{
        form: lambda table, form=form: upload(sp.csr_array(table), form)
        for form in ("csr", "csc", "coo")
    },
    **{
        dtype: lambda table, dtype=dtype: upload(table.astype(dtype))
        for dtype in ("uint8", "int64", "float32")
    },
    "fortran": lambda table: upload(np.asfortranarray(table)),
    "sparse float32": lambda table: upload(sp.csr_array(table, dtype=np.float32)),
    "duplicates": lambda table: upload(shuffled_halves(table)),
    "int64 indices": lambda table: upload(with_wide_indices(table)),
    "strided": with_strided_values,
}
ON_HOST = {
    "integers": lambda table: sp.csr_array(table.astype(np.int64)),
    "csc": sp.csc_array,
    "duplicates": shuffled_halves,
    "int64 indices": with_wide_indices,
    "frame": pd.DataFrame,
}


def arrays_of(model):
    names = [field.name for field in fields(model.rows_) if field.name != "labels"]
    names += ["standard", "contributions", "cos2", "distances", "inertias", "active"]
    return [
        *(getattr(points, name) for points in (model.rows_, model.columns_) for name in names),
        *(model.singular_values_, model.explained_inertia_ratio_, model.solver_residuals_),
    ]


@pytest.mark.parametrize("power", [1, 0.5])
@pytest.mark.parametrize("kind", ON_GPU)
def test_a_table_on_the_gpu_stays_there(cp, kind, power):
    table, expected = ON_GPU[kind](COUNTS), CA(power=power).fit(COUNTS)
    model = CA(power=power).fit(table)
    assert model.device_ == "cuda:0"
    assert_same_points(model.rows_, expected.rows_)
    assert_same_points(model.project_columns(table), expected.columns_)
    outputs = model.transform(table), model.fit_transform(table), model.project_rows(table).cos2
    assert all(map(is_gpu_array, [*arrays_of(model), *outputs]))


@pytest.mark.parametrize("kind", ON_HOST)
def test_a_host_table_gives_host_results(cp, kind):
    table, expected = ON_HOST[kind](COUNTS), CA(power=0.5).fit(COUNTS)
    model = CA(power=0.5, device="cuda").fit(table)
    assert "on cuda:0" in str(model.summary())
    assert_same_points(model.rows_, expected.rows_)
    assert_same_points(model.project_columns(table), expected.columns_)
    outputs = model.transform(table), model.fit_transform(table), model.project_rows(table).cos2
    assert {type(array) for array in [*arrays_of(model), *outputs]} == {np.ndarray}


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_table_of_booleans(cp, form):
    present = (COUNTS % 2 == 1) | np.eye(9, 7, dtype=bool)
    assert_same_points(CA().fit(upload(form(present))).rows_, CA().fit(present).rows_)


@pytest.mark.parametrize("cell", [2**24 + 1, 2**40 + 1, 0.1])
def test_cells_that_float32_would_round_are_kept_exactly(cp, cell):
    table = np.array([[cell, 1], [2, 4]])
    assert CA(device="cuda").fit(table).total_count_ == pytest.approx(cell + 7, rel=1e-15)


@pytest.mark.parametrize("fitted_on", [np.asarray, upload], ids=["host", "gpu"])
@pytest.mark.parametrize("device", [None, "cpu", "cuda", "auto"])
def test_results_follow_their_table_whatever_computes(cp, fitted_on, device):
    model, expected = CA(device=device, coordinates="standard"), CA().fit(COUNTS).rows_
    model.fit(fitted_on(COUNTS))
    on_gpu = device == "cuda" or (fitted_on is upload and device != "cpu")
    assert model.device_ == ("cuda:0" if on_gpu else "cpu")
    assert is_gpu_array(model.rows_.principal) == (fitted_on is upload)
    for new in COUNTS, upload(shuffled_halves(COUNTS)):
        standard, points = model.transform(new), model.project_rows(new)
        assert is_gpu_array(standard) == is_gpu_array(points.principal) == (new is not COUNTS)
        assert_allclose(to_host(standard), expected.standard, atol=1e-10)
        assert_same_points(CA().fit(new, start=model).rows_, expected)


@pytest.mark.parametrize("shape", [(900, 400), (400, 900)], ids=["tall", "wide"])
@pytest.mark.parametrize("solver", ["lanczos", "randomized"])
@pytest.mark.filterwarnings("ignore:solver='randomized'")
def test_the_gpu_draws_the_cpus_picture(cp, shape, solver):
    """Far from convergence, only the same start block and sign rule give the same points."""
    table, settings = topic_table(0, *shape), {"solver": solver, "tol": 0.03, "max_iter": 50}
    if solver == "randomized":
        settings["max_iter"] = 1
    cpu, gpu = (CA(10, device=device, **settings).fit(table) for device in ("cpu", "cuda"))
    reseeded = CA(10, random_state=1, **settings).fit(table)
    assert gpu.n_iter_ == cpu.n_iter_
    assert_allclose(gpu.rows_.principal, cpu.rows_.principal, atol=1e-3)
    assert np.abs(reseeded.rows_.principal - cpu.rows_.principal).max() > 1e-2


@pytest.mark.parametrize("power", [1, 0.5])
@pytest.mark.parametrize("form", [sp.csr_array, shuffled_halves])
def test_the_callers_matrix_is_never_changed(cp, form, power):
    table = upload(form(COUNTS))
    before = {name: to_host(getattr(table, name)) for name in ("data", "indices", "indptr")}
    CA(power=power).fit(table).project_columns(table)
    for name, original in before.items():
        assert_array_equal(to_host(getattr(table, name)), original)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "fortran"])
@pytest.mark.parametrize(
    ("value", "cause"), [(-2, "Negative"), (np.nan, "NaN"), (np.inf, "infinit")]
)
def test_the_first_bad_cell_is_named(cp, kind, value, cause):
    table = COUNTS.copy()
    table[1], table[2, :4] = 0, 0
    table[2, 4] = table[5, 1] = value
    with pytest.raises(ValueError, match=f"{cause}.*row 'c', column 'X'"):
        CA().fit(ON_GPU[kind](table), row_labels=ROWS, column_labels=COLUMNS)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.ones(3), "two-dimensional"),
        (np.ones((0, 3)), "empty"),
        (np.ones((3, 3), complex), "Complex"),
        (np.zeros((3, 3)), "every cell is 0"),
        (sp.csr_array((3, 3)), "every cell is 0"),
        (np.array([[1, 2], [0, 0]]), "two non-empty rows"),
    ],
)
def test_bad_table(cp, table, message):
    with pytest.raises(ValueError, match=message):
        CA().fit(upload(table))


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(
    ("array", "position", "value"),
    [("indices", 3, 9), ("indices", 3, -1), ("indptr", 2, 10**6), ("indptr", -1, 10**6)],
)
def test_malformed_structure(cp, form, array, position, value):
    table = upload(sp.csr_array(COUNTS), form)
    assert table.has_canonical_format  # Cached by CuPy, and about to become untrue.
    getattr(table, array)[position] = value
    with pytest.raises(ValueError, match="malformed"):
        CA().fit(table)


def test_malformed_coordinates(cp):
    table = cupy_sparse().coo_matrix(sp.coo_array(COUNTS))
    table.row[0] = 99
    with pytest.raises(ValueError, match="malformed"):
        CA().fit(table)


@pytest.mark.parametrize("kind", ["csr", "csc", "int64"])
def test_projection_matches_labels_on_the_gpu(cp, kind):
    model = CA().fit(Table(upload(COUNTS), ROWS, COLUMNS))
    new = np.column_stack([COUNTS[:, :0:-1], COUNTS[:, 1:].sum(axis=1)])
    labels = np.array([*COLUMNS[:0:-1], "other"])
    with pytest.warns(UserWarning, match=r"1 of 7 columns.*50\.0% of the counts: 'other'"):
        projected = model.project_rows(Table(ON_GPU[kind](new), ROWS, labels))
    assert is_gpu_array(projected.principal)
    assert_same_points(projected, model.project_rows(COUNTS * (COLUMNS != "T")))
    reversed_rows = Table(ON_GPU[kind](COUNTS[::-1]), ROWS[::-1], COLUMNS)
    assert_same_points(model.project_columns(reversed_rows), model.columns_)


def test_masks_and_labels_may_be_on_the_gpu(cp):
    mask, years = np.arange(9) > 1, np.arange(2001, 2010)
    model = CA().fit(upload(COUNTS), subset_rows=upload(mask), row_labels=upload(years))
    assert_same_points(model.rows_, CA().fit(COUNTS, subset_rows=mask).rows_)
    assert_array_equal(model.rows_.labels, years)


def test_blocks_are_named_when_the_largest_is_a_long_chain(cp):
    chain = sp.eye_array(80, 79) + sp.eye_array(80, 79, k=-1)
    table = sp.block_diag([[[1, 1]], chain], format="csr")
    (note,) = CA().fit(upload(table)).notes_
    assert "its 2 blocks" in note
    assert "1 row (0) with 2 columns (0, 1)" in note
