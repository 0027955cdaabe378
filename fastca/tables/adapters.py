"""From any supported input to a validated `Table`."""

import sys
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import scipy.sparse as sp

from fastca.base.arrays import downloaded, is_gpu_table, is_lazy
from fastca.base.errors import quoted
from fastca.tables.labels import as_labels
from fastca.tables.on_gpu import checked_on_gpu
from fastca.tables.table import Table
from fastca.tables.totals import check_no_totals
from fastca.tables.validation import cell_name, check_cells, compressed


def as_table(
    X: Any, row_labels: Any = None, column_labels: Any = None, *, canonical: bool = True
) -> Table:
    """Return `X` as a table of sparse, finite, non-negative counts. `X` is never changed.

    The counts may be read-only views of the caller's arrays, in int32, int64, float32 or float64.
    They are SciPy's CSR with sorted indices, unless `canonical` is False: then CSC, unsorted
    indices and tables on a GPU, which the backends accept, are left as they are, and a Dask array
    becomes `RowBlocks`.
    """
    table = X if isinstance(X, Table) else Table(X)
    if is_lazy(table.counts):
        labels = _first(row_labels, table.row_labels), _first(column_labels, table.column_labels)
        return _from_dask(Table(table.counts, *labels, table.notes), canonical=canonical)
    if is_frame(table.counts):
        own = _from_frame(table.counts)
        table = Table(
            own.counts,
            _first(table.row_labels, own.row_labels),
            _first(table.column_labels, own.column_labels),
            table.notes,
        )
    counts = downloaded(table.counts) if canonical else table.counts
    if not (sp.issparse(counts) or is_gpu_table(counts)):
        counts = _as_array(counts)
    check_shape(counts)
    if "complex" in str(counts.dtype):
        raise ValueError("Complex data not supported: a table holds counts")
    table = Table(
        counts,
        _labels(_first(row_labels, table.row_labels), counts.shape[0], "row_labels"),
        _labels(_first(column_labels, table.column_labels), counts.shape[1], "column_labels"),
        table.notes,
    )
    if is_gpu_table(counts):
        return checked_on_gpu(table)
    if not sp.issparse(counts):
        counts = _sparse_from_dense(_as_numbers(table))
    table = replace(table, counts=compressed(counts, canonical=canonical))
    check_cells(table)
    if is_frame(X):
        check_no_totals(table)
    return table


def _from_dask(table: Table, *, canonical: bool) -> Table:
    if canonical:
        raise ValueError(
            "This needs the table in memory, and a Dask table is never gathered unasked: only CA "
            "fits and projects one. Pass its compute(), or that of a sample of its rows."
        )
    from fastca.tables.blocks import from_dask

    return from_dask(table)


def is_frame(X: Any) -> bool:
    return _is_from(X, "pandas") or _is_from(X, "polars")


def _is_from(X: Any, library: str) -> bool:
    return library in sys.modules and isinstance(X, sys.modules[library].DataFrame)


def _first(preferred: Any, other: Any) -> Any:
    return other if preferred is None else preferred


def _labels(labels: Any, length: int, name: str) -> np.ndarray | None:
    return None if labels is None else as_labels(labels, length, name)


def _from_frame(frame: Any) -> Table:
    if _is_from(frame, "polars"):
        for name, dtype in frame.schema.items():
            if not (dtype.is_numeric() or dtype.to_python() in (bool, type(None))):
                raise _not_a_column_of_counts(name, dtype)
        return Table(frame.to_numpy(), None, frame.columns)

    import pandas as pd

    dtypes = set(frame.dtypes)
    for dtype in dtypes:
        if not (pd.api.types.is_numeric_dtype(dtype) or pd.api.types.is_object_dtype(dtype)):
            raise _not_a_column_of_counts(frame.columns[frame.dtypes.to_numpy() == dtype][0], dtype)
    if dtypes and all(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        counts = _from_sparse_frame(frame)
    elif all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in dtypes):
        counts = frame.to_numpy(np.result_type(*dtypes, np.int8))
    else:
        counts = frame.to_numpy(
            object if np.dtype(object) in dtypes else np.float64, na_value=np.nan
        )
    return Table(counts, frame.index, frame.columns)


def _from_sparse_frame(frame: Any) -> Any:
    """Read the stored cells. A fill value of NaN, pandas' default for floats, means absent."""
    if all(dtype.fill_value == 0 or np.isnan(dtype.fill_value) for dtype in set(frame.dtypes)):
        return frame.sparse.to_coo()
    return frame.to_numpy(np.float64)


def _not_a_column_of_counts(name: Any, dtype: Any) -> ValueError:
    return ValueError(
        f"Column {quoted(name)} holds text or other non-numeric values ({dtype}), not counts. "
        "If it labels the rows, make it the index or pass it as row_labels."
    )


def _as_array(X: Any) -> np.ndarray:
    if isinstance(X, str | PathLike):
        raise ValueError(f"Expected a table, got {X!r:.60}. Read a file with fastca.io.read_table.")
    if np.ma.isMaskedArray(X):
        return np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError("The rows of the table differ in length") from error
    # NumPy turns every cell into text if one is, which would hide the culprit.
    return np.asarray(X, dtype=object) if array.dtype.kind in "US" else array


def check_shape(counts: Any) -> None:
    if counts.ndim != 2:
        raise ValueError(
            f"Expected a two-dimensional table, got {counts.ndim} dimension(s). Reshape your data: "
            "a single row of counts is [[...]]."
        )
    for length, noun in zip(counts.shape, ("sample", "feature"), strict=True):
        if not length:
            raise ValueError(
                f"The table is empty: it has 0 {noun}(s) (shape={counts.shape}) "
                "while a minimum of 1 is required."
            )


def _as_numbers(table: Table) -> np.ndarray:
    cells = table.counts
    if cells.dtype.kind in "biuf":
        return cells
    if cells.dtype.kind != "O":
        raise ValueError(f"The table holds values of type {cells.dtype}, not counts")
    is_text = np.frompyfunc(lambda cell: isinstance(cell, str | bytes), 1, 1)(cells).astype(bool)
    if is_text.any():
        row, column = np.argwhere(is_text)[0]
        raise ValueError(
            f"The table holds text, not counts: "
            f"{cell_name(table, row, column)} is {cells[row, column]!r}"
        )
    return cells.astype(np.float64)


def _sparse_from_dense(cells: np.ndarray) -> Any:
    """Compress along the array's memory order. SciPy's route through COO is much slower."""
    if cells.flags.f_contiguous and not cells.flags.c_contiguous:
        return _sparse_from_dense(cells.T).T
    stored = cells != 0
    index_type: Any = np.int32 if cells.size < 2**31 else np.int64
    indptr = np.concatenate([[0], np.cumsum(np.count_nonzero(stored, axis=1))]).astype(index_type)
    positions = np.flatnonzero(stored)
    values = cells.ravel().take(positions)
    if values.dtype == np.float16 or not values.dtype.isnative:
        values = values.astype(np.float64)
    indices = positions.astype(index_type) % index_type(cells.shape[1])
    return sp.csr_array((values, indices, indptr), shape=cells.shape)
