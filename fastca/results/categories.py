"""The categories of some variables, and how each relates to the cloud of individuals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.arrays import divide
from fastca.base.ranking import largest
from fastca.results.colours import GROUP_COLOURS
from fastca.results.layers import Layer
from fastca.results.points import Points
from fastca.results.wording import short_label
from fastca.tables.labels import label_index, positions_of

# Below this, the variance of a column of the indicator table is rounding error.
_NO_VARIANCE = 1e-15
_COLOURED_OF_MANY = 14


@dataclass(frozen=True, eq=False, repr=False)
class Categories:
    """Categories, by variable and then level. Tests and η² are the same under every method.

    Attributes
    ----------
    points : their positions, contributions and cos²
    variables : the variables' names
    variable_numbers : (n_categories,) each category's position in `variables`
    frequencies : (n_categories,) the mean of its indicator column in the analysed cloud
    variances : (n_categories,) that column's variance
    covariances : (n_categories, n_axes) its covariance with the individuals' standard coordinates
    sample_size : the number of individuals that the tests assume
    """

    points: Points
    variables: tuple[Any, ...]
    variable_numbers: np.ndarray
    frequencies: np.ndarray
    variances: np.ndarray
    covariances: np.ndarray
    sample_size: float

    @property
    def variable_names(self) -> np.ndarray:
        """Each category's variable."""
        return np.fromiter(self.variables, object)[self.variable_numbers]

    @property
    def correlations(self) -> np.ndarray:
        """Of having chosen the category with each axis. Squared, it is the indicator cos²."""
        spreads = np.sqrt(np.where(self.variances > _NO_VARIANCE, self.variances, 0))
        return np.clip(divide(self.covariances, spreads[:, None]), -1, 1)

    @property
    def v_tests(self) -> np.ndarray:
        """How far the category's individuals lie from the centre, in standard errors."""
        return self.correlations * np.sqrt(max(self.sample_size - 1, 0))

    @property
    def eta2(self) -> pd.DataFrame:
        """For each variable and axis, the share of the variance that lies between its levels."""
        return self._by_variable(divide(self.covariances**2, self.frequencies[:, None]))

    @property
    def contributions(self) -> pd.DataFrame:
        """Each variable's share of each axis's inertia."""
        return self._by_variable(self.points.contributions)

    def _by_variable(self, values: np.ndarray) -> pd.DataFrame:
        starts = np.searchsorted(self.variable_numbers, np.arange(len(self.variables)))
        return by_axis(np.add.reduceat(values, starts), self.variables, "variable")

    def to_frame(self) -> pd.DataFrame:
        """Return the points' frame, with each category's variable, frequency and v-tests."""
        frame = self.points.to_frame()
        frame.insert(0, "variable", self.variable_names)
        frame.insert(1, "frequency", self.frequencies)
        tests = by_axis(self.v_tests, frame.index, "label").add_prefix("v_test_")
        return pd.concat([frame, tests.set_axis(frame.index)], axis=1)

    def variables_frame(self) -> pd.DataFrame:
        """Return a row for each variable, with its contributions and η²."""
        parts = self.contributions.add_prefix("contribution_"), self.eta2.add_prefix("eta2_")
        return pd.concat(parts, axis=1).rename_axis(columns=None)

    def variables_table(self, n_axes: int, most: int) -> pd.DataFrame:
        """Return, as text, the variables with the largest η² on the first axes."""
        eta2, shares = self.eta2.iloc[:, :n_axes], self.contributions.iloc[:, :n_axes]
        table = eta2.map("{:.3f}".format).add_prefix("η² ")
        if self.points.active.any():
            table = table.join(shares.map("{:.1%}".format).add_prefix("contrib. "))
        table = table.iloc[largest(eta2.to_numpy().sum(axis=1), most)].rename(index=short_label)
        heading = "variable" if len(eta2) <= most else f"variable ({most} of {len(eta2):,})"
        return table.rename_axis(index=heading, columns=None).reset_index()

    def layer(self, variables: Any = None) -> Layer:
        """Return the categories as a map shows them: by variable, without the excluded ones."""
        is_active = self.points.active.any()
        shown = self.points.active if is_active else ~self.points.empty
        if variables is not None:
            chosen = positions_of(variables, np.fromiter(self.variables, object), "variables")
            shown = shown & np.isin(self.variable_numbers, chosen)
        name = "Categories" if is_active else "Supplementary"
        groups, numbers = self.variable_names[shown], self.variable_numbers[shown]
        if len(present := np.unique(numbers)) > len(GROUP_COLOURS):
            # Too many for a colour each: those that tell most about the first axes get one.
            strengths = self.eta2.to_numpy()[present, :2].sum(axis=1)
            groups[~np.isin(numbers, present[largest(strengths, _COLOURED_OF_MANY)])] = None
        in_order = pd.Categorical.from_codes(*pd.factorize(groups))
        return Layer(self.points.take(shown), "columns", name, in_order)

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Categories(n_categories={len(self):,}, n_variables={len(self.variables):,})"


def by_axis(values: np.ndarray, labels: Any, name: str) -> pd.DataFrame:
    """Return a frame with a row for each label and a column for each axis, numbered from 1."""
    axes = pd.RangeIndex(1, values.shape[1] + 1, name="axis")
    return pd.DataFrame(values, label_index(labels, name), axes)
