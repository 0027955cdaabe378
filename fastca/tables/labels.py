"""Labels: storing them, finding them, and lining up two tables by them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from array_api_compat import array_namespace

from fastca.backends.placement import is_row_blocks
from fastca.base.arrays import downloaded, is_gpu_table, is_lazy, on_device_of
from fastca.base.errors import counted, listed, warn
from fastca.tables.on_gpu import with_columns_moved
from fastca.tables.table import Table


def as_labels(labels: Any, length: int, name: str) -> np.ndarray:
    """Return a one-dimensional copy of `labels`, with each label keeping its type."""
    # A mapping's keys, as in CountVectorizer's vocabulary_, are not in the table's order.
    if isinstance(labels, str | set | frozenset | Mapping) or not hasattr(labels, "__iter__"):
        raise ValueError(
            f"{name} must be a sequence of labels in the table's order, got {labels!r:.60}"
        )
    array = _label_array(labels)
    if len(array) != length:
        raise ValueError(f"{name} has length {len(array):,}, but the table needs {length:,} labels")
    return array


def _label_array(labels: Any) -> np.ndarray:
    labels = labels.compute() if is_lazy(labels) else downloaded(labels)
    if hasattr(labels, "to_numpy") or isinstance(labels, np.ndarray):
        array = np.asarray(labels)
        if array.ndim == 1 and array.dtype.kind in "iufbOU":
            return array.astype(object if array.dtype.kind == "U" else array.dtype)
    array = np.fromiter(labels, dtype=object)
    if all(
        isinstance(label, int | np.integer)
        and not isinstance(label, bool)
        and abs(int(label)) < 2**63
        for label in array
    ):
        return array.astype(np.int64)
    return array


def labels_or_positions(labels: np.ndarray | None, length: int) -> np.ndarray:
    return np.arange(length) if labels is None else labels


def label_index(labels: Any, name: str | None = None) -> Any:
    """Return a pandas index in which a tuple is one label."""
    import pandas as pd

    return pd.Index(labels, name=name, tupleize_cols=False)


def _index(labels: np.ndarray) -> Any:
    import pandas as pd

    return pd.Index(np.asarray(labels), dtype=labels.dtype, tupleize_cols=False)


def positions_of(chosen: Any, labels: np.ndarray, name: str) -> np.ndarray:
    """Return the positions that a label, a list of labels or a boolean mask picks, in its order.

    A label that occurs several times picks all its points.
    """
    single = isinstance(chosen, str) or not hasattr(chosen, "__iter__")
    wanted = _label_array([chosen] if single else chosen)
    if len(wanted) and (
        wanted.dtype == bool or all(isinstance(x, bool | np.bool_) for x in wanted)
    ):
        if len(wanted) != len(labels):
            raise ValueError(
                f"{name} is a mask of length {len(wanted):,}, but there are {len(labels):,} points"
            )
        if not are_positions(labels):
            check_same_order(chosen, labels, name)
        return np.flatnonzero(wanted)
    index = _index(labels)
    positions = index.get_indexer_for(_index(wanted))
    if np.any(positions < 0):
        unknown = wanted[~_index(wanted).isin(index)]
        raise ValueError(
            f"{name} names {listed(unknown)}, not among the labels ({listed(labels, 3)}). "
            "Give labels or a boolean mask, not positions."
        )
    return positions


def are_positions(labels: np.ndarray) -> bool:
    """Say whether labels are mere positions, as a table without labels gets."""
    return labels.dtype.kind in "iu" and np.array_equal(np.asarray(labels), np.arange(len(labels)))


def are_comparable(labels: np.ndarray | None, fitted: np.ndarray) -> bool:
    """Return False where one side has names and the other only default positions, or nothing."""
    if labels is None:
        return False
    return not any(
        other.dtype.kind not in "iu" and are_positions(one)
        for one, other in ((labels, fitted), (fitted, labels))
    )


def are_equal(labels: np.ndarray, fitted: np.ndarray) -> bool:
    return _index(labels).equals(_index(fitted))


def check_same_order(values: Any, labels: Any, name: str) -> None:
    """Refuse a Series that is read by position, if its index has these labels in another order."""
    if labels is None or not hasattr(values, "iloc") or len(values) != len(labels):
        return
    own, wanted = (_index(_label_array(names)) for names in (values.index, labels))
    if not own.equals(wanted) and own.isin(wanted).all():
        raise ValueError(
            f"The index of {name} holds the labels in another order, but it is read by position. "
            "Reorder it with .loc[labels], or pass its .to_numpy() if the order is right."
        )


def align_columns(table: Table, fitted: np.ndarray, noun: str) -> Table:
    """Return the table with the fitted columns in their order. `noun` is what users call them."""
    labels = table.column_labels
    if labels is None or not are_comparable(labels, fitted):
        if table.shape[1] != len(fitted):
            raise ValueError(
                f"The new table has {counted(table.shape[1], noun)} and the fitted one "
                f"{len(fitted):,}. Give the same {noun}s, or label both tables."
            )
        return table
    if are_equal(labels, fitted):
        return table
    for index in (_index(fitted), _index(labels)):
        if index.has_duplicates:
            repeated = index[index.duplicated()].unique()
            raise ValueError(
                f"The {noun}s cannot be matched by label: {listed(repeated)} occur more than once"
            )
    targets = _index(fitted).get_indexer(_index(labels))
    known = np.flatnonzero(targets >= 0)
    if not len(known):
        raise ValueError(
            f"None of the new table's {noun} labels ({listed(labels, 3)}) "
            f"is among the fitted ones ({listed(fitted, 3)})"
        )
    counts = _moved(table.counts, targets, len(fitted))
    if len(known) < len(labels):
        total = _total(table.counts)
        share = 1 - _total(counts) / total if total else 0.0
        warn(
            f"Left out {len(labels) - len(known):,} of {counted(len(labels), noun)}, "
            f"unknown to the model, with {share:.1%} of the counts: {listed(labels[targets < 0])}"
        )
    return replace(table, counts=counts, column_labels=fitted)


def _moved(counts: Any, targets: np.ndarray, n_columns: int) -> Any:
    """Send column j to `targets[j]`, or drop it where that is -1."""
    if is_row_blocks(counts):
        return counts.with_columns_moved(_moved, targets, n_columns)
    if is_gpu_table(counts):
        return with_columns_moved(counts, targets, n_columns)
    matrix = counts.tocsr()
    if np.any(targets < 0):
        matrix, targets = matrix[:, targets >= 0], targets[targets >= 0]
    indices = targets.astype(sp.get_index_dtype(matrix.indptr, maxval=n_columns)).take(
        matrix.indices
    )
    return sp.csr_array((matrix.data, indices, matrix.indptr), shape=(counts.shape[0], n_columns))


def _total(counts: Any) -> float:
    if is_row_blocks(counts):
        return counts.sum_of(_total)
    xp = array_namespace(counts.data)
    with on_device_of(counts.data):
        return float(xp.sum(counts.data, dtype=xp.float64))
