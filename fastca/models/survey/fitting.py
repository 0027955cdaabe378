"""What MCA and joint CA share in fitting: from answers to a cloud, and from axes to points."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fastca.backends.choose import open_products
from fastca.base.arrays import like, to_host
from fastca.base.checks import expect, is_number
from fastca.base.errors import counted, listed
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.svd import Decomposition
from fastca.models.clouds import active_clouds, singular_vectors, with_inactive_projected
from fastca.models.survey.cloud import SurveyCloud
from fastca.models.survey.fitted import SurveyModel, categories_of
from fastca.results.points import Points
from fastca.survey.codebook import code_survey
from fastca.survey.exclusion import excluded_categories
from fastca.survey.frames import NOTES, as_frame, one_each, row_labels_of
from fastca.survey.indicator import indicator_matrix

# An axis is called the work of rare levels if those under this share build half of it.
_RARE = 0.02


class Rescaling(NamedTuple):
    """How a method that starts from the Burt table shows the categories.

    `transition` turns the axes' unit vectors into those of the excluded categories, times σ.
    """

    singular_values: np.ndarray
    squared_distances: np.ndarray
    transition: np.ndarray


@dataclass(frozen=True, eq=False)
class Solution:
    """Axes of the cloud of individuals, and the fitted attributes of the method that chose them."""

    svd: Decomposition
    rescaling: Rescaling | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


class SurveyAnalysis(SurveyModel):
    """The base of `MCA` and `JointCA`. A subclass supplies `_needs_burt` and `_solve`."""

    def _needs_burt(self, n_categories: int) -> bool:
        return True

    def _solve(self, operator: ResidualOperator, cloud: SurveyCloud) -> Solution:
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any = None, *, sample_weight: Any = None, subcloud: Any = None
    ) -> Self:
        """Analyse a data frame, an array or nested lists, with a row for each respondent.

        `subcloud`, a boolean mask of the rows, asks for class specific analysis: the axes of those
        individuals, in the metric of the whole sample. The others are projected.
        """
        self._check_parameters()
        frame = as_frame(X)
        cloud = self._cloud(X, frame, sample_weight, subcloud)
        table = indicator_matrix(cloud.survey.blocks, self.n_jobs)
        with open_products(table, device=self.device, n_jobs=self.n_jobs) as products:
            sides = cloud.sides(products.totals()[1])
            operator, whole = cloud.operators(products, *sides)
            solution = self._solve(operator, cloud)
            rows, columns = active_clouds(operator, solution.svd, *sides)
            centre = like(cloud.centre, columns.masses)
            rows = with_inactive_projected(products, rows, columns, centre).to_host()
            pulls = to_host(whole.gram(singular_vectors(columns))).T
            device = products.device

        # Sᵀ S v / σ is a category's covariance with the standard coordinates, over Q √c.
        scales = cloud.n_questions * cloud.category_masses[:, None] ** 0.5
        covariances = pulls * scales / rows.singular_values
        columns = _all_categories(columns.to_host(), cloud, covariances, solution.rescaling)
        self._keep(rows, columns, solution.svd, device)
        self.__dict__.update(solution.attributes)
        self.questions_, self.sample_size_ = cloud.survey.questions, cloud.sample_size
        self.categories_ = categories_of(cloud.survey, columns, covariances, cloud.sample_size)
        self.is_class_specific_, self.is_weighted_ = cloud.is_class, sample_weight is not None
        self.notes_ = (*frame.attrs.get(NOTES, ()), *_rare_level_notes(columns, cloud))
        self.columns_in_ = tuple(frame.columns)
        self._keep_feature_names(X, frame.shape[1])
        return self

    def _cloud(self, X: Any, frame: pd.DataFrame, sample_weight: Any, subcloud: Any) -> SurveyCloud:
        labels = row_labels_of(frame)
        given = np.ones(len(frame))
        if sample_weight is not None:
            given = _checked_weights(one_each(sample_weight, X, labels, "sample_weight"), labels)
        inside = given
        if subcloud is not None:
            inside = given * _checked_mask(one_each(subcloud, X, labels, "subcloud"))
        if (n_inside := np.count_nonzero(inside)) < 2:
            raise ValueError(
                "The analysis needs at least two individuals of non-zero weight"
                f"{'' if subcloud is None else ' in the subcloud'}, but has {n_inside} "
                f"(n_samples={len(frame)})"
            )
        masses = _shares(given)
        weights = None if sample_weight is None else masses
        cloud_weights = None if subcloud is None else _shares(inside)
        survey = code_survey(
            frame,
            multiple=self.multiple,
            keep=self.keep,
            weights=weights,
            cloud_weights=cloud_weights,
        )
        size_of = np.sum if self.frequency_weights else np.count_nonzero
        least = self.min_frequency or 0
        least_share = least / size_of(given) if isinstance(least, Integral) else least
        kept = ~excluded_categories(survey, self.exclude or {}, self.exclude_missing, least_share)
        if not kept.any():
            raise ValueError("Every category is excluded. Check exclude and min_frequency.")
        return SurveyCloud(
            survey=survey,
            labels=labels,
            masses=masses,
            weights=weights if subcloud is None else cloud_weights,
            kept=kept,
            sample_size=float(size_of(inside)),
            is_class=subcloud is not None,
            needs_burt=self._needs_burt(len(kept)),
            n_jobs=self.n_jobs,
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name, example in ("exclude", "{'q1': ['other']}"), ("multiple", "{'q2': ';'}"):
            value = getattr(self, name)
            expect(isinstance(value, Mapping | None), name, value, f"a dict such as {example}")
        for name in "exclude_missing", "frequency_weights":
            value = getattr(self, name)
            expect(isinstance(value, bool | np.bool_), name, value, "True or False")
        least = self.min_frequency
        most = np.inf if is_number(least, Integral) else 1
        expect(
            least is None or (is_number(least) and 0 <= least < most),
            "min_frequency",
            least,
            "a share below 1, a whole number of respondents, or None",
        )


def _shares(weights: np.ndarray) -> np.ndarray:
    scaled = weights / weights.max()
    return scaled / scaled.sum()


def _checked_weights(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    weights = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=np.float64)
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise ValueError(
            f"sample_weight must hold finite numbers from 0 up, but has {listed(values[bad], 3)} "
            f"for {listed(labels[bad], 3)}"
        )
    return weights


def _checked_mask(values: np.ndarray) -> np.ndarray:
    if pd.api.types.infer_dtype(values, skipna=False) != "boolean":
        raise ValueError(
            "subcloud must be True or False for each row, such as frame['sex'] == 'woman', "
            f"but holds {listed(pd.unique(values), 3)}"
        )
    return values.astype(bool)


def _all_categories(
    columns: Points, cloud: SurveyCloud, covariances: np.ndarray, rescaling: Rescaling | None
) -> Points:
    """Put the categories on the method's scale, with the excluded ones as supplementary points."""
    frequencies = cloud.survey.frequencies
    if rescaling is None:
        values, excluded = columns.singular_values, covariances / frequencies[:, None]
        distances = cloud.survey.variances / frequencies**2
    else:
        values, distances, transition = rescaling
        excluded = transition @ singular_vectors(columns).T / columns.masses[:, None] ** 0.5
    principal = np.where(cloud.kept[:, None], columns.standard * values, excluded)
    return replace(
        columns, principal=principal, squared_distances=distances, singular_values=values
    )


def without_diagonal_blocks(cloud: SurveyCloud, singular_values: np.ndarray) -> Rescaling:
    """Describe each category by the other questions alone."""
    factor = cloud.n_questions / (cloud.n_questions - 1)
    others = np.where(cloud.same_question, 0, cloud.gram)
    distances = factor * (others**2 @ cloud.kept) / cloud.category_masses
    return Rescaling(singular_values, distances, factor * others)


def _rare_level_notes(columns: Points, cloud: SurveyCloud) -> list[str]:
    rare = np.flatnonzero((cloud.survey.chosen_by < _RARE) & cloud.kept)
    shares = columns.take(rare).contributions[:, :2]
    axes = np.flatnonzero(shares.sum(axis=0) > 0.5)
    if not len(axes) or len(rare) > cloud.kept.sum() / 2:
        return []
    names = columns.labels[rare[np.argsort(-shares[:, axes].sum(axis=1))]]
    return [
        f"Most of {'axes 1 and 2' if len(axes) == 2 else f'axis {axes[0] + 1}'} comes from "
        f"{counted(len(rare), 'level')} that under {_RARE:.0%} of the individuals chose: "
        f"{listed(names, 3)}. To see past that, set min_frequency (--min-frequency) to 0.05."
    ]
