"""What the report says of a survey: its variables, its categories and its groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.ranking import largest
from fastca.report.sections import Section
from fastca.results.categories import Categories
from fastca.results.layers import Layer
from fastca.stats.structured import Groups

_AXES = 4
_MOST_LINES = 60


def layers(model: Any) -> list[Layer]:
    """Return the individuals, behind the categories."""
    rows = model.rows_
    individuals = Layer(rows.take(rows.active), "rows", "Individuals", role="background")
    return [individuals, model.categories_.layer()]


def sections(model: Any, table: Any = None) -> list[Section]:
    """Return the active variables and their categories."""
    if not model.n_components_:
        return []
    categories = model.categories_
    variables = Section(
        "Variables",
        "η² is the share of an axis's variance that lies between a variable's levels. "
        "A contribution is the variable's part in building the axis.",
        {"": categories.variables_table(_AXES, _MOST_LINES)},
    )
    note = (
        "The position of each category on the axes, and its v-test: how many standard errors its "
        "individuals lie from the centre. These categories built the axes, so their v-tests "
        "describe, and test nothing."
    )
    return [variables, Section("Categories", note, {"": _categories_table(categories)})]


def supplementary_sections(
    categories: Categories | None, correlations: pd.DataFrame | None
) -> list[Section]:
    """Return a section on the supplementary variables, if there are any."""
    tables = {}
    if categories is not None:
        tables["Categories"] = _categories_table(categories)
        tables["Variables"] = categories.variables_table(_AXES, _MOST_LINES)
    if correlations is not None:
        tables["Correlations of numeric variables"] = _first_axes(correlations)
    note = (
        "These did not shape the axes. A v-test beyond ±2 is unlikely by chance; in a large "
        "sample nearly all are, so look at the position and at η² too."
    )
    return [Section("Supplementary variables", note, tables)] if tables else []


def group_section(groups: Groups) -> Section:
    """Return how these groups divide the cloud of individuals."""

    def by_axis(tests: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        first = tests[tests["axis"] <= _AXES]
        wide = first.pivot_table("statistic", list(names), "axis", sort=False)
        return _first_axes(wide)

    means = _first_axes(
        pd.DataFrame(groups.means, pd.Index(groups.labels, name="group")).rename(
            columns=lambda at: at + 1
        )
    )
    means.insert(0, "size", groups.sizes.round())
    tables = {
        "Variance": _first_axes(groups.decomposition()).rename(index={"eta2": "η²"}),
        "Means": means,
        "Typicality": by_axis(groups.typicality(), ["group"]),
    }
    if 1 < len(groups) <= 12:
        tables["Homogeneity"] = by_axis(groups.homogeneity(), ["group", "other"])
    note = (
        "Each axis's variance lies between the groups or within them. Typicality compares a group "
        "with the whole cloud, and homogeneity two groups: beyond ±2 is unlikely by chance."
    )
    return Section(f"Groups by {' × '.join(groups.factors)}", note, tables)


def _first_axes(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, :_AXES].add_prefix("axis ").rename_axis(columns=None)


def _categories_table(categories: Categories) -> pd.DataFrame:
    """Return every category, or of many those that lie out most surely, in their order."""
    points, tests = categories.points, categories.v_tests[:, :_AXES]
    shown = np.sort(largest(np.abs(tests).max(axis=1), _MOST_LINES))
    heading = "category"
    if len(shown) < len(points):
        heading += f" (the {len(shown)} of {len(points):,} with the largest v-tests)"
    excluded = ~points.active & points.active.any()
    columns = {"frequency": list(map("{:.1%}".format, categories.frequencies[shown]))}
    for axis in range(tests.shape[1]):
        columns[f"axis {axis + 1}"] = points.principal[shown, axis]
    for axis in range(tests.shape[1]):
        columns[f"v-test {axis + 1}"] = tests[shown, axis]
    labels = np.where(excluded, points.labels + " (excluded)", points.labels)[shown]
    return pd.DataFrame(columns, pd.Index(labels, name=heading))
