"""A layer as it falls on the plotted axes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from fastca.results.colours import Colouring, colourings
from fastca.results.layers import Layer, importance, is_numbered
from fastca.results.points import Points
from fastca.results.scalings import coordinates

_WELL_SHOWN = 0.5
_FAINTEST = 0.25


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
    behind_labels: bool = False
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
        points = whole.on_axes(positions)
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


def _quality(points: Points) -> np.ndarray:
    """Return cos² on the plotted axes. A point at the centroid is exactly where it is drawn."""
    cos2 = points.cos2 @ np.ones(points.principal.shape[1])
    return np.where(points.squared_distances > 1e-20, cos2, 1.0)
