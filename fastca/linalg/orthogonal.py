"""Block Gram-Schmidt that survives a loss of rank."""

import numpy as np

from fastca.base.arrays import Array
from fastca.linalg.operator import ResidualOperator

# Each sweep magnifies what is left of a nearly dependent vector by about eps^-½. What has not
# emerged after this many was never there.
_SWEEPS_BEFORE_REFILL = 3


def orthonormalize(
    operator: ResidualOperator,
    basis: Array,
    start: int,
    stop: int,
    rng: np.random.Generator,
    *,
    near: int = 0,
) -> np.ndarray:
    """Make `basis[start:stop]` orthonormal, and orthogonal to the orthonormal rows before it.

    Returns C such that the block as it was equals C @ basis[:stop]. Directions that the block
    lacks are filled with random vectors, which get no weight in C. Rows before `near` are known
    to be almost orthogonal to the block already, and are left out of the first sweep.
    """
    dense, width = operator.dense, stop - start
    eps = float(operator.xp.finfo(basis.dtype).eps)
    coefficients = np.eye(width, stop, start)
    sweeps = 0
    while True:
        first = 0 if sweeps else near
        sweeps += 1
        # One product gives the overlaps H and, by Pythagoras, the Gram matrix of W − H Q.
        products = dense.inner(basis[first:stop, :], basis[start:stop, :]).T
        overlaps, gram = products[:, :-width], products[:, -width:]
        lengths = np.sqrt(np.diag(gram))
        lengths[lengths == 0] = 1
        values, vectors = np.linalg.eigh(
            (gram - overlaps @ overlaps.T) / np.outer(lengths, lengths)
        )
        roots = np.sqrt(np.maximum(values, 16 * eps))
        inverse = (vectors / roots).T / lengths
        dense.combine(np.hstack([-inverse @ overlaps, inverse]), basis[first:stop, :], basis, start)
        own = coefficients[:, start:]
        coefficients[:, first:start] += own @ overlaps
        coefficients[:, start:] = own @ (lengths[:, None] * vectors * roots)
        if first == 0 and values[0] > 0.25:
            return coefficients
        n_lost = int(np.count_nonzero(values < 16 * eps))
        if n_lost and sweeps >= _SWEEPS_BEFORE_REFILL:
            basis[start : start + n_lost, :] = operator.random_block(rng, n_lost, basis.dtype)
            coefficients[:, start : start + n_lost] = 0
