"""What a fitted model of a survey offers: supplementary elements, and its summary."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fastca.backends.choose import open_products
from fastca.backends.products import Products
from fastca.base.arrays import divide, to_host
from fastca.base.errors import counted, listed, quoted
from fastca.models.base import Analysis
from fastca.models.clouds import Projection
from fastca.results.categories import Categories, by_axis
from fastca.results.points import Points
from fastca.results.summary import Summary
from fastca.survey.codebook import (
    CodedSurvey,
    Question,
    average_answers,
    category_labels,
    code_respondents,
    code_survey,
    question_numbers,
)
from fastca.survey.frames import as_frame, for_individuals, row_labels_of
from fastca.survey.indicator import indicator_matrix
from fastca.tables.adapters import is_frame
from fastca.tables.labels import label_index

_MOST_VARIABLES = 20


class SurveyModel(Analysis):
    """A subclass stores the parameters named here, and sets the attributes when it fits."""

    _side_names = ("individuals", "categories")

    exclude: Mapping[Any, Any] | None
    exclude_missing: bool
    min_frequency: float | None
    multiple: Mapping[Any, Any] | None
    keep: Any
    frequency_weights: bool

    categories_: Categories
    questions_: tuple[Question, ...]
    columns_in_: tuple[Any, ...]
    sample_size_: float
    is_class_specific_: bool
    is_weighted_: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Fit, and return a copy of the individuals' `coordinates`."""
        return self._scaled(self.fit(X, **fit_params).rows_.principal)

    def transform(self, X: Any) -> np.ndarray:
        """Return the `coordinates` of respondents with the fitted columns, in the same order."""
        check_is_fitted(self)
        frame = as_frame(X)
        unnamed = np.empty((0, frame.shape[1]))
        validate_data(self, X if is_frame(X) else unnamed, reset=False, skip_check_array=True)
        with self._open(X, frame) as products:
            return self._scaled(to_host(self._projection(products).principal()))

    def project_rows(self, X: Any) -> Points:
        """Return supplementary individuals. Columns are found by name, and others are ignored.

        A level that the model has not seen gets a warning, and counts as the average answer.
        """
        check_is_fitted(self)
        frame = as_frame(X)
        total = len(self.rows_) * len(self.questions_)
        with self._open(X, frame) as products:
            points = self._projection(products).points(row_labels_of(frame), total).to_host()
        return replace(points, singular_values=self.rows_.singular_values)

    def _open(self, X: Any, frame: pd.DataFrame) -> Products:
        fitted = self.columns_in_
        is_named = is_frame(X) or isinstance(X, Mapping | pd.Series)
        names = tuple(frame.columns)
        by_position = not is_named or (
            set(names).isdisjoint(fitted) and tuple(range(len(fitted))) in (names, fitted)
        )
        if by_position:
            if len(names) != len(fitted):
                raise ValueError(
                    f"The new data has {counted(len(names), 'column')} and the fitted data "
                    f"{len(fitted):,}. Give the same columns, or name them in both."
                )
            frame = frame.set_axis(label_index(fitted), axis=1)
        table = indicator_matrix(code_respondents(self.questions_, frame), self.n_jobs)
        return open_products(table, device=self.device, n_jobs=self.n_jobs)

    def _projection(self, products: Products) -> Projection:
        centre = average_answers(self.questions_) / len(self.questions_)
        return Projection(products, self.columns_, centre)

    def _scaled(self, principal: np.ndarray) -> np.ndarray:
        return principal / (self.rows_.singular_values if self.coordinates == "standard" else 1.0)

    def project_variables(
        self, X: Any, *, multiple: Mapping[Any, Any] | None = None, keep: Any = None
    ) -> Categories:
        """Return supplementary categorical variables of the fitted individuals.

        `X` is one variable or several. `multiple` and `keep` are as for the active ones.
        """
        check_is_fitted(self)
        rows = self.rows_
        survey = code_survey(
            for_individuals(X, rows.labels, "X"),
            multiple=multiple,
            keep=keep,
            weights=rows.masses if self.is_weighted_ else None,
            cloud_weights=rows.weights if self.is_class_specific_ else None,
        )
        frequencies = survey.frequencies
        covariances = np.empty((len(frequencies), self.n_components_))
        for axis, spread in enumerate(rows.singular_values):
            weighted = rows.weights * rows.principal[:, axis] / spread
            covariances[:, axis] = np.concatenate(
                [block.by_level(block.by_answer(weighted)) for block in survey.blocks]
            )
        points = Points(
            labels=category_labels(survey.questions),
            masses=frequencies / len(self.questions_),
            principal=covariances / frequencies[:, None] * self._supplementary_stretch(),
            squared_distances=survey.variances / frequencies**2,
            weights=np.zeros(len(frequencies)),
            empty=average_answers(survey.questions) == 0,
            singular_values=self.singular_values_,
        )
        return categories_of(survey, points, covariances, self.sample_size_)

    def _supplementary_stretch(self) -> np.ndarray | float:
        """A new row of the Burt table falls on the mean of its individuals."""
        return self.rows_.singular_values

    def project_columns(self, X: Any, **options: Any) -> Points:
        """Return the points of `project_variables`."""
        return self.project_variables(X, **options).points

    def correlations(self, X: Any) -> pd.DataFrame:
        """Return the weighted correlation of numeric variables with each axis.

        Individuals with a missing value are left out, for that variable only.
        """
        check_is_fitted(self)
        frame = for_individuals(X, self.rows_.labels, "X")
        found = [_correlations(self.rows_, _numbers(column)) for _, column in frame.items()]
        return by_axis(np.array(found), frame.columns, "variable")

    def summary(self, n_axes: int = 5, n_points: int = 5) -> Summary:
        """Describe every axis, and for the first `n_axes` the variables and the poles."""
        summary = super().summary(n_axes, n_points)
        if self.n_components_:
            poles = summary.tables.pop("Poles")
            summary.tables["Variables"] = self.categories_.variables_table(n_axes, _MOST_VARIABLES)
            summary.tables["Poles"] = poles[poles.pop("side") == self._side_names[1]]
        return summary

    def _facts(self) -> list[str]:
        sizes, solver = super()._facts()
        facts = [f"{counted(len(self.questions_), 'variable')}; {sizes}", solver]
        if self.is_weighted_:
            kind = "frequency" if self.frequency_weights else "sampling"
            facts.append(f"Weighted ({kind} weights): tests take n = {self.sample_size_:,.10g}")
        excluded = self.columns_.labels[~self.columns_.active]
        if len(excluded):
            amount = counted(len(excluded), "category", "categories")
            facts.append(f"Specific analysis, without {amount}: {listed(excluded)}")
        if self.is_class_specific_:
            amount = counted(int(self.rows_.active.sum()), "individual")
            facts.append(f"Class specific analysis of {amount}; the others are projected")
        return facts


