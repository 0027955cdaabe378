"""What the statistics start from: a table on the host, its margins, and the model fitted to it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastca.backends.choose import open_products
from fastca.results.points import Points
from fastca.tables.adapters import as_table
from fastca.tables.labels import are_comparable, are_equal, labels_or_positions, positions_of
from fastca.tables.table import Table


def labels_of(table: Table) -> tuple[np.ndarray, np.ndarray]:
    return (
        labels_or_positions(table.row_labels, table.shape[0]),
        labels_or_positions(table.column_labels, table.shape[1]),
    )


def margins(counts: Any, power: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Return the row totals and the column totals, in float64."""
    with open_products(counts, power=power) as products:
        return products.totals()


def chosen_positions(chosen: Any, labels: np.ndarray, name: str) -> np.ndarray:
    """Return the positions that labels or a mask pick; all of them for None."""
    return np.arange(len(labels)) if chosen is None else positions_of(chosen, labels, name)


def check_whole(table: Table, purpose: str) -> None:
    values = table.counts.data
    if values.dtype.kind == "f" and np.any(values != np.rint(values)):
        raise ValueError(f"{purpose} needs whole counts, but the table holds fractions")


def fitted_clouds(model: Any) -> tuple[Points, Points]:
    """Return the rows and the columns of a fitted `CA`, on the host."""
    from sklearn.utils.validation import check_is_fitted

    from fastca.models.ca import CA

    if not isinstance(model, CA):
        hint = " Pass its ca_." if hasattr(model, "ca_") else ""
        raise ValueError(f"model must be a fitted CA, not {type(model).__name__}.{hint}")
    check_is_fitted(model)
    return model.rows_.to_host(), model.columns_.to_host()


def fitted_table(model: Any, table: Any) -> Table:
    """Return the table with the model's labels, having checked that the model was fitted to it."""
    clouds, table = fitted_clouds(model), as_table(table)
    shape = tuple(map(len, clouds))
    if table.shape != shape:
        raise _another_table(f"its shape is {table.shape} and the fitted one's {shape}")
    sides = (table.row_labels, table.column_labels), margins(table.counts, model.power), clouds
    names = []
    for noun, labels, totals, points in zip(("row", "column"), *sides, strict=True):
        if are_at_odds(labels, points.labels):
            raise _another_table(f"its {noun} labels differ, or are in another order")
        names.append(telling_labels(labels, points.labels))
        if not np.allclose(totals / model.total_count_, points.masses, rtol=1e-5, atol=0):
            raise _another_table(f"its {noun} totals differ")
    return replace(table, row_labels=names[0], column_labels=names[1])


def are_at_odds(labels: np.ndarray | None, fitted: np.ndarray) -> bool:
    return labels is not None and are_comparable(labels, fitted) and not are_equal(labels, fitted)


def telling_labels(labels: np.ndarray | None, fitted: np.ndarray) -> np.ndarray:
    """Return the model's labels, unless they are only numbers and the table has its own."""
    return labels if labels is not None and fitted.dtype.kind in "iu" else fitted


def _another_table(reason: str) -> ValueError:
    return ValueError(f"This is not the table that the model was fitted to: {reason}")
