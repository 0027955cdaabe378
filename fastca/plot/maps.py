"""The map of rows and columns."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from fastca.base.arrays import to_host
from fastca.base.errors import counted
from fastca.plot import line, marks, view
from fastca.plot.choice import choose_labels
from fastca.plot.cloud import Cloud, clouds_of
from fastca.plot.labels import Label, Labels
from fastca.plot.style import (
    MUTED,
    add_caption,
    add_legend,
    set_axis_titles,
    shortened,
    styled_axes,
)
from fastca.results.colours import ink
from fastca.results.layers import (
    Layer,
    Supplementary,
    axis_titles,
    model_layers,
    supplementary_layers,
)
from fastca.results.outliers import outlier_reach, reach
from fastca.results.scalings import PRINCIPAL, SCALINGS, Side, axis_positions, check_side, scale_of
from fastca.results.wording import display_width
from fastca.stats.ellipses import Ellipses

_ORIGIN: dict[str, Any] = {
    "color": MUTED,
    "linewidth": 0.7,
    "linestyle": (0, (4, 3)),
    "alpha": 0.7,
    "zorder": 1.2,
}
_MOST_ENTRIES_INSIDE = 4
_CORNERS = {
    "upper right": (1, 1),
    "upper left": (0, 1),
    "lower right": (1, 0),
    "lower left": (0, 0),
}


def factor_map(
    model: Any,
    *,
    show: Literal["both", "rows", "columns"] = "both",
    supplementary: Supplementary = (),
    row_groups: Any = None,
    column_groups: Any = None,
    **options: Any,
) -> Axes:
    """Draw the rows and columns of a fitted model on two of its axes, or on its only one.

    Parameters
    ----------
    show : "both", or "rows" or "columns" alone
    supplementary : pairs such as `("rows", model.project_rows(new))`, drawn hollow
    row_groups, column_groups : colour by these: a group for each point, or a mapping from label
    **options : `axes`, `scaling`, `labels`, `ax` and the other options of `draw_map`
    """
    if show not in ("both", "rows", "columns"):
        raise ValueError(f"show must be 'both', 'rows' or 'columns', not {show!r}.")
    sides = model_layers(model, row_groups, column_groups)
    layers = [layer for layer in sides if show in ("both", layer.side)]
    return draw_map(model, layers + supplementary_layers(supplementary), **options)


def draw_map(
    model: Any,
    layers: Sequence[Layer],
    *,
    axes: int | Sequence[int] | None = None,
    scaling: str = "symmetric",
    labels: int | Sequence[Any] | None = None,
    label_by: Literal["contribution", "cos2"] = "contribution",
    size_by_mass: bool = False,
    arrows: Side | None = None,
    ellipses: Ellipses | Sequence[Ellipses] = (),
    fade: bool = True,
    zoom: bool = True,
    caption: bool | str = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw any layers of points on a model's axes.

    Parameters
    ----------
    axes : two axes or one, numbered from 1. By default the first two
    scaling : a name in `fastca.results.scalings.SCALINGS`
    labels : how many points to label, or a list of their labels. By default all of a small map
    label_by : what makes a point deserve its label: its "contribution" or its "cos2"
    size_by_mass : make each marker's area proportional to the point's mass
    arrows : the side to draw with arrows from the origin, as in a biplot
    ellipses : for example from `fastca.stats.confidence_ellipses`
    fade : draw points fainter, the lower their cos² on these axes
    zoom : leave a few far outliers out of view, with arrowheads on the frame that point at them
    caption : whether to write notes on how to read the map under it; a string is added to them
    ax : where to draw. By default a new figure
    """
    titles = axis_titles(model)
    positions = axis_positions([1, 2][: len(titles)] if axes is None else axes, len(titles))
    if len(positions) not in (1, 2):
        raise ValueError(f"A map shows one axis or two, but axes={axes!r}.")
    if arrows is not None:
        check_side(arrows)
    ellipses = [ellipses] if isinstance(ellipses, Ellipses) else list(ellipses)
    outlines = [_outlines(family, positions, scaling) for family in ellipses]
    clouds = clouds_of(layers, positions, scaling)
    limit = outlier_reach([cloud.xy for cloud in clouds]) if zoom else np.inf
    for cloud in clouds:
        cloud.outlying = reach(cloud.xy) > limit
        if fade:
            cloud.fade()
    in_view = [cloud.xy[~cloud.outlying] for cloud in clouds]
    corners = view.bounds(in_view + [xy[reach(xy) <= limit] for xy in outlines])
    chosen = choose_labels(clouds, labels, label_by, np.ptp(corners, axis=0).max())
    entries = marks.legend_entries(clouds)
    beside = len(entries) > _MOST_ENTRIES_INSIDE

    is_plane = len(positions) == 2
    ax = _plane(ax, corners, clouds, beside) if is_plane else _line(ax, corners, clouds, chosen)
    set_axis_titles(ax, *(titles[position] for position in positions))
    heaviest = max(cloud.points.masses.max() for cloud in clouds) if size_by_mass else None
    areas = {cloud: marks.marker_areas(cloud, heaviest) for cloud in clouds}
    crowd = [_draw_cloud(ax, cloud, areas[cloud], is_plane, arrows) for cloud in clouds]
    for family in ellipses:
        marks.draw_ellipses(ax, family, clouds)
    texts = [_label(cloud, at, areas[cloud][at], len(positions)) for cloud, at in chosen]
    Labels(ax, texts, np.concatenate(crowd + outlines))
    if len(entries) > 1:
        names = [name for _, name in entries]
        add_legend(ax, entries, None if beside else _free_corner(ax, clouds, names))
    if caption:
        own = [caption] if isinstance(caption, str) else []
        add_caption(ax, [*own, *_notes(model, clouds, positions, scaling)])
    return ax


