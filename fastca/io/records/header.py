"""Where a table starts, among the titles and empty rows that people put above it."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import compress, pairwise

Row = list[str]

_MARK = re.compile("[\u0300-\u036f\u3099\u309a]")
_NUMBER = re.compile(r"[-+]?\d[\d.,' ]*(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """The header's row (from 1; 0 if there is none), and the table's columns in the file."""

    row: int
    names: list[str]
    positions: list[int]


def as_label(cell: str) -> str:
    """Trim a cell, and join the accents that macOS stores apart from their letters."""
    # Only where there are such marks: NFC also replaces the old forms of kanji in people's names.
    return (unicodedata.normalize("NFC", cell) if _MARK.search(cell) else cell).strip()


def tidy_labels(cells: list[str]) -> list[str]:
    """Apply `as_label` to many cells, quickly where none has such a mark."""
    return list(map(as_label if _MARK.search("".join(cells)) else str.strip, cells))


def _filled(row: Row) -> set[int]:
    return set(compress(range(len(row)), map(str.strip, row)))


def _has_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell.strip()) for cell in row)


def find_header_row(head: list[Row]) -> int:
    """Return the number of the first row that spans the table, as titles and banners do not."""
    rows = [(number, row) for number, row in enumerate(head, 1) if any(map(str.strip, row))]
    widths = sorted(len(_filled(row)) for _, row in rows)
    usual = widths[len(widths) // 2]
    is_numeric = any(_has_number(row) for _, row in rows[1:])
    for (number, row), (next_number, below) in pairwise(rows):
        filled = _filled(row)
        if len(filled) == 1:
            is_header = widths[-1] == 1 or (widths[-1] == 2 and filled == {1})
        else:
            # "Source:,Survey" is nearly as wide as a narrow table, but the real header follows.
            beyond = _filled(below) - filled - {min(_filled(below))}
            is_apart = next_number > number + 1 or row[min(filled)].strip().endswith((":", "："))
            is_outdone = beyond and (is_apart or (is_numeric and not _has_number(below)))
            is_header = len(filled) > usual / 2 and not is_outdone
        if is_header:
            return number
    return rows[0][0]


def read_header(head: list[Row], row: int | None) -> Header:
    """Return the header at this row, or else the one that is found."""
    row = find_header_row(head) if row is None else row
    names = tidy_labels(head[row - 1]) if row else []
    body = [cells for cells in head[row:] if any(map(str.strip, cells))]
    used = set().union(*map(_filled, body))
    # R leaves out the cell above the row names.
    short_of_one = len(names) in used and all(len(cells) in (1, len(names) + 1) for cells in body)
    if names and all(names) and short_of_one:
        names = ["", *names]
    positions = sorted(used | _filled(names))
    names += [""] * (max(positions, default=0) + 1 - len(names))
    return Header(row, [names[position] for position in positions], positions)
