"""The float64 finish of every solver: the SVD of S V, and its measured residuals."""

from dataclasses import dataclass

import numpy as np

from fastca.base.arrays import Array, to_host
from fastca.linalg.accuracy import EPS64, NULL_SINGULAR_VALUE, allowed_residuals
from fastca.linalg.search import Search

# A measured residual carries the rounding of long sums, which an estimated one does not.
_ROUNDING_MARGIN = 256


@dataclass(frozen=True, eq=False)
class Refined:
    """Singular triplets within a subspace. The guard vectors follow the `n_axes` real ones."""

    singular_values: np.ndarray
    n_axes: int
    right: Array
    left: Array
    """S v / σ for the axes."""
    errors: Array
    """SᵀS v / λ − v for the axes."""
    residuals: np.ndarray

    def is_within(self, tol: float) -> bool:
        values = self.singular_values**2
        allowed = allowed_residuals(values, self.n_axes, tol, _ROUNDING_MARGIN * EPS64)
        return bool(np.all(self.residuals * values[: self.n_axes] <= allowed))


def refine(search: Search, block: Array) -> Refined:
    """Rotate a block of roughly orthonormal vectors, in place, into the SVD of S on their span."""
    operator, xp, dense = search.operator, search.operator.xp, search.operator.dense
    block = xp.astype(block, xp.float64, copy=False)
    images, grams = operator.times_and_gram(block)
    search.count_pass()

    whitening = np.linalg.inv(np.linalg.cholesky(dense.inner(block, block)))
    _, values, rotation = np.linalg.svd(_graded_root(dense.inner(block, grams)) @ whitening.T)
    rotation = rotation @ whitening
    n_axes = int(np.count_nonzero(values[: search.n_axes] > NULL_SINGULAR_VALUE))
    leading, kept = rotation[:n_axes], values[:n_axes, None]
    dense.combine(rotation, block, block)
    dense.combine(leading / kept, images, images)
    dense.combine(leading / kept**2, grams, grams)
    errors = grams[:n_axes, :]
    errors -= block[:n_axes, :]
    residuals = np.sqrt(to_host(xp.vecdot(errors, errors)))
    search.residual = float(np.max(residuals, initial=0))
    return Refined(values, n_axes, block, images[:n_axes, :], errors, residuals)


def _graded_root(gram: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor R of V SᵀS Vᵀ, accurate relative to each vector's singular value.

    Entry (i, j) has an error proportional to σⱼ, so only the upper triangle is read. A pivot at
    that level is a null direction, and its row stays zero; LAPACK would stop or pivot there.
    """
    noise = _ROUNDING_MARGIN * EPS64 * np.sqrt(np.abs(np.diag(gram)))
    root = np.zeros_like(gram)
    for i in range(len(gram)):
        row = gram[i, i:] - root[:i, i] @ root[:i, i:]
        if row[0] > noise[i]:
            root[i, i:] = row / np.sqrt(row[0])
    return root
