"""Ward clustering of rows and columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import adjusted_rand_score

from fastca import CA, Table, stats
from fastca.stats.ward import ward
from tests.shared import reference
from tests.stats.corpora import documents


def topics(n_documents, n_topics=4):
    """Each topic favours its own ten terms."""
    truth = np.arange(n_documents) % n_topics
    shares = 1 + 9 * np.repeat(np.eye(n_topics), 10, axis=1)
    counts = documents(np.random.default_rng(0), np.ones(n_documents), shares[truth])
    return Table(counts, None, [f"t{j // 10}_{j % 10}" for j in range(10 * n_topics)]), truth


def test_clusters_match_factominer():
    case = reference("ward_children")
    expected, options = case["expected"], case["options"]
    model = CA(options["n_axes"]).fit(case["input"]["counts"])
    result = stats.clusters(model, options["n_clusters"])
    assert_array_equal(result.merges, expected["merges"])
    assert_array_equal(result.assignments, expected["labels"])
    assert_allclose(result.heights, expected["merge_heights"], rtol=1e-9)
    assert result.between_inertia == pytest.approx(expected["between_inertia"], rel=1e-9)
    assert result.within_inertia == pytest.approx(expected["within_inertia"][3], rel=1e-9)


def test_a_mass_acts_as_that_many_copies_of_the_point():
    rng = np.random.default_rng(0)
    points, masses = rng.standard_normal((60, 3)), rng.integers(1, 5, 60)
    of_copies = linkage(np.repeat(points, masses, axis=0), "ward")[-59:, 2] ** 2 / 2
    assert_allclose(ward(points, masses.astype(float))[1], of_copies)


def test_tied_and_equal_points_give_a_valid_tree():
    points = np.tile(np.indices((5, 5)).reshape(2, -1).T / 3, (2, 1))
    merges, heights = ward(points, np.full(50, 0.02))
    assert sorted(merges.ravel()) == list(range(98))
    assert np.all(merges[:, 1] < 50 + np.arange(49))
    assert heights.sum() == pytest.approx(points.var(axis=0).sum())


@pytest.mark.parametrize("n_documents", [200, 5000])
def test_topics_are_recovered_and_named(n_documents):
    table, truth = topics(n_documents)
    model = CA(5).fit(table)
    result = stats.clusters(model, table=table.counts)
    assert_array_equal(result.assignments, truth)
    assert (len(result.merges) == n_documents - 1) == (n_documents == 200)
    assert result.between_inertia + result.within_inertia == pytest.approx(model.eigenvalues_.sum())
    for topic, line in result.to_frame().iterrows():
        assert {term[:2] for term in line.keywords} == {f"t{topic}"}
        assert set(truth[line.members]) == {topic}
        assert line["size"] == n_documents / 4
    assert "4 clusters" in repr(result)
    assert "t3_" in result._repr_html_()


def test_columns_are_described_by_their_members():
    table, truth = topics(200)
    result = stats.clusters(CA(3).fit(table), 4, side="columns", table=table, n_axes=3)
    assert result.assignments["t2_7"] == 2
    assert sorted(result.members[1]) == [f"t1_{j}" for j in range(10)]
    assert set(truth[result.to_frame().keywords[1]]) == {1}


def test_empty_points_have_no_cluster_and_inactive_ones_join_the_nearest():
    table, truth = topics(100)
    counts = table.counts.toarray()
    counts[0] = 0
    with pytest.warns(UserWarning, match="empty"):
        model = CA(3, regularization=1.0).fit(counts, subset_rows=np.arange(100) < 60)
    result = stats.clusters(model, 4, table=counts)
    assert result.assignments[0] == -1
    assert adjusted_rand_score(truth[1:], result.assignments[1:]) == 1
    assert np.all(result.leaves[60:] == -1)


def test_k_means_is_seeded_and_copes_with_few_distinct_points():
    model = CA(3).fit(topics(3000)[0])
    first, second = (stats.clusters(model, 9).assignments for _ in range(2))
    pd.testing.assert_series_equal(first, second)
    model = CA().fit(np.tile(np.eye(3) + 1, (1000, 1)))
    assert_array_equal(stats.clusters(model, 3).assignments, [0, 1, 2] * 1000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 21}, "only 20"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_axes": 3}, "only 2"),
        ({"side": "both"}, "side"),
        ({"table": np.ones((20, 3))}, "the model's rows and columns"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ValueError, match=message):
        stats.clusters(CA().fit(topics(20)[0]), **options)
