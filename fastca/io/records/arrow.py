"""Coded cells by way of PyArrow, which makes no Python string for a text that repeats."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fastca.io.records.batches import Coded, CodedBatch
from fastca.io.text_files import open_bytes

_BLOCK_BYTES = 1 << 24


class IrregularText(Exception):
    """The rest of the file is for the standard library's reader, which decides what it means."""


def texts_of(column: Any) -> np.ndarray:
    return column.cast(pa.large_string()).fill_null("").to_numpy(zero_copy_only=False)


def coded(columns: Sequence[Any]) -> Coded:
    """Return the cells of these Arrow arrays, row by row."""
    if len({column.type for column in columns}) > 1 or pa.types.is_dictionary(columns[0].type):
        columns = [column.cast(pa.large_string()) for column in columns]
    cells = columns[0] if len(columns) == 1 else pa.concat_arrays(columns)
    cells = cells.dictionary_encode(null_encoding="encode")
    codes = cells.indices.to_numpy().reshape(len(columns), -1).T.ravel()
    return Coded(codes, texts_of(cells.dictionary))


def regular_batches(
    path: Path, encoding: str, delimiter: str, first: int, width: int
) -> Iterator[CodedBatch]:
    """Yield a text file's batches from line `first`, with a group for each column."""
    from pyarrow import csv

    names = [str(position) for position in range(width)]
    reading = csv.ReadOptions(
        skip_rows=first - 1,
        column_names=names,
        block_size=_BLOCK_BYTES,
        encoding="utf8" if encoding.startswith("utf-8") else encoding,
    )
    parsing = csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False)
    converting = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    try:
        with (
            open_bytes(path) as stream,
            csv.open_csv(stream, reading, parsing, converting) as reader,
        ):
            for batch in reader:
                columns = [coded([column]) for column in batch.columns]
                texts = "".join("".join(column.texts.tolist()) for column in columns)
                # Arrow lets a stray quotation mark swallow lines.
                if any(mark in texts for mark in '"\r\n'):
                    raise IrregularText
                if len(batch):
                    yield np.arange(first, first := first + len(batch)), columns
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise IrregularText from error