def categories_of(
    survey: CodedSurvey, points: Points, covariances: np.ndarray, sample_size: float
) -> Categories:
    questions = survey.questions
    return Categories(
        points=points,
        variables=tuple(question.name for question in questions),
        variable_numbers=question_numbers(questions),
        frequencies=average_answers(questions),
        variances=survey.variances,
        covariances=covariances,
        sample_size=sample_size,
    )


def _numbers(column: pd.Series) -> np.ndarray:
    try:
        values = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {quoted(column.name)} is not numeric ({error}). "
            "Categorical variables go to project_variables."
        ) from None
    if np.isinf(values).any():
        raise ValueError(f"Column {quoted(column.name)} holds an infinite value")
    return values


def _correlations(rows: Points, values: np.ndarray) -> np.ndarray:
    """Return Pearson's r with each axis; NaN for a variable that does not vary."""
    known = rows.active & ~np.isnan(values)
    weights, values, axes = rows.weights[known], values[known], rows.principal[known]
    if len(values) < 2 or not np.ptp(values):
        return np.full(axes.shape[1], np.nan)
    weights /= weights.sum()
    values = values - weights @ values
    axes -= weights @ axes
    spreads = np.sqrt((weights @ values**2) * (weights @ axes**2))
    return divide((weights * values) @ axes, spreads)
