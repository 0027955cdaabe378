"""The layout of a map with one axis: a line for each labelled point, and a band for the rest."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from fastca.plot.cloud import Cloud
from fastca.plot.style import RULE
from fastca.plot.view import pulled_to_rim

_BAND = 2.5


def spread_vertically(clouds: Sequence[Cloud], chosen: Sequence[tuple[Cloud, int]]) -> np.ndarray:
    """Give the points a second coordinate that only keeps them apart. Return its range."""
    top = 0.0
    for cloud in reversed(clouds):
        heights = np.empty(len(cloud))
        rest = np.flatnonzero(~cloud.labelled)
        if len(rest):
            heights[rest] = top + np.random.default_rng(0).uniform(0, _BAND - 1, len(rest))
            top += _BAND
        labelled = np.array([position for owner, position in chosen if owner is cloud], dtype=int)
        ascending = labelled[np.argsort(cloud.xy[labelled, 0], kind="stable")]
        heights[ascending] = top + np.arange(len(labelled))
        top += len(labelled) + 0.6
        cloud.xy = np.column_stack([cloud.xy[:, 0], heights])
    return np.array([-0.8, top - 0.8])


def draw_stems(ax: Axes, cloud: Cloud) -> np.ndarray:
    """Join the labelled points to the origin's line, and return points along the stems."""
    tips = pulled_to_rim(ax, cloud.xy[cloud.labelled])
    ax.hlines(tips[:, 1], 0, tips[:, 0], color=RULE, linewidth=1, zorder=1)
    along = np.column_stack([np.linspace(0, 0.9, 60), np.ones(60)])
    return (along[:, None, :] * tips).reshape(-1, 2)
