"""Answers in any container, as a pandas frame with a row for each respondent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from fastca.base.arrays import downloaded, is_lazy
from fastca.base.errors import listed
from fastca.tables.adapters import is_frame
from fastca.tables.labels import are_equal, as_labels

NOTES = "fastca_notes"
"""The key in a frame's `attrs` under which a reader leaves notes for the summary."""


def as_frame(X: Any) -> pd.DataFrame:
    """Return a frame, a series, a dict of columns, an array or nested lists as a pandas frame."""
    if is_lazy(X):
        raise ValueError(
            "Answers must be in memory, and a Dask collection is never gathered unasked. "
            "Pass its compute()."
        )
    if isinstance(X, pd.DataFrame):
        frame = X
    elif is_frame(X):
        frame = pd.DataFrame({column.name: _from_polars(column) for column in X}, copy=False)
    elif isinstance(X, pd.Series | Mapping) and not sp.issparse(X):
        frame = pd.DataFrame(X)
    else:
        frame = _from_rows(X)
    if not frame.size:
        noun = "feature" if len(frame) else "sample"
        raise ValueError(
            f"There are no answers: 0 {noun}(s) (shape={frame.shape}) while a minimum of 1 is "
            "required."
        )
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"Several columns are named {listed(repeated)}. Give each its own name.")
    return frame


def _as_variables(X: Any) -> pd.DataFrame:
    """Return `as_frame(X)`, but take a flat sequence for a single variable."""
    if type(X).__module__.startswith("polars") and not is_frame(X):
        return as_frame(X.to_frame())
    is_flat = isinstance(X, list | tuple) and not (X and isinstance(X[0], list | np.ndarray))
    is_flat = is_flat or (getattr(X, "ndim", 2) == 1 and not is_lazy(X))
    return as_frame(pd.Series(downloaded(X)) if is_flat else X)


def _from_rows(X: Any) -> pd.DataFrame:
    if sp.issparse(X):
        raise ValueError(
            "Answers cannot be a sparse matrix: give a column for each question. "
            "To analyse an indicator matrix that is already coded, use CA."
        )
    if isinstance(X, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in X):
        if len(lengths := set(map(len, X))) > 1:
            raise ValueError(
                f"The rows hold {min(lengths)} to {max(lengths)} answers. Give every row one cell "
                "for each question, with None for a missing answer."
            )
        return pd.DataFrame(map(list, X))
    array = X if isinstance(X, np.ndarray) else np.asarray(downloaded(X))
    if array.ndim != 2 and not array.dtype.names:
        raise ValueError(
            "Answers need a row for each respondent and a column for each question, but the "
            f"shape is {array.shape}. Reshape your data."
        )
    return pd.DataFrame(array, copy=False)


def _from_polars(column: Any) -> Any:
    """Convert through integer codes, which needs no PyArrow and makes no Python strings."""
    import polars as pl

    if column.dtype == pl.String:
        column = column.cast(pl.Enum(column.unique().drop_nulls().sort()))
    if column.dtype in (pl.Enum, pl.Categorical):
        if column.dtype == pl.Enum:
            levels = pl.Series(column.dtype.categories, dtype=column.dtype)
        else:
            levels = column.unique().drop_nulls()
            levels = levels.gather(levels.cast(pl.String).arg_sort())
        own, codes = (
            x.to_physical().cast(pl.Int32).fill_null(-1).to_numpy() for x in (levels, column)
        )
        positions = np.full(own.max(initial=0) + 2, -1, np.int32)
        positions[own] = np.arange(len(own))
        return pd.Categorical.from_codes(positions[codes], levels.to_list())
    if column.dtype.is_nested():
        return np.fromiter(column.to_list(), object, len(column))
    return column.to_numpy()


def row_labels_of(frame: pd.DataFrame) -> np.ndarray:
    return as_labels(frame.index, len(frame), "the index")


def for_individuals(X: Any, labels: np.ndarray, name: str) -> pd.DataFrame:
    """Return one or more variables as a frame, with a row for each individual of these labels.

    pandas input is matched by its index, and anything else is taken in its order.
    """
    frame = _as_variables(X)
    if isinstance(X, pd.Series | pd.DataFrame) and not are_equal(row_labels_of(frame), labels):
        index, numbered = frame.index, are_equal(np.arange(len(labels)), labels)
        positions = index.get_indexer(labels) if index.is_unique else np.array([-1])
        holds_all = positions.min() >= 0
        if holds_all and not numbered:
            return frame.take(positions)
        # Individuals numbered from 0 may have come from an array, in any order.
        is_doubtful = holds_all if numbered else not index.equals(pd.RangeIndex(len(index)))
        if is_doubtful and len(frame) == len(labels):
            raise ValueError(
                f"The index of {name} ({listed(index, 3)}) differs from the individuals' labels "
                f"({listed(labels, 3)}). Reindex it, or pass its values to go by position."
            )
    if len(frame) != len(labels):
        raise ValueError(
            f"{name} has {len(frame):,} rows, but there are {len(labels):,} individuals"
        )
    return frame


def one_each(values: Any, X: Any, labels: np.ndarray, name: str) -> np.ndarray:
    """Return an argument of `fit` that has a value for each row of `X`."""
    if not (isinstance(values, pd.Series) and isinstance(X, pd.DataFrame)):
        values = np.asarray(downloaded(values))
    if values.ndim != 1 or not len(values):
        raise ValueError(f"{name} needs one value for each row, but its shape is {values.shape}")
    return for_individuals(values, labels, name).iloc[:, 0].to_numpy()
