"""The two dense products that the solvers make with long blocks."""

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
        def part(start: int, stop: int) -> np.ndarray:
            return left[:, start:stop] @ right[:, start:stop].T

        parts = self._team.split(part, left.shape[1], left.size * len(right) // _WORK_PER_THREAD)
        return np.sum(parts, axis=0, dtype=np.float64)

    def combine(
        self, coefficients: np.ndarray, block: Array, target: Array, first: int = 0
    ) -> None:
        small = coefficients.astype(block.dtype)
        rows = target[first : first + len(small)]
        step = max(_TILE_ENTRIES // max(len(small), 1), 2048)

        def part(start: int, stop: int) -> None:
            for left in range(start, stop, step):
                tile = slice(left, min(left + step, stop))
                rows[:, tile] = small @ block[:, tile]

        self._team.split(part, block.shape[1], block.size * len(small) // _WORK_PER_THREAD)
