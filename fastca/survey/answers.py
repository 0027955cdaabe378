"""The answers to one question, in each of the forms that surveys store them in."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fastca.base.errors import quoted
from fastca.survey.blocks import Block

MISSING = "(missing)"
NOTHING = "(none)"

_COLLECTIONS = list | tuple | set | frozenset | np.ndarray
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_BLANK, _UNTICKED, _TICKED = range(3)
_MARKS = {
    MISSING: _BLANK,
    **dict.fromkeys(("0", "false", "no"), _UNTICKED),
    **dict.fromkeys(("1", "true", "yes"), _TICKED),
}


class Answers(NamedTuple):
    """A question's block, and the names of its levels. Some may have no respondent."""

    block: Block
    levels: list[str]


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as positions among its distinct cells. A list in a cell becomes a tuple."""

    codes: np.ndarray
    values: list[Any]
    is_ordered: bool
    holds_lists: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        is_ordered = isinstance(column.dtype, pd.CategoricalDtype)
        if column.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: see column {quoted(column.name)}")
        codes, index = (
            (column.array.codes, column.array.categories) if is_ordered else _factorized(column)
        )
        # Item by item, a float32 prints as it was typed; tolist would widen 0.1 to 0.10000000149.
        values = list(index.to_numpy()) if index.dtype == np.float32 else index.tolist()
        if codes.min() < 0:
            codes, values = codes + 1, [None, *values]
        lists = index.dtype == object and any(isinstance(x, _COLLECTIONS) for x in values)
        return cls(codes.astype(np.min_scalar_type(len(values))), values, is_ordered, lists)


def _factorized(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    with suppress(TypeError, NotImplementedError):  # Lists cannot be hashed.
        return pd.factorize(column)
    cells = (tuple(x) if isinstance(x, _COLLECTIONS) else x for x in column.tolist())
    try:
        codes, values = pd.factorize(np.fromiter(cells, object, len(column)))
    except TypeError as error:
        raise ValueError(
            f"Column {quoted(column.name)} holds a cell that is neither an answer nor a flat list "
            f"of answers ({error})"
        ) from None
    return codes, pd.Index(values, dtype=object, tupleize_cols=False)


def level_name(value: Any) -> str:
    """Return an answer as text. The code 2 is "2", even where a gap has made it a float."""
    if isinstance(value, str):
        return str(value) if value.strip() else MISSING
    if pd.isna(value) is True:
        return MISSING
    if isinstance(value, float | np.floating):
        return str(int(value) if value.is_integer() else value)
    return str(value)


def natural_key(text: str) -> tuple[float, str]:
    """Sort numbers written as text by value, and ahead of words."""
    return (float(text) if _NUMBER.fullmatch(text) else np.inf), text


def _sort_key(value: Any) -> tuple[float, str]:
    return (float(value), "") if isinstance(value, Real) else (np.inf, str(value))


def _named(codes: np.ndarray, chosen: Sequence[Sequence[str]], order: Iterable[str]) -> Answers:
    last = NOTHING, MISSING
    levels = [*(name for name in dict.fromkeys(order) if name not in last), *last]
    position = {name: at for at, name in enumerate(levels)}
    rows = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
    columns = np.fromiter(map(position.get, chain.from_iterable(chosen)), np.intp)
    return _shared(codes, rows, columns, levels)


def _shared(codes: np.ndarray, rows: np.ndarray, columns: np.ndarray, levels: list[str]) -> Answers:
    """Share each distinct answer equally among the levels that it holds."""
    lengths = np.bincount(rows)
    codes = codes.astype(np.min_scalar_type(len(lengths)), copy=False)
    block = Block(codes, (len(lengths), len(levels)), rows, columns, 1 / lengths[rows])
    return Answers(block, levels)


def single_answers(cells: Cells) -> Answers:
    """Read a column with one answer in each cell."""
    names = list(map(level_name, cells.values))
    order = names
    if not cells.is_ordered:
        present = (x for x, name in zip(cells.values, names, strict=True) if name != MISSING)
        order = list(map(level_name, sorted(present, key=_sort_key)))
    return _named(cells.codes, [[name] for name in names], order)


def listed_answers(cells: Cells, delimiter: str | None) -> Answers:
    """Read a column with a list in each cell, or with options joined by `delimiter`."""

    def options(cell: Any) -> list[str]:
        if isinstance(cell, _COLLECTIONS):
            parts = list(cell)
        elif isinstance(cell, str):
            parts = [part.strip() for part in cell.split(delimiter)] if delimiter else [cell]
        else:
            return [level_name(cell)]
        names = dict.fromkeys(map(level_name, parts))
        return [name for name in names if name != MISSING] or [NOTHING]

    chosen = list(map(options, cells.values))
    return _named(cells.codes, chosen, sorted(set().union(*chosen), key=natural_key))


def marks_of(columns: pd.DataFrame) -> np.ndarray:
    """Return, with a row for each of these 0/1 columns, what each respondent put there."""
    marks = np.empty(columns.shape[::-1], np.uint8)
    for row, (name, column) in zip(marks, columns.items(), strict=True):
        cells = Cells.of(column)
        meanings = [_MARKS.get(level_name(value).lower(), 255) for value in cells.values]
        np.take(np.array(meanings, np.uint8), cells.codes, out=row)
        if row.max() > _TICKED:
            raise ValueError(
                f"Column {quoted(name)} is one option of a multiple-answer question, but holds "
                f"{quoted(column.iloc[int(row.argmax())])}. Write 1 or 0, true or false, yes or "
                "no, or leave the cell blank."
            )
    return marks


def has_zeros(marks: np.ndarray) -> bool:
    """Say whether "not ticked" is written out anywhere. If it is not, blanks stand for it."""
    return bool((marks == _UNTICKED).any())


def ticked_answers(marks: np.ndarray, options: Sequence[Any], blank_is_missing: bool) -> Answers:
    """Read a set of 0/1 columns, given as `marks_of` returns them."""
    missing = (marks == _BLANK).all(axis=0) & blank_is_missing
    ticks = np.vstack([marks == _TICKED, (marks != _TICKED).all(axis=0) & ~missing, missing])
    codes = np.zeros(marks.shape[1], np.int64)
    for first in range(0, len(ticks), 30):  # 30 more bits always fit beside a code.
        for row in ticks[first : first + 30]:
            codes <<= 1
            codes |= row
        codes, keys = pd.factorize(codes)
    example = np.empty(len(keys), np.intp)
    example[codes] = np.arange(len(codes))
    rows, columns = np.nonzero(ticks[:, example].T)
    return _shared(codes, rows, columns, [*map(str, options), NOTHING, MISSING])
