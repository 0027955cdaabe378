"""Subspace iteration with a fixed number of passes (Halko, Martinsson and Tropp, 2011)."""

from fastca.base.arrays import Array
from fastca.linalg.orthogonal import orthonormalize
from fastca.linalg.search import Search

DEFAULT_PASSES = 7
_OVERSAMPLING = 8


def randomized(search: Search) -> Array:
    """Return an orthonormal block that approximates the leading eigenvectors of SᵀS."""
    operator = search.operator
    width = min(search.n_vectors + _OVERSAMPLING, search.dimension)
    block = operator.random_block(search.rng, width, operator.fastest_dtype)
    while search.n_passes < search.max_passes:
        block = operator.gram(block)
        orthonormalize(operator, block, 0, width, search.rng)
        search.count_pass()
    return block
