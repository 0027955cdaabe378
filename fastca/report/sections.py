"""Parts of the report that are a heading, a note and tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from fastca.results.wording import clipped

_MOST_ROWS = 200
_MOST_COLUMNS = 24


@dataclass(frozen=True, eq=False)
class Section:
    """A part of the report. All of it is shown as text, never as markup.

    Attributes
    ----------
    heading, note : a title, and a paragraph under it
    tables : caption → data frame, side by side where they fit. An index is shown if it has a
        name. Floats get about three digits; for another format, pass strings
    """

    heading: str
    note: str = ""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


class ShownTable(NamedTuple):
    """A data frame as the template shows it."""

    headers: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    omitted: str


def shown_table(frame: pd.DataFrame) -> ShownTable:
    """Format a frame's first rows and columns, and say what is left out."""
    shown = frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]
    omitted = [
        f"the first {kept:,} of {total:,} {noun}"
        for kept, total, noun in zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
        if kept < total
    ]
    levels = [k for k, name in enumerate(shown.index.names) if name is not None]
    labels = [shown.index.get_level_values(k) for k in levels]
    values = [column for _, column in shown.items()]
    texts = [list(map(clipped, column)) for column in labels] + list(map(_formatted, values))
    return ShownTable(
        [clipped(column.name) for column in labels + values],
        [False] * len(labels) + list(map(_is_numeric, values)),
        list(zip(*texts, strict=True)),
        f"Showing {' and '.join(omitted)}." if omitted else "",
    )


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" or bool(
        column.astype(str).str.fullmatch(r"[\d.,%e+−<-]*").all()
    )


def _formatted(column: pd.Series) -> list[str]:
    kind = column.dtype.kind
    if kind not in "iuf":
        return [
            "" if gap else clipped(value) for value, gap in zip(column, column.isna(), strict=True)
        ]
    sizes = column.abs().dropna()
    whole = kind != "f" or bool((sizes == sizes.round()).all())
    decimals = 0 if whole else 1 if sizes.max() >= 100 else 2 if sizes.max() >= 10 else 3
    return ["" if pd.isna(value) else _number(value, decimals) for value in column]


def _number(value: float, decimals: int) -> str:
    # A p-value of 1e-12 must not read as zero.
    vanishes = decimals == 3 and 0 < value < 0.0005
    return f"{value:.1e}" if vanishes else f"{value:z,.{decimals}f}".replace("-", "−")
