"""Fitting a model's analysis again, to a resampled table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastca.base.arrays import to_host
from fastca.base.progress import progress_bar
from fastca.stats.inputs import margins
from fastca.tables.adapters import as_table

# Sampling moves the axes far more than this residual does.
_TOL = 1e-3


def refit(model: Any, counts: Any, rows: np.ndarray | None = None, **changes: Any) -> Any:
    """Return the model's analysis of counts that have its columns, or None if they have none.

    `rows` gives the model's row behind each row of `counts`, if they are not the same.
    """
    from sklearn.base import clone

    subset_rows, subset_columns = _subset(model.rows_), _subset(model.columns_)
    if subset_rows is not None and rows is not None:
        subset_rows = subset_rows[rows]
    for totals, subset in zip(margins(counts), (subset_rows, subset_columns), strict=True):
        if np.count_nonzero(totals) < 2 or (subset is not None and not totals[subset].any()):
            return None
    solving = {"solver": "auto", "tol": _TOL, "max_iter": None, "progress": False}
    twin = clone(model).set_params(subset_columns=subset_columns, **solving, **changes)
    twin._fit(as_table(counts, canonical=False), subset_rows, start=model, quiet=True)
    return twin


def _subset(points: Any) -> np.ndarray | None:
    active = to_host(points.active)
    return None if np.all(active | to_host(points.empty)) else active


def rounds(model: Any, description: str, n: int) -> Iterator[int]:
    """Count up to `n`, showing progress if the model does."""
    with progress_bar(description, model.progress, iterable=range(n)) as bar:
        yield from bar
