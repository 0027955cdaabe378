"""A cloud of points: the rows or the columns of an analysis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np
from array_api_compat import array_namespace

from fastca.base.arrays import Array, divide, on_device_of, to_host
from fastca.tables.labels import label_index

if TYPE_CHECKING:
    import pandas as pd

# Closer than this, a point is the centroid itself and its direction is rounding error.
_SQUARED_DISTANCE_OF_CENTROID = 1e-28


def _derived(compute: Callable[["Points"], Array]) -> Any:
    """Make a property that is computed on the device that holds the points."""

    @wraps(compute)
    def on_device(points: "Points") -> Array:
        with on_device_of(points.principal):
            return compute(points)

    return property(on_device)


@dataclass(frozen=True, eq=False, repr=False)
class Points:
    """One point for each row (or column) of a table, in the table's order.

    Attributes
    ----------
    labels : NumPy array of shape (n_points,); positions, if the table had no labels
    masses : (n_points,) the point's total over the fitted table's total
    principal : (n_points, n_axes) coordinates whose distances approximate χ² distances
    squared_distances : (n_points,) squared χ² distance to the centroid, over all axes
    weights : (n_points,) the point's weight in the inertia: its mass in textbook CA, less
        under `regularization`, and 0 if it is not active
    empty : (n_points,) True for a point without counts, which lies at the origin
    singular_values : (n_axes,) the ratio of principal to standard coordinates
    """

    labels: np.ndarray
    masses: Array
    principal: Array
    squared_distances: Array
    weights: Array
    empty: Array
    singular_values: Array

    @_derived
    def active(self) -> Array:
        """True for the points that shaped the axes."""
        return self.weights > 0

    @_derived
    def standard(self) -> Array:
        """Coordinates scaled so that the active points have unit variance on each axis."""
        return self.principal / self.singular_values

    @_derived
    def contributions(self) -> Array:
        """Each point's share of each axis's inertia. Columns sum to 1."""
        shares = self.principal**2
        shares *= self.weights[:, None]
        shares /= self.singular_values**2
        return shares

    @_derived
    def cos2(self) -> Array:
        """Each axis's share of the point's squared distance; 0 for a point at the centroid."""
        xp = array_namespace(self.principal)
        squared = self.squared_distances
        shares = self.principal**2
        shares *= divide(1.0, xp.where(squared > _SQUARED_DISTANCE_OF_CENTROID, squared, 0.0))[
            :, None
        ]
        return xp.minimum(shares, 1.0)

    @_derived
    def distances(self) -> Array:
        """χ² distance to the centroid (not squared)."""
        return self.squared_distances**0.5

    @_derived
    def inertias(self) -> Array:
        """Each point's part of the total inertia."""
        return self.weights * self.squared_distances

    def moved(self, move: Callable[[Array], Array]) -> "Points":
        """Return the same points with `move` applied to each array of numbers."""
        numeric = (field.name for field in fields(self) if field.name != "labels")
        return replace(self, **{name: move(getattr(self, name)) for name in numeric})

    def to_host(self) -> "Points":
        """Return the same points in NumPy arrays."""
        return self.moved(to_host)

    def take(self, selection: Any) -> "Points":
        """Return, in NumPy arrays, the points at these positions or under this mask."""
        points = self.to_host()
        per_point = (field.name for field in fields(self) if field.name != "singular_values")
        return replace(points, **{name: getattr(points, name)[selection] for name in per_point})

    def on_axes(self, positions: Any) -> "Points":
        """Return the same points on some of their axes, counted from 0."""
        principal, values = self.principal[:, positions], self.singular_values[positions]
        return replace(self, principal=principal, singular_values=values)

    def batches(self, size: int) -> Iterator["Points"]:
        """Yield all the points in NumPy arrays, at most `size` at a time."""
        points = self.to_host()
        for start in range(0, len(points), size):
            yield points.take(slice(start, start + size))

    def labels_where(self, mask: Array) -> np.ndarray:
        """Return the labels under a mask that was computed from these points."""
        return self.labels[to_host(mask)]

    def census(self) -> tuple[int, int]:
        """Return how many points are active, and how many are empty."""
        return int(to_host(self.active).sum()), int(to_host(self.empty).sum())

    def effective_counts(self) -> np.ndarray:
        """Return 1 / Σ contribution² for each axis: how many equal points would build it."""
        points = self.to_host()
        shares = (axis_contributions(points, axis) for axis in range(len(points.singular_values)))
        return np.array([1 / (share @ share) for share in shares])

    def leaders(self, n: int) -> "Points":
        """Return host points that include the `n` largest contributors at every pole."""
        return self.to_host()

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each point, indexed by label. Axes are numbered from 1."""
        import pandas as pd

        points = self.to_host()
        index = label_index(points.labels, "label")
        per_point = {
            "mass": points.masses,
            "distance": points.distances,
            "inertia": points.inertias,
            "active": points.active,
            "empty": points.empty,
        }
        per_axis = {
            "principal": points.principal.copy(),
            "standard": points.standard,
            "contribution": points.contributions,
            "cos2": points.cos2,
        }
        axes = range(1, points.principal.shape[1] + 1)
        blocks = [
            pd.DataFrame(values, columns=[f"{name}_{axis}" for axis in axes], copy=False)
            for name, values in per_axis.items()
        ]
        return pd.concat([pd.DataFrame(per_point), *blocks], axis=1).set_axis(index)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Points(n_points={len(self):,}, n_axes={self.principal.shape[1]})"


def axis_contributions(points: Points, axis: int) -> np.ndarray:
    """Return host points' contributions to one axis, counted from 0."""
    return points.weights * (points.principal[:, axis] / points.singular_values[axis]) ** 2
