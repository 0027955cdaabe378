"""Rows of a sheet in an Excel workbook, as the text that they show."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from fastca.base.errors import listed
from fastca.base.extras import require
from fastca.storage.npy import DAMAGE

MOST_UNPACKED_BYTES = 4 * 2**30
MOST_CELLS = 50_000_000
_MOST_ROWS = 2**20  # Excel's own limit
_FORMULA = "="


@contextmanager
def _open_workbook(path: Path, *, results: bool) -> Iterator[Any]:
    openpyxl = require("openpyxl", "excel", "Reading an Excel file")
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MOST_UNPACKED_BYTES:
            raise ValueError(
                f"{path} unpacks to {unpacked / 2**30:,.1f} GiB, over the limit of "
                f"{MOST_UNPACKED_BYTES // 2**30} GiB for a workbook. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # of styles that it would lose on saving
            book = openpyxl.load_workbook(path, read_only=True, data_only=results)
        with closing(book):
            yield book
    except (*DAMAGE, KeyError, ParseError) as error:
        raise ValueError(
            f"{path} is damaged, locked with a password, or not an .xlsx workbook ({error})."
        ) from error


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # The declared size is often wrong, and may be huge.
    spanned = 0
    for number, row in enumerate(sheet.iter_rows()):
        spanned += len(row)
        if spanned > MOST_CELLS or number >= _MOST_ROWS:
            raise ValueError(
                f"Sheet {sheet.title!r} is over the limit of {_MOST_ROWS:,} rows and "
                f"{MOST_CELLS:,} cells, blank ones included. Save it as a long table in CSV."
            )
        yield row


def _choose_sheet(book: Any, path: Path, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise ValueError(f"{path} has no sheet {name!r}. It has {listed(list(sheets), 20)}.")
        return sheets[name]
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    tables = [title for title in visible if len(visible) == 1 or _widest(sheets[title]) > 1]
    tables = tables or [title for title in visible if _widest(sheets[title])]
    if len(tables) > 1:
        raise ValueError(
            f"{path} has several sheets with data: {listed(tables, 20)}. Choose with --sheet."
        )
    return sheets[tables[0]] if tables else book.worksheets[0]


def _widest(sheet: Any) -> int:
    """Return the most values in one of the first rows: none if empty, one for a page of notes."""
    rows = islice(_cells(sheet), 1000)
    return max((sum(cell.value is not None for cell in row) for row in rows), default=0)


def _shown(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "f":
        return _FORMULA
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value).removesuffix(".0")


def sheet_rows(path: Path, name: str | None) -> Generator[list[str]]:
    """Yield each row's cells, from A1. An error cell reads as its name, such as #N/A."""
    with ExitStack() as stack:
        sheet = _choose_sheet(stack.enter_context(_open_workbook(path, results=False)), path, name)
        results = None
        for number, row in enumerate(_cells(sheet)):
            cells = ["" if cell.value is None else _shown(cell) for cell in row]
            if _FORMULA in cells:
                # A reader sees either formulas or their results. With results alone, a formula
                # that was never calculated would pass for a blank, and so for zero.
                if results is None:
                    book = stack.enter_context(_open_workbook(path, results=True))
                    results = enumerate(_cells(book[sheet.title]))
                calculated = next(found for at, found in results if at == number)
                cells = [_result(path, *pair) for pair in zip(row, calculated, strict=True)]
            while cells and not cells[-1]:
                cells.pop()
            yield cells


def _result(path: Path, formula: Any, result: Any) -> str:
    if formula.data_type == "f" and result.value is None and result.data_type == "n":
        raise ValueError(
            f"{path}, cell {formula.coordinate}: the formula has never been calculated. "
            "Open the workbook in a spreadsheet program and save it again."
        )
    return _shown(result)
