"""Every solver, on every backend, against the dense reference."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from benchmarks.generate import text_like
from fastca import CA, ConvergenceError
from fastca.base.arrays import to_host
from tests.engine import hard_tables
from tests.engine.dense_reference import dense_ca, signs_towards, topic_table
from tests.shared import shared_path

HARD = hard_tables.cases()
# For singular values, and for coordinates relative to the largest on their axis.
TOLERANCES = {"direct": (1e-10, 1e-10), "lanczos": (1e-7, 1e-4)}


def assert_matches(model, expected, solver, rows=slice(None), columns=slice(None)):
    for_values, for_points = TOLERANCES[solver]
    k = model.n_components_
    assert model.solver_ == solver
    assert_allclose(to_host(model.singular_values_), expected.singular_values[:k], rtol=for_values)
    assert_allclose(model.total_inertia_, expected.total_inertia, rtol=1e-12)
    signs = signs_towards(expected.rows.standard, model.rows_.take(rows).standard)
    for points, truth in (
        (model.rows_.take(rows), expected.rows),
        (model.columns_.take(columns), expected.columns),
    ):
        for name in "masses", "distances", "inertias":
            assert_allclose(getattr(points, name), getattr(truth, name), rtol=1e-11)
        for name, sign in (
            ("principal", signs),
            ("standard", signs),
            ("contributions", 1),
            ("cos2", 1),
        ):
            wanted = getattr(truth, name)[:, :k]
            largest = np.abs(wanted).max(axis=0)
            assert_allclose(
                getattr(points, name) * sign / largest, wanted / largest, rtol=0, atol=for_points
            )


@pytest.mark.parametrize("solver", TOLERANCES)
@pytest.mark.parametrize("shape", [(400, 220), (220, 400)], ids=["tall", "wide"])
@pytest.mark.parametrize(
    "settings", [{}, {"power": 0.5, "regularization": 1.0}], ids=["textbook", "text"]
)
def test_solver_matches_dense_svd(place, solver, shape, settings):
    table = topic_table(1, *shape)
    model = CA(5, solver=solver, **settings).fit(place(table))
    assert model.n_components_ == 5
    assert_matches(model, dense_ca(table, **settings), solver)


@pytest.mark.parametrize("solver", TOLERANCES)
def test_subset_of_both_sides_matches_dense_svd(place, solver):
    table = topic_table(2, 500, 400)
    rows, columns = np.arange(500) % 3 > 0, np.arange(400) % 2 > 0
    model = CA(4, solver=solver, subset_columns=columns).fit(place(table), subset_rows=rows)
    assert_matches(model, dense_ca(table, rows=rows, columns=columns), solver, rows, columns)


def test_randomized_converges_given_passes_and_warns_without(place):
    table = topic_table(1, 400, 220)
    expected = dense_ca(table).singular_values[:3]
    with pytest.warns(UserWarning, match="approximate"):
        rough = CA(3, solver="randomized", max_iter=2).fit(place(table))
    assert "approximate" in str(rough.summary())
    assert_allclose(to_host(rough.singular_values_), expected, rtol=0.05)
    exact = CA(3, solver="randomized", max_iter=30).fit(place(table))
    assert_allclose(to_host(exact.singular_values_), expected, rtol=1e-7)


@pytest.mark.parametrize("tol", [1e-3, 1e-5, 1e-9])
def test_reported_residuals_are_the_true_ones(place, tol):
    table = topic_table(3, 400, 220)
    model = CA(12, solver="lanczos", tol=tol).fit(place(table))
    S, columns = dense_ca(table).S, model.columns_.to_host()
    V, values = columns.standard * np.sqrt(columns.masses)[:, None], to_host(model.eigenvalues_)
    residuals = np.linalg.norm(S.T @ (S @ V) - V * values, axis=0) / values
    assert_allclose(to_host(model.solver_residuals_), residuals, rtol=1e-3, atol=1e-13)
    assert residuals.max() <= tol


@pytest.mark.parametrize("solver", ["auto", "lanczos"])
def test_running_out_of_passes_raises(place, solver):
    with pytest.raises(ConvergenceError, match="max_iter"):
        CA(solver=solver, max_iter=5).fit(place(HARD["seriation"][0]))


@cache
def hard_reference(name):
    return dense_ca(HARD[name][0])


@pytest.mark.parametrize("solver", ["auto", "lanczos", "direct"])
@pytest.mark.parametrize("name", HARD)
def test_hard_table(place, name, solver):
    (table, k), expected = HARD[name], hard_reference(name)
    model = CA(k, solver=solver).fit(place(table))
    values = to_host(model.singular_values_)
    assert len(values) == min(k, len(expected.singular_values))
    assert_allclose(values, expected.singular_values[:k], rtol=TOLERANCES[model.solver_][0])
    assert_allclose(model.total_inertia_, expected.total_inertia, rtol=1e-9, atol=1e-28)
    for points, truth in (
        (model.rows_.to_host(), expected.rows),
        (model.columns_.to_host(), expected.columns),
    ):
        assert_allclose(points.distances, truth.distances, rtol=1e-7, atol=1e-14)
        unit = points.standard * np.sqrt(points.masses)[:, None]
        assert_allclose(unit.T @ unit, np.eye(len(values)), atol=1e-8)
        for axis, value in enumerate(values):
            # Where a singular value repeats, only the subspace is defined.
            tied = truth.standard[:, np.abs(expected.singular_values - value) < 1e-7 * value]
            actual = points.standard[:, axis]
            within = tied @ (tied.T @ (points.masses * actual))
            assert np.abs(actual - within).max() < 1e-3 * np.abs(actual).max()


@pytest.mark.parametrize("name", ["duplicate_rows", "independent"])
def test_randomized_drops_null_axes(place, name):
    table, k = HARD[name]
    model = CA(k, solver="randomized").fit(place(table))
    assert_allclose(
        to_host(model.singular_values_), hard_reference(name).singular_values, rtol=1e-7
    )


@pytest.mark.parametrize("n_components", [12, None])
@pytest.mark.parametrize("shape", [(340, 310), (310, 340)], ids=["tall", "wide"])
def test_a_spectrum_that_falls_through_rounding_level(place, shape, n_components):
    gaps = np.subtract.outer(*(np.linspace(0, 1, length) for length in shape))
    table = np.exp(-((gaps / 0.4) ** 2))
    model = CA(n_components).fit(place(table))
    expected = dense_ca(table).singular_values[:n_components]
    assert expected[-1] < 1e-7
    assert_allclose(to_host(model.singular_values_), expected, rtol=1e-7, atol=1e-13)
    for points in model.rows_, model.columns_:
        assert_allclose(to_host(points.contributions).sum(axis=0), 1, rtol=1e-3)


def test_the_rounding_of_long_sums_stays_in_the_null_axis(place):
    table = text_like(300_000, 12, seed=7, mean_length=5)
    model = CA(None).fit(place(table))
    assert_allclose(to_host(model.singular_values_), dense_ca(table).singular_values, rtol=1e-10)


def test_three_by_two(place):
    model = CA(5).fit(place(np.array([[30, 15], [20, 30], [10, 25]])))
    assert model.n_components_ == 1
    assert_allclose(model.total_inertia_, 24 / 245, rtol=1e-14)
    assert_allclose(model.total_inertia_ * model.total_count_, 624 / 49, rtol=1e-14)
    assert_allclose(to_host(model.explained_inertia_ratio_), [1], rtol=1e-14)


def test_three_by_three(place):
    model = CA().fit(place(np.array([[30, 15, 5], [15, 20, 15], [5, 15, 30]])))
    rows = model.rows_.to_host()
    assert_allclose(to_host(model.singular_values_), [0.5, 0.1], rtol=1e-14)
    assert_allclose(model.total_inertia_ * model.total_count_, 39, rtol=1e-14)
    assert_allclose(rows.principal[0, 0], 0.612372, atol=5e-7)
    assert_allclose(rows.contributions[1, 1], 2 / 3, rtol=1e-13)
    assert_allclose(np.sum((rows.principal[0] - rows.principal[1]) ** 2), 0.42, rtol=1e-13)


def test_linuxdoc_has_exactly_four_singular_values_of_one():
    model = CA(10).fit(sp.load_npz(shared_path("tables/linuxdoc_para.npz")))
    assert np.count_nonzero(np.abs(model.singular_values_ - 1) < 1e-9) == 4
    assert model.singular_values_[4] < 1 - 1e-6
    assert "its 5 blocks" in " ".join(model.notes_)
