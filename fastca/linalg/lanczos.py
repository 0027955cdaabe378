"""Thick-restart block Lanczos on SᵀS, with full reorthogonalisation (Wu and Simon, 2000)."""

from typing import Any, NamedTuple

import numpy as np
from array_api_compat import device

from fastca.base.arrays import Array
from fastca.linalg.accuracy import allowed_residuals, rounding_level
from fastca.linalg.orthogonal import orthonormalize
from fastca.linalg.search import Search

# Eigenvalues this close, relatively, may be copies of one value as far as the iteration can tell.
_CLUSTER_WIDTH = 1e-4
# From this size on, the projected problem is too dear to solve after every pass.
_CHEAP_TO_SOLVE = 48
# Residuals rarely fall faster than this in one pass.
_FASTEST_DECAY = 12


class RitzPairs(NamedTuple):
    values: np.ndarray
    vectors: Array


def basis_size(n_vectors: int, width: int) -> int:
    """Return the number of vectors that the basis holds before it is restarted."""
    return _kept(n_vectors, width) + max(n_vectors // 8 * 4 + 48, min(8 * width, 64), 4 * width)


def _kept(n_vectors: int, width: int) -> int:
    """Return the Ritz vectors that survive a restart. More would save few passes."""
    return n_vectors + max(n_vectors // 16 * 4 + 8, min(2 * width, 16))


def hides_copies(search: Search, values: np.ndarray, width: int, eps: float) -> bool:
    """Return whether a cluster above the last axis fills a block.

    A block finds at most `width` copies of one eigenvalue, and no residual betrays the rest.
    """
    wanted = values[: search.n_axes]
    if len(wanted) <= width:
        return False
    noise = 16 * rounding_level(values, eps)
    firsts, lasts = wanted[: 1 - width], wanted[width - 1 :]
    filled = firsts - lasts <= _CLUSTER_WIDTH * firsts + noise
    return bool(np.any(filled & (firsts - wanted[-1] > noise)))


def lanczos(search: Search, start: Array, tol: float) -> RitzPairs:
    """Iterate from the block `start`, in its width and precision, until `tol` is met."""
    krylov = _KrylovSpace(search, start)
    n_axes, n_vectors = search.n_axes, search.n_vectors
    eps = float(search.operator.xp.finfo(start.dtype).eps)
    next_look = 0.0
    while True:
        if search.n_passes >= search.max_passes:
            raise search.failure()
        krylov.extend()
        search.count_pass()
        if krylov.size < n_vectors or (search.n_passes < next_look and not krylov.is_full):
            continue
        values, coordinates, residuals = krylov.ritz_pairs()
        allowed = allowed_residuals(values[:n_vectors], n_axes, tol, eps)
        excess = float(np.max(residuals[:n_axes] / allowed))
        search.residual = excess * tol
        if excess <= 1:
            return RitzPairs(values[:n_vectors], krylov.vectors(coordinates[:n_vectors]))
        if krylov.size > _CHEAP_TO_SOLVE:
            passes_at_least = np.log(excess) / np.log(_FASTEST_DECAY)
            next_look = min(search.n_passes + passes_at_least, search.max_passes)
        if krylov.is_full:
            keep = _kept(n_vectors, krylov.width)
            krylov.restart(values[:keep], coordinates[:keep])


class _KrylovSpace:
    """Orthonormal rows Q and the block P after them, with SᵀS Q = T Q + B P.

    `_projected` holds [T B]: its row i gives the product with basis vector i in that basis.
    """

    def __init__(self, search: Search, start: Array) -> None:
        self._operator, self._rng = search.operator, search.rng
        self.width = start.shape[0]
        self._capacity = basis_size(search.n_vectors, self.width)
        self._basis = self._empty(self._capacity + self.width, start.dtype)
        self._projected = np.zeros((self._capacity, self._capacity + self.width))
        self.size = 0
        # The next product is orthogonal, in exact arithmetic, to the rows before this one.
        self._coupled_from = 0
        self._basis[: self.width, :] = start
        orthonormalize(self._operator, self._basis, 0, self.width, self._rng)

    def _empty(self, n_vectors: int, dtype: Any) -> Array:
        operator = self._operator
        where = device(operator.columns.scale)
        return operator.xp.empty((n_vectors, operator.shape[1]), dtype=dtype, device=where)

    @property
    def is_full(self) -> bool:
        return self.size + self.width > self._capacity

    def extend(self) -> None:
        first, start, stop = self.size, self.size + self.width, self.size + 2 * self.width
        self._basis[start:stop, :] = self._operator.gram(self._basis[first:start, :])
        self._projected[first:start, :stop] = orthonormalize(
            self._operator, self._basis, start, stop, self._rng, near=self._coupled_from
        )
        self._coupled_from, self.size = first, start

    def ritz_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the Ritz values in falling order, their vectors' coordinates and residuals."""
        size = self.size
        values, vectors = np.linalg.eigh(self._projected[:size, :size])
        coordinates = vectors.T[::-1]
        outside = coordinates @ self._projected[:size, size : size + self.width]
        return values[::-1], coordinates, np.linalg.norm(outside, axis=1)

    def vectors(self, coordinates: np.ndarray) -> Array:
        block = self._empty(len(coordinates), self._operator.xp.float64)
        self._operator.dense.combine(coordinates, self._basis[: self.size, :], block)
        return block

    def restart(self, values: np.ndarray, coordinates: np.ndarray) -> None:
        """Shrink Q to these Ritz vectors. P stays, and the next pass finds their coupling to it."""
        size, keep, basis = self.size, len(values), self._basis
        self._operator.dense.combine(coordinates, basis[:size, :], basis)
        basis[keep : keep + self.width, :] = basis[size : size + self.width, :]
        self._projected[:] = 0
        self._projected[:keep, :keep] = np.diag(values)
        self._coupled_from, self.size = 0, keep
