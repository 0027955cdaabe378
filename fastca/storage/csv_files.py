"""CSV files that open correctly in Excel."""

import codecs
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
# Semicolons and tabs too: where they are the delimiter, what follows would start a cell.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_BATCH_CELLS = 1 << 18


def _text(value: Any) -> str:
    text = str(value)
    if _FORMULA.match(text) and not (isinstance(value, float) or _NUMBER.fullmatch(text)):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _lines(cells: np.ndarray) -> list[bytes]:
    """Return each row of an array as comma-separated text."""
    if cells.dtype == object:
        columns = (map(_text, column) for column in cells.T)
        return [
            ",".join(row).encode(errors="backslashreplace") for row in zip(*columns, strict=True)
        ]
    # As exact as `repr`, and many times as fast as pandas.
    text = orjson.dumps(np.ascontiguousarray(cells), option=orjson.OPT_SERIALIZE_NUMPY)
    if cells.dtype == bool:
        text = text.upper()
    elif np.isinf(cells).any():
        return _lines(np.where(np.isnan(cells), "", cells.astype(object)))
    elif np.isnan(cells).any():
        text = text.replace(b"null", b"")
    return text[2:-2].split(b"],[")


def _rows(frame: "pd.DataFrame") -> bytes:
    parts, start = [], 0
    for dtype, run in groupby(frame.dtypes):
        block = frame.iloc[:, start : (start := start + len(list(run)))]
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            parts.append(_lines(block.to_numpy()))
        else:
            parts.append(_lines(np.where(block.isna(), "", block.astype(object))))
    return b"\r\n".join(map(b",".join, zip(*parts, strict=True))) + b"\r\n"


def write_csv(path: Path, frames: Iterable["pd.DataFrame"]) -> None:
    """Write frames with the same columns, one under another. An index is written if it is named."""
    with path.open("wb") as file:
        for frame in frames:
            if any(frame.index.names):
                frame = frame.reset_index(allow_duplicates=True)
            if not file.tell():
                # Without the mark, Excel takes the file for the system's code page.
                file.write(codecs.BOM_UTF8 + ",".join(map(_text, frame.columns)).encode() + b"\r\n")
            size = max(_BATCH_CELLS // frame.shape[1], 1)
            for start in range(0, len(frame), size):
                file.write(_rows(frame.iloc[start : start + size]))
