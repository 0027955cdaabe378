"""Records of a Parquet file."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from fastca.base.extras import require
from fastca.io.records import BATCH_CELLS, Records


class ParquetRecords(Records):
    """The file's columns, after the index if pandas wrote one. A null is a blank."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            schema = file.schema_arrow
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if isinstance(name, str)]
        self._fields = [*index, *(name for name in schema.names if name not in index)]
        self.header = ["" if name.startswith("__index_level_") else name for name in self._fields]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        pyarrow = require("pyarrow", "parquet", "Reading a Parquet file")
        parquet = require("pyarrow.parquet", "parquet", "Reading a Parquet file")
        try:
            with self.path.open("rb") as stream, parquet.ParquetFile(stream) as file:
                yield file
        except pyarrow.ArrowException as error:
            raise ValueError(f"{self.path} cannot be read as a Parquet table: {error}") from error

    def batches(self, columns: Sequence[int] | None = None) -> Generator[pd.DataFrame]:
        columns = list(range(len(self.header)) if columns is None else columns)
        fields = [self._fields[column] for column in columns]
        size, first = max(BATCH_CELLS // len(fields), 1024), 1
        with self._open() as file:
            for batch in file.iter_batches(size, columns=fields):
                cells = {
                    column: batch[field].cast("string").fill_null("").to_numpy(zero_copy_only=False)
                    for column, field in zip(columns, fields, strict=True)
                }
                yield pd.DataFrame(cells, range(first, first + len(batch)), dtype=object)
                first += len(batch)
