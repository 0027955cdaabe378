"""Small operations on a CSR matrix of SciPy or CuPy."""

from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from fastca.base.arrays import Array, like, to_host


def with_values(matrix: Any, values: Array) -> Any:
    """Return a matrix with other values. It shares the structure, and what is known about it."""
    other = copy(matrix)
    other.data = values
    return other


def row_ranges(indptr: Array, most_cells: int) -> Iterator[tuple[int, slice, Array]]:
    """Yield the first row, the range of cells and the index pointer of each block of rows.

    Rows stay whole, so a block may exceed `most_cells` by the length of its last row.
    """
    xp = array_namespace(indptr)
    targets = like(np.arange(most_cells, int(indptr[-1]), most_cells), indptr, indptr.dtype)
    cuts = to_host(xp.searchsorted(indptr, targets)).tolist()
    for top, bottom in pairwise([0, *sorted({*cuts, indptr.shape[0] - 1})]):
        start, stop = int(indptr[top]), int(indptr[bottom])
        yield top, slice(start, stop), indptr[top : bottom + 1] - start


def per_cell(matrix: Any, row_values: Array) -> Array:
    """Return each row's value once for each cell that a CSR matrix stores in that row."""
    return array_namespace(row_values).repeat(row_values, matrix.indptr[1:] - matrix.indptr[:-1])


def coordinates(matrix: Any, mask: Array) -> tuple[Array, Array]:
    """Return the rows and the columns of a CSR matrix's stored cells under this mask."""
    xp = array_namespace(mask)
    (cells,) = xp.nonzero(mask)
    rows = xp.searchsorted(matrix.indptr, xp.astype(cells, matrix.indptr.dtype), side="right")
    return rows - 1, xp.take(matrix.indices, cells)
