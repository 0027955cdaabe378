"""Pearson's test of independence between rows and columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from fastca.backends.choose import open_products
from fastca.backends.products import Weights
from fastca.base.arrays import divide
from fastca.base.errors import counted
from fastca.linalg.operator import ResidualOperator
from fastca.tables.adapters import as_table

# Cochran's rule: the χ² distribution holds if at most a fifth of the cells expect fewer than 5.
_SMALL_EXPECTED = 5
_TOLERABLE_SHARE = 0.2


@dataclass(frozen=True, repr=False)
class ChiSquared:
    """The result of `chi_squared`.

    Attributes
    ----------
    statistic, degrees_of_freedom, p_value : Pearson's χ² test, without continuity correction
    cramers_v : the strength of association, from 0 to 1
    inertia : the statistic over the table's total
    small_expected_share : the share of cells whose expected count is below 5
    """

    statistic: float
    degrees_of_freedom: int
    p_value: float
    cramers_v: float
    inertia: float
    small_expected_share: float

    def __repr__(self) -> str:
        p_value = f"= {self.p_value:.3g}" if self.p_value else "< 1e-300"
        text = (
            f"χ² = {self.statistic:,.6g} on {counted(self.degrees_of_freedom, 'degree')} of "
            f"freedom, p {p_value}, Cramér's V = {self.cramers_v:.3g}"
        )
        if self.small_expected_share > _TOLERABLE_SHARE:
            text += (
                f"\np is unreliable: {self.small_expected_share:.0%} of the cells expect "
                f"fewer than {_SMALL_EXPECTED} counts."
            )
        return text


def chi_squared(table: Any) -> ChiSquared:
    """Test whether rows and columns are independent. Empty ones do not count.

    Examples
    --------
    >>> chi_squared([[30, 15, 5], [15, 20, 15], [5, 15, 30]])
    χ² = 39 on 4 degrees of freedom, p = 6.97e-08, Cramér's V = 0.361
    """
    with open_products(as_table(table).counts) as products:
        row_totals, column_totals = products.totals()
        rows, columns = row_totals[row_totals > 0], column_totals[column_totals > 0]
        if min(len(rows), len(columns)) < 2:
            raise ValueError(
                "The χ² test needs at least two non-empty rows and columns, but the table has "
                f"{counted(len(rows), 'row')} and {counted(len(columns), 'column')} with counts"
            )
        total = float(columns.sum())
        column_masses = column_totals / total
        operator = ResidualOperator(
            products,
            Weights(divide(1 / total, np.sqrt(row_totals / total)), row_totals),
            Weights(divide(1.0, np.sqrt(column_masses)), column_masses),
        )
        inertia = float(operator.squared_norms()[1].sum())

    freedom = (len(rows) - 1) * (len(columns) - 1)
    n_small = np.searchsorted(np.sort(rows), _SMALL_EXPECTED * total / columns).sum()
    return ChiSquared(
        statistic=inertia * total,
        degrees_of_freedom=freedom,
        p_value=float(chdtrc(freedom, inertia * total)),
        cramers_v=min((inertia / (min(len(rows), len(columns)) - 1)) ** 0.5, 1.0),
        inertia=inertia,
        small_expected_share=int(n_small) / (len(rows) * len(columns)),
    )
