"""Joint correspondence analysis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fastca.backends.team import Team
from fastca.base.arrays import divide, to_host
from fastca.base.checks import expect, is_count
from fastca.base.errors import ConvergenceError, counted
from fastca.base.progress import progress_bar
from fastca.linalg.completion import Completion, complete
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.svd import Decomposition
from fastca.models.survey.cloud import SurveyCloud
from fastca.models.survey.fitting import Solution, SurveyAnalysis, without_diagonal_blocks

# An axis under this many times `tol` is what the iteration had yet to remove.
_NULL_AXIS = 100


class JointCA(SurveyAnalysis):
    """Joint correspondence analysis: the best fit to the crosstabs between different variables.

    The Burt table's diagonal blocks are replaced by their fitted values until nothing changes.
    Solutions of different rank are not nested, and the axes have no percentages of their own.

    Parameters
    ----------
    n_components : int, default 2
        The rank of the fit.
    tol : float, default 1e-11
        The iteration stops when a step changes the residuals by this share of their norm.
    max_iter : int, default 5000
        Most steps. `ConvergenceError` is raised if they do not reach `tol`.
    exclude, exclude_missing, min_frequency, multiple, keep, frequency_weights, coordinates
        As in `MCA`.
    device, n_jobs, progress
        As in `CA`.

    Attributes
    ----------
    rows_, columns_, categories_, singular_values_, eigenvalues_, sample_size_
        As in `MCA`. `explained_inertia_ratio_` is NaN.
    off_diagonal_explained_ : float
        The share of the inertia between different variables that the whole solution explains.
    total_inertia_ : float
        Of the updated Burt table, including its fitted diagonal blocks.
    block_inertia_ : (n_variables, n_variables)
        That total, by pair of variables.
    solution_contributions_, solution_qualities_ : (n_categories,)
        Each category's share of the explained inertia, and how much of its own is explained.
    updated_burt_table_ : (n_categories, n_categories)
        In counts. Fitted cells can be negative.
    """

    _title = "Joint correspondence analysis"
    solver = "direct"

    off_diagonal_explained_: float

    def __init__(
        self,
        n_components: int = 2,
        *,
        tol: float = 1e-11,
        max_iter: int = 5000,
        exclude: Mapping[Any, Any] | None = None,
        exclude_missing: bool = False,
        min_frequency: float | None = None,
        multiple: Mapping[Any, Any] | None = None,
        keep: Any = None,
        frequency_weights: bool = False,
        coordinates: str = "principal",
        device: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.exclude = exclude
        self.exclude_missing = exclude_missing
        self.min_frequency = min_frequency
        self.multiple = multiple
        self.keep = keep
        self.frequency_weights = frequency_weights
        self.coordinates = coordinates
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def explained_inertia_ratio_(self) -> np.ndarray:
        return np.full(self.n_components_, np.nan)

    def _check_parameters(self) -> None:
        for name in "n_components", "max_iter":
            value = getattr(self, name)
            expect(is_count(value), name, value, "a positive integer")
        super()._check_parameters()

    def _solve(self, operator: ResidualOperator, cloud: SurveyCloud) -> Solution:
        if len(np.unique(cloud.question_numbers[cloud.kept])) < 2:
            raise ValueError("Joint CA needs two variables or more (n_features=1)")
        kept = np.ix_(cloud.kept, cloud.kept)
        found = self._iterate(cloud.gram[kept], cloud.same_question[kept], cloud.most_axes)
        is_real = found.values > max(_NULL_AXIS * self.tol, 1e-12)
        values, vectors = found.values[is_real], np.zeros((is_real.sum(), len(cloud.kept)))
        vectors[:, cloud.kept] = found.vectors[is_real]
        updated = cloud.gram.copy()
        updated[kept] = found.matrix

        # The individuals are projected, so their spread on an axis is not the categories'.
        right = operator.upload(vectors)
        left = operator.times(right)
        spreads = operator.xp.vecdot(left, left) ** 0.5
        left /= spreads[:, None]
        changes = np.full(len(values), found.change)
        svd = Decomposition(to_host(spreads), left, right, changes, found.n_steps, "joint")
        rescaling = without_diagonal_blocks(cloud, values)
        distances = updated**2 @ cloud.kept / cloud.category_masses
        rescaling.squared_distances[cloud.kept] = distances[cloud.kept]
        return Solution(svd, rescaling, _diagnostics(cloud, updated, values, vectors))

    def _iterate(self, gram: np.ndarray, free: np.ndarray, most_axes: int) -> Completion:
        rank = min(self.n_components or most_axes, most_axes)
        # Thousands of small decompositions run several times as fast on one BLAS thread.
        with progress_bar("Fitting", self.progress, unit=" rounds") as bar, Team(1).at_work():

            def on_step(change: float) -> None:
                bar.set_postfix_str(f"change {change:.0e}, aiming at {self.tol:g}", refresh=False)
                bar.update()

            try:
                return complete(gram, free, rank, self.tol, self.max_iter or 1, on_step)
            except ConvergenceError as error:
                raise ConvergenceError(
                    f"Joint CA did not converge. {error} An axis that describes a single variable "
                    "grows without end: ask for fewer axes, or use MCA(method='adjusted'). If the "
                    "change is nearly small enough, raise max_iter."
                ) from None

    def _axes_table(self) -> pd.DataFrame:
        return super()._axes_table().iloc[:, :3]

    def _facts(self) -> list[str]:
        sizes, _, *others = super()._facts()
        return [
            sizes,
            f"The axes together explain {self.off_diagonal_explained_:.2%} of the inertia between "
            "variables",
            f"Converged after {counted(self.n_iter_, 'step')}; projected on {self.device_}",
            *others,
        ]


def _diagnostics(
    cloud: SurveyCloud, updated: np.ndarray, values: np.ndarray, vectors: np.ndarray
) -> dict[str, Any]:
    squares = updated**2 * np.outer(cloud.kept, cloud.kept)
    within = np.sum(squares, axis=1, where=cloud.same_question)
    between, explained = squares.sum(axis=1) - within, values**2 @ vectors**2 - within
    starts = np.searchsorted(cloud.question_numbers, np.arange(cloud.n_questions))
    roots = cloud.category_masses**0.5
    shares = updated * np.outer(roots, roots) + np.outer(cloud.centre, cloud.centre)
    return {
        "off_diagonal_explained_": float(divide(explained.sum(), np.asarray(between.sum()))),
        "block_inertia_": np.add.reduceat(np.add.reduceat(squares, starts), starts, axis=1),
        "solution_contributions_": divide(explained, np.asarray(explained.sum())),
        "solution_qualities_": divide(explained, between),
        "updated_burt_table_": shares * cloud.sample_size * cloud.n_questions**2,
    }
