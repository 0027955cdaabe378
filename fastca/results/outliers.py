"""When a map leaves a few far points out of view, lest they squeeze the rest into a dot."""

from collections.abc import Sequence
from math import ceil

import numpy as np

# (share, squeeze, kept): if leaving out this share of the points would narrow the view `squeeze`
# times, it ends at `kept` times the reach of the rest. The more are left out, the more it takes.
RULES = ((0.01, 3.0, 1.5), (0.05, 7.0, 2.5))
# Below this share of the outliers' distance, the rest differ by solver error alone.
NO_SPREAD = 1e-4


def reach(xy: np.ndarray) -> np.ndarray:
    """Return each point's largest absolute coordinate."""
    return np.maximum(np.abs(xy[:, 0]), np.abs(xy[:, -1]))


def outlier_reach(clouds: Sequence[np.ndarray]) -> float:
    """Return the reach beyond which points are left out of view; infinite if none need be."""
    reaches = [(xy, reach(xy)) for xy in clouds if len(xy)]
    farthest = max(values.max() for _, values in reaches)
    limit = np.inf
    for share, squeeze, kept in RULES:
        core = max(_reach_of_most(values, share) for _, values in reaches)
        if min(farthest, limit) > squeeze * core:
            limit = kept * core
    rest = np.concatenate([xy[values <= limit] for xy, values in reaches])
    return limit if np.ptp(rest.T, axis=1).max() > NO_SPREAD * farthest else np.inf


def _reach_of_most(values: np.ndarray, share: float) -> float:
    """Return the reach without this share of the points; of a few points, without a tenth."""
    n = len(values)
    few = max(min(ceil(n / 10), 5), int(share * n)) if n >= 4 else 0
    return np.partition(values, n - 1 - few)[n - 1 - few]
