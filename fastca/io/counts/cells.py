"""From records to a sparse table, one batch at a time, so that nothing large is ever dense."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fastca.base.errors import counted, listed
from fastca.base.progress import progress_bar
from fastca.io.counts.layout import Layout
from fastca.io.numbers import BadCell, CountParser
from fastca.io.records.batches import Coded, CodedBatch, Records
from fastca.io.records.header import tidy_labels
from fastca.tables.table import Table
from fastca.tables.totals import is_named_total


class _Counts:
    """The count columns of one file."""

    def __init__(self, records: Records, columns: list[int], decimal: str | None) -> None:
        self._records, self._columns = records, columns
        self.parser = CountParser(decimal, records.delimiter, self._all_texts)

    def _all_texts(self) -> Iterator[str]:
        for _, (cells,) in self._records.coded_batches([self._columns]):
            yield from cells.texts

    def parse(self, numbers: np.ndarray, cells: Coded, labels: Coded | None) -> np.ndarray:
        try:
            return self.parser.parse(cells.texts)[cells.codes].reshape(len(numbers), -1)
        except BadCell as bad:
            row, column = divmod(int(np.argmax(cells.codes == bad.index)), len(self._columns))
            label = f" ({labels.texts[labels.codes[row]][:40]!r})" if labels else ""
            name = self._records.header[self._columns[column]] or self._columns[column] + 1
            place = f"{self._records.path}, row {numbers[row]:,}{label}, column {name!r}"
            raise ValueError(f"{place}: {bad}") from None


def _batches(records: Records, groups: list[list[int]], progress: bool) -> Iterator[CodedBatch]:
    with progress_bar("Reading", progress, unit=" rows", unit_scale=True) as bar:
        for batch in records.coded_batches(groups):
            yield batch
            bar.update(len(batch[0]))


def _labels(cells: Coded) -> Coded:
    return Coded(cells.codes, np.array(tidy_labels(cells.texts.tolist()), object))


def _footnotes(texts: list[str]) -> tuple[str, ...]:
    if not texts:
        return ()
    return (f"Skipped {counted(len(texts), 'row')} outside the table: {listed(texts, 2)}.",)


def read_wide(records: Records, layout: Layout, decimal: str | None, progress: bool) -> Table:
    """Read a crosstab."""
    counts = _Counts(records, layout.counts, decimal)
    groups = [layout.counts, *([at] for at in layout.labels)]
    blocks, labels, row_numbers, blanks = [], [], [], []
    for numbers, (cells, *named) in _batches(records, groups, progress):
        blocks.append(sparse.csr_array(counts.parse(numbers, cells, named[0] if named else None)))
        labels += [_labels(names).texts[names.codes] for names in named]
        row_numbers.append(numbers)
        blanks.append(cells.is_blank().reshape(len(numbers), -1).all(axis=1))
    matrix = sparse.vstack(blocks, format="csr")
    names = np.array([records.header[at] for at in layout.counts], object)
    column_labels = names if any(names) else None
    if not labels:
        return Table(matrix, None, column_labels, counts.parser.notes)
    row_labels = np.concatenate(labels)
    end = _end_of_table(np.concatenate(row_numbers), np.concatenate(blanks))
    notes = counts.parser.notes + _footnotes(list(row_labels[end:]))
    matrix.resize(end, matrix.shape[1])
    return Table(matrix, row_labels[:end], column_labels, notes)


def _end_of_table(numbers: np.ndarray, blank: np.ndarray) -> int:
    """Return where the footnotes start: after an empty row, with no count from there on."""
    after_counts = len(blank) - int(np.argmin(blank[::-1]))
    gaps = np.flatnonzero(np.diff(numbers[after_counts - 1 :]) > 1)
    return after_counts + int(gaps[0]) if len(gaps) else len(blank)


class _Labels:
    """One side of a long table: its labels in order of appearance, and each line's position."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = defaultdict(itertools.count().__next__)
        self.lines = array("i")

    def add(self, cells: Coded) -> None:
        positions = np.fromiter(map(self._positions.__getitem__, cells.texts.tolist()), np.intc)
        self.lines.frombytes(positions[cells.codes].view(np.uint8).data)

    def labels(self) -> np.ndarray:
        return np.array(list(self._positions), object)


def read_long(records: Records, layout: Layout, decimal: str | None, progress: bool) -> Table:
    """Read a line per cell. Lines for the same cell add up; without counts, each line is one."""
    counts = _Counts(records, layout.counts, decimal)
    rows, columns, values, footnotes = _Labels(), _Labels(), array("d"), []
    groups = [[at] for at in (*layout.labels, *layout.counts)]
    for numbers, (row, column, *count) in _batches(records, groups, progress):
        row, column = _labels(row), _labels(column)
        found = counts.parse(numbers, count[0], row).ravel() if count else np.ones(len(numbers))
        unlabelled = row.is_blank() | column.is_blank()
        if unlabelled.any():
            for at in np.flatnonzero(unlabelled):
                label = row.texts[row.codes[at]] or column.texts[column.codes[at]]
                if found[at] and not is_named_total(label):
                    raise ValueError(
                        f"{records.path}, row {numbers[at]:,}: a count needs both a row label and "
                        "a column label. Fill in the blank one."
                    )
                footnotes += [label] if label else []
            row, column, found = row.take(~unlabelled), column.take(~unlabelled), found[~unlabelled]
        rows.add(row)
        columns.add(column)
        values.frombytes(found.view(np.uint8).data)
    row_labels, column_labels = rows.labels(), columns.labels()
    where = np.frombuffer(rows.lines, np.intc), np.frombuffer(columns.lines, np.intc)
    shape = len(row_labels), len(column_labels)
    matrix = sparse.csr_array((np.frombuffer(values), where), shape=shape)
    matrix.eliminate_zeros()
    notes = _long_note(records, layout), *counts.parser.notes, *_footnotes(footnotes)
    return Table(matrix, row_labels, column_labels, notes)


def _long_note(records: Records, layout: Layout) -> str:
    rows, columns, *counts = (
        repr(records.header[at]) if records.header[at] else f"field {at + 1}"
        for at in (*layout.labels, *layout.counts)
    )
    amount = f"counts from {counts[0]}" if counts else "each line counting once"
    return f"Read as a long table: rows from {rows}, columns from {columns}, {amount}."
