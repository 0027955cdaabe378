"""How far a fit is from the limits of memory and arithmetic, and where its time goes."""

import time
from collections import Counter

import numpy as np
import pytest

from benchmarks.timing import fastest
from fastca import CA
from fastca.backends.cpu.fused import FusedProducts
from fastca.backends.dense import ThreadedDense
from fastca.backends.team import Team, thread_count

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")


@pytest.fixture(scope="module")
def machine():
    """Bytes read, and float32 operations made, in a second on all cores."""
    team, values, square = Team(thread_count(None)), np.ones(2**26), np.ones((2048, 2048), "f")
    with team.at_work():
        reading, _ = fastest(
            lambda: team.split(lambda a, b: values[a:b].max(), len(values), team.size), 5
        )
        multiplying, _ = fastest(
            lambda: team.split(lambda a, b: square[a:b] @ square, len(square), team.size), 5
        )
    return values.nbytes / reading, 2 * len(square) ** 3 / multiplying


@pytest.fixture
def account(monkeypatch):
    """Count the passes over the table and the dense arithmetic, and time both."""
    totals = Counter()

    def watch(owner, name, kind, work):
        original = getattr(owner, name)

        def watched(self, *arguments):
            start = time.perf_counter()
            result = original(self, *arguments)
            totals.update({f"{kind} seconds": time.perf_counter() - start, kind: work(*arguments)})
            return result

        monkeypatch.setattr(owner, name, watched)

    def operations(few, block, *_):
        return 2 * len(few) * block.size * block.itemsize // 4  # float64 counts twice.

    watch(FusedProducts, "_one_pass", "sparse", lambda *_: 1)
    watch(FusedProducts, "_column_sums", "sparse", lambda *_: 1)
    watch(ThreadedDense, "inner", "dense", operations)
    watch(ThreadedDense, "combine", "dense", operations)
    return totals


def test_floor(benchmark, tables, axes_to_time, machine, account):
    bandwidth, rate = machine

    def measure(table):
        CA(axes_to_time).fit(table[: 10**6 * table.shape[0] // table.nnz])  # Load the kernels.
        account.clear()
        seconds, model = fastest(lambda: CA(axes_to_time).fit(table), rounds=1)
        assert model.solver_residuals_.max() <= model.tol
        own = table.data.nbytes + table.indices.nbytes + table.indptr.nbytes
        return {
            "seconds": seconds,
            "sweeps": account["sparse"],
            "sparse": account["sparse seconds"],
            "sparse floor": account["sparse"] * own / bandwidth,
            "dense": account["dense seconds"],
            "dense floor": account["dense"] / rate,
        }

    benchmark.extra_info["machine"] = {"GB/s": bandwidth / 1e9, "GFLOP/s": rate / 1e9}
    benchmark.extra_info.update(
        benchmark.pedantic(lambda: {name: measure(table) for name, table in tables.items()})
    )
