"""CSR matrices of any library as parts of a larger table."""

from collections.abc import Iterator
from typing import Any

from array_api_compat import array_namespace

from fastca.base.arrays import Array
from fastca.base.csr import row_ranges, with_values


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
        for top, cells, indptr in row_ranges(whole.indptr, most_cells):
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
