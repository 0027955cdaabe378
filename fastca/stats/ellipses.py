"""Ellipses on a plane of two axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.arrays import divide
from fastca.results.scalings import Side, axis_positions, check_side
from fastca.tables.adapters import as_table
from fastca.tables.labels import align_columns, label_index, labels_or_positions, positions_of


@dataclass(frozen=True, eq=False)
class Ellipses:
    """Ellipses in principal coordinates.

    Attributes
    ----------
    labels : (n,) the point or group that each ellipse belongs to
    centres : (n, 2)
    semi_axes : (n, 2) half the length and half the width
    angles : (n,) radians from the plane's first axis to the long axis, in [−π/2, π/2]
    axes : the plane's two axes, numbered from 1
    side : "rows" or "columns", the cloud in whose coordinates they lie
    """

    labels: np.ndarray
    centres: np.ndarray
    semi_axes: np.ndarray
    angles: np.ndarray
    axes: tuple[int, int] = (1, 2)
    side: Side = "rows"

    @classmethod
    def from_covariances(
        cls,
        labels: Any,
        centres: np.ndarray,
        covariances: np.ndarray,
        radius: float,
        *,
        axes: tuple[int, int] = (1, 2),
        side: Side = "rows",
    ) -> "Ellipses":
        """Return the contours `radius` standard deviations out, for (n, 2, 2) covariances."""
        first, second, cross = covariances[:, 0, 0], covariances[:, 1, 1], covariances[:, 0, 1]
        half_gap = np.hypot((first - second) / 2, cross)
        variances = ((first + second) / 2)[:, None] + half_gap[:, None] * [1, -1]
        semi_axes = radius * np.sqrt(np.maximum(variances, 0))
        angles = np.arctan2(2 * cross, first - second) / 2
        return cls(np.asarray(labels), centres, semi_axes, angles, (axes[0], axes[1]), side)

    def outlines(self, n_vertices: int = 91) -> np.ndarray:
        """Return closed polygons, of shape (n, n_vertices, 2)."""
        turn = np.linspace(0, 2 * np.pi, n_vertices)
        upright = self.semi_axes[:, :1] * np.cos(turn) + 1j * self.semi_axes[:, 1:] * np.sin(turn)
        turned = upright * np.exp(1j * self.angles)[:, None]
        return self.centres[:, None, :] + np.stack([turned.real, turned.imag], axis=-1)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each ellipse, indexed by label."""
        return pd.DataFrame(
            np.column_stack([self.centres, self.semi_axes, self.angles]),
            index=label_index(self.labels, "label"),
            columns=[*(f"centre_{axis}" for axis in self.axes), "major", "minor", "angle"],
        )

    def __len__(self) -> int:
        return len(self.labels)


def plane_positions(axes: tuple[int, int], n_axes: int) -> list[int]:
    """Return the array columns of the two axes, numbered from 1, on which ellipses lie."""
    if n_axes == 1:
        raise ValueError(
            "Ellipses need two axes, but the model has one. Two rows, columns or groups allow no "
            "more."
        )
    positions = axis_positions(axes, n_axes)
    if len(positions) != 2:
        raise ValueError(f"Ellipses need two axes, but axes={axes!r}.")
    return positions


def radius_for(level: float) -> float:
    """Return the radius, in standard deviations, that holds this share of a bivariate normal."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(np.sqrt(-2 * np.log1p(-level)))


def confidence_ellipses(
    model: Any,
    table: Any,
    *,
    side: Side = "rows",
    axes: tuple[int, int] = (1, 2),
    level: float = 0.95,
    labels: Any = None,
) -> Ellipses:
    """Return where each row's (or column's) true position lies, with this confidence.

    A row's n counts are taken as n independent draws from its profile a, and the axes as fixed.
    Its position F is then a mean of the columns' standard coordinates γ, with covariance
    (Σⱼ aⱼ γⱼ γⱼᵀ − F Fᵀ) / n.

    Parameters
    ----------
    table : the fitted table, or supplementary rows (columns). Empty ones get no ellipse
    axes : two axes, numbered from 1
    labels : the points that get an ellipse; by default all
    """
    check_side(side)
    # A TextCA's power may be "auto", and power_ is what that became.
    if (power := getattr(model, "power_", getattr(model, "power", 1))) != 1:
        raise ValueError(
            f"With power={power:g} the cells are not counts, so their multinomial covariance "
            "does not apply. Fit with power=1."
        )
    own, onto = (model.rows_, model.columns_)[:: 1 if side == "rows" else -1]
    onto = onto.to_host()
    positions = plane_positions(axes, onto.principal.shape[1])
    table = as_table(table if side == "rows" else as_table(table).T)
    table = align_columns(table, onto.labels, "column" if side == "rows" else "row")
    counts, names = table.counts, labels_or_positions(table.row_labels, table.shape[0])
    if table.row_labels is None and len(own) == len(names):
        names = np.asarray(own.labels)
    if labels is not None:
        chosen = positions_of(labels, names, "labels")
        counts, names = counts[chosen], names[chosen]

    # The factor is 1 in textbook CA, below 1 under regularization, and 0 outside a subset.
    factors = divide(onto.weights, onto.masses)[:, None] / onto.singular_values[positions]
    vertices = onto.principal[:, positions] * factors
    products = (vertices[:, :, None] * vertices[:, None, :]).reshape(-1, 4)
    sums = counts @ np.column_stack([~onto.empty, vertices, products])
    filled = sums[:, 0] > 0
    totals, moments = sums[filled, :1], sums[filled, 1:] / sums[filled, :1]
    means = moments[:, :2]
    covariances = moments[:, 2:].reshape(-1, 2, 2) - means[:, :, None] * means[:, None, :]
    return Ellipses.from_covariances(
        names[filled],
        means - onto.masses @ vertices,
        covariances / totals[:, :, None],
        radius_for(level),
        axes=axes,
        side=side,
    )
