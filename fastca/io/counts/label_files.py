"""Labels that come in files of their own, one on each line."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from fastca.base.errors import counted
from fastca.io.text_files import open_text
from fastca.tables.table import Table

File = str | PathLike[str]

_KINDS = {"row": ("rows",), "column": ("terms", "columns")}


def label_file(folder: Path, prefix: str, noun: str) -> Path | None:
    """Find rows.txt, or terms.txt or columns.txt, after this prefix and gzipped or not."""
    names = (f"{prefix}{kind}.txt{end}" for kind in _KINDS[noun] for end in ("", ".gz"))
    return next(filter(Path.is_file, map(folder.joinpath, names)), None)


def labelled(table: Table, rows: File | None, columns: File | None, encoding: str | None) -> Table:
    """Return the table with the labels in these files, where there is one."""
    if rows:
        labels = _read_labels(Path(rows), table.shape[0], "row", encoding)
        table = replace(table, row_labels=labels)
    if columns:
        labels = _read_labels(Path(columns), table.shape[1], "column", encoding)
        table = replace(table, column_labels=labels)
    return table


def _read_labels(path: Path, count: int, noun: str, encoding: str | None) -> np.ndarray:
    """Return the file's lines, which must be one for each row (or column)."""
    with open_text(path, encoding) as stream:
        labels = [line.rstrip("\r\n") for line in stream]
    while len(labels) > count and not labels[-1]:
        labels.pop()
    if len(labels) != count:
        raise ValueError(
            f"{path} has {counted(len(labels), 'label')}, but the table has "
            f"{counted(count, noun)}. Name a file with one on each line with --{noun}-labels."
        )
    return np.array(labels, object)
