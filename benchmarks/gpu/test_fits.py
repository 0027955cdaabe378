"""Whole fits on a GPU, beside CuPy's `svds` and this machine's CPUs."""

import numpy as np
import pytest
from array_api_compat import array_namespace

from benchmarks.gpu import rivals
from benchmarks.gpu.cases import MOST_AXES, TOL, case_of, timed
from fastca import CA
from fastca.backends.gpu.cuda import memory_needed
from fastca.backends.gpu.devices import find_gpu
from fastca.base.arrays import to_host

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore:The table has .* empty")]

AXES = (10, MOST_AXES)
TARGET_SECONDS = {("100M", MOST_AXES): 0.25, ("1B", MOST_AXES): 3.0}


def beside_resident(benchmark, case, n_axes, seconds):
    if n_axes in case.resident_seconds:
        benchmark.extra_info["times_resident"] = seconds / case.resident_seconds[n_axes]


def time_fit(benchmark, size, n_axes, how, **rounds):
    case = case_of(size)
    if how != "cpu" and memory_needed(case.on_host, 1, n_axes) > find_gpu().free_bytes():
        pytest.skip("too little GPU memory for this table")
    table = case.on_gpu if how == "resident" else case.on_host
    device = "cpu" if how == "cpu" else "cuda"
    model, seconds = timed(benchmark, lambda: CA(n_axes, device=device).fit(table), **rounds)
    case.check(model)
    benchmark.extra_info.update(nonzeros=case.nnz, passes=model.n_iter_)
    if how == "resident":
        case.resident_seconds[n_axes] = seconds
        if (size, n_axes) in TARGET_SECONDS:
            benchmark.extra_info["target_seconds_on_h100"] = TARGET_SECONDS[size, n_axes]
    else:
        beside_resident(benchmark, case, n_axes, seconds)


@pytest.mark.parametrize("how", ["resident", "uploaded", "cpu"])
@pytest.mark.parametrize("n_axes", AXES)
def test_100m(benchmark, n_axes, how):
    time_fit(benchmark, "100M", n_axes, how, rounds=1 if how == "cpu" else 3)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n_axes", AXES)
def test_100m_svds(benchmark, n_axes, dtype):
    """From the resident table to the vectors, as for fastca. The target is 3 times its time."""
    case = case_of("100M")
    table, expected = case.on_gpu, case.expected.singular_values_[:n_axes]
    (values, right), seconds = timed(
        benchmark, lambda: rivals.svds(table, n_axes, dtype, TOL, expected[-1] ** 2), rounds=1
    )
    xp = array_namespace(right)
    forward, backward = rivals.residual_operator(table, "float64")
    right, values = xp.astype(right, xp.float64), to_host(values).astype(np.float64)
    errors = to_host(backward(forward(right))) / values**2 - to_host(right)
    error = float(np.abs(values / expected - 1).max())
    benchmark.extra_info.update(error=error, residual=float(np.linalg.norm(errors, axis=0).max()))
    if not error < 10 * TOL:
        pytest.xfail(f"the singular values of svds are off by {error:.0e}, so it sets no ratio")
    beside_resident(benchmark, case, n_axes, seconds)


@pytest.mark.parametrize("how", ["resident", "uploaded"])
def test_1b(benchmark, how):
    time_fit(benchmark, "1B", MOST_AXES, how, rounds=1, warmup_rounds=int(how == "resident"))


def test_beyond_32_bit_indices(benchmark):
    time_fit(benchmark, "2.3B", 2, "uploaded", rounds=1, warmup_rounds=0)
