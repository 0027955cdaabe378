"""CSR matrices of any library as parts of a larger table, and ways to cut them."""

from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from fastca.base.arrays import Array, like, to_host


class Tile:
    """A float32 or float64 CSR matrix without duplicates, and where it lies in the table."""

    def __init__(self, matrix: Any, top: int = 0, left: int = 0) -> None:
        self.matrix = matrix
        self.rows = slice(top, top + matrix.shape[0])
        self.columns = slice(left, left + matrix.shape[1])
        self._by_dtype = {matrix.data.dtype: matrix}

    def transposed(self) -> "Tile":
        matrix = self.matrix.T.tocsr()
        # CuPy would otherwise check, with one GPU thread for each row, however long.
        matrix.has_canonical_format = True
        return Tile(matrix, self.columns.start, self.rows.start)

    def split(self, most_cells: int) -> Iterator["Tile"]:
        """Yield row blocks of about `most_cells` cells, which share this tile's arrays."""
        whole = self.matrix
        if whole.nnz <= most_cells:
            yield self
            return
        for top, cells, indptr in row_blocks(whole.indptr, most_cells):
            shape = indptr.shape[0] - 1, whole.shape[1]
            part = type(whole)((whole.data[cells], whole.indices[cells], indptr), shape=shape)
            part.has_canonical_format = whole.has_canonical_format
            yield Tile(part, self.rows.start + top, self.columns.start)

    def times(self, block: Array) -> Array:
        """Multiply vectors as long as the table is wide: (k, J) to (k, this tile's rows)."""
        xp, matrix = array_namespace(block), self._by_dtype.get(block.dtype)
        if matrix is None:
            matrix = with_values(self.matrix, xp.astype(self.matrix.data, block.dtype))
            # The iteration is in float32. The few float64 passes do not earn a lasting copy.
            if block.dtype == xp.float32:
                self._by_dtype[block.dtype] = matrix
        # Both transposes are free on a GPU: cuSPARSE reads and writes in Fortran order.
        return (matrix @ block[:, self.columns].T).T


def with_values(matrix: Any, values: Array) -> Any:
    """Return a matrix with other values. It shares the structure, and what is known about it."""
    other = copy(matrix)
    other.data = values
    return other


def row_blocks(indptr: Array, most_cells: int) -> Iterator[tuple[int, slice, Array]]:
    """Yield the first row, the range of cells and the index pointer of each block of rows.

    Rows stay whole, so a block may exceed `most_cells` by the length of its last row.
    """
    xp = array_namespace(indptr)
    targets = like(np.arange(most_cells, int(indptr[-1]), most_cells), indptr, indptr.dtype)
    cuts = to_host(xp.searchsorted(indptr, targets)).tolist()
    for top, bottom in pairwise(sorted({0, *cuts, indptr.shape[0] - 1})):
        start, stop = int(indptr[top]), int(indptr[bottom])
        yield top, slice(start, stop), indptr[top : bottom + 1] - start


def per_cell(matrix: Any, row_values: Array) -> Array:
    """Return each row's value once for each cell that a CSR matrix stores in that row."""
    return array_namespace(row_values).repeat(row_values, matrix.indptr[1:] - matrix.indptr[:-1])


def coordinates(matrix: Any, mask: Array) -> tuple[Array, Array]:
    """Return the rows and the columns of a CSR matrix's stored cells under this mask."""
    xp = array_namespace(mask)
    (cells,) = xp.nonzero(mask)
    rows = xp.searchsorted(matrix.indptr, xp.astype(cells, matrix.indptr.dtype), side="right")
    return rows - 1, xp.take(matrix.indices, cells)
