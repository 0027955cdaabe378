"""Which part of the plane a map shows, and markers for the points that lie beyond it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform

RIM_INSET = 7.0
_ARROWHEAD = Path([(0.6, 0), (-0.5, 0.45), (-0.2, 0), (-0.5, -0.45), (0.6, 0)], closed=True)


def bounds(clouds: Sequence[np.ndarray]) -> np.ndarray:
    """Return [low, high] corners around the points and the origin, with room for labels."""
    xy = np.concatenate([np.zeros((1, clouds[0].shape[1])), *clouds]).T.copy()
    corners = np.array([xy.min(axis=1), xy.max(axis=1)])
    margin = 0.09 * (np.ptp(corners, axis=0).max() or 1.0)
    return corners + np.array([[-margin], [margin]])


def show_to_scale(ax: Axes, corners: np.ndarray) -> None:
    """Show at least these bounds, with equal units on both axes, in the room that `ax` has."""
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure).size
    half = room * (np.ptp(corners, axis=0) / room).max() / 2
    low, high = corners.mean(axis=0) - half, corners.mean(axis=0) + half
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_aspect("equal", adjustable="box")


def pulled_to_rim(ax: Axes, xy: np.ndarray) -> np.ndarray:
    """Move points that are out of view toward the origin, until they are just inside the frame."""
    inset = RIM_INSET * ax.figure.dpi / 72
    rim = np.sort(ax.transData.inverted().transform(ax.bbox.padded(-inset).get_points()), axis=0)
    clipped = np.clip(xy, *rim)
    if ax.get_aspect() == "auto" or not ((rim[0] < 0) & (rim[1] > 0)).all():
        return clipped
    shrinkage = np.divide(clipped, xy, out=np.ones_like(xy), where=xy != 0)
    return xy * shrinkage.min(axis=1, keepdims=True)


class RimMarkers(PathCollection):
    """Arrowheads on the frame that point at outliers, for as long as those are out of view."""

    def __init__(self, ax: Axes, xy: np.ndarray, colours: np.ndarray) -> None:
        super().__init__(
            [_ARROWHEAD],
            [60],
            offset_transform=ax.transData,
            linewidths=0,
            zorder=3,
            gid="outliers",
        )
        self._xy, self._colours = xy, colours
        self.set_transform(IdentityTransform())
        self.set_in_layout(False)
        ax.add_collection(self, autolim=False)

    def draw(self, renderer: RendererBase) -> None:
        ax = self.axes
        assert isinstance(ax, Axes)
        rim = pulled_to_rim(ax, self._xy)
        pixels = ax.transData.transform(rim)
        beyond = ax.transData.transform(self._xy) - pixels
        moved = np.flatnonzero((rim != self._xy).any(axis=1))
        # One arrowhead stands for all its neighbours.
        spots = np.round(pixels[moved] / renderer.points_to_pixels(2 * RIM_INSET))
        drawn = moved[np.unique(spots, axis=0, return_index=True)[1]]
        angles = np.arctan2(beyond[drawn, 1], beyond[drawn, 0])
        self.set_paths([_ARROWHEAD.transformed(Affine2D().rotate(angle)) for angle in angles])
        self.set_offsets(rim[drawn])
        self.set_facecolor(self._colours[drawn].tolist())
        super().draw(renderer)
