"""`open_records`: one entry for every format of records."""

from os import PathLike
from pathlib import Path

from fastca.base.extras import require
from fastca.io.records.batches import Records
from fastca.io.records.grid import GridRecords, TextRecords
from fastca.io.records.workbook import sheet_rows
from fastca.io.text_files import format_suffix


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
        require("pyarrow", "parquet", "Reading a Parquet file")
        from fastca.io.records.parquet import ParquetRecords

        return ParquetRecords(path)
    if suffix in (".xlsx", ".xlsm"):
        rows = sheet_rows(path, sheet)
        return GridRecords(path, lambda: (row for row in rows), header_row)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".rds"):
        raise ValueError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    return TextRecords(path, encoding, delimiter, header_row)
