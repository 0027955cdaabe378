"""CSV, TSV, xlsx and Parquet files as records of text cells, read in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fastca.base.errors import counted, listed
from fastca.io.delimited import delimited_rows, find_delimiter
from fastca.io.header import Row, read_header
from fastca.io.text_files import find_encoding, format_suffix
from fastca.io.workbook import sheet_rows

BATCH_CELLS = 1 << 18
_HEAD_ROWS = 100


class Coded(NamedTuple):
    """Cells, row by row, as positions among their distinct texts."""

    codes: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> "Coded":
        return cls(*pd.factorize(cells.ravel()))


CodedBatch = tuple[np.ndarray, list[Coded]]


class Records(ABC):
    """The rows under a file's header.

    Attributes
    ----------
    path : the file
    header : each column's name, without surrounding spaces; "" where it has none
    notes : what was skipped or assumed, for the summary
    delimiter : of a text file; None for other formats
    header_row : its number, or 0 if there is no header; None for Parquet
    """

    path: Path
    header: list[str]
    notes: tuple[str, ...] = ()
    delimiter: str | None = None
    header_row: int | None = None

    @abstractmethod
    def batches(self, columns: Sequence[int] | None = None) -> Generator[pd.DataFrame]:
        """Yield the records, or these columns of them, from the start on each call.

        Every cell is a `str`, and "" if it is blank. Empty rows are left out. The frames'
        columns are positions in `header`; the index is the row's number as a spreadsheet shows it.
        """

    def coded_batches(self, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        """Yield row numbers and, for each group of columns, its distinct texts and their codes.

        Labels and counts repeat, so a reader that works on the distinct ones has little to do.
        """
        ends = np.cumsum([len(group) for group in groups])
        for batch in self.batches(list(chain.from_iterable(groups))):
            parts = np.split(batch.to_numpy(), ends[:-1], axis=1)
            yield batch.index.to_numpy(), [Coded.of(part) for part in parts]

    def start_at_header(self) -> None:
        """Take the header's row for the first record, in a file that turns out to have none."""
        if self.header_row:
            self.header, self.header_row = [""] * len(self.header), self.header_row - 1

    def position(self, name: str) -> int:
        """Return the position of the one column with this name."""
        if self.header.count(name) != 1:
            amount = "several columns" if name in self.header else "no column"
            raise ValueError(
                f"{self.path} has {amount} named {name!r}. It has {listed(self.header, 20)}."
            )
        return self.header.index(name)

    def to_frame(self, columns: Sequence[int] | None = None) -> pd.DataFrame:
        """Return all the batches as one frame, with the header's names on its columns."""
        frames = list(self.batches(columns))
        if not frames:
            raise ValueError(f"{self.path} has no rows under its header.")
        frame = pd.concat(frames)
        return frame.set_axis([self.header[position] for position in frame.columns], axis=1)


class GridRecords(Records):
    """Records in a text file or a sheet, where the table may start anywhere."""

    header_row: int

    def __init__(
        self,
        path: Path,
        rows: Callable[[], Generator[Row]],
        header_row: int | None,
        delimiter: str | None = None,
    ) -> None:
        with closing(rows()) as source:
            head = _head(source, header_row or 0)
        if not any(map(any, head[max((header_row or 0) - 1, 0) :])):
            raise ValueError(
                f"{path} is empty" + (f" from row {header_row}." if header_row else ".")
            )
        header = read_header(head, header_row, ragged=delimiter is None)
        self.delimiter = delimiter
        self.path, self.header, self.header_row = path, header.names, header.row
        self._rows, self._positions = rows, header.positions
        skipped = [next(filter(None, row)) for row in head[: max(header.row - 1, 0)] if any(row)]
        if skipped:
            rows_above = counted(len(skipped), "row")
            self.notes = (f"Skipped {rows_above} above the header: {listed(skipped, 2)}.",)

    def batches(self, columns: Sequence[int] | None = None) -> Generator[pd.DataFrame]:
        columns = list(range(len(self.header)) if columns is None else columns)
        chosen = [self._positions[column] for column in columns]
        size = max(BATCH_CELLS // (self._positions[-1] + 1), 1)
        first = self.header_row + 1
        with closing(self._rows()) as source:
            body = islice(source, self.header_row, None)
            while rows := list(islice(body, size)):
                cells = self._rectangle(rows, first)
                kept = np.flatnonzero((cells != "").any(axis=1))
                if len(kept):
                    cells = cells[np.ix_(kept, chosen)]
                    yield pd.DataFrame(cells, kept + first, columns, dtype=object, copy=False)
                first += len(rows)

    def _rectangle(self, rows: list[Row], first: int) -> np.ndarray:
        """Pad short rows with blanks, and refuse values outside the table's columns."""
        width = self._positions[-1] + 1
        if set(map(len, rows)) != {width}:
            for number, row in enumerate(rows, first):
                self._refuse_outside(number, row[width:])
                row[:] = row[:width] + [""] * (width - len(row))
        cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(-1, width)
        between = np.delete(cells, self._positions, axis=1)
        for index in np.flatnonzero((between != "").any(axis=1)):
            self._refuse_outside(first + index, between[index])
        return cells

    def _refuse_outside(self, number: int, cells: Sequence[str]) -> None:
        if stray := "".join(cells).strip():
            raise ValueError(
                f"{self.path}, row {number:,}: {stray[:40]!r} lies outside the header's "
                f"{counted(len(self.header), 'column')}. If a cell holds the delimiter, put it in "
                "quotes; otherwise check --delimiter and --header-row."
            )


def _head(rows: Iterator[Row], skip: int) -> list[Row]:
    """Return the rows as far as the hundredth after `skip` that is not empty."""
    head, filled = list(islice(rows, skip)), 0
    for row in rows:
        head.append([cell.strip() for cell in row])
        filled += any(head[-1])
        if filled == _HEAD_ROWS:
            break
    return head


def open_records(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Records:
    """Find the header of a CSV, TSV, xlsx or Parquet file. No file is left open.

    Parameters
    ----------
    encoding, delimiter : of a text file; found from its content if None
    sheet : the name of a workbook's sheet; needed if several hold tables
    header_row : the header's row number, from 1, or 0 if there is no header; found if None
    """
    path = Path(path)
    suffix = format_suffix(path)
    if header_row is not None and header_row < 0:
        raise ValueError(f"header_row counts from 1, or is 0 for no header; got {header_row}.")
    if suffix in (".parquet", ".pq"):
        from fastca.io.parquet import ParquetRecords

        return ParquetRecords(path)
    if suffix in (".xlsx", ".xlsm"):
        return GridRecords(path, partial(sheet_rows, path, sheet), header_row)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".rds"):
        raise ValueError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"The delimiter must be one character; got {delimiter!r}.")
    encoding = encoding or find_encoding(path)
    delimiter = delimiter or find_delimiter(path, encoding)
    rows = partial(delimited_rows, path, encoding, delimiter)
    return GridRecords(path, rows, header_row, delimiter)
