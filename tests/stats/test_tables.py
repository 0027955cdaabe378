"""The χ² test, profiles, distances, cells and reconstitution, against dense formulas."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import chi2_contingency
from sklearn.exceptions import NotFittedError

from fastca import CA, stats

THREE = pd.DataFrame([[30, 15, 5], [15, 20, 15], [5, 15, 30]], list("abc"), list("xyz"))
SETTINGS = [
    {},
    {"power": 0.5},
    {"regularization": 1.0},
    {"power": 0.5, "regularization": 2.0, "subset_columns": [0, 2, 3, 5]},
]


def random_table(seed=0, shape=(9, 7)):
    return np.random.default_rng(seed).poisson(2.0, shape) + np.eye(*shape, dtype=int)


def residuals_of(counts):
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return (counts - expected) / np.sqrt(np.where(expected > 0, expected, 1))


def test_chi_squared_of_the_worked_examples():
    two = stats.chi_squared([[30, 15], [20, 30], [10, 25]])
    assert (two.statistic, two.inertia) == pytest.approx((624 / 49, 24 / 245), rel=1e-13)
    assert two.degrees_of_freedom == 2
    assert two.cramers_v == pytest.approx((24 / 245) ** 0.5)
    assert repr(stats.chi_squared(THREE)) == (
        "χ² = 39 on 4 degrees of freedom, p = 6.97e-08, Cramér's V = 0.361"
    )


def test_chi_squared_ignores_empty_rows_and_columns():
    counts = random_table()
    result, expected = stats.chi_squared(sp.coo_array(np.pad(counts, 2))), chi2_contingency(counts)
    assert result.degrees_of_freedom == expected.dof
    assert (result.statistic, result.p_value) == pytest.approx(expected[:2], rel=1e-12)
    assert result.small_expected_share == np.mean(expected.expected_freq < 5)
    assert "unreliable" in repr(result)
    with pytest.raises(ValueError, match="two non-empty rows"):
        stats.chi_squared([[1, 2], [0, 0]])


def test_a_table_too_large_to_densify():
    size = 200_000
    diagonal = sp.eye_array(size, format="csr", dtype=np.int32)
    result = stats.chi_squared(diagonal)
    assert (result.inertia, result.cramers_v) == pytest.approx((size - 1, 1))
    assert stats.row_profiles(diagonal).shares.nnz == size
    assert stats.distances(diagonal, [0, 7]).distance.item() == pytest.approx((2 * size) ** 0.5)
    assert (stats.cells(diagonal, n=size + 3)["count"] == 0).sum() == 3
    for dense in (stats.cells, stats.distances, lambda t: stats.row_profiles(t).to_frame()):
        with pytest.raises(ValueError, match="GB of memory"):
            dense(diagonal)


def test_profiles():
    table = THREE.assign(empty=0, z=[5, 15, 80])
    rows = stats.row_profiles(table, ["c", "a"])
    pd.testing.assert_frame_equal(
        rows.to_frame(), table.div(table.sum(axis=1), axis=0).loc[["c", "a"]]
    )
    assert_allclose(rows.average, [0.25, 0.25, 0.5, 0])
    columns = stats.column_profiles(table, [False, True, False, True])
    assert_allclose(columns.to_frame(), [[0.3, 0], [0.4, 0], [0.3, 0]])
    assert repr(columns) == repr(columns.to_frame())


def test_the_callers_table_is_not_changed():
    counts = sp.csr_array(random_table().astype(float))
    stats.row_profiles(counts), stats.column_profiles(counts), stats.cells(counts, n=3)
    assert_allclose(counts.toarray(), random_table())


def test_distances_of_the_worked_example():
    assert stats.distances(THREE, ["a", "b"]).distance.item() ** 2 == pytest.approx(0.42)
    pair = stats.distances(THREE, ["a", "b"], model=CA(1).fit(THREE)).iloc[0]
    assert (pair["first"], pair["second"]) == ("a", "b")
    assert (pair.kept_distance, pair.preserved) == pytest.approx((0.612372, 0.375 / 0.42))


@pytest.mark.parametrize("side", ["rows", "columns"])
@pytest.mark.parametrize("settings", SETTINGS)
def test_all_axes_preserve_the_distances(settings, side):
    counts = random_table()
    model = CA(None, **settings).fit(counts)
    points = getattr(model, f"{side}_")
    frame = stats.distances(counts, points.active, side=side, model=model)
    assert_allclose(frame.distance, pdist(points.principal[points.active]))
    assert_allclose(frame.preserved, 1)


def test_distances_of_equal_close_and_empty_profiles():
    counts = np.array([[3, 7, 1], [9, 21, 3], [3, 7 + 1e-8, 1], [0, 0, 0], [5, 1, 1]])
    with pytest.warns(UserWarning, match="empty"):
        frame = stats.distances(counts, model=CA(1).fit(counts))
    profiles = counts[[0, 2]] / counts[[0, 2]].sum(axis=1, keepdims=True)
    close = pdist(profiles / np.sqrt(counts.sum(axis=0) / counts.sum()))[0]
    assert frame.distance[0] < 1e-15
    assert frame.preserved[0] == 1
    assert frame.distance[1] == pytest.approx(close, rel=1e-5, abs=0)
    assert frame.iloc[2, 2:].isna().all()


def test_a_model_must_be_a_ca_fitted_to_the_table():
    model = CA().fit(THREE)
    assert stats.distances(THREE.to_numpy(), model=model)["first"].tolist() == ["a", "a", "b"]
    for table, cause in [(THREE + 1, "totals"), (THREE[::-1], "labels"), (THREE[:2], "shape")]:
        with pytest.raises(ValueError, match=f"not the table.*{cause}"):
            stats.distances(table, model=model)
    with pytest.raises(ValueError, match="fitted CA, not DataFrame"):
        stats.reconstitute(THREE)
    with pytest.raises(NotFittedError):
        stats.reconstitute(CA())


def test_chosen_cells():
    cell = stats.cells(THREE, [("a", "x"), ("c", "y")]).iloc[0]
    assert cell.tolist()[:3] == ["a", "x", 30]
    residual = (30 - 50 / 3) / (50 / 3) ** 0.5
    assert cell.tolist()[3:] == pytest.approx([0.6, 50 / 3, residual, 1.5 * residual])
    assert (stats.cells(THREE).residual ** 2).sum() == pytest.approx(39)
    assert stats.cells(THREE, rows="b", columns=["z", "y"])["count"].tolist() == [15, 20]
    assert stats.cells(THREE, [("c", "y"), ("a", "x")], n=1).row.tolist() == ["a"]
    assert stats.cells(THREE, rows=[], n=2).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": ["a", "x"]}, "list of"),
        ({"pairs": [("a", "q")]}, "'q'"),
        ({"pairs": [("a", "x")], "rows": "a"}, "not by both"),
        ({"n": 0}, "n must be"),
    ],
)
def test_bad_choices_of_cells(options, message):
    with pytest.raises(ValueError, match=message):
        stats.cells(THREE, **options)


@pytest.mark.parametrize("seed", range(12))
def test_largest_residuals_match_a_dense_search(seed, monkeypatch):
    monkeypatch.setattr("fastca.stats.tables.residuals._CELLS_PER_BLOCK", 16)
    rng = np.random.default_rng(seed)
    means = np.outer(rng.lognormal(size=25), rng.lognormal(size=18))
    counts = np.pad(rng.poisson(means) * (rng.random(means.shape) < 0.1 + seed / 13), (0, 1))
    residuals = residuals_of(counts)
    rows, columns = rng.random(26) < 0.6, rng.random(19) < 0.6
    for n in (1, 7, 100):
        found = stats.cells(counts, n=n)
        assert_allclose(found.residual.abs(), np.sort(np.abs(residuals).ravel())[::-1][:n])
        assert_allclose(found.residual, residuals[found.row, found.column])
        assert not found.duplicated(["row", "column"]).any()
    found = stats.cells(counts, rows=rows, columns=columns, n=20)
    assert_allclose(found.residual.abs(), -np.sort(-np.abs(residuals[rows][:, columns]), None)[:20])
    assert_allclose(found.residual, residuals[found.row, found.column])


def test_the_largest_residual_can_be_a_zero():
    counts = np.full((6, 6), 50)
    counts[2, 4] = 0
    assert stats.cells(counts, n=1).iloc[0].tolist()[:3] == [2, 4, 0]


@pytest.mark.parametrize("settings", SETTINGS)
def test_all_axes_reconstitute_the_table(settings):
    counts = random_table()
    frame = stats.reconstitute(CA(None, **settings).fit(counts))
    assert frame.columns.tolist() == settings.get("subset_columns", list(range(7)))
    assert_allclose(frame, counts[:, frame.columns], atol=1e-10)


def test_a_subset_of_rows_is_reconstituted():
    counts = random_table()
    model = CA(None).fit(counts, subset_rows=[1, 4, 6])
    assert_allclose(stats.reconstitute(model, [4, 1]), counts[[4, 1]], atol=1e-10)


def test_fewer_axes_leave_the_rest_of_the_inertia():
    model = CA().fit(THREE)
    assert_allclose(stats.reconstitute(model, "b", n_axes=0), [[50 / 3] * 3])
    errors = (stats.reconstitute(model, n_axes=1) - THREE) ** 2 / (50 / 3)
    assert errors.to_numpy().sum() / 150 == pytest.approx(0.1**2)
    with pytest.raises(ValueError, match="has 2 axes"):
        stats.reconstitute(model, n_axes=3)


def test_a_dask_table_is_refused_by_name():
    lazy = pytest.importorskip("dask.array").from_array(random_table())
    with pytest.raises(ValueError, match="Dask"):
        stats.chi_squared(lazy)
