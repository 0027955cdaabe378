"""Products by the fused SIMD kernels, for large tables on the CPU.

The caller's arrays are read in place: weights are applied to the block, never to a copy of the
table.
"""

from bisect import bisect_left
from functools import cached_property, partial, reduce
from itertools import pairwise
from math import prod
from typing import Any, Self

import numpy as np

from fastca.backends.cpu import kernels
from fastca.backends.cpu.skinny import SkinnyDense
from fastca.backends.products import Products, Weights, split_squares, with_absent_cells
from fastca.backends.team import Team
from fastca.base.arrays import read_only

_NARROWEST = 4
# Wider lanes than a cache line lose more to cache misses than they save.
_WIDEST_BYTES = 64
# A row costs about as much as this many stored cells.
_ROW_COST = 6
# Beyond two threads, the workspaces together get this much for each cell: half of a CSR's bytes.
# That also keeps packing and summing them cheap beside the pass, however many cores there are.
_WORKSPACE_BYTES_PER_CELL = 4
# Threads hand in their sums after this much work. That keeps float32 sums short enough to stay
# accurate, and lets Ctrl-C through.
_CELLS_PER_COLUMN_PER_ROUND = 128
_LEAST_CELLS_PER_ROUND = 2**20
_COLUMNS_PER_THREAD = 8192
_CELLS_PER_THREAD = 2**16


