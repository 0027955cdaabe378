"""The cloud of individuals of a survey, before it has axes.

With p the individuals' weights in the analysed cloud, f the mean of the indicator table Z in that
cloud, and c the categories' masses in the whole sample,

    S = diag(√p) (Z − 1 fᵀ) diag(c)^-½ / Q

MCA, weights, specific MCA and class specific analysis differ only in p, f and the columns kept.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastca.backends.products import Products, Weights
from fastca.base.arrays import Array, like
from fastca.linalg.operator import ResidualOperator
from fastca.models.clouds import Side, metric_scale
from fastca.survey.codebook import CodedSurvey, average_answers, category_labels, question_numbers
from fastca.survey.indicator import burt_table


@dataclass(frozen=True, eq=False)
class _WithKnownGram(ResidualOperator):
    """Iterates on SᵀS as the Burt table gives it. The axes are still checked on the table."""

    known: Array

    @cached_property
    def fastest_dtype(self) -> Any:
        return self.xp.float64

    def gram(self, block: Array) -> Array:
        return block @ self.known


@dataclass(frozen=True, eq=False)
class SurveyCloud:
    """A coded survey with its weights, on the host.

    Attributes
    ----------
    labels, masses : of the individuals, in the whole sample
    weights : p; None where everybody counts the same
    kept : a mask of the categories that shape the axes
    sample_size : the number of individuals that tests assume
    is_class : whether the cloud is only a part of the sample
    needs_burt : whether to build SᵀS
    """

    survey: CodedSurvey
    labels: np.ndarray
    masses: np.ndarray
    weights: np.ndarray | None
    kept: np.ndarray
    sample_size: float
    is_class: bool
    needs_burt: bool
    n_jobs: int | None

    @property
    def n_questions(self) -> int:
        return len(self.survey.questions)

    @property
    def category_masses(self) -> np.ndarray:
        return self.survey.frequencies / self.n_questions

    @cached_property
    def centre(self) -> np.ndarray:
        """The average profile of the cloud."""
        return average_answers(self.survey.questions) / self.n_questions

    @cached_property
    def question_numbers(self) -> np.ndarray:
        return question_numbers(self.survey.questions)

    @property
    def n_individuals(self) -> int:
        return len(self.labels) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def most_axes(self) -> int:
        """Centring takes an axis from the individuals, and one from each question kept whole."""
        n_whole = self.n_questions - len(np.unique(self.question_numbers[~self.kept]))
        return max(min(self.n_individuals - 1, int(self.kept.sum()) - n_whole), 1)

    @cached_property
    def gram(self) -> np.ndarray:
        """SᵀS over all categories, kept or not: the standardised residuals of the Burt table."""
        gram = burt_table(self.survey.blocks, self.weights, self.n_jobs)
        gram /= self.n_questions**2 * (len(self.labels) if self.weights is None else 1)
        gram -= np.outer(self.centre, self.centre)
        gram /= np.outer(self.category_masses**0.5, self.category_masses**0.5)
        return gram

    @property
    def same_question(self) -> np.ndarray:
        """A mask of the diagonal blocks of `gram`."""
        return self.question_numbers[:, None] == self.question_numbers

    def sides(self, model: Array) -> tuple[Side, Side]:
        """Return the individuals and the categories, where the array `model` is."""

        def side(labels: np.ndarray, masses: np.ndarray, weights: np.ndarray) -> Side:
            empty = np.zeros(len(labels), dtype=bool)
            return Side(labels, *(like(values, model) for values in (masses, weights, empty)))

        masses = self.category_masses
        return (
            side(self.labels, self.masses, self.masses if self.weights is None else self.weights),
            side(category_labels(self.survey.questions), masses, masses * self.kept),
        )

    def operators(
        self, products: Products, rows: Side, columns: Side
    ) -> tuple[ResidualOperator, ResidualOperator]:
        """Return S over the kept categories, and over all."""
        n, centre = self.n_questions, like(self.centre, columns.masses)
        individuals = Weights(rows.weights**0.5 / n, rows.weights * 0 + n)
        kept, whole = Weights(metric_scale(columns), centre), Weights(columns.masses**-0.5, centre)
        if not self.needs_burt:
            return (
                ResidualOperator(products, individuals, kept),
                ResidualOperator(products, individuals, whole),
            )
        kept_gram = self.gram if self.kept.all() else self.gram * np.outer(self.kept, self.kept)
        return (
            _WithKnownGram(products, individuals, kept, like(kept_gram, centre)),
            _WithKnownGram(products, individuals, whole, like(self.gram, centre)),
        )
