"""Rows and columns of a file's table, chosen by the labels that a user types."""

from collections.abc import Sequence
from dataclasses import replace
from operator import getitem
from typing import Any

import numpy as np
from scipy import sparse

from fastca.base.arrays import is_lazy
from fastca.base.errors import did_you_mean
from fastca.tables.labels import labels_or_positions
from fastca.tables.table import Table


def _row_labels(table: Table) -> np.ndarray:
    return labels_or_positions(table.row_labels, table.shape[0])


def has_label(table: Table, names: Sequence[str]) -> np.ndarray:
    """Return the mask of the rows with these labels; without labels, at these positions."""
    wanted = set(map(str, names))
    if not wanted:
        return np.zeros(table.shape[0], bool)
    return np.array([str(label) in wanted for label in _row_labels(table).tolist()], bool)


def rows_named(table: Table, names: Sequence[str], noun: str) -> np.ndarray:
    """Return the mask of `has_label`, after refusing a name that no row has."""
    if not names:
        return has_label(table, names)
    mask, labels = has_label(table, names), _row_labels(table)
    for name in sorted(set(map(str, names)).difference(map(str, labels[mask]))):
        raise ValueError(f"The table has no {noun} labelled {name!r}.{did_you_mean(name, labels)}")
    return mask


def _take_rows(table: Table, mask: Any) -> Table:
    if mask is None or mask.all():
        return table
    counts = table.counts
    if is_lazy(counts):
        return replace(table, counts=_lazy_rows(counts, mask), row_labels=_row_labels(table)[mask])
    if sparse.issparse(counts) and counts.format not in ("csr", "csc"):
        counts = counts.astype(float).tocsr()  # Small integers would wrap as duplicates add up.
    return replace(table, counts=counts[np.flatnonzero(mask)], row_labels=_row_labels(table)[mask])


def _lazy_rows(counts: Any, mask: np.ndarray) -> Any:
    """Choose within each block: Dask's own indexing would move rows between blocks."""
    from dask.array import blockwise, from_array

    heights = counts.chunks[0]
    kept = tuple(int(piece.sum()) for piece in np.split(mask, np.cumsum(heights)[:-1]))
    operands = counts, "ij", from_array(mask, chunks=(heights,)), "i"
    return blockwise(getitem, "ij", *operands, adjust_chunks={"i": kept}, meta=counts._meta)


def select(table: Table, rows: np.ndarray | None, columns: np.ndarray | None) -> Table:
    """Return the rows and columns under these masks, labelled by position if by nothing else."""
    if columns is not None and not columns.all():
        table = _take_rows(table.T, columns).T
    return _take_rows(table, rows)


def with_fitted_labels(table: Table, fitted: np.ndarray) -> Table:
    """Match a file's column labels, which are text, with fitted ones such as numbers or dates."""
    if table.column_labels is None:
        return table
    by_text = {str(label).removesuffix(" 00:00:00"): label for label in fitted.tolist()}
    labels = np.fromiter((by_text.get(text, text) for text in table.column_labels), object)
    is_integer = fitted.dtype.kind in "iu" and all(isinstance(label, int) for label in labels)
    return replace(table, column_labels=labels.astype(fitted.dtype) if is_integer else labels)
