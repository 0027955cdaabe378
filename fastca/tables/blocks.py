"""From a Dask array to validated row blocks. Each block is checked where it lies."""

from dataclasses import replace
from typing import Any, NoReturn

import dask.array as da
import numpy as np
import scipy.sparse as sp

from fastca.backends.dask.graphs import chunks_of, later
from fastca.backends.dask.part import stacked
from fastca.backends.dask.row_blocks import RowBlocks
from fastca.backends.dask.workers import Workers, workers_for
from fastca.tables.adapters import as_table, check_shape
from fastca.tables.labels import as_labels
from fastca.tables.table import Table


def from_dask(table: Table) -> Table:
    """Check every block of a Dask array, in one pass that also finds unknown chunk sizes."""
    array = table.counts
    if not isinstance(array, da.Array):
        raise ValueError(
            f"A Dask {type(array).__name__} is not a table. Pass a Dask array of counts, such as "
            "a data frame's to_dask_array(), with column_labels."
        )
    check_shape(array)
    _with_checked_labels(table, array.shape)
    workers, grid = workers_for(array), chunks_of(array).tolist()
    with workers.abandoning_on_error():
        blocks = workers.start([later(_row_block, pieces) for pieces in grid])
        try:
            sizes = workers.gather([workers.submit(_size, block) for block in blocks])
        except _NotCountsError:
            _explain(workers, grid, table)
        shapes, cells = zip(*sizes, strict=True)
        shape = _whole_shape(shapes, array.chunks[0])
        table = _with_checked_labels(table, shape)
        filled = [number for number, (height, _) in enumerate(shapes) if height]
        counts = RowBlocks.deal(workers, *([x[n] for n in filled] for x in (blocks, shapes, cells)))
    return replace(table, counts=counts)


class _NotCountsError(ValueError):
    """A block was refused. Its message counts rows from the start of the block."""


def _row_block(pieces: list[Any], row_labels: Any = None, column_labels: Any = None) -> Any:
    """Return one row of the grid of chunks as a validated sparse matrix of the full width."""
    height, width = _shape(pieces)
    if not height or not width:
        return sp.csr_array((height, width))
    matrices, first = [], 0
    for piece in (piece for piece in pieces if piece.shape[1]):
        last = first + piece.shape[1]
        names = None if column_labels is None else column_labels[first:last]
        try:
            matrices.append(as_table(piece, row_labels, names, canonical=False).counts)
        except ValueError as error:
            raise _NotCountsError(error) from None
        first = last
    return stacked(matrices, "hstack")


def _shape(pieces: list[Any]) -> tuple[int, int]:
    return pieces[0].shape[0], sum(piece.shape[1] for piece in pieces)


def _size(block: Any) -> tuple[tuple[int, int], int]:
    return block.shape, int(block.nnz)


def _whole_shape(shapes: Any, declared_heights: tuple[float, ...]) -> tuple[int, int]:
    n_columns = shapes[0][1]
    for number, (shape, height) in enumerate(zip(shapes, declared_heights, strict=True)):
        expected = shape[0] if np.isnan(height) else height, n_columns
        if shape != expected:
            raise ValueError(
                f"Row block {number} of the Dask array has the shape {shape}, not {expected}"
            )
    whole = sum(height for height, _ in shapes), n_columns
    check_shape(sp.coo_array(whole))
    return whole


def _with_checked_labels(table: Table, shape: tuple[Any, ...]) -> Table:
    """Check the labels of each side whose length is known."""
    checked: dict[str, Any] = {
        name: as_labels(labels, length, name)
        for name, length in zip(("row_labels", "column_labels"), shape, strict=True)
        if (labels := getattr(table, name)) is not None and not np.isnan(length)
    }
    return replace(table, **checked)


def _explain(workers: Workers, grid: list[Any], table: Table) -> NoReturn:
    """Raise the error of the first bad block, with its cell named as in the whole table."""
    verdicts = workers.compute([later(_verdict, pieces) for pieces in grid])
    shapes, are_bad = zip(*verdicts, strict=True)
    table = _with_checked_labels(table, _whole_shape(shapes, table.counts.chunks[0]))
    number = int(np.argmax(are_bad))
    (height, width), first = shapes[number], sum(height for height, _ in shapes[:number])
    rows, columns = table.row_labels, table.column_labels
    labels = (
        np.arange(first, first + height) if rows is None else rows[first : first + height],
        np.arange(width) if columns is None else columns,
    )
    try:
        workers.compute([later(_row_block, grid[number], *map(workers.hold, labels))])
    except _NotCountsError as error:
        raise ValueError(str(error)) from None
    raise ValueError("The Dask array gives other cells each time that it is computed")


def _verdict(pieces: list[Any]) -> tuple[tuple[int, int], bool]:
    try:
        _row_block(pieces)
    except _NotCountsError:
        return _shape(pieces), True
    return _shape(pieces), False
