"""A layer as it falls on the plotted axes, and the choice of points to label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array

from fastca.base.errors import listed
from fastca.results.layers import Colouring, Layer, colourings, importance, is_numbered, largest
from fastca.results.points import Points
from fastca.results.scalings import coordinates

T = TypeVar("T")

_WELL_SHOWN = 0.5
_FAINTEST = 0.2
_LABEL_ALL_UP_TO = 60
_DEFAULT_LABELS = 44
_MOST_OUTLIER_LABELS = 6


@dataclass(eq=False)
class Cloud:
    """A layer's non-empty points, with their place and look on one map."""

    layer: Layer
    points: Points
    colouring: Colouring
    xy: np.ndarray
    quality: np.ndarray
    importance: np.ndarray
    numbered: bool
    opacity: np.ndarray = field(init=False)
    outlying: np.ndarray = field(init=False)
    labelled: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.opacity = np.ones(len(self))
        self.outlying = np.zeros(len(self), dtype=bool)
        self.labelled = np.zeros(len(self), dtype=bool)

    def __len__(self) -> int:
        return len(self.xy)

    def colours(self, selection: Any) -> np.ndarray:
        """Return the RGBA colours of the selected points."""
        colours = to_rgba_array(self.colouring.colours)[self.colouring.codes[selection]]
        colours[:, 3] = self.opacity[selection]
        return colours

    def fade(self) -> None:
        """Make points fainter, the less of them the plotted axes show."""
        # In a large table no point has a high cos², so the best shown tenth sets the scale.
        well_shown = min(_WELL_SHOWN, np.quantile(self.quality, 0.9))
        if well_shown > 0 and self.layer.role != "centres":
            self.opacity = np.interp(self.quality, [0, well_shown], [_FAINTEST, 1])


def clouds_of(layers: Sequence[Layer], positions: list[int], scaling: str) -> list[Cloud]:
    """Return a cloud for each layer that has anything to draw."""
    clouds = []
    for layer, colouring in zip(layers, colourings(layers), strict=True):
        whole = layer.points.to_host()
        points = _on_axes(whole, positions)
        if whole.empty.any():
            points = points.take(~whole.empty)
            colouring = colouring._replace(codes=colouring.codes[~whole.empty])
        if len(points):
            plane = range(len(positions))
            xy = coordinates(points, layer.side, scaling, plane)
            scores = _quality(points), importance(points, plane)
            clouds.append(Cloud(layer, points, colouring, xy, *scores, is_numbered(whole)))
    if not clouds:
        raise ValueError("There is nothing to draw: every point is empty.")
    return clouds


def _on_axes(points: Points, positions: list[int]) -> Points:
    return replace(
        points,
        principal=points.principal[:, positions],
        singular_values=points.singular_values[positions],
    )


def _quality(points: Points) -> np.ndarray:
    """Return cos² on the plotted axes. A point at the centroid is exactly where it is drawn."""
    cos2 = points.cos2 @ np.ones(points.principal.shape[1])
    return np.where(points.squared_distances > 1e-20, cos2, 1.0)


def choose_labels(
    clouds: Sequence[Cloud], labels: int | Sequence[Any] | None, label_by: str
) -> list[tuple[Cloud, int]]:
    """Return the points to label, the most deserving first, and mark them as labelled."""
    if label_by not in ("contribution", "cos2"):
        raise ValueError(f"label_by must be 'contribution' or 'cos2', not {label_by!r}.")
    chosen = [
        (cloud, position)
        for cloud in clouds
        if cloud.layer.role == "centres"
        for position in largest(cloud.points.masses, _LABEL_ALL_UP_TO)
    ]
    if labels is None or isinstance(labels, int | np.integer):
        chosen += _best([c for c in clouds if c.layer.role == "points"], labels, label_by)
    else:
        chosen += _named(clouds, [labels] if isinstance(labels, str) else list(labels))
    chosen = list(dict.fromkeys(chosen))
    for cloud, position in chosen:
        cloud.labelled[position] = True
    return chosen


def _named(clouds: Sequence[Cloud], names: list[Any]) -> list[tuple[Cloud, int]]:
    chosen = [
        (cloud, int(position))
        for cloud in clouds
        for position in np.flatnonzero(pd.Series(cloud.points.labels).isin(names))
    ]
    found = {cloud.points.labels[position] for cloud, position in chosen}
    if missing := [name for name in names if name not in found]:
        raise ValueError(f"No point on this map is labelled {listed(missing)}.")
    return chosen


def _best(clouds: list[Cloud], n: int | None, label_by: str) -> list[tuple[Cloud, int]]:
    """Let layers take turns, and within a layer its groups, so that each gets its share."""
    if n is not None and n < 0:
        raise ValueError(f"labels must be a count or a list of labels, not {n}.")
    telling = [cloud for cloud in clouds if not cloud.numbered or len(cloud) <= _LABEL_ALL_UP_TO]
    clouds = telling or clouds
    if n is None:
        total = sum(map(len, clouds))
        n = total if total <= _LABEL_ALL_UP_TO else _DEFAULT_LABELS
    outliers = _in_turn([_ranked(c, c.outlying, label_by, n) for c in clouds], n)
    in_view = _in_turn([_ranked(c, ~c.outlying, label_by, n) for c in clouds], n)
    n_outliers = max(min(n // 3, _MOST_OUTLIER_LABELS), n - len(in_view))
    return (outliers[:n_outliers] + in_view)[:n]


def _ranked(cloud: Cloud, eligible: np.ndarray, label_by: str, n: int) -> list[tuple[Cloud, int]]:
    scores = cloud.importance if label_by == "contribution" else cloud.quality
    queues = []
    for code in range(len(cloud.colouring.names)):
        members = np.flatnonzero(eligible & (cloud.colouring.codes == code))
        if len(members) and n:
            queues.append(members[largest(scores[members], n)].tolist())
    queues.sort(key=lambda queue: -scores[queue[0]])
    return [(cloud, position) for position in _in_turn(queues, n)]


def _in_turn(queues: Iterable[list[T]], n: int) -> list[T]:
    turns = chain.from_iterable(zip_longest(*queues))
    return list(islice((entry for entry in turns if entry is not None), n))
