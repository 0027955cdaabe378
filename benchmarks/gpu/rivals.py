"""CuPy's `svds` on the residual operator, and the ways to multiply a table by a block."""

from importlib import import_module

import numpy as np
from array_api_compat import array_namespace

from fastca.backends.gpu.devices import cupy
from fastca.backends.tiles import Tile
from fastca.base.arrays import divide, like
from fastca.base.csr import per_cell, with_values

_NON_TRANSPOSE, _CSR_ALG2, _CSR_ALG3 = 0, 6, 12


def residual_operator(table, dtype):
    """Return S = A − √r √cᵀ and Sᵀ as functions, with the masses folded into a CSR for each."""
    xp = array_namespace(table.data)
    counts = with_values(table, xp.astype(table.data, xp.float64))
    rows = counts @ like(np.ones(table.shape[1]), counts.data)
    columns = counts.T @ xp.ones_like(rows)
    values = counts.data * per_cell(counts, divide(1.0, rows**0.5))
    values *= xp.take(divide(1.0, columns**0.5), counts.indices)
    scaled = with_values(counts, xp.astype(values, getattr(xp, dtype), copy=False))
    roots = [xp.astype((x / xp.sum(rows)) ** 0.5, scaled.data.dtype) for x in (rows, columns)]

    def product(matrix, left, right):
        return lambda x: matrix @ x - (left if x.ndim == 1 else left[:, None]) * (right @ x)

    return product(scaled, *roots), product(Tile(scaled).transposed().matrix, *roots[::-1])


def svds(table, n_axes, dtype, tol, last_eigenvalue):
    """Return the singular values, in falling order, and the right vectors in columns."""
    linalg, xp = import_module("cupyx.scipy.sparse.linalg"), array_namespace(table.data)
    forward, backward = residual_operator(table, dtype)
    operator = linalg.LinearOperator(
        table.shape, forward, rmatvec=backward, matmat=forward, rmatmat=backward, dtype=dtype
    )
    if np.lib.NumpyVersion(cupy().__version__) < "14.3.0":
        # Until then `tol` bounds the norm of all the residuals together, and is absolute.
        tol *= last_eigenvalue * n_axes**0.5
    _, values, right = linalg.svds(operator, n_axes, tol=tol)
    return xp.flip(values), xp.flip(right, axis=0).T


def column_major(matrix, block):
    """What fastca does."""
    fortran = cupy().ascontiguousarray(block.T).T
    return lambda: matrix @ fortran


def transposed_operand(matrix, block):
    return lambda: import_module("cupyx.cusparse").spmm(matrix, block.T, transb=True)


def row_major(matrix, block, algorithm):
    """CuPy has no public call for this. The descriptors and the workspace are made once."""
    cp, xp = cupy(), array_namespace(block)
    binding = import_module("cupy_backends.cuda.libs.cusparse")
    out = xp.zeros((matrix.shape[0], block.shape[1]), dtype=xp.float32, device=block.device)
    single, factors = cp.cuda.runtime.CUDA_R_32F, np.array([1, 0], np.float32)
    sparse = import_module("cupyx.cusparse").SpMatDescriptor.create(matrix)
    operand, result = (
        binding.createDnMat(*x.shape, x.shape[1], x.data.ptr, single, binding.CUSPARSE_ORDER_ROW)
        for x in (block, out)
    )

    def arguments():
        alpha, beta = factors.ctypes.data, factors[1:].ctypes.data
        call = alpha, sparse.desc, operand, beta, result, single, algorithm
        return cp.cuda.Device().cusparse_handle, _NON_TRANSPOSE, _NON_TRANSPOSE, *call

    workspace = xp.empty(binding.spMM_bufferSize(*arguments()), dtype=xp.int8, device=block.device)

    def multiply():
        binding.spMM(*arguments(), workspace.data.ptr)
        return out

    return multiply


# Each takes a float32 CSR matrix and a C-ordered block, and returns the call to time.
PRODUCTS = {
    "column-major": column_major,
    "transposed-operand": transposed_operand,
    "row-major-alg2": lambda matrix, block: row_major(matrix, block, _CSR_ALG2),
    "row-major-alg3": lambda matrix, block: row_major(matrix, block, _CSR_ALG3),
}
