"""What every format of records offers: a header, and cells in batches."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fastca.base.errors import listed

BATCH_CELLS = 1 << 18


class Coded(NamedTuple):
    """Cells, row by row, as positions among their texts, in order of appearance.

    Labels and counts repeat, so a reader that works on the distinct texts has little to do.
    """

    codes: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> "Coded":
        return cls(*pd.factorize(cells.ravel()))

    def is_blank(self) -> np.ndarray:
        return (self.texts == "")[self.codes]

    def take(self, mask: np.ndarray) -> "Coded":
        codes, used = pd.factorize(self.codes[mask])
        return Coded(codes, self.texts[used])


CodedBatch = tuple[np.ndarray, list[Coded]]
"""The rows' numbers, and the cells of each group of columns."""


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
    def batches(
        self, columns: Sequence[int] | None = None, *, cells: int = BATCH_CELLS
    ) -> Generator[pd.DataFrame]:
        """Yield the records, or these columns of them, from the start on each call.

        Every cell is a `str`, and "" if it is blank. Empty rows are left out. The frames'
        columns are positions in `header`; the index is the row's number as a spreadsheet shows it.
        """

    @abstractmethod
    def coded_batches(self, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        """Yield the same records, with the cells of each group of columns coded together."""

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
            raise no_rows(self.path)
        frame = pd.concat(frames)
        return frame.set_axis([self.header[position] for position in frame.columns], axis=1)


def no_rows(path: Path) -> ValueError:
    return ValueError(f"{path} has no rows under its header.")
