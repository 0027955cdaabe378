"""The two dense products that the solvers make with long blocks."""

from functools import partial

import numpy as np

from fastca.backends.team import Team
from fastca.base.arrays import Array, like, to_host

# Below this many multiplications, waking a thread costs more than it saves.
_WORK_PER_THREAD = 1_500_000
# Entries of the output formed at a time, which bounds the temporary and keeps it in the cache.
_TILE_ENTRIES = 2**16


class Dense:
    """Block products on the array API. Small matrices live on the host, in float64."""

    def inner(self, left: Array, right: Array) -> np.ndarray:
        """Return left @ right.T."""
        return to_host(left @ right.T).astype(np.float64)

    def combine(
        self, coefficients: np.ndarray, block: Array, target: Array, first: int = 0
    ) -> None:
        """Write coefficients @ block into `target` from row `first` on. The two may overlap."""
        product = like(coefficients, block, block.dtype) @ block
        target[first : first + len(coefficients), :] = product


class ThreadedDense(Dense):
    """The same for NumPy, with the long dimension shared out among a team."""

    def __init__(self, team: Team) -> None:
        self._team = team

    def inner(self, left: Array, right: Array) -> np.ndarray:
        part, work = partial(self._inner_part, left, right), left.size * len(right)
        parts = self._team.split(part, left.shape[1], work // _WORK_PER_THREAD)
        return np.array(parts, np.float64).sum(axis=0)

    def combine(
        self, coefficients: np.ndarray, block: Array, target: Array, first: int = 0
    ) -> None:
        small = np.ascontiguousarray(coefficients, block.dtype)
        part = partial(self._combine_part, small, block, target[first : first + len(small)])
        self._team.split(part, block.shape[1], block.size * len(small) // _WORK_PER_THREAD)

    def _inner_part(self, left: np.ndarray, right: np.ndarray, start: int, stop: int) -> np.ndarray:
        return left[:, start:stop] @ right[:, start:stop].T

    def _combine_part(
        self, small: np.ndarray, block: np.ndarray, target: np.ndarray, start: int, stop: int
    ) -> None:
        step = max(_TILE_ENTRIES // max(len(small), 1), 2048)
        for left in range(start, stop, step):
            tile = slice(left, min(left + step, stop))
            target[:, tile] = small @ block[:, tile]
