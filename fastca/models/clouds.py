"""From an operator and its SVD to clouds of points: the geometry that every model shares."""

from dataclasses import dataclass, replace

import numpy as np
from array_api_compat import array_namespace

from fastca.backends.products import Products, Weights
from fastca.base.arrays import Array, divide, gathered, like
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.svd import Decomposition
from fastca.results.lazy import points_of
from fastca.results.points import Points

# Entries of a singular vector this close, relatively, count as tied in the sign rule.
_NEAR_TIE = 2e-4


@dataclass(frozen=True, eq=False)
class Side:
    """The rows or the columns before the fit: the fields of `Points` that need no axes."""

    labels: np.ndarray
    masses: Array
    weights: Array
    empty: Array


def metric_scale(side: Side | Points) -> Array:
    """Return the factor by which profiles are scaled along this side: mass^-½ in textbook CA."""
    return divide(side.weights**0.5, side.masses)


def active_clouds(
    operator: ResidualOperator, svd: Decomposition, rows: Side, columns: Side
) -> tuple[Points, Points]:
    """Return the rows and the columns, with inactive points at the origin. Consumes `svd`."""
    values = operator.upload(svd.singular_values)
    stretches = operator.upload(svd.singular_values * _signs(svd.left))
    row_inertias, column_inertias = operator.squared_norms()

    def cloud(side: Side, vectors: Array, inertias: Array) -> Points:
        vectors *= stretches[:, None]
        vectors *= divide(1.0, side.weights**0.5)
        distances = divide(inertias, side.weights)
        return points_of(
            side.labels, side.masses, vectors.T, distances, side.weights, side.empty, values
        )

    return cloud(rows, svd.left, row_inertias), cloud(columns, svd.right, column_inertias)


def _signs(left: Array) -> np.ndarray:
    """Make the row that contributes most positive; among near ties, the first."""
    xp = array_namespace(left)
    if not left.shape[0]:  # Dask cannot reduce an array without entries.
        return np.empty(0)
    highest, lowest = gathered(xp.max(left, axis=1), xp.min(left, axis=1))
    signs = np.where(highest >= -lowest, 1.0, -1.0)
    thresholds = (1 - _NEAR_TIE) * np.maximum(highest, -lowest)
    for axis in np.flatnonzero(np.minimum(highest, -lowest) >= thresholds).tolist():
        tied = xp.astype(xp.abs(left[axis, :]) >= float(thresholds[axis]), xp.int8)
        signs[axis] = np.sign(float(left[axis, int(xp.argmax(tied))]))
    return signs


def singular_vectors(points: Points) -> Array:
    """Return the block of unit vectors that lies behind a fitted cloud."""
    block = points.principal.T * points.weights**0.5
    block /= points.singular_values[:, None]
    return block


class Projection:
    """The rows of a table as profiles over a fitted cloud, by the transition formula.

    `centre` is the average profile, if that is not the cloud's masses.
    """

    def __init__(self, products: Products, onto: Points, centre: Array | None = None) -> None:
        self.totals, column_totals = products.totals()
        xp = array_namespace(column_totals)
        self._onto = onto.moved(lambda values: like(values, column_totals))
        empty = self._onto.empty
        if xp.any(empty & (column_totals > 0)):
            # The model knows nothing of its empty points, so counts there are not in the profile.
            ones = xp.ones_like(column_totals)
            uncentred = Weights(self.totals * 0 + 1, self.totals * 0), Weights(ones, ones * 0)
            self.totals = products.times(*uncentred, xp.astype(~empty, xp.float64)[None, :])[0, :]
        centre = self._onto.masses if centre is None else like(centre, column_totals)
        rows = Weights(divide(1.0, self.totals), self.totals)
        self._operator = ResidualOperator(products, rows, Weights(metric_scale(self._onto), centre))

    def principal(self) -> Array:
        return self._operator.times(singular_vectors(self._onto)).T

    def points(self, labels: np.ndarray, total_count: float) -> Points:
        return points_of(
            labels=labels,
            masses=self.totals / total_count,
            principal=self.principal(),
            squared_distances=self._operator.squared_norms()[0],
            weights=self.totals * 0,
            empty=self.totals == 0,
            singular_values=self._onto.singular_values,
        )


def with_inactive_projected(
    products: Products, rows: Points, onto: Points, centre: Array | None = None
) -> Points:
    """Place the rows of the fitted table that took no part, as supplementary points."""
    xp = array_namespace(rows.weights)
    active = rows.active
    if xp.all(active | rows.empty):
        return rows
    projected = Projection(products, onto, centre).points(rows.labels, 1.0)
    return replace(
        rows,
        principal=xp.where(active[:, None], rows.principal, projected.principal),
        squared_distances=xp.where(active, rows.squared_distances, projected.squared_distances),
    )
