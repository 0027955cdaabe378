"""The statistics, in multiples of a 10-axis fit of the same table, and beside SciPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency, hypergeom
from sklearn.base import clone

from benchmarks.generate import text_like
from benchmarks.timing import beside, fastest
from fastca import CA, stats
from tests.shared import shared_path

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")

N_GROUPS = 200


class Case:
    """A table, its fit, and groups that follow the first axis and so have keywords."""

    def __init__(self, table):
        self.table, model = table, CA(10, power=0.5, regularization=1.0)
        self.fit_seconds, self.model = fastest(lambda: model.fit(table), rounds=2)
        ranks = np.argsort(np.argsort(self.model.rows_.principal[:, 0]))
        self.groups = ranks * N_GROUPS // len(ranks)
        summing = sp.csr_array((np.ones(len(ranks)), (self.groups, np.arange(len(ranks)))))
        self.sums = summing @ table


@pytest.fixture(scope="module", params=["generated", "aozora_small", "gcide", "aozora_passages"])
def case(request):
    if request.param == "generated":
        return Case(text_like(50_000, 20_000))
    return Case(sp.csr_array(sp.load_npz(shared_path(f"tables/{request.param}.npz"))))


@pytest.fixture
def timed(benchmark, case):
    def run(function, *arguments, **options):
        rounds = 1 if case.table.nnz > 10**7 else 2
        answer = benchmark.pedantic(function, arguments, options, rounds=rounds)
        if benchmark.stats:
            seconds = benchmark.stats.stats.min
            benchmark.extra_info["time"] = {"seconds": seconds, "fits": seconds / case.fit_seconds}
        return answer

    return run


def test_chi_squared(timed, case):
    result = timed(stats.chi_squared, case.table)
    assert result.inertia == pytest.approx(CA(1, tol=0.1).fit(case.table).total_inertia_)


def test_largest_cells(timed, case):
    found = timed(stats.cells, case.table, n=20)
    rivals = stats.cells(case.table, rows=found.row.unique())
    assert_allclose(found.residual.abs(), rivals.residual.abs().nlargest(20))


def test_row_profiles(timed, case):
    shares = timed(stats.row_profiles, case.table).shares
    assert_allclose(shares.sum(axis=1), ~case.model.rows_.empty)


def test_distances(timed, case):
    pairs = timed(stats.distances, case.table, np.arange(500), model=case.model)
    assert 0 < pairs.preserved.mean() < 1


def test_reconstitute(timed, case):
    frame = timed(stats.reconstitute, case.model, np.arange(100))
    assert frame.shape == (100, case.table.shape[1])


def test_keywords(timed, case):
    found = timed(stats.keywords, case.table, case.groups)
    assert case.model.columns_.principal[found.term[found.group == 0], 0].max() < 0


def test_characteristic_columns(timed, case):
    found = timed(stats.characteristic_columns, case.sums)
    assert case.model.columns_.principal[found.column[0], 0] < 0


def test_group_ellipses(timed, case):
    ellipses = timed(stats.group_ellipses, CA().fit(case.sums), case.table, case.groups)
    assert len(ellipses) == N_GROUPS
    assert np.all(ellipses.semi_axes > 0)


def test_clusters(timed, case):
    result = timed(stats.clusters, case.model, 10)
    assert result.between_inertia > 0.2 * result.within_inertia


def test_stability_of_one_split(timed, case):
    assert timed(stats.stability, case.model, case.table, n_resamples=1).above_noise.any()


def test_one_permutation(timed, case):
    result = timed(stats.permutation_test, CA(1).fit(case.sums), case.sums, n_permutations=1)
    assert result.chance[0] < result.singular_value[0]


def test_refit_from_a_start(benchmark, case):
    half = case.table[np.random.default_rng(0).random(case.table.shape[0]) < 0.5]
    model = clone(case.model).set_params(tol=1e-3)
    warm, cold = beside(
        benchmark, lambda: clone(model).fit(half, start=case.model), lambda: clone(model).fit(half)
    )
    benchmark.extra_info["passes"] = {"with": warm.n_iter_, "without": cold.n_iter_}
    assert_allclose(warm.singular_values_, cold.singular_values_, rtol=1e-4)


def test_chi_squared_beside_scipy(benchmark):
    table = text_like(4_000, 2_000)
    table = table[:, table.sum(axis=0) > 0]
    ours, theirs = beside(
        benchmark, lambda: stats.chi_squared(table), lambda: chi2_contingency(table.toarray())
    )
    assert ours.statistic == pytest.approx(theirs.statistic)


def test_hypergeometric_tails_beside_scipy(benchmark):
    table = np.random.default_rng(0).poisson(20, (20, 500))
    rows, columns, total = table.sum(axis=1)[:, None], table.sum(axis=0), table.sum()

    def by_scipy():
        law = hypergeom(total, columns, rows)
        return np.where(table * total > rows * columns, law.sf(table - 1), law.cdf(table))

    ours, tails = beside(benchmark, lambda: stats.characteristic_columns(table, n=None), by_scipy)
    assert_allclose(ours.p_value, np.minimum(2 * tails, 1)[ours.row, ours.column], rtol=1e-7)
