"""Counts as people write them: 1,234.5 or 1.234,5, and a blank or a dash for zero."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

_ZEROS = frozenset(["", "-", "–", "—", "―", "−", "‐"])
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"""[-+]? (?=[{mark}]?\d)
        ( \d* | [1-9]\d{{0,2}} ([{other} '’]\d\d\d)+ | [1-9]\d? ([{other}]\d\d)+ [{other}]\d\d\d )
        ([{mark}]\d*)? ([eE][-+]?\d+)?""",  # The last grouping is India's: 12,34,567.
        re.VERBOSE,
    )
    for mark, other in _OTHER_MARK.items()
}
_GROUPING = {
    mark: str.maketrans({**dict.fromkeys(f"{other} '’"), mark: "."})
    for mark, other in _OTHER_MARK.items()
}


class BadCell(ValueError):
    """A text that is not a count. The reader that catches it knows the place."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def to_number(text: str, decimal: str) -> float | None:
    """Return the number written with this decimal mark, or None if it is not one."""
    text = unicodedata.normalize("NFKC", text).strip()
    if text in _ZEROS:
        return 0.0
    return float(text.translate(_GROUPING[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    """Say whether a cell could be a count. A blank could."""
    return to_number(text, ".") is not None or to_number(text, ",") is not None


class CountParser:
    """Parse one file's counts, all with the same decimal mark.

    Parameters
    ----------
    decimal : "." or ","; if None, the first cell that can be read only one way decides
    delimiter : the file's, which may settle what no cell does
    all_texts : yields the file's counts again, to look ahead for such a cell
    """

    def __init__(
        self, decimal: str | None, delimiter: str | None, all_texts: Callable[[], Iterator[str]]
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ','; got {decimal!r}.")
        # Sheets and Parquet store numbers, not text, and those reach us with a point.
        self._decimal = decimal or (None if delimiter else ".")
        self._delimiter, self._all_texts = delimiter, all_texts
        self.notes: tuple[str, ...] = ()

    def parse(self, texts: np.ndarray) -> np.ndarray:
        """Return the counts, or raise `BadCell` for the first text that is none."""
        joined = "".join(texts)
        if self._decimal is None and re.search("[.,．，]", joined):
            self._decimal = _telling_mark(texts) or self._settle(texts)
        counts = None
        if self._decimal != "," or "." not in joined:
            with suppress(ValueError):
                counts = np.where(texts == "", "0", texts).astype(float)
        if counts is None:
            counts = np.array([to_number(text, self._decimal or ".") for text in texts], float)
        for index in np.flatnonzero(~np.isfinite(counts) | (counts < 0))[:1]:
            raise BadCell(index, self._problem(texts[index], counts[index]))
        return counts

    def _problem(self, text: str, count: float) -> str:
        if count < 0:
            return f"{text!r} is negative, and counts cannot be."
        if np.isnan(count) and is_number(text):
            return (
                f"{text!r} does not fit {self._decimal!r} as the file's decimal mark. "
                "Write all numbers one way, or give --decimal."
            )
        return (
            f"{text[:40]!r} is not a count. Leave a cell blank for zero; for a row or column of "
            "text, see --header-row and --drop-column."
        )

    def _settle(self, texts: np.ndarray) -> str | None:
        """Decide on cells such as 1,234, which can be read both ways."""
        for index, text in enumerate(texts):
            point, comma = to_number(text, "."), to_number(text, ",")
            if point is None or comma is None or point == comma:
                continue
            if mark := _telling_mark(self._all_texts()):
                return mark
            has_comma = point > comma
            if self._delimiter == "," and not has_comma:
                return "."
            # Counts are usually whole, so accept thousands where the delimiter's custom agrees.
            if has_comma != (self._delimiter == ";"):
                self.notes = (f"Read {text.strip()!r} as {max(point, comma):.0f} (see --decimal).",)
                return "." if has_comma else ","
            raise BadCell(
                index,
                f"{text!r} could be {max(point, comma):.0f} or {min(point, comma):g}. "
                "Name the decimal mark with --decimal . or --decimal ,",
            )
        return None


def _telling_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark of the first text that can be read only one way."""
    for text in texts:
        marks = [mark for mark in ".," if to_number(text, mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None
