"""Labels, numbers and tables as text."""

import textwrap
import unicodedata
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_LINE_WIDTH = 100
_LONGEST_LABEL = 30
_LONGEST_TEXT = 400


def percent(share: float) -> str:
    """Return a share as a percentage, with a second decimal where it is small."""
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"


def clipped(value: Any, longest: int = _LONGEST_TEXT) -> str:
    """Return a value as text, cut short if it is long."""
    text = str(value)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def short_label(label: Any) -> str:
    return clipped(" ".join(str(label).split()), _LONGEST_LABEL)


def display_width(text: str) -> int:
    """Return a text's width in narrow characters."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def text_table(table: "pd.DataFrame") -> str:
    """Lay out a table for a terminal: numbers to the right, words to the left."""
    columns = []
    for name in table:
        cells = [_printable(str(cell)) for cell in (name, *table[name])]
        width = max(map(display_width, cells))
        numeric = all(not cell.strip("0123456789.,%e+-<… ") for cell in cells[1:])
        gaps = [" " * (width - display_width(cell)) for cell in cells]
        columns.append(
            [gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        )
    return "\n".join(("  " + "  ".join(line)).rstrip() for line in zip(*columns, strict=True))


def wrapped(text: str) -> str:
    return textwrap.fill(_printable(text), _LINE_WIDTH, subsequent_indent="  ")


def _printable(text: str) -> str:
    """Keep control characters in a label from reaching the terminal."""
    return "".join("�" if unicodedata.category(char) == "Cc" else char for char in text)
