"""Very light points: they hardly count in a residual's norm, but their coordinates magnify it."""

import numpy as np

from fastca.base.arrays import Array, divide, peaks
from fastca.linalg.refine import Refined, refine
from fastca.linalg.search import Search

# In CA, a point with less than this share of the mean mass.
_LIGHT = 1e-3


def settle_light_points(
    search: Search, refined: Refined, tol: float, slowest: float
) -> tuple[Refined, float]:
    """Apply the transition formula to the light points alone, and return their error as well.

    The error is relative to the largest coordinate of its axis. Steps end when it is within `tol`,
    or when one fails to shrink the corrections by the factor `slowest`.
    """
    xp, scale = search.operator.xp, search.operator.columns.scale
    light = _light_mask(search, scale)
    if not refined.n_axes or not xp.any(light):
        return refined, 0.0
    previous = np.inf
    while True:
        corrections, block = xp.where(light, refined.errors, 0.0), refined.right
        moves = peaks(corrections * scale)
        error = float(np.max(moves / peaks(block[: refined.n_axes, :] * scale)))
        if error <= tol or not np.max(moves) < slowest * previous:
            return refined, error
        block[: refined.n_axes, :] += corrections
        refined, previous = refine(search, block), np.max(moves)


def _light_mask(search: Search, scale: Array) -> Array:
    xp = search.operator.xp
    roots = divide(1.0, scale)
    masses = (roots / xp.max(roots)) ** 2
    return (masses < _LIGHT * xp.sum(masses) / search.dimension) & (scale > 0)
