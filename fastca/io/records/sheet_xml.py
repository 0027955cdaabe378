"""What an .xlsx sheet's XML says and the workbook reader does not pass on."""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from fastca.base.errors import TooLargeError

MOST_UNPACKED_BYTES = 2 * 2**30
MOST_CELLS = 50_000_000

_CELL = rb"<(?:\w+:)?c\b(?=[^>]*? r=[\"']([A-Z]+)(\d+))"
_FILLED_CELL = re.compile(_CELL + rb"[^>]*+(?<!/)>")
# Short of these, a sheet is within the limit, and its cells need not be gone through.
_FAR_CELL = re.compile(rb" r=[\"'][A-Z](?:[A-Z]{2}|[A-Z]\d{5}|\d{7})")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
# A formula whose result is the empty text has t="str".
_UNCALCULATED = re.compile(
    _CELL + rb"(?![^>]*t=.str)[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>"
)


def _attributes(archive: zipfile.ZipFile, part: str, path: str) -> list[dict[str, str]]:
    """Return the attributes of the elements at `path`, without their namespaces."""
    elements = ElementTree.fromstring(archive.read(part)).iterfind(path)
    return [{key.rpartition("}")[2]: value for key, value in x.items()} for x in elements]


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = _attributes(archive, "xl/workbook.xml", ".//{*}sheet")
    links = _attributes(archive, "xl/_rels/workbook.xml.rels", "*")
    link = {sheet["name"]: sheet["id"] for sheet in sheets}[name]
    target = {each["Id"]: each["Target"] for each in links}[link]
    return str(PurePosixPath("/xl", target)).lstrip("/")


def _padded_styles(archive: zipfile.ZipFile) -> dict[int, int]:
    """Return the number of digits of each style that shows 7 as 007."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    formats = _attributes(archive, "xl/styles.xml", "{*}numFmts/*")
    codes = {each["numFmtId"]: each["formatCode"] for each in formats}
    styles = _attributes(archive, "xl/styles.xml", "{*}cellXfs/*")
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles)
    return {style: len(code) for style, code in enumerate(used) if re.fullmatch("00+", code)}


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_UNPACKED_BYTES:
        raise TooLargeError(
            f"{path} unpacks to {unpacked / 2**30:,.1f} GiB, over the limit of "
            f"{MOST_UNPACKED_BYTES // 2**30} GiB for a workbook. Save it as CSV."
        )


class SheetXml:
    """One sheet. Opening it refuses a sheet too large for the reader, which makes it dense."""

    def __init__(self, path: Path, name: str) -> None:
        with zipfile.ZipFile(path) as archive:
            self._xml = archive.read(_sheet_part(archive, name))
            self._padded_styles = _padded_styles(archive)
        self._place = f"{path}, sheet {name!r}"
        if _FAR_CELL.search(self._xml):
            self._check_span()

    def _check_span(self) -> None:
        columns, rows = {b"A"}, {b"1"}
        for cell in _FILLED_CELL.finditer(self._xml):
            columns.add(cell[1])
            rows.add(cell[2])
        height, width = max(map(int, rows)), max(map(_column_number, columns))
        if height * width > MOST_CELLS:
            raise TooLargeError(
                f"{self._place} spans {height:,} rows and {width:,} columns, over the limit of "
                f"{MOST_CELLS:,} cells. Delete any stray far cell, or save it as a long CSV table."
            )

    def refuse_uncalculated(self) -> None:
        """A formula without a result would pass for a blank, and so for zero."""
        if _FORMULA.search(self._xml) and (cell := _UNCALCULATED.search(self._xml)):
            raise ValueError(
                f"{self._place}, cell {(cell[1] + cell[2]).decode()}: the formula has never been "
                "calculated. Open the workbook in a spreadsheet program and save it again."
            )

    def padded_cells(self) -> list[tuple[int, int, int]]:
        """Return the row and column, from 0, and the digits of each cell with leading zeros."""
        return [
            (int(row) - 1, _column_number(letters) - 1, digits)
            for style, digits in self._padded_styles.items()
            for letters, row in re.findall(
                _CELL + rb'[^>]* s="%d"[^>]*(?<!/)><v>' % style, self._xml
            )
        ]
