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
    """Return R with RᵀR = V SᵀS Vᵀ, accurate relative to each vector's own singular value.

    Entry (i, j) has an error proportional to σⱼ, so the upper triangle is the accurate one.
    Scaling to a unit diagonal then keeps small values from drowning in the large ones.
    """
    lengths = np.sqrt(np.maximum(np.diag(gram), (1e-2 * NULL_SINGULAR_VALUE) ** 2))
    scaled = gram / np.outer(lengths, lengths)
    np.fill_diagonal(scaled, 1)
    values, vectors = np.linalg.eigh(scaled, UPLO="U")
    return np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * lengths
