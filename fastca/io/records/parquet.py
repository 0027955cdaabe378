"""Records of a Parquet file."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute, parquet

from fastca.base.memory import require_memory
from fastca.io.records.arrow import coded, texts_of
from fastca.io.records.batches import BATCH_CELLS, CodedBatch, Records


def _flat(array: Any) -> Any:
    """Join lists of texts, as survey tools join the answers to a multiple-answer question."""
    is_list = pyarrow.types.is_list(array.type) or pyarrow.types.is_large_list(array.type)
    if is_list and array.type.value_type in (pyarrow.string(), pyarrow.large_string()):
        return compute.binary_join(array, pyarrow.scalar(";", array.type.value_type))
    return array


class ParquetRecords(Records):
    """The file's columns, after the index if pandas wrote one. A null is a blank."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
        # A few bytes of Parquet can stand for any number of equal rows.
        require_memory(16 * n_rows, f"The {n_rows:,} rows of {path}", "Aggregate them first.")
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if isinstance(name, str)]
        self._fields = [*index, *(name for name in schema.names if name not in index)]
        self.header = ["" if name.startswith("__index_level_") else name for name in self._fields]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with self.path.open("rb") as stream, parquet.ParquetFile(stream) as file:
                yield file
        except pyarrow.ArrowException as error:
            raise ValueError(f"{self.path} cannot be read as a Parquet table: {error}") from error

    def _blocks(self, columns: list[int], size: int) -> Iterator[tuple[np.ndarray, dict[int, Any]]]:
        fields, first = [self._fields[column] for column in columns], 1
        with self._open() as file:
            # Each batch has a cost for every column, so a wide file needs a fair number of rows.
            for batch in file.iter_batches(max(size // len(fields), 512), columns=fields):
                arrays = {
                    at: _flat(batch[field]) for at, field in zip(columns, fields, strict=True)
                }
                yield np.arange(first, first := first + len(batch)), arrays

    def batches(
        self, columns: Sequence[int] | None = None, *, cells: int = BATCH_CELLS
    ) -> Generator[pd.DataFrame]:
        columns = list(range(len(self.header)) if columns is None else columns)
        for numbers, arrays in self._blocks(columns, cells):
            block = np.stack([self._texts(at, arrays[at]) for at in columns], axis=1)
            yield pd.DataFrame(block, numbers, columns, dtype=object, copy=False)

    def coded_batches(self, groups: Sequence[Sequence[int]]) -> Iterator[CodedBatch]:
        for numbers, arrays in self._blocks(
            [at for group in groups for at in group], 16 * BATCH_CELLS
        ):
            yield numbers, [coded([arrays[at] for at in group]) for group in groups]

    def _texts(self, column: int, array: Any) -> np.ndarray:
        try:
            return texts_of(array)
        except pyarrow.ArrowException:
            raise ValueError(
                f"{self.path}: column {self.header[column]!r} holds {array.type}, "
                "which is neither text nor numbers."
            ) from None
