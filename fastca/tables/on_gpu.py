"""CuPy tables: checked, compressed and rearranged on the GPU that holds them."""

from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from fastca.backends.gpu.devices import cupy, cupy_sparse, gpu_of
from fastca.base.arrays import Array, is_gpu_array, like
from fastca.base.csr import coordinates
from fastca.tables.table import Table
from fastca.tables.validation import bad_cell


def checked_on_gpu(table: Table) -> Table:
    """Return a CuPy table as well-formed CSR or CSC of finite, non-negative floats.

    Duplicates may remain: the backend sums them, one block of rows at a time.
    """
    counts = table.counts
    with _beside(counts):
        try:
            counts = _from_dense(counts) if is_gpu_array(counts) else _checked_view(counts)
        except ValueError as error:
            raise ValueError(f"The sparse matrix is malformed: {error}") from error
        table = replace(table, counts=counts)
        _check_cells(table)
    return table


def with_columns_moved(counts: Any, targets: np.ndarray, n_columns: int) -> Any:
    """Send column j to `targets[j]`, or drop it where that is -1."""
    with _beside(counts):
        matrix, xp = counts.tocsr(), array_namespace(counts.data)
        indices = xp.take(like(targets, matrix.indices, matrix.indices.dtype), matrix.indices)
        kept = indices >= 0
        before = xp.cumulative_sum(xp.astype(kept, matrix.indptr.dtype), include_initial=True)
        arrays = matrix.data[kept], indices[kept], xp.take(before, matrix.indptr)
        return cupy_sparse().csr_matrix(arrays, shape=(matrix.shape[0], n_columns))


def _beside(counts: Any) -> AbstractContextManager[None]:
    return gpu_of(counts).at_work("Free the GPU, or pass a SciPy copy of the table (its .get()).")


def _floats(values: Array) -> Array:
    """cuSPARSE takes no integers."""
    xp = array_namespace(values)
    narrow = values.dtype in (xp.bool, xp.float32)
    return xp.astype(values, xp.float32 if narrow else xp.float64, copy=False)


def _from_dense(cells: Array) -> Any:
    xp = array_namespace(cells)
    stored = xp.astype(cells, xp.bool)
    indptr = xp.cumulative_sum(xp.count_nonzero(stored, axis=1), include_initial=True)
    arrays = _floats(cells[stored]), _contiguous(xp.nonzero(stored)[1]), indptr
    return cupy_sparse().csr_matrix(arrays, shape=cells.shape)


def _contiguous(values: Array) -> Array:
    """CuPy hands cuSPARSE an array's address, and does not look at its strides."""
    return cupy().ascontiguousarray(values)


def _checked_view(matrix: Any) -> Any:
    """Wrap the arrays anew, since the caller's object may carry flags that no longer hold."""
    sparse, xp = cupy_sparse(), array_namespace(matrix.data)
    if matrix.format not in ("csr", "csc"):
        coo = matrix.tocoo()
        # The constructor checks the coordinates. Conversion sums duplicates, hence float64.
        cells = xp.astype(coo.data, xp.float64), (coo.row, coo.col)
        return sparse.coo_matrix(cells, shape=coo.shape).tocsr()
    data, indices, indptr = map(_contiguous, (matrix.data, matrix.indices, matrix.indptr))
    if not (xp.isdtype(indices.dtype, "integral") and xp.isdtype(indptr.dtype, "integral")):
        raise ValueError("its indices are not integers")
    if xp.any(indptr[1:] < indptr[:-1]):
        raise ValueError("its index pointer (indptr) decreases")
    is_csr = matrix.format == "csr"
    kind, limit = sparse.csr_matrix if is_csr else sparse.csc_matrix, matrix.shape[is_csr]
    view = kind((_floats(data), indices, indptr), shape=matrix.shape)
    # On a GPU a bad index wraps around, or reads memory that is not the table's.
    if view.nnz and not 0 <= int(xp.min(view.indices)) <= int(xp.max(view.indices)) < limit:
        raise ValueError(f"it has indices outside the range 0 to {limit - 1}")
    return view


def _check_cells(table: Table) -> None:
    """Raise for the first cell, in reading order, that is negative, NaN or infinite."""
    counts = table.counts
    values, xp = counts.data, array_namespace(counts.data)
    bad = ~(xp.isfinite(values) & (values >= 0))
    if not xp.any(bad):
        return
    rows, columns = coordinates(counts, bad)[:: 1 if counts.format == "csr" else -1]
    first = int(xp.argmin(xp.astype(rows, xp.int64) * counts.shape[1] + columns))
    raise bad_cell(table, int(rows[first]), int(columns[first]), float(values[bad][first]))
