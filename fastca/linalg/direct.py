"""Dense eigendecomposition of SᵀS, for a short side."""

import numpy as np

from fastca.base.arrays import Array, to_host
from fastca.linalg.search import Search

_VECTORS_PER_PASS = 64
# Rounding in SᵀS mixes eigenvectors whose gap is below this multiple of σ₁. Refinement through S
# separates them again, provided that it is given them all.
_MIXING_GAP = 1e-4
_SPARE_ENTRIES = 2**24


def direct(search: Search) -> Array:
    """Return the leading eigenvectors of SᵀS, and those that rounding may have mixed with them."""
    operator, xp = search.operator, search.operator.xp
    active = operator.upload(np.flatnonzero(operator.active_columns))
    positions = operator.upload(np.arange(operator.shape[1]))
    gram = np.empty((search.dimension, search.dimension))
    for first in range(0, search.dimension, _VECTORS_PER_PASS):
        part = slice(first, min(first + _VECTORS_PER_PASS, search.dimension))
        units = xp.astype(active[part][:, None] == positions, xp.float64)
        gram[part] = to_host(xp.take(operator.gram(units), active, axis=1))
        search.count_pass()
    values, vectors = np.linalg.eigh(gram)

    threshold = values[-search.n_axes] - _MIXING_GAP * np.sqrt(max(values[-1], 0))
    affordable = search.n_vectors + _SPARE_ENTRIES // max(operator.shape)
    n_vectors = int(np.clip(np.count_nonzero(values >= threshold), search.n_vectors, affordable))
    block = np.zeros((n_vectors, operator.shape[1]))
    block[:, operator.active_columns] = vectors[:, : -n_vectors - 1 : -1].T
    return operator.upload(block)
