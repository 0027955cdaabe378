"""Profiles, the χ² distances between them, and the table that the axes give back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from fastca.base.arrays import divide
from fastca.base.checks import check_count
from fastca.base.csr import per_cell, with_values
from fastca.base.errors import counted
from fastca.base.memory import require_memory
from fastca.results.scalings import Side, check_side
from fastca.stats.inputs import chosen_positions, fitted_clouds, fitted_table, labels_of, margins
from fastca.tables.adapters import as_table
from fastca.tables.labels import label_index

_MOST_CELLS_SHOWN = 10_000
_BYTES_PER_PAIR = 150
# Below this share of the points' squared norms, a distance from inner products has lost digits.
_CANCELLATION = 1e-6
_CELLS_PER_STEP = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Rows or columns over their totals, in the table's orientation.

    Attributes
    ----------
    shares : SciPy sparse array; each profile sums to 1, or to 0 if it is empty
    row_labels, column_labels : one-dimensional arrays
    average : the whole table's profile, which is the other side's masses
    """

    shares: Any
    row_labels: np.ndarray
    column_labels: np.ndarray
    average: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """Return the shares as a dense data frame."""
        _require_dense(self.shares.shape, "Choose fewer profiles, or use the sparse `shares`.")
        index, columns = label_index(self.row_labels), label_index(self.column_labels)
        return pd.DataFrame(self.shares.toarray(), index, columns, copy=False)

    def __repr__(self) -> str:
        n_rows, n_columns = self.shares.shape
        if n_rows * n_columns <= _MOST_CELLS_SHOWN:
            return repr(self.to_frame())
        return f"Profiles({n_rows:,} × {n_columns:,}, {counted(self.shares.nnz, 'stored share')})"


def row_profiles(table: Any, rows: Any = None) -> Profiles:
    """Return each row over its total. `rows` chooses some, by label or mask."""
    table = as_table(table)
    row_labels, column_labels = labels_of(table)
    chosen = chosen_positions(rows, row_labels, "rows")
    row_totals, column_totals = margins(table.counts)
    shares = table.counts[chosen].astype(np.float64, copy=False)
    shares.data *= per_cell(shares, divide(1.0, row_totals[chosen]))
    return Profiles(shares, row_labels[chosen], column_labels, _masses(column_totals))


def column_profiles(table: Any, columns: Any = None) -> Profiles:
    """Return each column over its total. `columns` chooses some, by label or mask."""
    table = as_table(table)
    row_labels, column_labels = labels_of(table)
    chosen = chosen_positions(columns, column_labels, "columns")
    row_totals, column_totals = margins(table.counts)
    shares = table.counts[:, chosen].astype(np.float64, copy=False)
    shares.data *= divide(1.0, column_totals[chosen])[shares.indices]
    return Profiles(shares, row_labels, column_labels[chosen], _masses(row_totals))


def _masses(totals: np.ndarray) -> np.ndarray:
    return totals / (totals.sum() or 1.0)


def distances(
    table: Any, points: Any = None, *, side: Side = "rows", model: Any = None
) -> pd.DataFrame:
    """Return the χ² distance of each pair of rows (or columns); NaN if one of them is empty.

    Parameters
    ----------
    points : labels or a mask; by default all
    model : a `CA` fitted to the table. Distances are then those of its analysis, with its `power`,
        `regularization` and subsets. `kept_distance` is the distance on its axes, and `preserved`
        is their share of the squared distance.
    """
    check_side(side)
    own, other = (0, 1) if side == "rows" else (1, 0)
    table = as_table(table) if model is None else fitted_table(model, table)
    labels = labels_of(table)[own]
    chosen = chosen_positions(points, labels, "points")
    require_memory(
        _BYTES_PER_PAIR * len(chosen) ** 2 / 2,
        f"The distances between {len(chosen):,} {side}",
        "Choose fewer points.",
    )
    counts = table.counts[chosen] if side == "rows" else table.counts[:, chosen].T.tocsr()
    if model is None:
        power, scale = 1.0, divide(1.0, np.sqrt(_masses(margins(table.counts)[other])))
    else:
        from fastca.models.clouds import metric_scale

        power, scale = model.power, metric_scale(fitted_clouds(model)[other])

    first, second = np.triu_indices(len(chosen), 1)
    squared = _squared_distances(counts, power, scale, first, second)
    names = labels[chosen]
    frame = pd.DataFrame({"first": names[first], "second": names[second]})
    frame["distance"] = np.sqrt(squared)
    if model is not None:
        from scipy.spatial.distance import pdist

        principal = fitted_clouds(model)[own].principal[chosen]
        kept = np.minimum(pdist(principal, "sqeuclidean"), squared)
        frame["kept_distance"] = np.sqrt(kept)
        # Equal profiles lose nothing, though rounding may leave them a tiny distance.
        frame["preserved"] = np.where(squared < 1e-24, 1.0, divide(kept, squared))
    return frame


def _squared_distances(
    counts: Any, power: float, scale: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    powered = with_values(counts, np.power(counts.data, power, dtype=np.float64))
    totals = powered.sum(axis=1)
    scaled = sp.diags_array(divide(1.0, totals)) @ powered @ sp.diags_array(scale)
    inner = (scaled @ scaled.T).toarray()
    norms = np.where(totals > 0, inner.diagonal(), np.nan)
    sizes = norms[first] + norms[second]
    squared = sizes - 2 * inner[first, second]
    close = np.flatnonzero(squared < _CANCELLATION * sizes)
    step = _CELLS_PER_STEP // int(np.diff(scaled.indptr).max(initial=1)) + 1
    for start in range(0, len(close), step):
        pairs = close[start : start + step]
        squared[pairs] = (scaled[first[pairs]] - scaled[second[pairs]]).power(2).sum(axis=1)
    return squared


def reconstitute(model: Any, rows: Any = None, *, n_axes: int | None = None) -> pd.DataFrame:
    """Return the counts that the first `n_axes` axes give back: n rᵢ cⱼ (1 + Σₖ Fᵢₖ Γⱼₖ).

    No axes give the expected counts, and all of a table's axes give the table. In between, a cell
    can be negative. `power` is undone, and columns outside a subset are left out.

    Parameters
    ----------
    rows : labels or a mask; by default all
    n_axes : by default all of the model's
    """
    row_points, columns = fitted_clouds(model)
    n_axes = model.n_components_ if n_axes is None else n_axes
    check_count(n_axes, "n_axes", least=0)
    if n_axes > model.n_components_:
        raise ValueError(
            f"n_axes is {n_axes}, but the model has {counted(model.n_components_, 'axis', 'axes')}"
        )
    chosen = row_points.take(chosen_positions(rows, row_points.labels, "rows"))
    columns = columns.take(columns.active | columns.empty)
    _require_dense((len(chosen), len(columns)), "Choose fewer rows.")
    counts = chosen.principal[:, :n_axes] @ columns.standard[:, :n_axes].T
    counts += 1
    counts *= model.total_count_ * chosen.masses[:, None]
    counts *= columns.masses
    if model.power != 1:
        counts = np.copysign(np.abs(counts) ** (1 / model.power), counts)
    return pd.DataFrame(counts, label_index(chosen.labels), label_index(columns.labels), copy=False)


def _require_dense(shape: tuple[int, int], remedy: str) -> None:
    require_memory(
        16 * shape[0] * shape[1], f"A dense frame of {shape[0]:,} × {shape[1]:,} cells", remedy
    )
