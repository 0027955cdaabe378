"""A table of counts with its labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Table:
    """Counts with their labels, as the readers return them. Accepted wherever a table is.

    Attributes
    ----------
    counts : sparse or dense matrix of shape (n_rows, n_columns)
    row_labels, column_labels : one-dimensional arrays, or None for a side without labels
    notes : what was set aside on the way from the file; the summary repeats each note
    """

    counts: Any
    row_labels: np.ndarray | None = None
    column_labels: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.counts.shape

    @property
    def T(self) -> "Table":
        return Table(self.counts.T, self.column_labels, self.row_labels, self.notes)
