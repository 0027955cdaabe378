"""Keywords of groups of documents, and the hypergeometric test of plain tables."""

import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control, hypergeom, norm

from fastca import Table, stats
from tests.shared import reference, shared_path
from tests.stats.corpora import documents, zipf

# Each group's number of documents and their typical length.
DESIGNS = {
    "alike": ([100, 100], [100, 100]),
    "few long": ([15, 200], [3000, 30]),
    "few short": ([15, 200], [20, 1000]),
    "half short": ([100, 100], [20, 1000]),
    "tiny groups": ([3, 3, 200], [100, 2000, 100]),
    "many groups": ([5] * 40, np.geomspace(10, 2000, 40)),
}


def corpus(design, rng):
    sizes, lengths = DESIGNS[design]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return np.array(lengths)[groups] * rng.lognormal(0, 0.7, len(groups)), groups


def test_a_keyword_line():
    counts = [[3, 1, 0]] * 10 + [[0, 3, 1]] * 9 + [[1, 2, 1]]
    table = Table(counts, None, ["cat", "the", "dog"])
    found = stats.keywords(table, ["a"] * 10 + ["b"] * 10)
    assert list(zip(found.group, found.term, strict=True))[:2] == [("a", "cat"), ("b", "dog")]
    line = found.iloc[0]
    assert (line["count"], line.documents, line.documents_elsewhere) == (30, 10, 1)
    assert (line.share, line.share_elsewhere) == pytest.approx((30 / 40, 1 / 40))
    assert line.log2_ratio == pytest.approx(np.log2(30.5 / 1.5))
    # Only one choice of ten documents in twenty parts the groups so well.
    assert line.p_value == pytest.approx(1 / 184_756)


@pytest.mark.parametrize("bursts", ["none", "rates", "repeats"])
@pytest.mark.parametrize("design", DESIGNS)
def test_nothing_is_found_where_groups_differ_only_in_length(design, bursts):
    rng = np.random.default_rng(1)
    lengths, groups = corpus(design, rng)
    counts = documents(rng, lengths, zipf(1500), 3.0 if bursts == "rates" else 0.0)
    if bursts == "repeats":
        counts.data *= rng.geometric(0.25, counts.nnz)
    found = stats.keywords(counts, groups, n=None, alpha=None)
    assert found.p_adjusted.min() > 0.05
    assert (found.p_value < 0.01).sum() < 0.01 * 1500 * (groups.max() + 1)


@pytest.mark.parametrize("design", ["alike", "few long", "half short"])
def test_planted_keywords_are_found(design):
    rng = np.random.default_rng(2)
    lengths, groups = corpus(design, rng)
    shares = np.tile(zipf(1000), (len(groups), 1))
    shares[np.ix_(groups == 0, [12, 20])] *= 10
    found = stats.keywords(documents(rng, lengths, shares, 0.3), groups)
    assert set(found.term[found.group == 0]) == {12, 20}


def test_a_word_that_every_document_has_can_be_a_keyword():
    rng = np.random.default_rng(3)
    groups = np.repeat([0, 1], 20)
    shares = np.tile(zipf(100), (40, 1))
    shares[:20, 1] *= 1.5
    found = stats.keywords(documents(rng, np.full(40, 5000), shares, 0.005), groups)
    assert found.iloc[0][["group", "term", "documents_elsewhere"]].tolist() == [0, 1, 20]


def test_a_rare_word_in_a_small_group_counts_but_one_burst_does_not():
    counts = documents(np.random.default_rng(4), np.full(600, 80), zipf(300)).toarray()
    counts[:, -2:] = 0
    counts[:5, -1], counts[0, -2] = 1, 500
    found = stats.keywords(counts, np.arange(600) < 6)
    assert found[found.group].term.tolist() == [299]


def test_p_values_bound_the_permutation_distribution():
    rng = np.random.default_rng(5)
    counts = documents(rng, np.full(60, 200), zipf(300), 2.0).toarray()
    found = stats.keywords(counts, np.arange(60) < 10, n=None, alpha=None)
    small = found[found.group & (found.p_value < 1)]
    rates = (counts / counts.sum(axis=1, keepdims=True))[:, small.term]
    shuffles = rng.permuted(np.tile(np.arange(60) < 10, (20_000, 1)), axis=1)
    exact = np.mean(shuffles @ rates >= rates[:10].sum(axis=0) - 1e-12, axis=0)
    assert len(small) > 5
    assert np.all(exact <= small.p_value)


def test_adjusted_p_values_count_every_group_and_term():
    rng = np.random.default_rng(6)
    groups = np.repeat([0, 1, 2], 40)
    counts = documents(rng, np.full(120, 300), zipf(50) * rng.lognormal(0, 0.3, (3, 50))[groups])
    found = stats.keywords(counts, groups, n=None, alpha=None)
    padded = np.pad(found.p_value, (0, 150 - len(found)), constant_values=1)
    assert_allclose(found.p_adjusted, false_discovery_control(padded)[: len(found)])
    assert stats.keywords(counts, groups, n=2).group.tolist() == [0, 0, 1, 1, 2, 2]


