"""Products by the fused SIMD kernels, for large tables on the CPU.

The caller's arrays are read in place: weights are applied to the block, never to a copy of the
table.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastca.backends import kernels
from fastca.backends.dense import ThreadedDense
from fastca.backends.products import Products, Weights, split_squares, with_absent_cells
from fastca.backends.team import Team
from fastca.base.arrays import read_only

_WIDTHS = (16, 8, 4)
# A row costs about as much as this many stored cells.
_ROW_COST = 6
# Each thread sums into a block of its own, which must stay small beside its share of the table.
_CELLS_PER_COLUMN_PER_THREAD = 16
# Threads hand in their sums after this much work. That keeps float32 sums short enough to stay
# accurate, and lets Ctrl-C through.
_CELLS_PER_COLUMN_PER_ROUND = 128
_LEAST_CELLS_PER_ROUND = 2**20
_COLUMNS_PER_THREAD = 4096
_CELLS_PER_THREAD = 2**16


class FusedProducts(Products):
    """A SciPy CSR or CSC matrix without duplicates. CSC is converted only if it is multiplied."""

    single_precision_pays = True

    def __init__(self, matrix: Any, team: Team) -> None:
        self.shape, self.nnz = matrix.shape, matrix.nnz
        self.dense = ThreadedDense(team)
        self.transposition_penalty = 1.3 if matrix.format == "csr" else 1 / 1.3
        self._matrix, self._team = matrix, team

    def __enter__(self) -> Self:
        super().__enter__()
        self._resources.enter_context(self._team.at_work())
        return self

    @property
    def T(self) -> "FusedProducts":
        return FusedProducts(self._matrix.T, self._team)

    @cached_property
    def _table(self) -> kernels.Arrays:
        return csr_arrays(self._matrix.tocsr())

    @cached_property
    def _n_threads(self) -> int:
        affordable = max(self.nnz // (_CELLS_PER_COLUMN_PER_THREAD * self.shape[1]), 2)
        return min(self._team.size, affordable, self.nnz // _CELLS_PER_THREAD + 1)

    @cached_property
    def _rounds(self) -> list[list[tuple[int, int]]]:
        """For each round, each thread's range of rows. The ranges cost about the same."""
        per_round = max(_CELLS_PER_COLUMN_PER_ROUND * self.shape[1], _LEAST_CELLS_PER_ROUND)
        n_threads = self._n_threads
        n_ranges = n_threads * (self.nnz // (per_round * n_threads) + 1)
        cost = self._table[0] + _ROW_COST * np.arange(self.shape[0] + 1)
        edges = np.searchsorted(cost, int(cost[-1]) * np.arange(n_ranges + 1) // n_ranges)
        ranges = list(pairwise(edges.tolist()))
        return [ranges[first : first + n_threads] for first in range(0, n_ranges, n_threads)]

    def _over_rows(self, kernel: Any, sums: np.ndarray, *last: Any) -> Iterator[list[Any]]:
        """Yield each round's results of `kernel(a thread's sums, *last, start, stop)`."""
        for ranges in self._rounds:
            shares = ((own, *last, *rows) for own, rows in zip(sums, ranges, strict=True))
            yield self._team.run(kernel, shares)

    def _over_columns(self, kernel: Any) -> list[Any]:
        return self._team.split(kernel, self.shape[1], self.shape[1] // _COLUMNS_PER_THREAD)

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        if self._matrix.format == "csc":
            return self.T.totals()[::-1]
        row_totals, sums = np.empty(self.shape[0]), np.zeros((self._n_threads, self.shape[1]))
        list(self._over_rows(partial(kernels.totals, self._table, row_totals), sums))
        return row_totals, sums.sum(axis=0)

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[np.ndarray, np.ndarray]:
        if self._matrix.format == "csc":
            return self.T.squared_norms(columns, rows)[::-1]
        records = (
            np.stack([side.scale, *split_squares(side), side.centre], axis=1)
            for side in (rows, columns)
        )
        row_sums = np.empty((self.shape[0], 4))
        sums = _aligned_zeros((self._n_threads, self.shape[1], 4), np.dtype(np.float64))
        list(
            self._over_rows(partial(kernels.stored_squares, self._table, *records, row_sums), sums)
        )
        return (
            with_absent_cells(row_sums, rows, columns),
            with_absent_cells(sums.sum(axis=0), columns, rows),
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
        """Multiply a block of any height, as many vectors at a time as the lanes hold."""
        block, dtype, (n_rows, n_columns) = np.ascontiguousarray(block), block.dtype, self.shape
        row_weights, column_weights = (tuple(map(read_only, side)) for side in (rows, columns))
        images = np.empty((len(block) if keep_images else 0, n_rows), dtype)
        grams = np.zeros((len(block) if go_back else 0, n_columns), dtype)
        for vectors, width in _slices(len(block)):
            layout = (dtype.type(0),) * width
            packed = _aligned_zeros((n_columns, width), dtype)
            sums = _aligned_zeros((self._n_threads, n_columns if go_back else 0, width), dtype)
            pack = partial(kernels.pack, read_only(block[vectors]), column_weights, packed, layout)
            shift = np.sum(self._over_columns(pack), axis=0).astype(dtype)
            multiply = partial(
                kernels.multiply, self._table, row_weights, packed, shift, images[vectors]
            )
            for shifts in self._over_rows(multiply, sums, layout):
                if go_back:
                    back = np.sum(shifts, axis=0)
                    self._over_columns(
                        partial(kernels.unpack, sums, back, column_weights, grams[vectors], layout)
                    )
        return images, grams


def csr_arrays(matrix: Any) -> kernels.Arrays:
    """Return a compressed matrix's arrays as the kernels take them."""
    return tuple(map(read_only, (matrix.indptr, matrix.indices, matrix.data)))


def _slices(n_vectors: int) -> Iterator[tuple[slice, int]]:
    """Cut the vectors into slices, each with the narrowest width that holds it."""
    for first in range(0, n_vectors, _WIDTHS[0]):
        size = min(n_vectors - first, _WIDTHS[0])
        yield slice(first, first + size), min(width for width in _WIDTHS if width >= size)


def _aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Return zeros that start on a cache line, so that no row of lanes straddles two."""
    n_bytes = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(n_bytes + 64, np.uint8)
    offset = -raw.ctypes.data % 64
    return raw[offset : offset + n_bytes].view(dtype).reshape(shape)
