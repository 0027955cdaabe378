"""The headline: a whole fit beside the best `svds` and beside prince, and its memory."""

from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from benchmarks.peers import Residuals, svds_ca
from benchmarks.timing import beside, fastest, peak_bytes
from fastca import CA
from tests.shared import shared_path

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")

TOL = CA().tol


def compare_with_svds(table, n_axes):
    CA(n_axes).fit(table[: 10**6 * table.shape[0] // table.nnz])  # Load the kernels.
    seconds, model = fastest(lambda: CA(n_axes).fit(table))
    residuals = Residuals(table)
    assert residuals.errors(model.singular_values_, model.columns_.standard).max() <= 1.01 * TOL
    runs = []
    for solver, threads in product(("arpack", "propack"), (1, None)):
        run = partial(svds_ca, table, n_axes, TOL, solver, threads)
        peer_seconds, (values, _, columns) = fastest(run)
        # Ritz values are lower bounds, so a peer can only fall short of a correct answer.
        assert np.all(values <= model.singular_values_ * (1 + 1e-7))
        flaw = "none"
        if not np.allclose(values, model.singular_values_, rtol=1e-7, atol=0):
            flaw = "missed axes"
        elif (worst := residuals.errors(values, columns).max()) > 1.01 * TOL:
            flaw = f"residual {worst:.0e}"
        runs.append((peer_seconds, f"{solver}/{threads or 'all'}", flaw))
    # The fastest run counts even when its answer is flawed, which only favours the peer.
    best, peer, flaw = min(runs)
    return {
        "fastca": seconds,
        "passes": model.n_iter_,
        "svds": best,
        "ratio": best / seconds,
        "by": peer,
        "flaw": flaw,
        "ratio to the fastest without a flaw": min(
            (time for time, _, flaw in runs if flaw == "none"), default=np.nan
        )
        / seconds,
    }


def test_beside_svds(benchmark, tables, axes_to_time):
    def compare_all():
        return {name: compare_with_svds(table, axes_to_time) for name, table in tables.items()}

    results = benchmark.pedantic(compare_all)
    benchmark.extra_info.update(results)
    benchmark.extra_info["geometric mean"] = geometric_mean(
        row["ratio"] for row in results.values()
    )


@pytest.mark.parametrize("name", ["foldoc", "5x4"])
def test_beside_prince(benchmark, name):
    prince = pytest.importorskip("prince")
    if name == "foldoc":
        table, n_axes, rounds = sp.load_npz(shared_path("tables/foldoc.npz")), 10, 5
        frame = pd.DataFrame(table.toarray())
    else:
        table = frame = pd.DataFrame(np.random.default_rng(0).integers(1, 40, (5, 4)))
        n_axes, rounds = 2, 200

    def with_prince():
        model = prince.CA(n_axes, random_state=0).fit(frame)
        return model.eigenvalues_, model.row_coordinates(frame), model.column_coordinates(frame)

    model, (values, *_) = beside(benchmark, lambda: CA(n_axes).fit(table), with_prince, rounds)
    benchmark.extra_info["peer_error"] = float(np.abs(values / model.eigenvalues_ - 1).max())
    # prince's default solver is randomized, so only its first axis is close.
    assert_allclose(values[0], model.eigenvalues_[0], rtol=0.02)
    assert Residuals(table).errors(model.singular_values_, model.columns_.standard).max() < TOL


@pytest.mark.parametrize("n_jobs", [None, 32])
def test_memory_at_ten_axes(benchmark, tables, n_jobs):
    for name, table in tables.items():
        fit = partial(CA(10, n_jobs=n_jobs).fit, table)
        assert fit().n_components_ == 10
        own = table.data.nbytes + table.indices.nbytes + table.indptr.nbytes
        added = peak_bytes(fit)
        benchmark.extra_info[name] = {"added MB": added / 1e6, "of the CSR": added / own}
    benchmark.pedantic(fit)
