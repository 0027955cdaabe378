"""Bar charts of inertia: by axis, and by point within an axis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from matplotlib.ticker import MaxNLocator

from fastca.base.arrays import to_host
from fastca.base.checks import check_count
from fastca.base.ranking import largest
from fastca.plot.style import (
    INK,
    MUTED,
    add_caption,
    add_legend,
    bar_axes,
    percent_tick,
    plain_text,
    set_axis_titles,
    styled_axes,
)
from fastca.results.colours import SIDE_COLOURS
from fastca.results.layers import inertia_shares
from fastca.results.scalings import Side, axis_positions, check_side
from fastca.results.wording import percent

_FIRST, _SECOND = SIDE_COLOURS.values()
_MOST_FIGURES = 10
_OWN_SCALE_ABOVE = 3


def scree(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each fitted axis's share of the total inertia, with the cumulative line.

    Joint CA, whose axes have no shares, gets its eigenvalues.
    """
    eigenvalues = to_host(model.eigenvalues_)
    axis_positions(1, len(eigenvalues))
    shares = inertia_shares(model)
    heights = eigenvalues if shares is None else shares
    numbers, cumulative = np.arange(1, len(heights) + 1), np.cumsum(heights)
    text = "{:.3g}".format if shares is None else percent

    ax = styled_axes(ax, (7.0, 4.3))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#eceef1")
    ax.bar(numbers, heights, width=0.7, color="#8dbbdd")
    ax.set(xlim=(0.3, numbers[-1] + 0.7))
    ax.xaxis.set_major_locator(MaxNLocator(13, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    set_axis_titles(ax, "Axis", "Eigenvalue" if shares is None else "Share of total inertia")
    few = len(heights) <= _MOST_FIGURES
    for number, height in zip(numbers, heights, strict=True) if few else ():
        # The line starts on top of the first bar, so tall bars hold their figure inside.
        inside = height > 0.25 * heights[0]
        _write(ax, text(height), (float(number), height), -15 if inside else 4, INK)

    line_ax = _second_scale(ax, heights) if cumulative[-1] > _OWN_SCALE_ABOVE * heights[0] else ax
    line_ax.plot(numbers, cumulative, color=_SECOND, marker="o" if few else "", markersize=5)
    line_ax.set_ylim(0, 1.1 * cumulative[-1])
    if len(heights) > 1:
        total = f"Cumulative {text(cumulative[-1])}"
        _write(line_ax, total, (numbers[-1], cumulative[-1]), 7, _SECOND).set(ha="right")
    if shares is not None:
        ax.yaxis.set_major_formatter(percent_tick)
        line_ax.yaxis.set_major_formatter(percent_tick)
    return ax


def _second_scale(ax: Axes, heights: np.ndarray) -> Axes:
    """Return axes for a cumulative line that would flatten the bars."""
    ax.set_ylim(0, 1.35 * heights.max())
    twin = styled_axes(ax.twinx(), (0, 0))
    twin.spines[["top", "left", "bottom"]].set_visible(False)
    twin.tick_params(labelcolor=_SECOND)
    twin.set_ylabel("Cumulative", color=_SECOND)
    return twin


def _write(ax: Axes, text: str, xy: tuple[float, float], rise: float, colour: str) -> Annotation:
    style = {"ha": "center", "size": 9, "color": colour, **plain_text()}
    return ax.annotate(text, xy, xytext=(0, rise), textcoords="offset points", **style)


def contributions(
    model: Any, axis: int = 1, *, side: Side = "columns", n: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the `n` largest contributions to an axis, coloured by the pole that each point is on.

    Parameters
    ----------
    axis : numbered from 1
    side : "columns" or "rows"
    """
    check_side(side)
    check_count(n, "n")
    points = getattr(model, f"{side}_").to_host()
    (position,) = axis_positions(axis, points.principal.shape[1])
    n_active = int(points.active.sum())
    inertias = np.where(points.active, points.weights * points.principal[:, position] ** 2, -1)
    top = points.take(largest(inertias, min(n, n_active)))
    shares = top.contributions[:, position]

    ax = bar_axes(ax, top.labels, 0.26)
    colours = np.where(top.principal[:, position] < 0, _SECOND, _FIRST)
    bars = ax.barh(range(len(top)), shares, height=0.72, color=colours)
    behind = {"facecolor": "white", "linewidth": 0, "pad": 0.6}
    ax.bar_label(bars, list(map(percent, shares)), padding=3, size=8.5, color=MUTED, bbox=behind)
    average = ax.axvline(1 / n_active, color=MUTED, linewidth=0.9, linestyle="--", zorder=2)
    ax.set_xlim(0, 1.13 * shares[0])
    set_axis_titles(ax, f"Contribution to axis {axis}")
    poles = [(Patch(color=_FIRST), "Positive pole"), (Patch(color=_SECOND), "Negative pole")]
    add_legend(
        ax, [*poles, (average, "Average")], "lower right" if shares[-1] < shares[0] / 2 else None
    )
    if len(top) < n_active:
        together = percent(shares.sum())
        add_caption(ax, [f"These {len(top)} of {n_active:,} {side} make {together} of the axis."])
    return ax
