"""Whether other rows of the same kind would give the same axes."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from fastca.base.arrays import divide, to_host
from fastca.stats.grouping import Grouping, fitted_groups
from fastca.stats.inputs import check_count, fitted_table, host_table, margins
from fastca.stats.refit import refit, rounds

_METHODS = ("split-half", "bootstrap")
# Resamples get spare axes, so that the last axis may trade places with those after it.
_SPARE_AXES = 2
# Singular values this close, relatively, leave the directions within their plane to chance.
_NEAR_TIE = 0.05
_STABLE = {"split-half": 0.7, "bootstrap": 0.85}
# With fewer dimensions than this, unrelated axes can look alike, and chance is simulated.
_FEW_DIMENSIONS = 64
_CHANCE_DRAWS = 100
_LEAST_ROWS = 4


def stability(
    model: Any,
    table: Any,
    *,
    groups: Any = None,
    method: Literal["split-half", "bootstrap"] = "split-half",
    n_resamples: int = 10,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Refit a `CA` to resampled rows, and say how well each axis comes back.

    Parameters
    ----------
    table : the fitted table
    groups : if the model was fitted to sums of documents, each document's group. `table` is then
        the documents, and they are resampled within their groups
    method : "split-half" compares two random halves with each other. "bootstrap" compares a sample
        drawn with replacement with the whole, which is quicker and more lenient

    Returns
    -------
    A line for each `axis`: its `singular_value`, the mean and the `lowest` cosine between its
    resampled versions (`similarity`), the axes that it is `tied_with` and may turn into, and
    whether it is `stable`.
    """
    if method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, got {method!r}")
    check_count(n_resamples, "n_resamples")
    sampler = _Sampler(model, table, groups)
    rng, n_axes = np.random.default_rng(random_state), model.n_components_
    if not n_axes:
        raise ValueError("The analysis has no axes: the rows and columns are independent.")

    whole = sampler.fit(model, sampler.members, n_axes + _SPARE_AXES)
    values, vectors = to_host(whole.singular_values_), _vectors(whole)
    ties = np.abs(values - values[:n_axes, None]) <= _NEAR_TIE * values[:n_axes, None]
    similarities = np.zeros((n_resamples, n_axes))
    for resample in rounds(model, "Resampling", n_resamples):
        samples = sampler.halves(rng) if method == "split-half" else [sampler.bootstrap(rng)]
        fits = [sampler.fit(whole, sample, n_axes + _SPARE_AXES) for sample in samples]
        if all(fit is not None for fit in fits):
            similarities[resample] = _similarity(vectors, ties, [_vectors(fit) for fit in fits])

    n_dimensions = min(int(to_host(model.columns_.active).sum()), len(model.columns_) - 1)
    chance = _chance(n_dimensions, ties, len(samples), rng)
    means = similarities.mean(axis=0)
    others = ties & ~np.eye(*ties.shape, dtype=bool)
    return pd.DataFrame(
        {
            "axis": np.arange(1, n_axes + 1),
            "singular_value": to_host(model.singular_values_),
            "similarity": means,
            "lowest": similarities.min(axis=0),
            "tied_with": [tuple((np.flatnonzero(row) + 1).tolist()) for row in others],
            "stable": (means >= _STABLE[method]) & (means > chance + 1e-9),
        }
    )


class _Sampler:
    """Draws rows of the fitted table, or documents within their groups, and fits them."""

    def __init__(self, model: Any, table: Any, groups: Any) -> None:
        self._grouping = None
        if groups is None:
            self._counts = fitted_table(model, table).counts
            # Rows inside and outside a subset are drawn apart, which keeps the subset's size.
            strata = np.where(to_host(model.rows_.empty), -1, to_host(model.rows_.active))
        else:
            table = host_table(table)
            self._counts = table.counts
            grouping = Grouping.of(groups, margins(table.counts)[0] > 0)
            self._grouping = fitted_groups(model, table, grouping)
            strata = self._grouping.codes
        self.members = np.flatnonzero(strata >= 0)
        self._strata = strata[self.members]
        if len(self.members) < _LEAST_ROWS:
            raise ValueError(
                f"Resampling needs at least {_LEAST_ROWS} non-empty rows, not {len(self.members)}. "
                "Use permutation_test, which takes each count as the unit."
            )

    def _shuffled(self, rng: np.random.Generator) -> np.ndarray:
        """Return the members by stratum, in random order within each."""
        return self.members[np.argsort(self._strata + rng.random(len(self.members)) / 2)]

    def halves(self, rng: np.random.Generator) -> list[np.ndarray]:
        shuffled = self._shuffled(rng)
        return [np.sort(shuffled[::2]), np.sort(shuffled[1::2])]

    def bootstrap(self, rng: np.random.Generator) -> np.ndarray:
        sizes = np.bincount(self._strata)
        starts = np.cumsum(sizes) - sizes
        draws = starts[self._strata] + rng.integers(sizes[self._strata])
        return np.sort(self._shuffled(rng)[draws])

    def fit(self, model: Any, rows: np.ndarray, n_axes: int) -> Any:
        if self._grouping is not None:
            times_drawn = np.bincount(rows, minlength=self._counts.shape[0])
            sums = self._grouping.summing(times_drawn) @ self._counts
            return refit(model, sums, n_components=n_axes)
        if rows is self.members:
            return refit(model, self._counts, n_components=n_axes)
        return refit(model, self._counts[rows], rows, n_components=n_axes)


def _vectors(model: Any) -> np.ndarray:
    from fastca.models.clouds import singular_vectors

    return singular_vectors(model.columns_.to_host())


def _similarity(vectors: np.ndarray, ties: np.ndarray, resampled: list[np.ndarray]) -> np.ndarray:
    """Return each axis's cosine between two resamples, or between one and the whole."""
    first, *rest = resampled
    second = rest[0] if rest else vectors
    turns = _versions(vectors @ first.T, ties), _versions(vectors @ second.T, ties)
    cosines = np.sum(turns[0] @ (first @ second.T) * turns[1], axis=1)
    return np.minimum(np.abs(cosines), 1)


def _versions(cosines: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Return each axis of the whole as a unit combination of a resample's axes.

    Axes are matched one to one, and an axis may mix with the matches of those it is tied with.
    """
    from scipy.optimize import linear_sum_assignment

    own, matched = linear_sum_assignment(cosines**2, maximize=True)
    allowed = np.zeros((len(ties), cosines.shape[1]), dtype=bool)
    allowed[:, matched] = ties[:, own]
    mixtures = cosines[: len(ties)] * allowed
    return mixtures * divide(1.0, np.linalg.norm(mixtures, axis=1))[:, None]


def _chance(n_dimensions: int, ties: np.ndarray, n_fits: int, rng: np.random.Generator) -> Any:
    """Return the similarity that unrelated axes exceed once in twenty times."""
    n_vectors = ties.shape[1]
    if n_dimensions > max(_FEW_DIMENSIONS, 4 * n_vectors):
        return 0.0

    def random_axes() -> np.ndarray:
        return np.linalg.qr(rng.standard_normal((max(n_dimensions, n_vectors), n_vectors)))[0].T

    draws = [
        _similarity(random_axes(), ties, [random_axes() for _ in range(n_fits)])
        for _ in range(_CHANCE_DRAWS)
    ]
    return np.quantile(draws, 0.95, axis=0)
