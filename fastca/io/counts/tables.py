"""`read_table`: one entry for every format of a table of counts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastca.base.errors import listed
from fastca.io.counts.blocks import open_blocks
from fastca.io.counts.cells import read_long, read_wide
from fastca.io.counts.label_files import File, label_file, labelled
from fastca.io.counts.layout import find_layout, lacks_header
from fastca.io.counts.matrices import read_mtx, read_npz
from fastca.io.counts.selection import has_label, rows_named, select
from fastca.io.counts.totals import set_totals_aside, warn_of_doubtful_totals
from fastca.io.records.opening import open_records
from fastca.io.text_files import format_suffix
from fastca.tables.table import Table

_MATRIX_READERS = {".npz": read_npz, ".mtx": read_mtx}


def read_table(
    path: File,
    *,
    layout: str = "auto",
    long_columns: Sequence[str] | None = None,
    decimal: str | None = None,
    keep_totals: bool = False,
    drop_rows: Sequence[str] = (),
    drop_columns: Sequence[str] = (),
    row_labels: File | None = None,
    column_labels: File | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    progress: bool = False,
) -> Table:
    """Read a table of counts from a CSV, TSV, xlsx, Parquet, .npz or .mtx file.

    A folder is opened lazily, by `open_blocks`.

    Parameters
    ----------
    layout : "wide" (a crosstab), "long" (row, column, count), "bare" (a crosstab without row
        labels), or "auto" to tell them by their shape
    long_columns : the names of a long table's row, column and (if it has one) count columns
    decimal : the decimal mark, "." or ","; found from the numbers if None
    keep_totals : analyse rows and columns of totals instead of setting them aside
    drop_rows, drop_columns : labels to leave out
    row_labels, column_labels : files with a label on each line. For NAME.npz or NAME.mtx, the
        defaults are NAME.rows.txt and NAME.terms.txt or NAME.columns.txt, gzipped or not.
    encoding, delimiter, sheet, header_row : as for `open_records`
    progress : count the rows on standard error as they are read

    Returns
    -------
    A `Table` whose labels are strings, and whose `notes` say what was set aside.
    """
    path = Path(path)
    drop_rows, drop_columns = ([x] if isinstance(x, str) else x for x in (drop_rows, drop_columns))
    if path.is_dir():
        labels = {"row_labels": row_labels, "column_labels": column_labels}
        table = open_blocks(path, encoding=encoding, **labels)
        return _dropped(table, drop_rows, drop_columns, keep_totals=True)
    if read_matrix := _MATRIX_READERS.get(format_suffix(path)):
        table = Table(read_matrix(path))
        prefix = path.name[: path.name.lower().rindex(format_suffix(path)) + 1]
        row_labels = row_labels or label_file(path.parent, prefix, "row")
        column_labels = column_labels or label_file(path.parent, prefix, "column")
        table = labelled(table, row_labels, column_labels, encoding)
        return _dropped(table, drop_rows, drop_columns, keep_totals=True)

    records = open_records(
        path, encoding=encoding, delimiter=delimiter, sheet=sheet, header_row=header_row
    )
    found = find_layout(records, layout, long_columns, drop_columns)
    if header_row is None and long_columns is None and lacks_header(records, found):
        records.start_at_header()
    table = (read_long if found.is_long else read_wide)(records, found, decimal, progress)
    table = replace(table, notes=records.notes + found.notes + table.notes)
    table = labelled(table, row_labels, column_labels, encoding)
    unread = set(records.header).difference(records.header[at] for at in found.counts)
    drop_columns = [name for name in drop_columns if name not in unread]
    table = _dropped(table, drop_rows, drop_columns, keep_totals=keep_totals)
    _refuse_blank_labels(path, table)
    return table if keep_totals else warn_of_doubtful_totals(table)


def _dropped(
    table: Table, rows: Sequence[str], columns: Sequence[str], *, keep_totals: bool
) -> Table:
    rows_named(table, rows, "row")
    rows_named(table.T, columns, "column")
    # A total may or may not include what is dropped, so look both before and after.
    table = table if keep_totals else set_totals_aside(table)
    if not rows and not columns:
        return table
    kept = ~has_label(table, rows), ~has_label(table.T, columns)
    note = f"Left out, as asked: {listed([*rows, *columns])}."
    table = replace(select(table, *kept), notes=(*table.notes, note))
    return table if keep_totals else set_totals_aside(table)


def _refuse_blank_labels(path: Path, table: Table) -> None:
    for noun, side in ("row", table), ("column", table.T):
        if side.row_labels is None:
            continue
        for at in np.flatnonzero(side.row_labels == "")[:1]:
            place = f"after {side.row_labels[at - 1]!r}" if at else "that comes first"
            raise ValueError(
                f"{path}: the {noun} {place} has no label. Label it, leave it out with "
                f"--drop-{noun} '', or give --header-row if the header is on another row."
            )
