"""Products from `matrix @ dense` and the array API: for small SciPy tables, and for CuPy."""

from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from array_api_compat import array_namespace, device

from fastca.backends.products import Products, Weights, split_squares, with_absent_cells
from fastca.base.arrays import Array, to_host


class _Csr:
    """A float64 CSR matrix of any library, with its float32 twin made on first use."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self._by_dtype = {matrix.data.dtype: matrix}

    def with_values(self, values: Array) -> Any:
        matrix = self.matrix
        return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)

    def __matmul__(self, dense: Array) -> Array:
        if dense.dtype not in self._by_dtype:
            values = array_namespace(dense).astype(self.matrix.data, dense.dtype)
            self._by_dtype[dense.dtype] = self.with_values(values)
        return self._by_dtype[dense.dtype] @ dense

    def stored_squares(self, rows: Weights, columns: Weights) -> Array:
        """Return each row's sums of (S², high, low) over its stored cells."""
        matrix, xp = self.matrix, array_namespace(rows.scale)
        lengths = matrix.indptr[1:] - matrix.indptr[:-1]
        a, u = (xp.repeat(values, lengths) for values in rows)
        b, v = (xp.take(values, matrix.indices) for values in columns)
        squares = self.with_values((a * (matrix.data - u * v) * b) ** 2)
        pattern = self.with_values(xp.ones_like(matrix.data))
        parts = xp.stack(split_squares(columns), axis=1)
        return xp.concat([squares @ xp.ones_like(parts[:, :1]), pattern @ parts], axis=1)


class PlainProducts(Products):
    """The formulas as they are written, on a float64 CSR matrix and the CSR of its transpose."""

    def __init__(self, matrix: Any) -> None:
        self.shape, self.nnz = matrix.shape, matrix.nnz
        self._forward, self._backward = _Csr(matrix), _Csr(matrix.T.tocsr())

    @property
    def T(self) -> "PlainProducts":
        other = copy(self)
        other.shape = self.shape[::-1]
        other._forward, other._backward = self._backward, self._forward
        return other

    def totals(self) -> tuple[Array, Array]:
        return _row_totals(self._forward), _row_totals(self._backward)

    def times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        xp = array_namespace(block)
        a, u, b, v = (xp.astype(values, block.dtype, copy=False) for values in (*rows, *columns))
        scaled = block * b
        images = (self._forward @ scaled.T).T
        images -= (scaled @ v)[:, None] * u
        images *= a
        return images

    def gram(self, rows: Weights, columns: Weights, block: Array) -> Array:
        return self.times_and_gram(rows, columns, block)[1]

    def times_and_gram(self, rows: Weights, columns: Weights, block: Array) -> tuple[Array, Array]:
        images = self.times(rows, columns, block)
        return images, self.T.times(columns, rows, images)

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[Array, Array]:
        return (
            with_absent_cells(self._forward.stored_squares(rows, columns), rows, columns),
            with_absent_cells(self._backward.stored_squares(columns, rows), columns, rows),
        )

    def components(self) -> tuple[np.ndarray, np.ndarray]:
        from scipy.sparse.csgraph import connected_components

        matrix, (n_rows, n_columns) = self._forward.matrix, self.shape
        indptr = np.pad(to_host(matrix.indptr), (0, n_columns), mode="edge")
        edges = to_host(matrix.data != 0), to_host(matrix.indices) + n_rows, indptr
        graph = sp.csr_array(edges, shape=(n_rows + n_columns,) * 2)
        graph.eliminate_zeros()
        _, labels = connected_components(graph, directed=False)
        return labels[:n_rows], labels[n_rows:]


def _row_totals(csr: _Csr) -> Array:
    values = csr.matrix.data
    xp = array_namespace(values)
    return (csr @ xp.ones((csr.matrix.shape[1], 1), dtype=xp.float64, device=device(values)))[:, 0]
