"""Labels that are laid out whenever the figure is drawn, at whatever size it has by then."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation

from fastca.plot.placement import Placement
from fastca.plot.style import plain_text
from fastca.plot.view import RIM_INSET, pulled_to_rim

_PADDING = np.array([3.0, 1.5])
_CENTRE_PADDING = np.array([8.0, 7.0])


class Label(NamedTuple):
    """A label to be written. An outlier's label follows it to the frame while it is out of view."""

    text: str
    xy: np.ndarray
    radius: float
    colour: tuple[float, float, float, float]
    is_centre: bool = False
    is_outlier: bool = False


class Labels(LineCollection):
    """The leader lines of a map's labels. Being drawn before the labels, it also places them."""

    def __init__(self, ax: Axes, labels: Sequence[Label], crowd: np.ndarray) -> None:
        super().__init__([], linewidths=0.6, zorder=4, gid="leaders")
        self._labels = labels
        self._crowd = crowd
        self._texts = [_annotate(ax, label, over_points=len(crowd) > 0) for label in labels]
        self._placed_for = b""
        self.set_in_layout(False)
        ax.add_collection(self, autolim=False)

    def draw(self, renderer: RendererBase) -> None:
        if self._labels:
            self._arrange(renderer)
        super().draw(renderer)

    def _arrange(self, renderer: RendererBase) -> None:
        ax = self.axes
        assert isinstance(ax, Axes)
        per_point = renderer.points_to_pixels(1.0)
        xy = np.array([label.xy for label in self._labels])
        outliers = [label.is_outlier for label in self._labels]
        xy[outliers] = pulled_to_rim(ax, xy[outliers])
        anchors = ax.transData.transform(xy) / per_point
        frame = np.array(ax.bbox.extents) / per_point + [1, 1, -1, -1]
        sizes = self._sizes(renderer)
        legend = ax.get_legend()
        blocked = np.array([legend.get_window_extent(renderer).extents] if legend else [])
        blocked = blocked.reshape(-1, 4) / per_point
        state = np.concatenate([anchors, sizes, frame, blocked], axis=None).round(2).tobytes()
        if state == self._placed_for:
            return
        self._placed_for = state
        shown = np.flatnonzero(((anchors >= frame[:2]) & (anchors <= frame[2:])).all(axis=1))
        radii = np.array([label.radius for label in self._labels])
        crowd = ax.transData.transform(self._crowd) / per_point
        if any(outliers) and ax.get_aspect() != "auto":
            # The rim belongs to the arrowheads.
            frame += 1.6 * RIM_INSET * np.array([1, 1, -1, -1])
        placement = Placement(anchors[shown], radii[shown], sizes[shown], frame, blocked, crowd)
        offsets = np.full_like(xy, np.nan)
        offsets[shown] = (placement.boxes[:, :2] + placement.boxes[:, 2:]) / 2 - anchors[shown]
        for text, position, offset in zip(self._texts, xy, offsets, strict=True):
            text.xy = tuple(position)
            text.set(position=np.nan_to_num(offset), visible=not np.isnan(offset[0]))
        led = ~np.isnan(placement.leaders[:, 0, 0])
        ends = ax.transData.inverted().transform(placement.leaders[led].reshape(-1, 2) * per_point)
        self.set_segments(list(ends.reshape(-1, 2, 2)))
        colours = to_rgba_array([label.colour for label in self._labels], alpha=0.55)
        self.set_edgecolor(colours[shown[led]].tolist())

    def _sizes(self, renderer: RendererBase) -> np.ndarray:
        sizes = []
        for text, label in zip(self._texts, self._labels, strict=True):
            # A hidden text has no extent.
            visible = text.get_visible()
            text.set_visible(True)
            size = np.divide(text.get_window_extent(renderer).size, renderer.points_to_pixels(1.0))
            sizes.append(size + (_CENTRE_PADDING if label.is_centre else _PADDING))
            text.set_visible(visible)
        return np.array(sizes)


def _annotate(ax: Axes, label: Label, over_points: bool) -> Annotation:
    text = ax.annotate(
        label.text,
        tuple(label.xy),
        xytext=(0, 0),
        textcoords="offset points",
        ha="center",
        va="center",
        color=label.colour,
        fontsize=10 if label.is_centre else 9.5,
        annotation_clip=False,
        in_layout=False,
        zorder=6,
        gid="label",
        **plain_text(),
    )
    if label.is_centre:
        text.set_color("white")
        text.set_bbox({"boxstyle": "round,pad=0.25", "facecolor": label.colour, "linewidth": 0})
    elif over_points:
        text.set_path_effects([withStroke(linewidth=3, foreground="white", alpha=0.92)])
    else:
        # Unlike a halo, a plain backing keeps the label editable in SVG and PDF.
        text.set_bbox({"pad": 0.3, "facecolor": "white", "alpha": 0.8, "linewidth": 0})
    return text
