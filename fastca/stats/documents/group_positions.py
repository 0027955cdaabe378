"""How far a group's position could move with other documents."""

from typing import Any

import numpy as np

from fastca.base.arrays import divide
from fastca.base.csr import per_cell, with_values
from fastca.results.points import Points
from fastca.stats.ellipses import Ellipses, plane_positions, radius_for
from fastca.stats.grouping import Grouping, fitted_groups
from fastca.stats.inputs import fitted_clouds, fitted_table
from fastca.tables.adapters import as_table
from fastca.tables.labels import label_index

_LEAST_DOCUMENTS = 3


def group_ellipses(
    model: Any, table: Any, groups: Any, *, axes: tuple[int, int] = (1, 2), level: float = 0.95
) -> Ellipses:
    """Return a confidence ellipse for each group of three or more documents.

    Documents are resampled by the jackknife, on fixed axes. Those axes were chosen to spread the
    points, and can part even random groups. Each ellipse is therefore stretched along the line to
    the origin, to cover the position that new documents of the group would get.

    Parameters
    ----------
    model : a `CA` of the documents, where a group lies at their mean by mass, or of the groups'
        sums, labelled with their names
    table : documents × terms
    groups : each document's group. Empty documents and those with None or NaN take no part
    axes : two axes, numbered from 1
    """
    rows, columns = fitted_clouds(model)
    plane = plane_positions(axes, model.n_components_)
    table = as_table(table)
    grouping = Grouping.of(groups, table)
    if len(rows) == table.shape[0] and not _are_groups(rows, grouping):
        fitted_table(model, table)
        sizes, positions = rows.masses, rows.principal[:, plane]
        centres, spreads = _jackknife(grouping, sizes, positions)
        noise = rows.inertias - rows.weights * np.sum(positions**2, axis=1)
        shifts = _jackknife(grouping, sizes, positions * _own_shares(noise, rows, plane))[0]
    else:
        grouping = fitted_groups(model, table, grouping)
        counts = _parts_of_powered_sums(table.counts, grouping, model.power)
        sizes = counts.sum(axis=1)
        vertices = columns.standard[:, plane] * divide(columns.weights, columns.masses)[:, None]
        positions = counts @ vertices * divide(1.0, sizes)[:, None]
        centres, spreads = rows.principal[:, plane], _jackknife(grouping, sizes, positions)[1]
        spreads *= max(model.power, 1) ** 2
        noise = rows.weights * _profile_variances(counts, sizes, grouping, columns)
        shifts = centres * _own_shares(noise, rows, plane)

    shapes = spreads * _squared_radii(grouping, sizes, level)[:, None, None]
    kept = grouping.sizes >= _LEAST_DOCUMENTS
    covering = _covering(shapes[kept], shifts[kept])
    return Ellipses.from_covariances(grouping.names[kept], centres[kept], covering, 1, axes=axes)


def _are_groups(rows: Points, grouping: Grouping) -> bool:
    return len(rows) == len(grouping.names) and label_index(rows.labels).isin(grouping.names).all()


def _own_shares(noise: np.ndarray, rows: Points, plane: list[int]) -> np.ndarray:
    """Return the share of each row's coordinates that its own noise, as inertia, has bought.

    A row pulls the axes towards its accidents, and so lies further out than its true profile.
    """
    return np.clip(noise[:, None] / rows.singular_values[plane] ** 2, 0, 1)


def _jackknife(
    grouping: Grouping, sizes: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's weighted mean, and its covariance from leaving out each document."""
    codes, summing, n = grouping.codes, grouping.summing(), grouping.sizes
    totals = summing @ sizes
    means = summing @ (positions * sizes[:, None]) * divide(1.0, totals)[:, None]
    moves = (positions - means[codes]) * divide(sizes, totals[codes] - sizes)[:, None]
    moves -= (summing @ moves * divide(1.0, n)[:, None])[codes]
    squares = summing @ (moves[:, :, None] * moves[:, None, :]).reshape(-1, 4)
    return means, squares.reshape(-1, 2, 2) * divide(n - 1, n)[:, None, None]


def _squared_radii(grouping: Grouping, sizes: np.ndarray, level: float) -> np.ndarray:
    """Return Hotelling's T² quantile for each group's effective number of documents."""
    summing = grouping.summing()
    n = np.maximum(divide((summing @ sizes) ** 2, summing @ sizes**2), _LEAST_DOCUMENTS)
    return (n - 1) * np.expm1(radius_for(level) ** 2 / (n - 2))


def _parts_of_powered_sums(counts: Any, grouping: Grouping, power: float) -> Any:
    """Scale the documents' cells so that they add up to their group's powered cells."""
    values = counts.data.astype(np.float64)
    if power != 1:
        sums = grouping.summing() @ counts
        sums.sort_indices()
        in_group = sums[per_cell(counts, grouping.codes), counts.indices]
        values *= divide(in_group**power, in_group)
    return with_values(counts, values)


def _profile_variances(
    counts: Any, sizes: np.ndarray, grouping: Grouping, columns: Points
) -> np.ndarray:
    """Return the expected squared χ² distance from each group's profile to its true one."""
    metric = divide(columns.weights, columns.masses**2)
    summing, n = grouping.summing(), grouping.sizes
    totals, sums = summing @ sizes, summing @ counts
    # Σ ‖x − size × profile‖² over the group's documents, multiplied out.
    squares = summing @ (with_values(counts, counts.data**2) @ metric)
    squares -= 2 * divide((grouping.summing(sizes) @ counts * sums) @ metric, totals)
    squares += divide(with_values(sums, sums.data**2) @ metric, totals**2) * (summing @ sizes**2)
    return np.maximum(divide(squares * n, (n - 1) * totals**2), 0)


def _covering(shapes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Return ellipses about the same centres that hold the given ones, shifted either way."""
    reach = np.sqrt(np.trace(shapes, axis1=1, axis2=2))
    lengths = np.linalg.norm(shifts, axis=1)
    segments = shifts[:, :, None] * shifts[:, None, :]
    both = shapes * divide(1.0, reach)[:, None, None]
    both += segments * divide(1.0, lengths)[:, None, None]
    return both * (reach + lengths)[:, None, None]
