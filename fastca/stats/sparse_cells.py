"""Walking the cells of a CSR table: the stored ones in blocks, the absent ones by weight."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from fastca.base.csr import per_cell, row_ranges


class Cells(NamedTuple):
    """Cells by position, with their counts."""

    rows: np.ndarray
    columns: np.ndarray
    counts: np.ndarray

    def take(self, selection: np.ndarray) -> "Cells":
        return Cells(*(values[selection] for values in self))

    def plus(self, *others: "Cells") -> "Cells":
        return Cells(*map(np.concatenate, zip(self, *others, strict=True)))


def stored_cells(counts: Any) -> Cells:
    return Cells(per_cell(counts, np.arange(counts.shape[0])), counts.indices, counts.data)


def row_blocks(counts: Any, n_cells: int) -> Iterator[tuple[slice, Any]]:
    """Yield ranges of rows with about `n_cells` stored cells each, and views of those rows."""
    for start, cells, indptr in row_ranges(counts.indptr, n_cells):
        stop = start + len(indptr) - 1
        block = sp.csr_array((stop - start, counts.shape[1]), dtype=counts.dtype)
        # The constructor would copy views of a much larger array.
        block.data, block.indices, block.indptr = counts.data[cells], counts.indices[cells], indptr
        yield slice(start, stop), block


def heaviest_absent(counts: Any, column_totals: np.ndarray, n: int) -> Cells:
    """Return each row's `n` absent cells in the heaviest columns, heaviest first.

    They are among the row's (stored cells + n) heaviest columns, so only those are looked at.
    Empty columns are passed over.
    """
    by_weight = np.argsort(-column_totals, kind="stable")
    ranks = np.argsort(by_weight)[counts.indices]
    widths = np.minimum(np.diff(counts.indptr) + np.int64(n), np.count_nonzero(column_totals))
    starts = np.cumsum(widths) - widths
    is_free = np.ones(widths.sum(), dtype=bool)
    is_free[(per_cell(counts, starts) + ranks)[ranks < per_cell(counts, widths)]] = False
    slots = np.flatnonzero(is_free)
    firsts = np.searchsorted(slots, starts)
    sizes = np.minimum(np.diff(firsts, append=len(slots)), n)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    taken = slots[firsts[rows] + places_in_runs(rows)]
    return Cells(rows, by_weight[taken - starts[rows]], np.zeros(len(rows), counts.dtype))


def places_in_runs(keys: np.ndarray) -> np.ndarray:
    """Return 0, 1, 2, … along each run of equal values in sorted, non-negative integers."""
    sizes = np.bincount(keys)
    return np.arange(len(keys)) - (np.cumsum(sizes) - sizes)[keys]
