"""Products from `matrix @ dense` and the array API: for small SciPy tables, and for CuPy."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from array_api_compat import array_namespace, device

from fastca.backends.products import Products, Weights, split_squares, with_absent_cells
from fastca.backends.tiles import Tile
from fastca.base.arrays import Array, to_host
from fastca.base.csr import coordinates, per_cell, with_values

CELLS_AT_A_TIME = 2**24
"""Work cell by cell makes about 64 bytes of temporaries for each."""

# Six or so steps cross a table of text. A long chain is left to the host.
_SPREADING_STEPS = 12


class PlainProducts(Products):
    """The formulas as they are written, on CSR row blocks and the CSR of each one's transpose."""

    def __init__(self, *row_blocks: Any) -> None:
        tops = np.cumsum([0, *(matrix.shape[0] for matrix in row_blocks)]).tolist()
        self.shape = tops.pop(), row_blocks[0].shape[1]
        self.nnz = sum(matrix.nnz for matrix in row_blocks)
        self._forward = list(map(Tile, row_blocks, tops))
        self._backward = [tile.transposed() for tile in self._forward]
        values = row_blocks[0].data
        self._xp, self._where = array_namespace(values), device(values)

    @property
    def T(self) -> "PlainProducts":
        other = copy(self)
        other.shape = self.shape[::-1]
        other._forward, other._backward = self._backward, self._forward
        return other

    def totals(self) -> tuple[Array, Array]:
        return self._row_totals(), self.T._row_totals()

    def times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        xp = self._xp
        a, u, b, v = (xp.astype(values, block.dtype, copy=False) for values in (*rows, *columns))
        scaled = block * b
        images = self._uncentred(scaled)
        images -= (scaled @ v)[:, None] * u
        images *= a
        return images

    def gram(self, rows: Weights, columns: Weights, block: Array) -> Array:
        return self.times_and_gram(rows, columns, block)[1]

    def times_and_gram(self, rows: Weights, columns: Weights, block: Array) -> tuple[Array, Array]:
        images = self.times(rows, columns, block)
        return images, self.T.times(columns, rows, images)

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[Array, Array]:
        return self._row_squares(rows, columns), self.T._row_squares(columns, rows)

    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """Spread through the heaviest block by products, so that only the rest goes to the host."""
        from scipy.sparse.csgraph import connected_components

        xp, (n_rows, n_columns) = self._xp, self.shape
        totals = self.T._row_totals()
        columns = xp.arange(n_columns, device=self._where) == xp.argmax(totals)
        for _ in range(_SPREADING_STEPS):
            rows = self._touching(columns)
            columns, before = self.T._touching(rows), columns
            if xp.all(columns == before):
                break
        reached = np.flatnonzero(to_host(xp.concat([rows, columns])))
        links = [(reached, reached[:1].repeat(len(reached)))]
        for tile in self._small_tiles():
            left_over = per_cell(tile.matrix, ~rows[tile.rows]) & (tile.matrix.data != 0)
            i, j = (to_host(x).astype(np.int64) for x in coordinates(tile.matrix, left_over))
            links.append((i + tile.rows.start, j + tile.columns.start + n_rows))
        ends = np.hstack(links)
        graph = sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), (n_rows + n_columns,) * 2)
        _, labels = connected_components(graph, directed=False)
        return labels[:n_rows], labels[n_rows:]

    def _uncentred(self, block: Array) -> Array:
        if not block.shape[0]:  # cuSPARSE is not asked to multiply no vectors.
            return self._xp.zeros((0, self.shape[0]), dtype=block.dtype, device=self._where)
        return self._summed(self._forward, lambda tile: tile.times(block))

    def _row_totals(self) -> Array:
        ones = self._xp.ones((1, self.shape[1]), dtype=self._xp.float64, device=self._where)
        return self._uncentred(ones)[0, :]

    def _touching(self, columns: Array) -> Array:
        """Return a mask of the rows that have a count in any of these columns."""
        return self._uncentred(self._xp.astype(columns, self._xp.float64)[None, :])[0, :] > 0

    def _row_squares(self, rows: Weights, columns: Weights) -> Array:
        xp = self._xp
        parts, ones = xp.stack(split_squares(columns)), xp.ones_like(columns.scale)[None, :]

        def stored_squares(tile: Tile) -> Array:
            matrix = tile.matrix
            a, u = (per_cell(matrix, values[tile.rows]) for values in rows)
            b, v = (xp.take(values[tile.columns], matrix.indices) for values in columns)
            squares = with_values(matrix, (a * (matrix.data - u * v) * b) ** 2)
            pattern = with_values(matrix, xp.ones_like(a))
            sums = squares @ ones[:, tile.columns].T, pattern @ parts[:, tile.columns].T
            return xp.concat(sums, axis=1).T

        return with_absent_cells(self._summed(self._small_tiles(), stored_squares).T, rows, columns)

    def _small_tiles(self) -> Iterable[Tile]:
        return (part for tile in self._forward for part in tile.split(CELLS_AT_A_TIME))

    def _summed(self, tiles: Iterable[Tile], sums_of: Callable[[Tile], Array]) -> Array:
        """Add up the tiles' sums, each of shape (k, its rows), into one block of shape (k, I)."""
        total: Array = None
        for tile in tiles:
            sums = sums_of(tile)
            if total is None and sums.shape[1] == self.shape[0]:
                total = sums
                continue
            if total is None:
                shape = sums.shape[0], self.shape[0]
                total = self._xp.zeros(shape, dtype=sums.dtype, device=self._where)
            total[:, tile.rows] += sums
        return total
