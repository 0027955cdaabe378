"""Identities that every correspondence analysis satisfies, and the rules for axes and signs."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from fastca import CA
from fastca.base.arrays import to_host
from tests.engine.dense_reference import signs_towards, topic_table


@pytest.fixture(params=range(4))
def table(request):
    shape = np.random.default_rng(request.param).integers(6, 40, 2)
    return topic_table(request.param, *shape)


def assert_same_points(actual, expected, signs=1, atol=1e-10):
    actual, expected = actual.to_host(), expected.to_host()
    assert_allclose(actual.principal * signs, expected.principal, atol=atol)
    assert_allclose(actual.distances, expected.distances, atol=1e-12)


@pytest.mark.parametrize("factor", [1e-200, 0.1, 7, 1e200])
def test_scaling_changes_only_chi_squared(place, table, factor):
    plain, scaled = CA(3).fit(place(table)), CA(3).fit(place(table * factor))
    assert_same_points(scaled.rows_, plain.rows_)
    assert_same_points(scaled.columns_, plain.columns_)
    assert_allclose(scaled.total_inertia_, plain.total_inertia_, rtol=1e-13)
    assert_allclose(scaled.total_count_, plain.total_count_ * factor, rtol=1e-13)


@pytest.mark.parametrize("factor", [1e-60, 1e60])
def test_cells_beyond_the_range_of_float32(place, factor):
    table = topic_table(0, 300, 200)
    plain, scaled = (CA(solver="lanczos").fit(place(table * by)) for by in (1, factor))
    assert_same_points(scaled.rows_, plain.rows_, atol=1e-4)


def test_transposing_swaps_the_sides(place, table):
    model, flipped = CA(3).fit(place(table)), CA(3).fit(place(table.T))
    signs = signs_towards(to_host(model.rows_.principal), to_host(flipped.columns_.principal))
    assert_same_points(flipped.columns_, model.rows_, signs)
    assert_same_points(flipped.rows_, model.columns_, signs)


def test_merging_rows_of_equal_profile_moves_nothing(place, table):
    split = np.vstack([0.3 * table[:1], table[1:], 0.7 * table[:1]])
    model, other = CA(3).fit(place(table)), CA(3).fit(place(split))
    signs = signs_towards(to_host(model.columns_.principal), to_host(other.columns_.principal))
    assert_same_points(other.columns_, model.columns_, signs)
    assert_same_points(other.rows_.take(slice(-1)), model.rows_, signs)


def test_all_axes_reproduce_the_chi_squared_distances(place, table):
    model = CA(None).fit(place(table))
    scaled = table / table.sum(axis=1, keepdims=True) / np.sqrt(table.sum(axis=0) / table.sum())
    assert_allclose(pdist(to_host(model.rows_.principal)), pdist(scaled), rtol=1e-10)
    assert_allclose(to_host(model.rows_.cos2).sum(axis=1), 1, rtol=1e-10)
    assert_allclose(to_host(model.explained_inertia_ratio_).sum(), 1, rtol=1e-12)


def test_both_transition_formulas_hold(place, table):
    model = CA(3).fit(place(table))
    rows, columns = model.rows_.to_host(), model.columns_.to_host()
    for counts, points, other in (table, rows, columns), (table.T, columns, rows):
        profiles = counts / counts.sum(axis=1, keepdims=True)
        assert_allclose(profiles @ other.standard, points.principal, atol=1e-11)


@pytest.mark.parametrize("settings", [{}, {"power": 0.5, "regularization": 2}])
def test_active_points_project_onto_themselves(place, table, settings):
    model = CA(3, **settings).fit(place(table))
    for projected, fitted in (
        (model.project_rows(place(table)), model.rows_),
        (model.project_columns(place(table)), model.columns_),
    ):
        assert_same_points(projected, fitted)
        assert_allclose(to_host(projected.masses), to_host(fitted.masses), rtol=1e-13)
        assert not to_host(projected.active).any()
        assert not to_host(projected.contributions).any()


@pytest.mark.parametrize("shape", [(400, 200), (200, 400)], ids=["tall", "wide"])
@pytest.mark.parametrize("coordinates", ["principal", "standard"])
def test_transform_equals_fit_transform_beyond_the_tolerance(place, shape, coordinates):
    table = place(topic_table(0, *shape))
    model = CA(10, solver="lanczos", tol=1e-3, coordinates=coordinates)
    fitted = to_host(model.fit_transform(table))
    assert_array_equal(fitted, to_host(getattr(model.rows_, coordinates)))
    assert_allclose(to_host(model.transform(table)), fitted, atol=1e-12)


def test_the_row_that_contributes_most_is_positive(place, table):
    rows = CA(None).fit(place(table)).rows_.to_host()
    leaders = rows.contributions.argmax(axis=0)
    assert np.all(rows.principal[leaders, np.arange(len(leaders))] > 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("solver", ["direct", "lanczos"])
def test_the_first_of_tied_rows_is_positive(place, solver, seed):
    half = topic_table(0, 150, 100)
    mirrored = np.block([[half, 0.01 * half], [0.01 * half, half]])
    rows = CA(1, solver=solver, random_state=seed).fit(place(mirrored)).rows_.to_host()
    assert np.all(rows.principal[:150] > 0)


@pytest.mark.parametrize("solver", ["direct", "lanczos"])
def test_empty_points_keep_their_place(place, solver):
    table = topic_table(0, 300, 200)
    padded = np.insert(np.insert(table, [0, 7], 0, axis=0), 3, 0, axis=1)
    settings = {"solver": solver, "regularization": 1}
    with pytest.warns(UserWarning, match=r"2 empty rows \(0, 8\) and 1 empty column") as caught:
        model = CA(**settings).fit(place(padded))
    assert len(caught) == 1
    assert "2 empty rows" in str(model.summary())
    expected = CA(**settings).fit(place(table))
    for points, full in (
        (model.rows_.to_host(), expected.rows_),
        (model.columns_.to_host(), expected.columns_),
    ):
        assert_same_points(points.take(~points.empty), full, atol=1e-4)
        absent = points.take(points.empty)
        for values in absent.masses, absent.principal, absent.cos2, absent.distances, absent.active:
            assert not values.any()


def test_counts_in_a_column_that_was_empty_are_not_in_a_new_profile(place):
    table = np.pad(topic_table(0, 8, 6), ((0, 0), (0, 1)))
    with pytest.warns(UserWarning, match="empty column"):
        model = CA().fit(place(table))
    new = np.vstack([table[0], np.zeros(7)])
    new[:, -1] = 50
    projected = model.project_rows(place(new)).to_host()
    assert_same_points(projected.take([0]), model.rows_.take([0]))
    assert projected.empty.tolist() == [False, True]
    assert not projected.principal[1].any()


def test_points_outside_a_subset_are_projected(place, table):
    rows, columns = np.arange(len(table)) > 1, np.arange(table.shape[1]) > 1
    model = CA(subset_columns=columns).fit(place(table), subset_rows=rows)
    assert_array_equal(to_host(model.rows_.active), rows)
    assert not model.columns_.take(~columns).contributions.any()
    profiles = table / table.sum(axis=1, keepdims=True) - table.sum(axis=0) / table.sum()
    expected = profiles[:, columns] @ model.columns_.take(columns).standard
    assert_allclose(to_host(model.rows_.principal), expected, atol=1e-11)
    assert_same_points(model.project_columns(place(table)), model.columns_)


def test_a_subset_has_as_many_axes_as_points(place):
    assert CA(None, subset_columns=[0, 2, 4]).fit(place(topic_table(0, 20, 9))).n_components_ == 3


def test_an_independent_table_has_no_axes(place):
    table = place(np.outer([1, 2, 3], [4, 5, 6, 7]))
    model = CA().fit(table)
    assert model.transform(table).shape == model.rows_.cos2.shape == (3, 0)
    assert "no axes" in str(model.summary())


def test_the_summary_names_small_blocks(place):
    table = sp.block_diag([topic_table(0, 9, 7), [[3, 1]], [[2], [2]]], format="coo", dtype=float)
    # A stored zero links nothing.
    table = sp.csr_array(
        (np.append(table.data, 0), (np.append(table.row, 0), np.append(table.col, 9)))
    )
    model = CA(3).fit(place(table), row_labels=list("abcdefghijkl"))
    assert_allclose(to_host(model.singular_values_)[:2], 1, rtol=1e-12)
    (note,) = model.notes_
    assert "1 row ('j') with 2 columns (7, 8); 2 rows ('k', 'l') with 1 column (9)" in note
    assert "regularization" in note


@pytest.mark.parametrize("shape", [(400, 200), (200, 400)], ids=["tall", "wide"])
def test_a_misleading_start_does_not_change_the_result(place, shape):
    table = topic_table(0, *shape)
    other = CA(3).fit(place(topic_table(1, *shape)))
    model = CA(3, solver="lanczos").fit(place(table), start=other)
    assert_same_points(model.rows_, CA(3, solver="direct").fit(place(table)).rows_, atol=1e-4)