class FusedProducts(Products):
    """A SciPy CSR or CSC matrix without duplicates. CSC is converted only if it is multiplied."""

    single_precision_pays = True

    def __init__(self, matrix: Any, team: Team) -> None:
        if matrix.nnz < 4:
            raise ValueError("The kernels read four cells at a time, so they need at least four")
        self.shape, self.nnz = matrix.shape, matrix.nnz
        self.dense = SkinnyDense(team)
        self.transposition_penalty = 1.3 if matrix.format == "csr" else 1 / 1.3
        self._matrix, self._team = matrix, team

    def __enter__(self) -> Self:
        super().__enter__()
        self._resources.enter_context(self._team.at_work())
        return self

    @cached_property
    def T(self) -> "FusedProducts":
        return FusedProducts(self._matrix.T, self._team)

    @cached_property
    def _table(self) -> kernels.Arrays:
        return csr_arrays(self._matrix.tocsr())

    def _workspaces(self, width: int, dtype: Any) -> np.ndarray:
        """Return an uninitialised workspace for each thread that is worth using."""
        shape = self.shape[1], 2, width
        affordable = (
            _WORKSPACE_BYTES_PER_CELL * self.nnz // (prod(shape) * np.dtype(dtype).itemsize)
        )
        n_threads = min(self._team.size, max(affordable, 2), self.nnz // _CELLS_PER_THREAD + 1)
        return self._team.scratch((n_threads, *shape), dtype)

    def _rounds(self, works: np.ndarray) -> list[list[tuple[np.ndarray, int, int]]]:
        """Return, for each round, each thread's workspace and range of rows."""
        n_threads = len(works)
        per_round = max(_CELLS_PER_COLUMN_PER_ROUND * self.shape[1], _LEAST_CELLS_PER_ROUND)
        n_ranges = n_threads * (self.nnz // (per_round * n_threads) + 1)
        indptr, rows = self._table[0], range(self.shape[0] + 1)

        def cost(row: int) -> int:
            return int(indptr[row]) + _ROW_COST * row

        edges = [
            bisect_left(rows, cost(rows[-1]) * part // n_ranges, key=cost)
            for part in range(n_ranges + 1)
        ]
        shares = [(works[n % n_threads], *bounds) for n, bounds in enumerate(pairwise(edges))]
        return [shares[first : first + n_threads] for first in range(0, n_ranges, n_threads)]

    def _column_sums(self, kernel: Any, inputs: list[Any]) -> np.ndarray:
        """Run a float64 kernel over all rows with these inputs, and return the sums by lane."""
        works = self._workspaces(len(inputs), np.float64)
        works[0] = 0
        for lane, values in enumerate(inputs):
            works[0, :, 0, lane] = values
        works[1:] = works[0]
        for shares in self._rounds(works):
            self._team.run(kernel, shares)
        return reduce(
            np.add, (work[:, 1].T for work in works), np.zeros((len(inputs), self.shape[1]))
        )

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        if self._matrix.format == "csc":
            return self.T.totals()[::-1]
        row_totals = np.empty(self.shape[0])
        (column_totals,) = self._column_sums(partial(kernels.totals, self._table, row_totals), [1])
        return row_totals, column_totals

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[np.ndarray, np.ndarray]:
        if self._matrix.format == "csc":
            return self.T.squared_norms(columns, rows)[::-1]
        row_inputs, column_inputs = (
            [side.scale, *split_squares(side), side.centre] for side in (rows, columns)
        )
        row_sums = np.empty((3, self.shape[0]))
        kernel = partial(
            kernels.stored_squares, self._table, tuple(map(read_only, row_inputs)), row_sums
        )
        column_sums = self._column_sums(kernel, column_inputs)
        return with_absent_cells(row_sums.T, rows, columns), with_absent_cells(
            column_sums.T, columns, rows
        )

    def components(self) -> tuple[np.ndarray, np.ndarray]:
        if self._matrix.format == "csc":
            return self.T.components()[::-1]
        return kernels.components(self._table, self.shape[1])

    def times(self, rows: Weights, columns: Weights, block: np.ndarray) -> np.ndarray:
        return self._multiply(rows, columns, block, keep_images=True, go_back=False)[0]

    def gram(self, rows: Weights, columns: Weights, block: np.ndarray) -> np.ndarray:
        return self._multiply(rows, columns, block, keep_images=False, go_back=True)[1]

    def times_and_gram(
        self, rows: Weights, columns: Weights, block: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._multiply(rows, columns, block, keep_images=True, go_back=True)

    def _multiply(
        self,
        rows: Weights,
        columns: Weights,
        block: np.ndarray,
        *,
        keep_images: bool,
        go_back: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        block, dtype, (n_rows, n_columns) = read_only(block), block.dtype, self.shape
        by_row, by_column = (tuple(map(read_only, side)) for side in (rows, columns))
        images = np.empty((len(block) if keep_images else 0, n_rows), dtype)
        grams = np.zeros((len(block) if go_back else 0, n_columns), dtype)
        step = _WIDEST_BYTES // dtype.itemsize
        for first in range(0, len(block), step):
            part = slice(first, first + step)
            self._one_pass(by_row, by_column, block[part], images[part], grams[part])
        return images, grams

    def _one_pass(
        self,
        rows: kernels.Arrays,
        columns: kernels.Arrays,
        block: np.ndarray,
        images: np.ndarray,
        grams: np.ndarray,
    ) -> None:
        """Multiply as many vectors as the lanes hold, into whichever results are not empty."""
        width = max(1 << (len(block) - 1).bit_length(), _NARROWEST)
        layout, go_back = (block.dtype.type(0),) * width, len(grams) > 0
        works, team, n_columns = self._workspaces(width, block.dtype), self._team, self.shape[1]
        shift, *_ = team.run(partial(kernels.pack, block, columns, layout), zip(works))
        kept = images if len(images) else None
        multiply = partial(kernels.multiply, self._table, rows, kept, go_back, layout, shift)
        for shares in self._rounds(works):
            shift_back = np.sum(team.run(multiply, shares), axis=0)
            if go_back:
                unpack = partial(kernels.unpack, works, shift_back, columns, grams, layout)
                team.split(unpack, n_columns, n_columns // _COLUMNS_PER_THREAD)


def csr_arrays(matrix: Any) -> kernels.Arrays:
    """Return a compressed matrix's arrays as the kernels take them."""
    return tuple(map(read_only, (matrix.indptr, matrix.indices, matrix.data)))
