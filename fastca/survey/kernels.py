"""The numba kernel behind a large Burt table. Unlike `bincount`, it lets other threads run."""

import numpy as np

from fastca.backends.cpu.kernels import kernel


@kernel
def add_pairs(
    one: np.ndarray, other: np.ndarray, weights: np.ndarray | None, sums: np.ndarray
) -> None:
    """Add each respondent's weight, or 1, to `sums[one[i], other[i]]`. Codes are unsigned."""
    whole = len(one) // 4 * 4
    for i in range(0, whole, 4):
        # Four loads come before any store, as in the sparse products.
        rows = one[i], one[i + 1], one[i + 2], one[i + 3]
        columns = other[i], other[i + 1], other[i + 2], other[i + 3]
        for n in range(4):
            sums[rows[n], columns[n]] += 1.0 if weights is None else weights[i + n]
    for i in range(whole, len(one)):
        sums[one[i], other[i]] += 1.0 if weights is None else weights[i]
