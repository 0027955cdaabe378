"""Checks that a SciPy matrix is well formed and holds counts."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from fastca.backends.choose import may_have_duplicates
from fastca.base.arrays import read_only
from fastca.base.errors import quoted
from fastca.base.memory import require_memory
from fastca.tables.table import Table

_KERNEL_DTYPES = tuple(map(np.dtype, (np.int32, np.int64, np.float32, np.float64)))
_BYTES_PER_POINT = 100


def compressed(matrix: Any, *, canonical: bool) -> Any:
    """Return a SciPy matrix as CSR or CSC without duplicates, sharing its arrays where possible.

    Shared arrays are read-only views. `canonical` asks for CSR with sorted indices.
    """
    n_rows, n_columns = matrix.shape
    require_memory(
        _BYTES_PER_POINT * (n_rows + n_columns),
        f"A table of {n_rows:,} rows and {n_columns:,} columns",
        "Check its declared shape.",
    )
    try:
        matrix = _checked_view(matrix) if matrix.format in ("csr", "csc") else _from_other(matrix)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"The sparse matrix is malformed: {error}") from error
    if not matrix.has_canonical_format if canonical else may_have_duplicates(matrix):
        # Integers could wrap as they are summed.
        arrays = matrix.data.astype(np.float64), matrix.indices.copy(), matrix.indptr.copy()
        matrix = type(matrix)(arrays, shape=matrix.shape)
        matrix.sum_duplicates()
    return matrix.tocsr() if canonical else matrix


def _checked_view(matrix: Any) -> Any:
    """Wrap the arrays anew, since the caller's object may carry flags that no longer hold."""
    indptr, indices, data = (np.asarray(x) for x in (matrix.indptr, matrix.indices, matrix.data))
    if indptr.dtype.kind not in "iu" or indices.dtype.kind not in "iu":
        raise ValueError("its indices are not integers")
    if np.any(indptr[1:] < indptr[:-1]):
        raise ValueError("its index pointer (indptr) decreases")
    if data.dtype not in _KERNEL_DTYPES:
        data = data.astype(np.float32 if data.dtype.itemsize <= 2 else np.float64)
    kind, limit = (
        (sp.csr_array, matrix.shape[1])
        if matrix.format == "csr"
        else (sp.csc_array, matrix.shape[0])
    )
    view = kind(tuple(map(read_only, (data, indices, indptr))), shape=matrix.shape)
    # Read as unsigned, a negative index is a huge one, so that one scan finds both faults.
    if view.nnz and view.indices.view(f"u{view.indices.itemsize}").max() >= limit:
        raise ValueError(f"it has indices outside the range 0 to {limit - 1}")
    return view


def _from_other(matrix: Any) -> Any:
    if matrix.format == "bsr":
        matrix.copy().check_format(full_check=True)
    coo = matrix.tocoo(copy=False)
    # The constructor checks the coordinates. Conversion sums duplicates, hence float64.
    return sp.coo_array((coo.data.astype(np.float64), coo.coords), shape=coo.shape).tocsr()


def check_cells(table: Table) -> None:
    """Raise for the first cell, in reading order, that is negative, NaN or infinite."""
    values = table.counts.data
    if not values.size or (
        values.min() >= 0 and (values.dtype.kind != "f" or values.max() < np.inf)
    ):
        return
    cells = table.counts.tocoo()
    bad = np.flatnonzero(~(cells.data >= 0) | np.isinf(cells.data))
    first = bad[np.lexsort((cells.col[bad], cells.row[bad]))[0]]
    raise bad_cell(table, int(cells.row[first]), int(cells.col[first]), float(cells.data[first]))


def bad_cell(table: Table, row: int, column: int, value: float) -> ValueError:
    """Return the error for a cell that is not a count."""
    cell = cell_name(table, row, column)
    if np.isnan(value):
        return ValueError(f"The table contains NaN: {cell} is missing. If it means none, write 0.")
    if np.isinf(value):
        return ValueError(f"The table contains infinity: {cell} is infinite.")
    return ValueError(
        f"Negative values in data: {cell} is {value:g}, and counts cannot be negative."
    )


def cell_name(table: Table, row: int, column: int) -> str:
    row_label = row if table.row_labels is None else table.row_labels[row]
    column_label = column if table.column_labels is None else table.column_labels[column]
    return f"the cell in row {quoted(row_label)}, column {quoted(column_label)}"
