"""Comparing the axes of resamples, which may flip, trade places, or turn within a plane."""

from typing import Any, NamedTuple

import numpy as np

from fastca.base.arrays import to_host

# Two singular values are tied within this many standard deviations of their resampled gap, but
# always within the first of these shares of the larger one, and never beyond the second.
_TIE_DEVIATIONS = 3
_TIE_SHARES = 0.05, 0.25
# With more dimensions than this, unrelated axes do not look alike.
_FEW_DIMENSIONS = 64
_RANDOM_DRAWS = 100


class Axes(NamedTuple):
    """Singular values, and a unit vector over the columns for each."""

    values: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, model: Any) -> "Axes":
        """Return a model's axes; none for None."""
        from fastca.models.clouds import singular_vectors

        if model is None:
            return cls(np.zeros(0), np.zeros((0, 0)))
        return cls(to_host(model.singular_values_), singular_vectors(model.columns_.to_host()))

    def cosines(self, other: "Axes") -> np.ndarray:
        shape = len(self.values), len(other.values)
        return self.vectors @ other.vectors.T if all(shape) else np.zeros(shape)


class Comparison:
    """Two resamples, or one and the whole, with their axes matched one to one with the whole's.

    Attributes
    ----------
    values : each resample's singular values, in the order of their matches; 0 for none
    """

    def __init__(self, whole: Axes, resamples: list[Axes]) -> None:
        first, second = [*resamples, whole][:2]
        orders = [_matching(whole, axes) for axes in (first, second)]
        self._squares = (orders[0] @ first.cosines(second) @ orders[1].T) ** 2
        self._is_mutual = len(resamples) == 2
        self.values = [order @ axes.values for order, axes in zip(orders, resamples, strict=False)]

    def similarities(self, ties: np.ndarray) -> np.ndarray:
        """Return the cosine between each axis on one side and the span of its ties on the other."""
        views = [self._squares.T, self._squares] if self._is_mutual else [self._squares.T]
        cosines = [np.sqrt(np.sum(squares[: len(ties)] * ties, axis=1)) for squares in views]
        return np.minimum(np.mean(cosines, axis=0), 1)


def _matching(whole: Axes, other: Axes) -> np.ndarray:
    """Return the 0/1 matrix that puts the other's axes in the order of the whole's."""
    from scipy.optimize import linear_sum_assignment

    squares = whole.cosines(other) ** 2
    order = np.zeros_like(squares)
    order[linear_sum_assignment(squares, maximize=True)] = 1
    return order


def near_ties(values: np.ndarray, comparisons: list[Comparison]) -> np.ndarray:
    """Return which pairs of singular values are too close for resamples to keep apart."""
    resampled = np.concatenate([comparison.values for comparison in comparisons])
    deviations = np.std(resampled[:, :, None] - resampled[:, None, :], axis=0)
    least, most = (share * np.maximum.outer(values, values) for share in _TIE_SHARES)
    return np.abs(values - values[:, None]) <= np.clip(_TIE_DEVIATIONS * deviations, least, most)


def by_random_axes(n_dimensions: int, ties: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the similarity that unrelated axes exceed once in twenty times."""
    n_vectors = ties.shape[1]
    if n_dimensions > max(_FEW_DIMENSIONS, 4 * n_vectors):
        return np.zeros(len(ties))

    def random_axes() -> Axes:
        block = rng.standard_normal((max(n_dimensions, n_vectors), n_vectors))
        return Axes(np.ones(n_vectors), np.linalg.qr(block)[0].T)

    draws = [
        Comparison(random_axes(), [random_axes(), random_axes()]).similarities(ties)
        for _ in range(_RANDOM_DRAWS)
    ]
    return np.quantile(draws, 0.95, axis=0)
