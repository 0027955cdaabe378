"""Rows and columns of totals, which would shrink every eigenvalue if they were analysed."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from fastca.base.errors import listed, warn
from fastca.io.selection import select
from fastca.tables.table import Table

_WORDS = (
    r"(grand|sub|row|col|column)?[ _.-]?(totals?|sums?)|all|overall|margin|base|σ|∑|totale?s?"
    r"|totaux|totali|totaal|totalt|(ins)?gesamt\w*|\w*summe|\w*ergebnis|summa|suma|soma|somme"
    r"|ensemble|razem|ogółem|celkem|yhteensä|toplam|итого|всего|합계|총계|소계|전체"
    r"|[合総總总小累]?\s*[計计]|総\s*数|全\s*体|総和|集計|全国|トータル"
)
_TOTAL = re.compile(rf"\W*({_WORDS})\W*|", re.IGNORECASE)
# As in "East total", "Total (n=120)" or "男性計". These only nominate a row: its counts decide.
_PERHAPS_TOTAL = re.compile(rf"(?<![a-z])({_WORDS})(?![a-z])|^$", re.IGNORECASE)


def is_named_total(label: str) -> bool:
    return bool(label and _TOTAL.fullmatch(label))


def set_totals_aside(table: Table) -> Table:
    """Drop the rows and columns that are named like totals and add up like them, with a note."""
    rows, columns = _find_totals(table), _find_totals(table.T)
    notes = _note(table, rows, "row") + _note(table.T, columns, "column")
    return replace(select(table, ~rows, ~columns), notes=table.notes + notes)


def warn_of_doubtful_totals(table: Table) -> Table:
    """Say so, in a warning and a note, if what looks half like a total is still in the table."""
    doubts = tuple(filter(None, (_doubt(table, "row"), _doubt(table.T, "column"))))
    for doubt in doubts:
        warn(doubt)
    return replace(table, notes=table.notes + doubts)


def _matching(pattern: Any, labels: np.ndarray | None) -> list[int]:
    return [] if labels is None else [at for at, text in enumerate(labels) if pattern(text)]


class _Sums:
    """Compare rows with sums of other rows."""

    def __init__(self, table: Table) -> None:
        self._counts = table.counts
        # The corner where two totals meet is often left blank.
        self._compared = np.ones(table.shape[1])
        self._compared[_matching(_TOTAL.fullmatch, table.column_labels)] = 0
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


def _find_totals(table: Table) -> np.ndarray:
    labels, is_total = table.row_labels, np.zeros(table.shape[0], bool)
    named = _matching(_PERHAPS_TOTAL.search, labels)
    if labels is None or len(labels) < 3 or not named:
        return is_total
    sums = _Sums(table)
    # A subtotal adds up the rows back to the total before it, or on to the next one.
    for before, row, after in zip([-1, *named], named, [*named[1:], len(labels)], strict=False):
        fewest = 1 if re.search("total|小計", labels[row], re.IGNORECASE) else 2
        runs = np.arange(before + 1, row), np.arange(row + 1, after)
        is_total[row] = any(len(run) >= fewest and sums.is_sum(row, run) for run in runs)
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
    elif row in (0, len(others)) and len(others) > 2 and sums.is_sum(row, others):
        cause = "is the sum of the others but is not named like a total"
    else:
        return None
    return f"The {noun} {label!r} {cause}, so it was kept. Leave it out with --drop-{noun}."