def test_missing_groups_empty_documents_and_stored_zeros_change_nothing():
    counts = np.array([[3, 1, 0]] * 10 + [[0, 3, 1]] * 10)
    groups = ["b"] * 10 + ["a"] * 10
    padded = sp.csr_array(np.vstack([counts, [[9, 0, 0], [0, 0, 9], [0, 0, 0], [0, 0, 0]]]) + 1)
    padded.data -= 1
    found = stats.keywords(padded, [*groups, None, np.nan, "a", "c"])
    pd.testing.assert_frame_equal(found, stats.keywords(counts, groups))
    assert found.group.unique().tolist() == ["a", "b"]
    ordered = stats.keywords(counts, pd.Series(pd.Categorical(groups, ["b", "z", "a"])))
    assert ordered.group.unique().tolist() == ["b", "a"]
    numbered = stats.keywords(counts, pd.Series([None] + [1] * 9 + [2] * 10, dtype="Int64"))
    assert numbered.group.dtype.kind == "i"


def test_identical_documents_have_no_keywords():
    assert stats.keywords(np.outer(range(1, 9), [1, 2, 7]), [0, 1] * 4, alpha=None).empty


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        (["a", "a", None], {}, "two groups"),
        ([None] * 3, {}, "No document has a group"),
        (["a", "b"], {}, "groups has length 2"),
        ("abc", {}, "sequence"),
        ([1, 2, 3], {"alpha": 5}, "alpha"),
    ],
)
def test_bad_keyword_requests(groups, options, message):
    with pytest.raises(ValueError, match=message):
        stats.keywords(np.eye(3), groups, **options)


@pytest.mark.parametrize("name", ["foldoc", "aozora_small"])
def test_real_groups_have_keywords_and_shuffled_ones_have_none(name):
    counts = sp.load_npz(shared_path(f"tables/{name}.npz"))
    with gzip.open(shared_path(f"tables/{name}.groups.txt.gz"), "rt", encoding="utf-8") as file:
        groups = file.read().splitlines()
    assert stats.keywords(counts, groups).group.nunique() > len(set(groups)) / 2
    for seed in range(3):
        assert stats.keywords(counts, np.random.default_rng(seed).permutation(groups)).empty


@pytest.mark.parametrize("name", ["characteristic_children", "characteristic_children_words"])
def test_characteristic_columns_match_factominer(name):
    case = reference(name)
    found = stats.characteristic_columns(case["input"]["counts"], n=None)
    found, expected = found.sort_values(["row", "column"]), case["expected"]
    assert_allclose(found.p_value, np.ravel(expected["p_value_capped"]), rtol=1e-9)
    assert_allclose(found.v_test, np.ravel(expected["v_test_capped"]), atol=1e-9)
    assert_allclose(100 * found.row_share, np.ravel(expected["row_percent"]))


@pytest.mark.parametrize("scale", [1, 300])
def test_characteristic_columns_match_scipy(scale):
    rng = np.random.default_rng(7)
    counts = rng.poisson(scale * np.outer(rng.lognormal(size=5), rng.lognormal(size=8)))
    found = stats.characteristic_columns(counts, n=None)
    x, total = found["count"], counts.sum()
    row, column = counts.sum(axis=1)[found.row], counts.sum(axis=0)[found.column]
    law = hypergeom(total, column, row)
    tails = np.where(x * total > row * column, law.sf(x - 1), law.cdf(x))
    assert_allclose(found.p_value, np.minimum(2 * tails, 1), rtol=1e-8)


def test_extreme_cells_have_finite_and_modest_test_values():
    v = stats.characteristic_columns([[5000, 0], [0, 5000]], 0).v_test
    assert norm.logsf(v[0]) == pytest.approx(hypergeom.logpmf(5000, 10_000, 5000, 5000))
    assert v[1] == pytest.approx(-v[0])
    rare = stats.characteristic_columns([[10, 0], [990, 1]], 0, n=None).set_index("column")
    assert (rare.p_value[1], rare.v_test[1]) == (1, 0)


def test_the_most_characteristic_columns_include_absent_ones(monkeypatch):
    monkeypatch.setattr("fastca.stats.tables.hypergeometric._CELLS_PER_BLOCK", 20)
    counts = documents(np.random.default_rng(8), [0, *[150] * 11], zipf(40), 3.0)
    every = stats.characteristic_columns(counts, n=None)
    top, bottom = (every[sign * every.v_test > 0].groupby("row") for sign in (1, -1))
    expected = pd.concat([top.head(3), bottom.tail(3)]).sort_index()
    found = stats.characteristic_columns(counts, n=3)
    assert_allclose(found[["row", "v_test"]], expected[["row", "v_test"]])
    assert (found["count"] == 0).any()


def test_characteristic_columns_need_whole_counts():
    with pytest.raises(ValueError, match="whole counts"):
        stats.characteristic_columns([[1.5, 2], [3, 4]])


def test_groups_in_another_order_are_refused():
    table = pd.DataFrame([[3, 1]] * 10 + [[1, 3]] * 10).rename(index="doc{}".format)
    groups = pd.Series(["a"] * 10 + ["b"] * 10, table.index)
    assert stats.keywords(table, groups).term.tolist() == [0, 1]
    with pytest.raises(ValueError, match="another order"):
        stats.keywords(table, groups[::-1])
    with pytest.raises(ValueError, match="in the table's order"):
        stats.keywords(table, groups.to_dict())


def test_no_chosen_rows_give_no_lines():
    assert stats.characteristic_columns([[3, 1], [1, 3]], rows=[]).shape == (0, 7)
