"""Rows of a sheet in an Excel workbook, as the text that they show."""

import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from fastca.base.errors import listed
from fastca.base.extras import require
from fastca.io.records.header import Row
from fastca.io.records.sheet_xml import SheetXml, check_size
from fastca.storage.npy import DAMAGE


def sheet_rows(path: Path, name: str | None) -> list[Row]:
    """Return each row's cells, from A1. An error cell reads as its name, such as #N/A."""
    calamine = require("python_calamine", "excel", "Reading an Excel file")
    try:
        check_size(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            if name is None:
                name = _sheet_with_data(path, book, calamine)
            elif name not in book.sheet_names:
                raise ValueError(
                    f"{path} has no sheet {name!r}. It has {listed(book.sheet_names, 20)}."
                )
            xml = SheetXml(path, name)
            xml.refuse_uncalculated()
            rows = [list(map(_shown, row)) for row in _values(book, name)]
    except (*DAMAGE, KeyError, ParseError, calamine.CalamineError) as error:
        raise ValueError(
            f"{path} is damaged, locked with a password, or not an .xlsx workbook ({error})."
        ) from error
    for row, column, digits in xml.padded_cells():
        if rows[row][column].isdecimal():
            rows[row][column] = rows[row][column].zfill(digits)
    return rows


def _values(book: Any, name: str, n_rows: int | None = None) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return sheet.to_python(skip_empty_area=False, nrows=n_rows, preserve_errors=True)


def _sheet_with_data(path: Path, book: Any, calamine: Any) -> str:
    """Pass over hidden and empty sheets, and over a page of notes beside a table."""
    shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    if len(names) > 1:
        widths = {name: _widest(path, book, name) for name in names}
        least = min(max(widths.values()), 2) or 1
        names = [name for name in names if widths[name] >= least]
    if len(names) > 1:
        raise ValueError(
            f"{path} has several sheets with data: {listed(names, 20)}. Choose with --sheet."
        )
    return (names or book.sheet_names)[0]


def _widest(path: Path, book: Any, name: str) -> int:
    SheetXml(path, name)  # which refuses a huge one
    return max((len(row) - row.count("") for row in _values(book, name, 1000)), default=0)


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(getattr(value, "value", value))  # An error has its name there.
