"""The classical test of a cell: could its row be a random sample of all the counts?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr, ndtri_exp

from fastca.base.arrays import divide
from fastca.base.checks import check_count
from fastca.stats.inputs import check_whole, chosen_positions, labels_of, margins
from fastca.stats.sparse_cells import (
    Cells,
    heaviest_absent,
    places_in_runs,
    row_blocks,
    stored_cells,
)
from fastca.stats.tables.residuals import every_cell, require_listable
from fastca.tables.adapters import as_table

_CELLS_PER_BLOCK = 2**18
_TERMS_PER_STEP = 2**16
# Beyond this total, differences of log factorials keep fewer than about three digits.
_LARGEST_TOTAL = 1e11


def characteristic_columns(table: Any, rows: Any = None, *, n: int | None = 10) -> pd.DataFrame:
    """Return the columns that each row has most unexpectedly much and little of.

    Every count is taken as an independent draw. Words in documents are not: use `keywords` there.

    Parameters
    ----------
    rows : labels or a mask; by default all
    n : for each row, the `n` highest positive and the `n` lowest negative test values; None for
        every cell

    Returns
    -------
    A line for each cell, by row and then by falling `v_test`: `row`, `column`, `count`,
    `row_share`, `overall_share`, the two-sided hypergeometric `p_value` (twice the tail, at most 1,
    not corrected for multiple tests), and `v_test`, the normal deviate with that p-value.
    """
    table = as_table(table)
    check_whole(table, "The hypergeometric test")
    row_labels, column_labels = labels_of(table)
    row_totals, column_totals = margins(table.counts)
    total = column_totals.sum() or 1.0
    if total > _LARGEST_TOTAL:
        raise ValueError(
            f"The hypergeometric test takes totals up to {_LARGEST_TOTAL:g}, not {total:g}. "
            "At this size the adjusted residuals of `cells` are the test values."
        )
    chosen = chosen_positions(rows, row_labels, "rows")
    counts, row_totals = table.counts if rows is None else table.counts[chosen], row_totals[chosen]
    if n is not None:
        check_count(n, "n")
    require_listable(len(chosen) * min(2 * (n or table.shape[1]), table.shape[1]))

    parts = []
    for part, block in row_blocks(counts, _CELLS_PER_BLOCK):
        if n is None:
            found = every_cell(block)
        else:
            found = stored_cells(block).plus(heaviest_absent(block, column_totals, n))
        found = found._replace(rows=found.rows + part.start)
        v = _test_values(found.counts, row_totals[found.rows], column_totals[found.columns], total)
        kept = _extremes(found.rows - part.start, v, n)
        parts.append((*found.take(kept), v[kept]))
    *fields, v = map(np.concatenate, zip(*parts, strict=True))
    found = Cells(*fields)
    return pd.DataFrame(
        {
            "row": row_labels[chosen[found.rows]],
            "column": column_labels[found.columns],
            "count": found.counts,
            "row_share": divide(found.counts, row_totals[found.rows]),
            "overall_share": column_totals[found.columns] / total,
            "p_value": 2 * ndtr(-np.abs(v)),
            "v_test": v,
        }
    )


def _extremes(rows: np.ndarray, values: np.ndarray, n: int | None) -> np.ndarray:
    """Return positions by row and falling value: all, or the `n` furthest out on each side of 0."""
    order = np.lexsort((-values, rows))
    if n is None:
        return order
    rows, values = rows[order], values[order]
    places = places_in_runs(rows)
    from_last = np.bincount(rows)[rows] - places
    return order[((places < n) & (values > 0)) | ((from_last <= n) & (values < 0))]


def _test_values(x: np.ndarray, row: np.ndarray, column: np.ndarray, total: float) -> np.ndarray:
    is_over = x * total > row * column
    # Having few of a column is having many of the others, so one upper tail serves both.
    x, column = np.where(is_over, x, row - x), np.where(is_over, column, total - column)
    log_tails = _log_upper_tails(x, row - x, column - x, total - row - column + x, total)
    return np.where(is_over, 1, -1) * np.maximum(-ndtri_exp(np.minimum(log_tails, 0)), 0) + 0.0


def _log_upper_tails(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, total: float
) -> np.ndarray:
    """Return ln P(X ≥ a) for the 2 × 2 tables [[a, b], [c, d]], where a is at least its mean.

    SciPy's `logsf` loops over cells in Python and sums every term, and its `sf` underflows.
    """
    log_first = sum(gammaln(margin + 1) for margin in (a + b, c + d, a + c, b + d))
    log_first -= sum(gammaln(cell + 1) for cell in (a, b, c, d)) + gammaln(total + 1)
    # Each further term is a simple ratio to the one before, and they soon stop mattering.
    sums, last = np.ones((2, len(a)))
    at, done = np.arange(len(a)), 0
    while len(at):
        width = min(_TERMS_PER_STEP // len(at), done + 8) + 1
        k = np.arange(done, done + width)[:, None]
        ratios = np.maximum(b[at] - k, 0) * (c[at] - k) / ((a[at] + k + 1) * (d[at] + k + 1))
        terms = last[at] * np.cumprod(ratios, axis=0)
        sums[at] += terms.sum(axis=0)
        last[at] = terms[-1]
        at, done = at[terms[-1] > 1e-16], done + width
    return log_first + np.log(sums)
