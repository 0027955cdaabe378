"""Stability, permutation tests and group ellipses: quiet on noise, and sure of planted axes."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from fastca import CA, stats
from fastca.linalg.search import Search
from fastca.stats.noise import permutation
from tests.stats.corpora import blocks_of_signs, documents, planted_shares, zipf


def planted(strengths, shape=(160, 80), length=150, seed=0):
    """Return a table whose true singular values are `strengths`."""
    rows, columns = (blocks_of_signs(n, len(strengths)) for n in shape)
    shares = planted_shares(np.ones(shape[1]), rows * strengths, columns)
    return documents(np.random.default_rng(seed), np.full(shape[0], length), shares)


def sums_of(counts, groups):
    return pd.DataFrame(counts.toarray()).groupby(np.asarray(groups)).sum()


@pytest.mark.parametrize("method", ["split-half", "bootstrap"])
def test_planted_axes_are_stable_and_the_rest_are_not(method):
    counts = planted([0.5, 0.3])
    model = CA(4).fit(counts)
    result = stats.stability(model, counts, method=method, n_resamples=5)
    assert result.stable.tolist() == result.above_noise.tolist() == [True, True, False, False]
    assert result.lowest[1] > 0.9
    pd.testing.assert_frame_equal(
        result, stats.stability(model, counts, method=method, n_resamples=5)
    )


def test_a_weak_axis_over_many_columns_is_above_noise_without_being_stable():
    counts = planted([0.18], (200, 400), 100)
    result = stats.stability(CA().fit(counts), counts, n_resamples=4)
    assert result.above_noise.tolist() == [True, False]
    assert not result.stable.any()


def test_a_half_without_an_analysis_counts_as_no_similarity():
    counts = [[5, 0], [3, 0], [4, 0], [1, 6]]
    assert stats.stability(CA().fit(counts), counts).similarity.tolist() == [0]


def test_tied_axes_are_compared_as_a_plane():
    counts = planted([0.4, 0.4])
    result = stats.stability(CA(1).fit(counts), counts, n_resamples=6)
    assert result.tied_with.tolist() == [(2,)]
    assert result.lowest[0] > 0.95


@pytest.mark.parametrize("method", ["split-half", "bootstrap"])
def test_an_axis_made_by_one_odd_row_is_not_stable(method):
    counts = sp.block_diag([planted([0.5]), [[30]]]).tolil()
    counts[-1, 0] = 1
    result = stats.stability(CA(2).fit(counts), counts, method=method, n_resamples=20)
    assert result.stable.tolist() == [False, True]


@pytest.mark.parametrize("method", ["split-half", "bootstrap"])
def test_few_columns_rarely_make_noise_stable(method):
    """Few dimensions make any axes look alike. The verdict may err once in twenty times."""
    verdicts = []
    for seed, shape in enumerate([(40, 3), (30, 10), (100, 30)] * 4):
        counts = planted([0.0], shape, seed=seed)
        result = stats.stability(CA().fit(counts), counts, method=method, n_resamples=5)
        verdicts += result.above_noise.tolist()
    assert np.mean(verdicts) < 0.1


def test_resamples_keep_the_models_settings_subsets_and_labels():
    frame = pd.DataFrame(planted([0.6, 0.3]).toarray()).rename(index=str, columns="c{}".format)
    frame.iloc[0] = 0
    # Among even rows and columns, the stronger axis is constant and the weaker one is left.
    model = CA(3, power=0.5, regularization=1.0, subset_columns=list(frame.columns[::2]))
    with pytest.warns(UserWarning, match="empty"):
        model.fit(frame, subset_rows=frame.index[::2])
    assert stats.stability(model, frame, n_resamples=4).stable.tolist() == [True, True, False]
    assert stats.permutation_test(model, frame, n_permutations=19).p_value[1] == 0.05

    noise = planted([0.0]).toarray()
    noise[:, ::2] = planted([0.6], (160, 40), 75).toarray()
    model = CA(1, subset_columns=np.arange(80) % 2 == 1).fit(noise)
    model_of_all = CA(1).fit(noise)
    assert not stats.stability(model, noise, n_resamples=3).stable[0]
    assert stats.stability(model_of_all, noise, n_resamples=3).stable[0]


def test_documents_are_resampled_within_their_groups():
    counts, groups = planted([0.4]), np.tile(["d", "c", "b", "a"], 40)
    model = CA().fit(sums_of(counts, groups)[::-1])
    assert stats.stability(model, counts, groups=groups).stable.tolist() == [True, False]
    with pytest.raises(ValueError, match="are not the groups"):
        stats.stability(model, counts, groups=np.arange(160) % 4)
    with pytest.raises(ValueError, match="totals differ"):
        stats.stability(model, counts, groups=np.sort(groups))


def test_bad_resampling_requests():
    counts = [[30, 15, 5], [15, 20, 15], [5, 15, 30]]
    model = CA().fit(counts)
    with pytest.raises(ValueError, match="Use permutation_test"):
        stats.stability(model, counts)
    with pytest.raises(ValueError, match="method must be"):
        stats.stability(model, counts, method="jackknife")
    with pytest.raises(ValueError, match="n_permutations"):
        stats.permutation_test(model, counts, n_permutations=0)
    with pytest.raises(ValueError, match="whole counts"):
        stats.permutation_test(CA().fit(np.divide(counts, 7)), np.divide(counts, 7))


def test_the_permutation_test_agrees_with_fishers_exact_test():
    counts = [[7, 2], [2, 7]]
    p_values = [
        stats.permutation_test(CA().fit(counts), counts, random_state=seed).p_value[0]
        for seed in range(10)
    ]
    assert np.mean(p_values) == pytest.approx(0.0567, abs=0.02)


def test_the_permutation_test_is_calibrated_after_a_strong_axis():
    """Two unequal blocks make the light one noisy, which shuffled tables would not show."""
    signs = blocks_of_signs(12, 1)
    shares = planted_shares(np.ones(8), 0.95 * signs, blocks_of_signs(8, 1))
    rng, p_values = np.random.default_rng(0), []
    for _ in range(40):
        counts = documents(rng, np.where(signs[:, 0] > 0, 500, 40), shares)
        result = stats.permutation_test(
            CA().fit(counts), counts, n_permutations=19, random_state=rng
        )
        p_values.append(result.p_value)
    first, second = np.transpose(p_values)
    assert np.all(first == 0.05)
    assert np.mean(second <= 0.1) <= 0.2
    assert 0.4 < second.mean() < 0.7


@pytest.mark.parametrize(("length", "settings"), [(200, {}), (30, {}), (200, {"power": 0.5})])
def test_the_permutation_test_finds_just_the_planted_axes(length, settings):
    counts = planted([0.5, 0.35], (64, 40), length)
    result = stats.permutation_test(CA(3, **settings).fit(counts), counts, n_permutations=39)
    assert result.p_value[:2].tolist() == [1 / 40] * 2
    assert result.p_value[2] > 0.05


def test_random_tables_have_the_right_means_whichever_way_they_are_drawn():
    rng, total = np.random.default_rng(0), 200_000
    rows = np.array([0.5, 0.3, 0.2, 0]), np.array([[0.5], [-0.1], [-1.1], [0]])
    columns = np.array([0.5, 0.5]), np.array([[1.0], [-1.0]])
    shares = np.array([[0.375, 0.125], [0.135, 0.165], [0, 0.21], [0, 0]]) / 1.01
    for draw in (permutation._drawn_by_cell, permutation._drawn_by_count):
        counts = sp.csr_array(draw(rows, columns, total, rng)).toarray()
        assert counts.sum() == total
        assert_allclose(counts / total, shares, atol=0.004)
    totals = np.array([5, 0, 9]), np.array([2, 12, 0])
    for shuffle in (permutation._shuffled_by_cell, permutation._shuffled_by_count):
        counts = shuffle(*totals, rng)
        assert_allclose([counts.sum(axis=1), counts.sum(axis=0)], totals)


def covers(ellipses, positions):
    gaps = (positions - ellipses.centres) @ [1, 1j] * np.exp(-1j * ellipses.angles)
    return np.hypot(gaps.real / ellipses.semi_axes[:, 0], gaps.imag / ellipses.semi_axes[:, 1]) <= 1


@pytest.mark.filterwarnings("ignore:The table has .* empty")
@pytest.mark.parametrize("fitted", ["documents", "sums"])
@pytest.mark.parametrize("strength", [0.0, 0.45])
def test_group_ellipses_cover_the_true_positions(fitted, strength):
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(8), 30), []
    shares = planted_shares(zipf(300), strength * blocks_of_signs(8, 2), blocks_of_signs(300, 2))
    for _ in range(15):
        counts = documents(rng, rng.lognormal(5, 0.5, 240), shares[groups], 0.5)
        model = CA().fit(counts if fitted == "documents" else sums_of(counts, groups))
        ellipses = stats.group_ellipses(model, counts, groups)
        assert_allclose(ellipses.centres, model.project_rows(sums_of(counts, groups)).principal)
        covered.append(covers(ellipses, model.project_rows(shares).principal))
        assert not (strength and covers(ellipses, 0).any())
    assert np.mean(covered) > 0.88


def test_ellipses_of_equal_documents_are_hotellings():
    rng, groups = np.random.default_rng(0), np.repeat(["a", "b"], 10)
    counts = rng.multinomial(50, zipf(3), 20)
    model = CA().fit(counts)
    ellipses = stats.group_ellipses(model, counts, groups, level=0.9)
    variances = np.linalg.eigvalsh(np.cov(model.rows_.principal[:10].T) / 10)[::-1]
    assert_allclose(ellipses.semi_axes[0] ** 2, variances * 2 * 9 / 8 * 3.1131176, rtol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"power": 0.5, "regularization": 1.0}])
def test_ellipses_pass_over_missing_groups_empty_documents_and_small_groups(settings):
    counts, groups = planted([0.4, 0.2]), np.array(["a", "b", "c", "d"] * 40, dtype=object)
    groups[:2] = "pair"
    model = CA(**settings).fit(sums_of(counts, groups))
    plain = stats.group_ellipses(model, counts, groups, axes=(2, 1))
    padded = sp.vstack([counts, counts[:1], 0 * counts[:1]])
    ellipses = stats.group_ellipses(model, padded, [*groups, None, "a"], axes=(2, 1))
    pd.testing.assert_frame_equal(ellipses.to_frame(), plain.to_frame())
    assert ellipses.labels.tolist() == ["a", "b", "c", "d"]
    assert_allclose(ellipses.centres, model.rows_.principal[:4, ::-1])


def test_refits_leave_the_warning_filters_of_other_threads_alone(monkeypatch):
    counts = np.column_stack([planted([0.5]).toarray(), np.arange(160) == 0])
    model, before, seen = CA(1).fit(counts), list(warnings.filters), []
    monkeypatch.setattr(Search, "count_pass", lambda _: seen.append(warnings.filters == before))
    stats.stability(model, counts, n_resamples=1)  # One half lacks the last column.
    assert set(seen) == {True}
