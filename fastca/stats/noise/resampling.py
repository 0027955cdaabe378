"""Whether other rows of the same kind would give the same axes."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from fastca.base.arrays import to_host
from fastca.base.checks import check_count
from fastca.results.scalings import check_has_axes
from fastca.stats.grouping import Grouping, fitted_groups
from fastca.stats.inputs import fitted_table
from fastca.stats.noise.matching import Axes, Comparison, by_random_axes, near_ties
from fastca.stats.noise.refit import refit, rounds
from fastca.tables.adapters import as_table

_METHODS = ("split-half", "bootstrap")
# Resamples get spare axes, so that the last axis may trade places with those after it.
_SPARE_AXES = 2
_STABLE = 0.7
_WEAK = 0.3
# In simulated noise over n columns, the halves' axes have a mean cosine of up to about 3 / √n.
# A normal vector over n columns has n / 3 effective ones.
_NOISE_TIMES_ROOT_COLUMNS = 4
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
    resampled versions (`similarity`), the axes that it is `tied_with` and may turn into, whether
    it is `above_noise`, and whether its columns' coordinates are also precise: `stable`.
    """
    if method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, got {method!r}")
    check_count(n_resamples, "n_resamples")
    sampler = _Sampler(model, table, groups)
    rng, n_axes = np.random.default_rng(random_state), model.n_components_
    check_has_axes(n_axes)

    n_vectors = n_axes + _SPARE_AXES
    whole = Axes.of(sampler.fit(model, sampler.members, n_vectors))
    comparisons = []
    for _ in rounds(model, "Resampling", n_resamples):
        samples = sampler.halves(rng) if method == "split-half" else [sampler.bootstrap(rng)]
        fits = (sampler.fit(model, sample, n_vectors) for sample in samples)
        comparisons.append(Comparison(whole, [Axes.of(fit) for fit in fits]))
    ties = near_ties(whole.values, comparisons)[:n_axes]
    similarities = np.array([comparison.similarities(ties) for comparison in comparisons])

    means = similarities.mean(axis=0)
    n_dimensions = min(int(to_host(model.columns_.active).sum()), len(model.columns_) - 1)
    # Two halves differ by twice the angle between a bootstrap sample and the whole.
    levels = means if method == "split-half" else 2 * means**2 - 1
    beats_random_axes = levels > by_random_axes(n_dimensions, ties, rng) + 1e-9
    spread = np.minimum(3 / np.sum(whole.vectors[:n_axes] ** 4, axis=1), n_dimensions)
    noise_levels = np.clip(_NOISE_TIMES_ROOT_COLUMNS / np.sqrt(spread), _WEAK, _STABLE)
    np.fill_diagonal(ties, False)
    return pd.DataFrame(
        {
            "axis": np.arange(1, n_axes + 1),
            "singular_value": to_host(model.singular_values_),
            "similarity": means,
            "lowest": similarities.min(axis=0),
            "tied_with": [tuple((np.flatnonzero(row) + 1).tolist()) for row in ties],
            "above_noise": beats_random_axes & (levels >= noise_levels),
            "stable": beats_random_axes & (levels >= _STABLE),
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
            table = as_table(table)
            self._counts = table.counts
            grouping = Grouping.of(groups, table)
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
