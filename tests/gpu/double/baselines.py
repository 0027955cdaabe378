"""What only the benchmark calls: `svds`, and cuSPARSE's products with their descriptors."""

import ctypes
from types import SimpleNamespace

import numpy as np
from scipy.sparse import linalg

from tests.gpu.double.dense import memory_of, on_gpu

_ORDER_ROW = 2


def _linear_operator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None):
    def on_host(product):
        return lambda x: memory_of(product(on_gpu(x.astype(dtype))))

    products = map(on_host, (matvec, rmatvec, matmat))
    return linalg.LinearOperator(shape, *products, dtype, on_host(rmatmat))


def _svds(operator, k, *, tol):
    """As in CuPy 14.3, the values rise and `tol` is relative. SciPy squares its own."""
    return tuple(map(on_gpu, linalg.svds(operator, k, tol=tol**0.5, rng=0)))


def _spmm(matrix, block, *, transb):
    if not memory_of(block).flags.f_contiguous:
        raise ValueError("expected F-contiguous array for b")
    return matrix @ (block.T if transb else block)


def _floats_at(address, count):
    return np.ctypeslib.as_array((ctypes.c_float * count).from_address(address))


def _create_dense(rows, columns, leading, address, value_type, order):
    assert (leading, value_type, order) == (columns, 0, _ORDER_ROW)
    return _floats_at(address, rows * columns).reshape(rows, columns)


def _buffer_size(handle, op_a, op_b, alpha, matrix, block, beta, out, compute_type, algorithm):
    return 64


def _multiply(handle, op_a, op_b, alpha, matrix, block, beta, out, compute_type, algorithm, buffer):
    out[:] = _floats_at(alpha, 1) * (matrix @ block) + _floats_at(beta, 1) * out


MODULES = {
    "cupyx.scipy.sparse.linalg": SimpleNamespace(LinearOperator=_linear_operator, svds=_svds),
    "cupyx.cusparse": SimpleNamespace(
        spmm=_spmm,
        SpMatDescriptor=SimpleNamespace(
            create=lambda matrix: SimpleNamespace(desc=matrix.as_kernel_sees_it())
        ),
    ),
    "cupy_backends.cuda.libs.cusparse": SimpleNamespace(
        CUSPARSE_ORDER_ROW=_ORDER_ROW,
        createDnMat=_create_dense,
        spMM_bufferSize=_buffer_size,
        spMM=_multiply,
    ),
}
