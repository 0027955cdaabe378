"""Rows and columns of totals, which would shrink every eigenvalue if they were analysed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastca.base.errors import listed, warn
from fastca.io.counts.selection import select
from fastca.tables.table import Table
from fastca.tables.totals import is_named_total, nominees

_SAMPLE_SIZES = "n", "ｎ", "n数", "sample size", "respondents", "回答者数", "サンプル数", "調査数"


def set_totals_aside(table: Table) -> Table:
    """Drop the rows and columns that are named like totals and add up like them, with a note."""
    named = nominees(table.row_labels), nominees(table.column_labels)
    rows, columns = _find_totals(table, *named), _find_totals(table.T, *named[::-1])
    notes = _note(table, rows, "row") + _note(table.T, columns, "column")
    return replace(select(table, ~rows, ~columns), notes=table.notes + notes)


def warn_of_doubtful_totals(table: Table) -> Table:
    """Say so, in a warning and a note, if what looks half like a total is still in the table."""
    doubts = tuple(filter(None, (_doubt(table, "row"), _doubt(table.T, "column"))))
    for doubt in doubts:
        warn(doubt)
    return replace(table, notes=table.notes + doubts)


class _Sums:
    """Compare rows with sums of other rows."""

    def __init__(self, table: Table, ignored: Sequence[int] = ()) -> None:
        self._counts = table.counts
        self._compared = np.ones(table.shape[1])
        self._compared[list(ignored)] = 0
        self.margins = self._counts @ self._compared

    def _added(self, rows: Any) -> np.ndarray:
        chosen = np.zeros(len(self.margins))
        chosen[rows] = 1
        return (chosen @ self._counts) * self._compared

    def is_sum(self, row: int, parts: np.ndarray) -> bool:
        """Say whether a row is the sum of others, as far as rounded counts can be."""
        margin = self.margins[row]
        if not margin or abs(self.margins[parts].sum() - margin) > 0.02 * margin:
            return False
        stated, added = self._added(row), self._added(parts)
        share = 0.005 if (added % 1 == 0).all() and (stated % 1 == 0).all() else 0.02
        rounding = np.minimum(share * stated, (len(parts) + 1) / 2)
        return bool((np.abs(stated - added) <= rounding + 1e-9 * stated).all())


def _find_totals(table: Table, named: list[int], named_columns: list[int]) -> np.ndarray:
    labels, is_total = table.row_labels, np.zeros(table.shape[0], bool)
    if labels is None or len(labels) < 3 or not named:
        return is_total
    # The corner where two totals meet is often left blank.
    across: Any = table.column_labels
    sums = _Sums(
        table, [at for at in named_columns if not across[at] or is_named_total(across[at])]
    )
    # A subtotal adds up the rows back to the total before it, or on to the next one.
    # A group of one counts only beside larger groups: a rare word can equal its neighbour.
    neighbours = list(zip([-1, *named], named, [*named[1:], len(labels)], strict=False))
    for fewest in 2, 1:
        for before, row, after in neighbours:
            runs = np.arange(before + 1, row), np.arange(row + 1, after)
            is_total[row] = any(len(run) >= fewest and sums.is_sum(row, run) for run in runs)
        if not is_total.any():
            break
    for row in sorted(named, key=lambda at: -sums.margins[at])[:3]:
        others = np.flatnonzero(~is_total)
        is_total[row] |= sums.is_sum(row, others[others != row])
    return is_total


def _note(table: Table, is_total: np.ndarray, noun: str) -> tuple[str, ...]:
    if table.row_labels is None or not is_total.any():
        return ()
    labels = table.row_labels[is_total]
    if len(labels) == 1:
        return (f"Set aside the {noun} {labels[0]!r}, which is the total of the others.",)
    return (f"Set aside the {noun}s {listed(labels)}, which are totals of the others.",)


def _doubt(table: Table, noun: str) -> str | None:
    """Describe the heaviest row, if it has either a total's name or its counts."""
    labels = table.row_labels
    if labels is None or len(labels) < 3:
        return None
    sums = _Sums(table)
    row = int(np.argmax(sums.margins))
    label, others = labels[row], np.delete(np.arange(len(labels)), row)
    if is_named_total(label):
        cause = "is named like a total but is not the sum of the others"
    elif label.lower().strip("()（）=") in _SAMPLE_SIZES:
        cause = "is named like a sample size but could be a category"
    elif row in (0, len(others)) and len(others) > 2 and sums.is_sum(row, others):
        cause = "is the sum of the others but is not named like a total"
    else:
        return None
    return f"The {noun} {label!r} {cause}, so it was kept. Leave it out with --drop-{noun}."
