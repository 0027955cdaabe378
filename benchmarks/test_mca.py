"""MCA of large surveys, beside prince."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.timing import fastest, peak_bytes
from fastca import MCA, JointCA
from fastca.io import read_survey
from fastca.stats import group_analysis


def survey(n_respondents, n_questions, seed=0):
    """Return categoricals of 2 to 8 levels, driven by three hidden traits."""
    rng = np.random.default_rng(seed)
    traits, columns = rng.standard_normal((3, n_respondents), np.float32), {}
    for number in range(n_questions):
        size = 2 + number % 7
        scores = rng.standard_normal(3, np.float32) @ traits / 2
        scores += rng.standard_normal(n_respondents, np.float32)
        codes = np.clip(size * (scores / 4 + 0.5), 0, size - 1).astype(np.int8)
        columns[f"q{number}"] = pd.Categorical.from_codes(codes, list("abcdefgh"[:size]))
    return pd.DataFrame(columns)


def assert_both_clouds(model, answers):
    """Check the two transition formulas, which only the exact axes satisfy."""
    rows, columns = model.rows_, model.columns_
    sums, first = np.zeros_like(rows.principal), 0
    for _, column in answers.items():
        codes, size = column.cat.codes.to_numpy(), len(column.cat.categories)
        own = columns.standard[first : first + size]
        sums += own[codes]
        totals = np.array([np.bincount(codes, axis) for axis in rows.principal.T]).T
        means = totals / np.bincount(codes)[:, None]
        assert_allclose(means, own * rows.singular_values**2, atol=1e-9)
        first += size
    assert_allclose(rows.principal, sums / answers.shape[1], atol=1e-9)


@pytest.fixture(scope="module")
def census():
    return survey(1_250_000, 37)


@pytest.mark.parametrize("method", ["indicator", "adjusted"])
def test_a_census(benchmark, census, method):
    model = benchmark.pedantic(MCA(method=method).fit, (census,), rounds=3, warmup_rounds=1)
    assert_both_clouds(model, census)
    peak = peak_bytes(lambda: MCA(method=method).fit(census)) / 1e9
    benchmark.extra_info["peak_gigabytes"] = peak
    assert peak < 1
    assert not benchmark.stats or benchmark.stats.stats.median < 3


def test_beside_prince(benchmark):
    prince = pytest.importorskip("prince")
    answers = survey(100_000, 48)
    model = benchmark.pedantic(MCA().fit, (answers,), rounds=5, warmup_rounds=1)
    seconds, peer = fastest(lambda: prince.MCA(random_state=0).fit(answers), 2, patience=np.inf)
    assert_allclose(model.eigenvalues_, peer.eigenvalues_, rtol=1e-4)
    assert_both_clouds(model, answers)
    if benchmark.stats:
        speedup = seconds / benchmark.stats.stats.min
        benchmark.extra_info.update(peer_seconds=seconds, speedup=speedup)
        assert speedup > 20


def test_joint_ca(benchmark, census):
    model = benchmark.pedantic(JointCA(3).fit, (census,), rounds=2)
    assert 0.7 < model.off_diagonal_explained_ <= 1


def test_multiple_answers(benchmark, census):
    ticks = pd.DataFrame(np.random.default_rng(0).random((len(census), 12)) < 0.3).add_prefix("o")
    answers = census.join(ticks)
    model = benchmark.pedantic(MCA(multiple={"m": list(ticks)}).fit, (answers,), rounds=2)
    assert_allclose(model.transform(answers[:99]), model.rows_.principal[:99], atol=1e-9)


def test_groups(benchmark, census):
    model = MCA().fit(census)
    groups = benchmark.pedantic(group_analysis, (model, census["q5"], census["q6"]), rounds=3)
    assert_allclose(groups.total, model.eigenvalues_)


def test_read_survey(benchmark, census, tmp_path):
    answers = census[:200_000]
    answers.to_csv(tmp_path / "survey.csv", index=False)
    found = benchmark.pedantic(read_survey, (tmp_path / "survey.csv",), rounds=2)
    seconds, _ = fastest(lambda: pd.read_csv(tmp_path / "survey.csv", dtype="category"), 1)
    benchmark.extra_info["peer_seconds"] = seconds
    assert all(np.array_equal(found[name].cat.codes, answers[name].cat.codes) for name in answers)
