"""What stands for points on a map: markers, density, arrows and ellipses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter

from fastca.plot.choice import LABEL_ALL_UP_TO
from fastca.plot.cloud import Cloud
from fastca.results.colours import NEUTRAL, UNGROUPED
from fastca.stats.ellipses import Ellipses

MOST_MARKERS = 20_000

_SHAPES = {"rows": "o", "columns": "^"}
_LABELLED_AREA = 36.0
_CENTRE_AREA = 95.0
_HEAVIEST_AREA = 360.0
_DENSITY_CELLS = 420
_ARROW: dict[str, Any] = {
    "angles": "xy",
    "scale_units": "xy",
    "scale": 1,
    "units": "inches",
    "width": 0.012,
    "headwidth": 7,
    "headlength": 10,
    "headaxislength": 8.5,
}


def marker_areas(cloud: Cloud, heaviest: float | None) -> np.ndarray:
    """Return each marker's area in square points: by mass, if given the heaviest on the map."""
    crowded = np.clip(330 / np.sqrt(len(cloud)), 4, _LABELLED_AREA)
    if cloud.layer.role == "background":
        return np.full(len(cloud), min(crowded, 14.0))
    if heaviest:
        return np.maximum(_HEAVIEST_AREA * cloud.points.masses / heaviest, min(crowded, 8.0))
    if cloud.layer.role == "centres":
        return np.full(len(cloud), _CENTRE_AREA)
    # A triangle fills less of its square than a circle does.
    labelled = _LABELLED_AREA * (1.5 if cloud.layer.side == "columns" else 1.1)
    return np.where(cloud.labelled, labelled, crowded)


def draw_points(ax: Axes, cloud: Cloud, areas: np.ndarray, as_arrows: bool) -> None:
    """Draw a cloud: labelled points on top, and the rest as density if there are very many."""
    rest = ~cloud.labelled
    if len(cloud) > MOST_MARKERS:
        _draw_density(ax, cloud, rest & ~cloud.outlying)
        rest &= cloud.outlying
    # Shuffled, so that the last group of a sorted table does not cover the others; grey first.
    order = np.random.default_rng(0).permutation(np.flatnonzero(rest))
    order = order[np.argsort(~_is_grey(cloud)[cloud.colouring.codes[order]], kind="stable")]
    _draw_markers(ax, cloud, order, areas, on_top=False)
    if not as_arrows:
        _draw_markers(ax, cloud, np.flatnonzero(cloud.labelled), areas, on_top=True)


def _draw_markers(
    ax: Axes, cloud: Cloud, positions: np.ndarray, areas: np.ndarray, on_top: bool
) -> None:
    if len(positions) == 0:
        return
    colours = cloud.colours(positions)
    if not on_top:
        colours[:, :3] = _crowd_palette(cloud)[cloud.colouring.codes[positions]]
        colours[:, 3] *= 0.75
    hollow = ~cloud.points.active[positions, None] & (cloud.layer.role == "points")
    outlines: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.6 * on_top}
    if hollow.any():
        outlines["edgecolors"] = np.where(hollow, colours, 1.0)
        outlines["linewidths"] = np.where(hollow[:, 0], 1.1, 0.6 * on_top)
    ax.scatter(
        cloud.xy[positions, 0],
        cloud.xy[positions, 1],
        s=areas[positions],
        marker=_shape(cloud),
        facecolors=np.where(hollow, 0.0, colours),
        **outlines,
        zorder=_depth(cloud) + 3 * on_top,
        rasterized=len(positions) > 5_000,
        gid="points",
    )


def _crowd_palette(cloud: Cloud) -> np.ndarray:
    """Return each group's colour, lightened so that labelled points stand out on the crowd."""
    colours = to_rgba_array(cloud.colouring.colours)[:, :3]
    if len(cloud) < 200:
        return colours
    # Density is pale already.
    lightened = 0.25 if len(cloud) > MOST_MARKERS else 0.45
    white = np.where(_is_grey(cloud) | cloud.behind_labels, lightened, 0.05)
    return colours + white[:, None] * (1 - colours)


def _depth(cloud: Cloud) -> float:
    """Return a z-order: grey lies under colour, and centres on top."""
    if _is_grey(cloud).all() and cloud.layer.role != "centres":
        return 1.4
    return {"background": 1.7, "points": 2.0, "centres": 2.4}[cloud.layer.role]


def _is_grey(cloud: Cloud) -> np.ndarray:
    return np.isin(cloud.colouring.colours, [NEUTRAL, UNGROUPED])


