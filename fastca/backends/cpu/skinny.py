"""Dense products in which one factor is only a few vectors, as in each Lanczos step.

BLAS spends up to half of such a product on repacking the basis. These kernels stream it once, two
basis vectors against four of the few at a time.
"""

import numpy as np
from numba import uint64

from fastca.backends.cpu.kernels import kernel
from fastca.backends.cpu.lanes import add_scaled, lanes_of, load, store
from fastca.backends.dense import ThreadedDense

_MOST_VECTORS = 16
_INNER_TILE = 4096
_COMBINE_TILE = 1024
_ZEROS = (np.float32(0),) * 8


class SkinnyDense(ThreadedDense):
    """Threaded products that leave BLAS for the shapes where it is slow."""

    def _inner_part(self, left: np.ndarray, right: np.ndarray, start: int, stop: int) -> np.ndarray:
        if not _is_skinny(left, right):
            return super()._inner_part(left, right, start, stop)
        out = np.zeros((len(left), len(right)))
        _inner(left, right, out, start, stop)
        return out

    def _combine_part(
        self, small: np.ndarray, block: np.ndarray, target: np.ndarray, start: int, stop: int
    ) -> None:
        if _is_skinny(block, target):
            whole = stop - (stop - start) % len(_ZEROS)
            sums = np.zeros(_COMBINE_TILE * len(target), np.float32)
            _combine(small, block, target, sums, start, whole)
            start = whole
        super()._combine_part(small, block, target, start, stop)


def _is_skinny(basis: np.ndarray, few: np.ndarray) -> bool:
    return (
        len(few) <= _MOST_VECTORS
        and len(few) % 4 == len(basis) % 2 == 0
        and all(x.dtype == np.float32 and x.flags.c_contiguous for x in (basis, few))
    )


@kernel(fastmath={"reassoc", "contract"})
def _inner(basis: np.ndarray, few: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    """Add basis @ few.T over these columns to `out`."""
    for first in range(start, stop, _INNER_TILE):
        tile = range(uint64(first), uint64(min(first + _INNER_TILE, stop)))
        for i in range(0, len(basis), 2):
            for k in range(0, len(few), 4):
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
                for j in tile:
                    a, b = basis[i, j], basis[i + 1, j]
                    w0, w1, w2, w3 = few[k, j], few[k + 1, j], few[k + 2, j], few[k + 3, j]
                    a0, a1, a2, a3 = a0 + a * w0, a1 + a * w1, a2 + a * w2, a3 + a * w3
                    b0, b1, b2, b3 = b0 + b * w0, b1 + b * w1, b2 + b * w2, b3 + b * w3
                for n, total in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
                    out[i + n // 4, k + n % 4] += total


@kernel
def _combine(
    small: np.ndarray, basis: np.ndarray, few: np.ndarray, sums: np.ndarray, start: int, stop: int
) -> None:
    """Set few = small @ basis in these columns, whose number is a multiple of the lanes."""
    zero, width = lanes_of(_ZEROS), len(_ZEROS)
    for first in range(start, stop, _COMBINE_TILE):
        steps = range(min(_COMBINE_TILE, stop - first) // width)
        for i in range(0, len(basis), 2):
            one, other = basis[i, first:], basis[i + 1, first:]
            for k in range(0, len(few), 4):
                of_one = small[k, i], small[k + 1, i], small[k + 2, i], small[k + 3, i]
                of_other = (
                    small[k, i + 1],
                    small[k + 1, i + 1],
                    small[k + 2, i + 1],
                    small[k + 3, i + 1],
                )
                for step in steps:
                    a, b = load(one, step, zero), load(other, step, zero)
                    for n in range(4):
                        at = step * len(few) + k + n
                        total = add_scaled(load(sums, at, zero), of_one[n], a)
                        store(sums, at, add_scaled(total, of_other[n], b))
        for k in range(len(few)):
            row = few[k, first:]
            for step in steps:
                store(row, step, load(sums, step * len(few) + k, zero))
                store(sums, step * len(few) + k, zero)
