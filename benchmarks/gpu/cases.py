"""Generated tables with their right answers, and synchronised timing."""

from functools import cached_property, lru_cache

import numpy as np
import psutil
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from benchmarks.generate import shape_for, text_like
from fastca import CA
from fastca.backends.gpu.devices import cupy, cupy_sparse
from fastca.base.arrays import to_host
from tests.gpu.libraries import require_gpu

TOL = 1e-5
MOST_AXES = 50
# Nonzeros that are generated, and copies of those rows. Copies move no point and change no
# singular value, so a fit of one copy on the CPU checks a table of any size.
SIZES = {"100M": (1e8, 1), "1B": (1e8, 10), "2.3B": (1e8, 23)}


class Case:
    """A table of documents × terms, with the vocabulary that its full size would have."""

    def __init__(self, nonzeros, copies):
        n_rows, n_columns = shape_for(nonzeros * copies)
        self.one_copy = text_like(n_rows // copies, n_columns).astype(np.float32)
        self.copies, self.nnz = copies, self.one_copy.nnz * copies
        self.resident_seconds = {}

    @cached_property
    def on_host(self):
        if 24 * self.nnz > psutil.virtual_memory().available:
            pytest.skip("too little host memory for this table")
        return sp.vstack([self.one_copy] * self.copies, format="csr")

    @cached_property
    def on_gpu(self):
        return cupy_sparse().csr_matrix(self.on_host)

    @cached_property
    def expected(self):
        return CA(MOST_AXES, tol=TOL / 10).fit(self.one_copy)

    def check(self, model):
        expected, n_axes = self.expected, model.n_components
        assert to_host(model.solver_residuals_).max() <= TOL
        values = expected.singular_values_[:n_axes]
        assert_allclose(to_host(model.singular_values_), values, rtol=1e-7)
        assert_allclose(model.total_inertia_, expected.total_inertia_, rtol=1e-10)
        # The last copy's rows come from the last row block.
        last = to_host(model.rows_.principal[-len(expected.rows_) :, :2])
        first_axes = expected.rows_.principal[:, :2]
        assert_allclose(last, first_axes, atol=1e-3 * np.abs(first_axes).max())


@lru_cache(maxsize=1)
def case_of(size):
    """Return a case, and let go of the one before."""
    require_gpu()
    return Case(*SIZES[size])


def synchronised(work):
    def run():
        result = work()
        cupy().cuda.Device().synchronize()
        return result

    return run


def timed(benchmark, work, rounds=3, warmup_rounds=1):
    """Return the result of `work` and its best time. The warm-up compiles and fills the pool."""
    cupy().cuda.Device().synchronize()
    result = benchmark.pedantic(synchronised(work), rounds=rounds, warmup_rounds=warmup_rounds)
    return result, benchmark.stats.stats.min