def _shape(cloud: Cloud) -> str:
    return "D" if cloud.layer.role == "centres" else _SHAPES[cloud.layer.side]


def _draw_density(ax: Axes, cloud: Cloud, selection: np.ndarray) -> None:
    """Shade each cell by its count, on a log scale, in the mean colour of its points."""
    view = ax.viewLim.frozen()
    shape = np.ceil(_DENSITY_CELLS * np.array(ax.bbox.size) / max(ax.bbox.size)).astype(int)
    x, y = (
        ((cloud.xy[:, k] - view.min[k]) * (shape[k] / view.size[k])).astype(int)[selection]
        for k in (0, 1)
    )
    cells = np.clip(y, 0, shape[1] - 1) * shape[0] + np.clip(x, 0, shape[0] - 1)

    def summed(weights: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(cells, weights, minlength=shape.prod()).reshape(shape[::-1])
        return gaussian_filter(sums.astype(float), 0.55)

    counts = summed(None)
    palette, codes = _crowd_palette(cloud), cloud.colouring.codes[selection]
    channels = [*(palette[codes, k] for k in range(3)), cloud.opacity[selection]]
    image = np.dstack([summed(channel) for channel in channels])
    image /= np.maximum(counts, 1e-12)[..., None]
    # The floor keeps a lone point visible beside a peak of thousands.
    depth = np.log1p(counts) / np.log1p(max(counts.max(), 1.0))
    image[..., 3] = np.sqrt(image[..., 3]) * (0.8 * depth**1.5 + 0.2 * np.minimum(counts / 0.3, 1))
    image[..., :3] += counts[..., None] == 0
    ax.imshow(
        np.clip(image, 0, 1),
        extent=(view.x0, view.x1, view.y0, view.y1),
        origin="lower",
        aspect=ax.get_aspect(),
        interpolation="bilinear",
        zorder=1,
        gid="density",
    )


def draw_arrows(ax: Axes, cloud: Cloud) -> np.ndarray:
    """Draw arrows from the origin to the labelled points, and return points along them."""
    positions = (
        np.flatnonzero(cloud.labelled) if len(cloud) > LABEL_ALL_UP_TO else np.arange(len(cloud))
    )
    tips = cloud.xy[positions]
    colours = cloud.colours(positions) * [1, 1, 1, 0.8]
    if len(tips):
        ax.quiver(*np.zeros_like(tips.T), *tips.T, color=colours, gid="arrows", **_ARROW)
    return (np.linspace(0, 0.95, 60)[:, None, None] * tips).reshape(-1, 2)


def draw_ellipses(ax: Axes, ellipses: Ellipses, clouds: Sequence[Cloud]) -> None:
    """Draw ellipses, each in the colour of the group, or else the point, that has its label."""
    known: dict[str, str] = {}
    for cloud in clouds:
        names, colours = cloud.colouring.names, cloud.colouring.colours
        if cloud.layer.side == ellipses.side and len(cloud) <= MOST_MARKERS:
            for label, code in zip(cloud.points.labels, cloud.colouring.codes, strict=True):
                known.setdefault(str(label), colours[code])
        if cloud.layer.groups is not None:
            known.update(zip(names, colours, strict=True))
    colours = [known.get(str(label), NEUTRAL) for label in ellipses.labels]
    outlines = PolyCollection(
        list(ellipses.outlines()),
        facecolors=to_rgba_array(colours, alpha=0.05),
        edgecolors=to_rgba_array(colours, alpha=0.85),
        linewidths=1.1,
        zorder=2.5,
        gid="ellipses",
    )
    ax.add_collection(outlines, autolim=False)


def legend_entries(clouds: Sequence[Cloud]) -> list[tuple[Artist, str]]:
    """Return a marker and a name for each layer without groups, and for each group."""
    entries: dict[tuple[str, str], Artist] = {}
    # A group whose centre carries its name needs no entry.
    named = {
        str(label)
        for cloud in clouds
        if cloud.layer.role == "centres"
        for label in cloud.points.labels[cloud.labelled]
    }
    for cloud in clouds:
        codes, names, colours = cloud.colouring
        hollow = cloud.layer.role == "points" and not cloud.points.active.any()
        for code in np.flatnonzero(np.bincount(codes)):
            if cloud.layer.groups is None or names[code] not in named:
                marker = Line2D([], [], linestyle="", marker=_shape(cloud), color=colours[code])
                marker.set_fillstyle("none" if hollow else "full")
                entries.setdefault((names[code], colours[code]), marker)
    return [(marker, name) for (name, _), marker in entries.items()]
