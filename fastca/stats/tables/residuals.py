"""Single cells against independence."""

from typing import Any

import numpy as np
import pandas as pd

from fastca.base.arrays import divide
from fastca.base.checks import check_count
from fastca.base.memory import require_memory
from fastca.stats.inputs import chosen_positions, labels_of, margins
from fastca.stats.sparse_cells import (
    Cells,
    heaviest_absent,
    places_in_runs,
    row_blocks,
    stored_cells,
)
from fastca.tables.adapters import as_table
from fastca.tables.labels import positions_of

_CELLS_PER_BLOCK = 2**17
_BYTES_PER_LISTED_CELL = 200


def cells(
    table: Any, pairs: Any = None, *, rows: Any = None, columns: Any = None, n: int | None = None
) -> pd.DataFrame:
    """Compare cells with the counts that the margins alone would give.

    Parameters
    ----------
    pairs : a list of (row label, column label)
    rows, columns : labels or masks, instead of `pairs`: the cells where they cross. By default all
    n : keep the `n` largest residuals in magnitude, largest first. Zeros compete too

    Returns
    -------
    A line for each cell: `row`, `column`, `count`, `row_share`, `expected`, the standardised
    `residual` (count − expected) / √expected, whose squares sum to χ², and the
    `adjusted_residual`, which has unit variance under independence.
    """
    table = as_table(table)
    counts, (row_labels, column_labels) = table.counts, labels_of(table)
    row_totals, column_totals = margins(counts)
    total = column_totals.sum() or 1.0
    roots = np.sqrt(row_totals), np.sqrt(column_totals / total)
    if n is not None:
        check_count(n, "n")

    if pairs is not None:
        if rows is not None or columns is not None:
            raise ValueError("Choose cells by pairs, or by rows and columns, but not by both")
        found = _named_cells(counts, pairs, row_labels, column_labels)
        found = found if n is None else _largest(found, roots, n)
    else:
        row_at = chosen_positions(rows, row_labels, "rows")
        column_at = chosen_positions(columns, column_labels, "columns")
        counts = counts if rows is None else counts[row_at]
        counts = counts if columns is None else counts[:, column_at]
        size = len(row_at) * len(column_at)
        require_listable(min(n or size, size))
        found = (
            every_cell(counts)
            if n is None
            else _largest_of_table(counts, (roots[0][row_at], roots[1][column_at]), min(n, size))
        )
        found = Cells(row_at[found.rows], column_at[found.columns], found.counts)

    row_totals, column_masses = row_totals[found.rows], column_totals[found.columns] / total
    residuals = _residuals(found, roots)
    variances = np.maximum((1 - row_totals / total) * (1 - column_masses), 0)
    return pd.DataFrame(
        {
            "row": row_labels[found.rows],
            "column": column_labels[found.columns],
            "count": found.counts,
            "row_share": divide(found.counts, row_totals),
            "expected": row_totals * column_masses,
            "residual": residuals,
            "adjusted_residual": divide(residuals, np.sqrt(variances)),
        }
    )


def require_listable(n_cells: int) -> None:
    require_memory(
        _BYTES_PER_LISTED_CELL * n_cells,
        f"Listing {n_cells:,} cells",
        "Choose fewer rows, or the largest few with n.",
    )


def every_cell(counts: Any) -> Cells:
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    return Cells(rows, columns, counts.toarray().ravel())


def _named_cells(
    counts: Any, pairs: Any, row_labels: np.ndarray, column_labels: np.ndarray
) -> Cells:
    pairs = list(pairs)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ValueError(
            "pairs must be a list of (row label, column label). For whole rows, use rows=."
        )
    rows = positions_of([pair[0] for pair in pairs], row_labels, "pairs")
    columns = positions_of([pair[1] for pair in pairs], column_labels, "pairs")
    if not len(rows) == len(columns) == len(pairs):
        raise ValueError("pairs names a label that occurs more than once. Use rows and columns.")
    return Cells(rows, columns, counts[rows, columns])


def _residuals(found: Cells, roots: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    root_expected = roots[0][found.rows] * roots[1][found.columns]
    return divide(found.counts, root_expected) - root_expected


def _largest(found: Cells, roots: tuple[np.ndarray, np.ndarray], n: int) -> Cells:
    return found.take(np.argsort(-np.abs(_residuals(found, roots)), kind="stable")[:n])


def _largest_of_table(counts: Any, roots: tuple[np.ndarray, np.ndarray], n: int) -> Cells:
    """Find the `n` largest residuals in time proportional to the stored cells."""

    def bar(best: Cells) -> float:
        """Return what a cell must exceed to enter the best `n`."""
        return abs(_residuals(best.take(np.array([-1])), roots)[0]) if len(best.rows) == n else -1

    best = stored_cells(counts[:0])
    if not n:
        return best
    for rows, block in row_blocks(counts, max(_CELLS_PER_BLOCK, n)):
        found = stored_cells(block)
        found.rows[:] += rows.start
        entering = np.abs(_residuals(found, roots)) > bar(best)
        best = _largest(best.plus(found.take(np.flatnonzero(entering))), roots, n)

    # An absent cell's residual is −√expected, so a row's best lie in the heaviest columns. Look
    # twice as deep into the rows whose last one still made it, until there is no such row.
    open_rows = np.flatnonzero((roots[0] * roots[1].max() > bar(best)) & (roots[0] > 0))
    depth = 1
    while len(open_rows):
        absent = heaviest_absent(counts[open_rows], roots[1], depth)
        places = places_in_runs(absent.rows)
        absent = absent._replace(rows=open_rows[absent.rows])
        best = _largest(best.plus(absent.take(places >= depth // 2)), roots, n)
        last = absent.take(places == depth - 1)
        open_rows = last.rows[-_residuals(last, roots) > bar(best)]
        depth *= 2
    return best
