"""Records in a text file or a sheet, where the table may start anywhere."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fastca.base.errors import counted, listed
from fastca.io.records.batches import BATCH_CELLS, Coded, CodedBatch, Records
from fastca.io.records.delimited import delimited_rows, find_delimiter
from fastca.io.records.header import Row, read_header
from fastca.io.text_files import encoding_notes, find_encoding

_HEAD_ROWS = 100
_HEAD_CELLS = 50_000
_LARGE_FILE_BYTES = 1 << 20


class GridRecords(Records):
    """The records among rows of cells, which `rows` yields from the top on each call."""

    header_row: int

    def __init__(
        self, path: Path, rows: Callable[[], Generator[Row]], header_row: int | None
    ) -> None:
        with closing(rows()) as source:
            head = _head(source, header_row or 0)
        if not any("".join(row).strip() for row in head[max((header_row or 0) - 1, 0) :]):
            raise ValueError(f"{path} is empty{f' from row {header_row}' if header_row else ''}.")
        header = read_header(head, header_row)
        self.path, self.header, self.header_row = path, header.names, header.row
        self._rows, self._positions, self._above = rows, header.positions, head[: header.row]
        skipped = [next(filter(None, row))[:60] for row in self._above[:-1] if any(row)]
        if skipped:
            rows_above = counted(len(skipped), "row")
            self.notes = (f"Skipped {rows_above} above the header: {listed(skipped, 2)}.",)

    def batches(
        self, columns: Sequence[int] | None = None, *, cells: int = BATCH_CELLS
    ) -> Generator[pd.DataFrame]:
        columns = list(range(len(self.header)) if columns is None else columns)
        for numbers, block in self._blocks(self.header_row + 1, cells, pad=True):
            yield pd.DataFrame(block[:, columns], numbers, columns, dtype=object, copy=False)

    def coded_batches(self, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        return self._coded_from(self.header_row + 1, groups)

    def _coded_from(self, first: int, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        # A sheet knows each cell's column. In a short line, any of the counts may be the lost one.
        for numbers, cells in self._blocks(first, 4 * BATCH_CELLS, pad=self.delimiter is None):
            yield numbers, [Coded.of(cells.take(group, axis=1)) for group in groups]

    def _blocks(self, first: int, size: int, pad: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the numbers and the cells of the rows from `first` on that are not empty."""
        width = self._positions[-1] + 1
        with closing(self._rows()) as source:
            body = enumerate(islice(source, first - 1, None), first)
            while True:
                # One flat list: a list of rows would keep the garbage collector busy.
                numbers, cells = [], []
                for number, row in body:
                    if any(row):
                        numbers.append(number)
                        cells += row if len(row) == width else self._fitted(number, row, width, pad)
                        if len(cells) >= size:
                            break
                if not numbers:
                    return
                block = np.fromiter(cells, object, len(cells)).reshape(-1, width)
                yield np.array(numbers), self._table_columns(numbers, block)

    def _fitted(self, number: int, row: Row, width: int, pad: bool) -> Row:
        if not pad and len(row) < width and sum(map(bool, row)) > 1:
            raise ValueError(
                f"{self.path}, row {number:,} ({row[0][:40]!r}) has {len(row):,} cells where the "
                f"table has {width:,}. Add the missing ones, blank for zero, or check --header-row."
            )
        self._refuse_outside(number, row[width:])
        return row[:width] + [""] * (width - len(row))

    def _table_columns(self, numbers: list[int], block: np.ndarray) -> np.ndarray:
        if len(self._positions) == block.shape[1]:
            return block
        between = np.delete(block, self._positions, axis=1)
        for index in np.flatnonzero((between != "").any(axis=1)):
            self._refuse_outside(numbers[index], between[index])
        return block[:, self._positions]

    def _refuse_outside(self, number: int, cells: Sequence[str]) -> None:
        if stray := "".join(cells).strip():
            raise ValueError(
                f"{self.path}, row {number:,}: {stray[:40]!r} lies outside the header's "
                f"{counted(len(self.header), 'column')}. If a cell holds the delimiter, put it in "
                "quotes; otherwise check --delimiter and --header-row."
            )


class TextRecords(GridRecords):
    """The records of a CSV or TSV file."""

    delimiter: str

    def __init__(
        self, path: Path, encoding: str | None, delimiter: str | None, header_row: int | None
    ) -> None:
        if delimiter is not None and len(delimiter) != 1:
            raise ValueError(f"The delimiter must be one character; got {delimiter!r}.")
        self._encoding = encoding or find_encoding(path)
        self.delimiter = delimiter or find_delimiter(path, self._encoding)
        super().__init__(
            path, partial(delimited_rows, path, self._encoding, self.delimiter), header_row
        )
        if not encoding:
            self.notes += encoding_notes(path, self._encoding)

    def coded_batches(self, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        first = self.header_row + 1
        if self._suits_arrow(groups):
            from fastca.io.records.arrow import IrregularText, regular_batches

            source = self.path, self._encoding, self.delimiter
            with suppress(IrregularText):
                for numbers, columns in regular_batches(*source, first, len(self.header)):
                    first = numbers[-1] + 1
                    filled = ~np.logical_and.reduce([column.is_blank() for column in columns])
                    chosen = [columns[column] for (column,) in groups]
                    if filled.all():
                        yield numbers, chosen
                    elif filled.any():
                        yield numbers[filled], [column.take(filled) for column in chosen]
                return
        yield from self._coded_from(first, groups)

    def _suits_arrow(self, groups: Sequence[Sequence[int]]) -> bool:
        """Say whether this is a large long table, which PyArrow reads several times as fast."""
        return (
            self.path.stat().st_size > _LARGE_FILE_BYTES
            and all(len(group) == 1 for group in groups)
            and self._positions[-1] + 1 == len(self.header)
            and self.delimiter.isascii()
            and not any("\n" in cell or "\r" in cell for row in self._above for cell in row)
            and find_spec("pyarrow") is not None
        )


def _head(rows: Iterator[Row], skip: int) -> list[Row]:
    """Return the rows as far as the hundredth after `skip` that is not empty, or fewer if wide."""
    head, filled = list(islice(rows, skip)), 0
    for row in rows:
        head.append(row)
        filled += any(map(str.strip, row))
        if filled == _HEAD_ROWS or (filled >= 10 and filled * len(row) > _HEAD_CELLS):
            break
    return head
