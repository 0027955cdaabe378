"""Which backend multiplies which table."""

from typing import Any

import numpy as np

from fastca.backends.dense import Dense
from fastca.backends.gpu.cuda import CudaProducts
from fastca.backends.placement import choose_gpu, is_row_blocks
from fastca.backends.plain import PlainProducts
from fastca.backends.products import Products
from fastca.backends.team import Team, thread_count
from fastca.base.arrays import downloaded, is_gpu_table
from fastca.base.csr import with_values

FUSED_FROM_NONZEROS = 250_000
"""Smaller tables never wait for numba to load or compile."""


def open_products(
    counts: Any, *, power: float = 1.0, device: str | None = None, n_jobs: int | None = None
) -> Products:
    """Return the products of validated counts, with each cell raised to `power`."""
    if is_row_blocks(counts):
        from fastca.backends.dask.blockwise import open_blockwise

        return open_blockwise(counts, power, device, Team(thread_count(n_jobs)))
    if gpu := choose_gpu(device, counts, power):
        if counts.format == "csc":
            return CudaProducts(counts.T, gpu, power).T
        return CudaProducts(counts, gpu, power)
    if is_gpu_table(counts):
        counts = downloaded(counts).astype(np.float64)
        counts.sum_duplicates()
    if power != 1:
        counts = with_values(counts, np.power(counts.data, power, dtype=np.float64))
    if counts.nnz < max(FUSED_FROM_NONZEROS, 4):
        return PlainProducts(with_values(counts, counts.data.astype(np.float64)).tocsr())
    from fastca.backends.cpu.fused import FusedProducts

    return FusedProducts(counts, Team(thread_count(n_jobs)))


def dense_products(nnz: int, team: Team) -> Dense:
    """Return the dense products for a solver on the host, without numba for a small table."""
    if nnz < FUSED_FROM_NONZEROS:
        return Dense()
    from fastca.backends.cpu.skinny import SkinnyDense

    return SkinnyDense(team)


def may_have_duplicates(matrix: Any) -> bool:
    """Return False if a well-formed SciPy CSR or CSC matrix is known to store no cell twice."""
    if matrix.has_canonical_format:
        return False
    if matrix.nnz < FUSED_FROM_NONZEROS:
        return True
    from fastca.backends.cpu import fused, kernels

    return kernels.has_duplicates(fused.csr_arrays(matrix), matrix.shape[matrix.format == "csr"])
