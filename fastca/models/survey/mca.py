"""Multiple correspondence analysis."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.arrays import divide
from fastca.base.checks import expect
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.svd import Decomposition
from fastca.models.survey.cloud import SurveyCloud
from fastca.models.survey.fitting import (
    Rescaling,
    Solution,
    SurveyAnalysis,
    without_diagonal_blocks,
)

METHODS = ("indicator", "burt", "adjusted")

# The corrected rates need every eigenvalue, whose cost is cubic in the number of categories.
_RATES_UP_TO = 2_000
_DIRECT_UP_TO = 600
# An eigenvalue within this of 1/Q, relatively, is not above it.
_ROUNDING = 1e-10


class MCA(SurveyAnalysis):
    """Multiple correspondence analysis: the CA of a sparse table of individuals × categories.

    Every column is categorical, integers included. A missing answer is the level "(missing)".

    Parameters
    ----------
    n_components : int or None, default 2
        Axes to find; None asks for all. "adjusted" keeps only those with λ > 1/Q.
    method : {"indicator", "burt", "adjusted"}, default "indicator"
        The scale of the categories and of the inertia. Individuals are the same under all three.
    exclude : dict, optional
        Specific MCA: `{"variable": ["level", ...]}` do not shape the axes. None names the
        missing answer.
    exclude_missing : bool, default False
        Exclude the missing answers of every variable.
    min_frequency : float or int, optional
        Exclude the levels that less than this share, or number, of the individuals chose.
    multiple : dict, optional
        Multiple-answer questions: `{"column": ";"}` for a delimited string, and
        `{"name": ["column", ...]}` for a set of 0/1 columns. A list in each cell needs no entry.
    keep : list or True, optional
        Columns to analyse although they have nearly one level for each row; True keeps all.
    frequency_weights : bool, default False
        Whether `sample_weight` counts identical respondents, so that tests take n = Σ weights.
    coordinates : {"principal", "standard"}, default "principal"
        What `transform` returns.
    solver, tol, device, random_state, max_iter, n_jobs, progress
        As in `CA`.

    Attributes
    ----------
    rows_, columns_ : Points
        The individuals, and the categories, labelled "variable:level". Both include those that
        did not shape the axes.
    categories_ : Categories
        The categories' v-tests, and each variable's contributions and η².
    singular_values_, eigenvalues_, explained_inertia_ratio_, total_inertia_
        Those of `method`. `rows_.singular_values` are always the indicator table's.
    benzecri_rates_, greenacre_rates_ : (n_components_,)
        The corrected shares of inertia, however many axes are kept; 0 where λ ≤ 1/Q. NaN where
        they are not defined, and under "indicator" for more than 2,000 categories.
    sample_size_ : float
        The number of individuals that tests assume.

    Examples
    --------
    >>> answers = [["tea", "sweet"], ["tea", "sweet"], ["coffee", "plain"], ["coffee", "sweet"]]
    >>> MCA(1).fit(answers).columns_.labels.tolist()
    ['0:coffee', '0:tea', '1:plain', '1:sweet']
    """

    benzecri_rates_: np.ndarray
    greenacre_rates_: np.ndarray
    method_: str

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        method: str = "indicator",
        exclude: Mapping[Any, Any] | None = None,
        exclude_missing: bool = False,
        min_frequency: float | None = None,
        multiple: Mapping[Any, Any] | None = None,
        keep: Any = None,
        frequency_weights: bool = False,
        coordinates: str = "principal",
        solver: str = "auto",
        tol: float = 1e-5,
        device: str | None = None,
        random_state: Any = 0,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.exclude = exclude
        self.exclude_missing = exclude_missing
        self.min_frequency = min_frequency
        self.multiple = multiple
        self.keep = keep
        self.frequency_weights = frequency_weights
        self.coordinates = coordinates
        self.solver = solver
        self.tol = tol
        self.device = device
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def _check_parameters(self) -> None:
        super()._check_parameters()
        expect(self.method in METHODS, "method", self.method, f"one of {METHODS}")

    def _needs_burt(self, n_categories: int) -> bool:
        return self.method != "indicator" or n_categories <= _RATES_UP_TO

    def _solve(self, operator: ResidualOperator, cloud: SurveyCloud) -> Solution:
        if self.method == "adjusted" and (cloud.is_class or cloud.n_questions < 2):
            raise ValueError(
                "method='adjusted' needs two variables or more, and no subcloud. "
                "Use method='indicator'."
            )
        settings = copy(self)
        if self.solver == "auto" and len(cloud.kept) <= _DIRECT_UP_TO:
            settings.solver = "direct"  # With the Burt table at hand, it takes no further pass.
        svd = settings._decompose(operator, cloud.most_axes)
        eigenvalues, rescaling = svd.singular_values**2, None
        if self.method == "burt":
            distances = cloud.gram**2 @ cloud.kept / cloud.category_masses
            rescaling = Rescaling(eigenvalues, distances, cloud.gram)
        elif self.method == "adjusted":
            adjusted = _adjusted(eigenvalues, cloud.n_questions)
            svd = _first_axes(svd, int(np.count_nonzero(adjusted)))
            rescaling = without_diagonal_blocks(cloud, adjusted[adjusted > 0] ** 0.5)
        benzecri, greenacre = _corrected_rates(svd.singular_values**2, cloud)
        fitted = {"benzecri_rates_": benzecri, "greenacre_rates_": greenacre}
        return Solution(svd, rescaling, {**fitted, "method_": self.method})

    def _supplementary_stretch(self) -> np.ndarray | float:
        return 1.0 if self.method_ == "indicator" else super()._supplementary_stretch()

    @property
    def _title(self) -> str:  # type: ignore[override]
        table = {"indicator": "indicator table", "burt": "Burt table", "adjusted": "adjusted"}
        return f"Multiple correspondence analysis ({table[self.method_]})"

    def axes_frame(self) -> pd.DataFrame:
        """Return a row for each axis: its inertia, its corrected rates and its effective points."""
        frame = super().axes_frame()
        at = frame.columns.get_loc("cumulative_inertia_ratio") + 1
        frame.insert(at, "greenacre_rate", self.greenacre_rates_)
        frame.insert(at, "benzecri_rate", self.benzecri_rates_)
        return frame

    def _axes_table(self) -> pd.DataFrame:
        table = super()._axes_table().iloc[:, :5]
        rates = {"Benzécri": self.benzecri_rates_, "Greenacre": self.greenacre_rates_}
        for name, shares in rates.items():
            if not np.isnan(shares).any():
                table[name] = list(map("{:.2%}".format, shares))
        return table

    def _facts(self) -> list[str]:
        facts = super()._facts()
        if self.method_ == "indicator" and len(self.columns_) > _RATES_UP_TO:
            facts.append(
                f"For corrected rates of over {_RATES_UP_TO:,} categories, use method='adjusted'"
            )
        return facts


def _adjusted(eigenvalues: np.ndarray, n_questions: int) -> np.ndarray:
    """Return (Q / (Q − 1))² (λ − 1/Q)² for λ above 1/Q, and 0 for the others."""
    excess = n_questions * eigenvalues - 1
    return np.where(excess > _ROUNDING, excess / (n_questions - 1), 0) ** 2


def _first_axes(svd: Decomposition, n: int) -> Decomposition:
    return replace(
        svd,
        singular_values=svd.singular_values[:n],
        left=svd.left[:n, :],
        right=svd.right[:n, :],
        residuals=svd.residuals[:n],
    )


def _corrected_rates(eigenvalues: np.ndarray, cloud: SurveyCloud) -> tuple[np.ndarray, np.ndarray]:
    """Return Benzécri's and Greenacre's rates, whose totals are over all the axes."""
    unknown, n = np.full(len(eigenvalues), np.nan), cloud.n_questions
    if n < 2 or not cloud.needs_burt:
        return unknown, unknown.copy()
    kept = np.ix_(cloud.kept, cloud.kept)
    gram, adjusted = cloud.gram[kept], _adjusted(eigenvalues, n)
    benzecri = divide(adjusted, np.asarray(_adjusted(np.linalg.eigvalsh(gram), n).sum()))
    if cloud.is_class:
        # In a class, a question alone can hold more than 1/Q, so these rates could pass 100%.
        return benzecri, unknown
    between_questions = np.sum(gram[~cloud.same_question[kept]] ** 2)
    return benzecri, divide(adjusted, np.asarray(n / (n - 1) * between_questions))