def _outlines(ellipses: Ellipses, positions: list[int], scaling: str) -> np.ndarray:
    axes = tuple(position + 1 for position in positions)
    if ellipses.axes != axes:
        raise ValueError(f"The ellipses are on axes {ellipses.axes}, but the map shows {axes}.")
    if scale_of(scaling, ellipses.side) != PRINCIPAL:
        raise ValueError(
            f"Ellipses are in principal coordinates, but scaling={scaling!r} draws the "
            f"{ellipses.side} in others. Use 'symmetric'."
        )
    return ellipses.outlines().reshape(-1, 2)


def _plane(
    ax: Axes | None, corners: np.ndarray, clouds: Sequence[Cloud], legend_beside: bool
) -> Axes:
    width, height = np.ptp(corners, axis=0)
    shape = np.clip(width / height, 1.1, 1.9)
    area = 54.0 if sum(map(len, clouds)) > 16 else 32.0
    size = np.sqrt(area * shape) + 0.4, np.sqrt(area / shape) + 0.7
    ax = styled_axes(ax, size, legend_beside=legend_beside)
    view.show_to_scale(ax, corners)
    ax.axhline(0, **_ORIGIN)
    ax.axvline(0, **_ORIGIN)
    return ax


def _line(
    ax: Axes | None, corners: np.ndarray, clouds: Sequence[Cloud], chosen: list[tuple[Cloud, int]]
) -> Axes:
    low, high = line.spread_vertically(clouds, chosen)
    ax = styled_axes(ax, (8.0, min(1.5 + 0.21 * (high - low), 14.0)))
    room = 0.12 * np.ptp(corners)
    ax.set(xlim=(corners[0, 0] - room, corners[1, 0] + room), ylim=(low, high), yticks=[])
    ax.spines[["left", "right", "top"]].set_visible(False)
    ax.axvline(0, **_ORIGIN)
    return ax


def _draw_cloud(
    ax: Axes, cloud: Cloud, areas: np.ndarray, is_plane: bool, arrows: Side | None
) -> np.ndarray:
    """Draw a cloud, and return the places that labels had better leave uncovered."""
    crowd = [cloud.xy[~cloud.labelled][:: len(cloud) // marks.MOST_MARKERS + 1]]
    as_arrows = is_plane and cloud.layer.side == arrows
    if not is_plane:
        crowd.append(line.draw_stems(ax, cloud))
    elif as_arrows:
        crowd.append(marks.draw_arrows(ax, cloud))
    marks.draw_points(ax, cloud, areas, as_arrows)
    if cloud.outlying.any():
        view.RimMarkers(ax, cloud.xy[cloud.outlying], cloud.colours(cloud.outlying))
    return np.concatenate(crowd)


def _label(cloud: Cloud, position: int, area: float, n_axes: int) -> Label:
    text, xy = shortened(cloud.points.labels[position]), cloud.xy[position]
    is_outlier = bool(cloud.outlying[position])
    if is_outlier:
        decimals = max(0, 1 - int(np.floor(np.log10(np.abs(xy[:n_axes]).max()))))
        numbers = ", ".join(f"{value:z.{decimals}f}" for value in xy[:n_axes])
        text += f" ({numbers.replace('-', '−')})"
    codes, _, colours = cloud.colouring
    colour = to_rgba(ink(colours[codes[position]]), 0.5 + 0.5 * cloud.opacity[position])
    return Label(text, xy, np.sqrt(area) / 2, colour, cloud.layer.role == "centres", is_outlier)


def _free_corner(ax: Axes, clouds: Sequence[Cloud], names: list[str]) -> str | None:
    """Return a corner where a legend would hide no point, if there is one."""
    xy = np.concatenate([cloud.xy for cloud in clouds])
    fractions = ax.transLimits.transform(view.pulled_to_rim(ax, xy))
    inches = [
        0.55 + 0.075 * max(display_width(shortened(name)) for name in names),
        0.3 + 0.2 * len(names),
    ]
    size = np.array(inches) * ax.figure.dpi / ax.bbox.size
    for name, (x, y) in _CORNERS.items():
        near = (np.abs(fractions[:, 0] - x) < size[0]) & (np.abs(fractions[:, 1] - y) < size[1])
        if not near.any():
            return name
    return None


def _notes(
    model: Any, clouds: Sequence[Cloud], positions: list[int], scaling: str
) -> Iterator[str]:
    if len({cloud.layer.side for cloud in clouds}) == 2:
        yield SCALINGS[scaling].reading
    singular_values = to_host(model.singular_values_)
    if splitting := [str(k + 1) for k in positions if abs(singular_values[k] - 1) < 1e-6]:
        yield f"The table's disconnected blocks alone make axis {' and axis '.join(splitting)}."
    if any(cloud.opacity.min() < 0.7 for cloud in clouds):
        yield "Faint points are poorly shown here (low cos²), not necessarily average."
    if any(len(cloud) > marks.MOST_MARKERS for cloud in clouds):
        yield "Shading shows density."
    if outliers := sum(int(cloud.outlying.sum()) for cloud in clouds):
        yield f"Arrowheads on the frame point to {counted(outliers, 'outlier')} beyond it."
        if any(c.importance[c.outlying].sum() > c.importance.sum() / 2 for c in clouds):
            yield "They hold most of the inertia shown."
