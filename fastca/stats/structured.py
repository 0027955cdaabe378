"""Structured data analysis: how groups of individuals divide a cloud."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import ndtr

from fastca.base.arrays import divide
from fastca.base.memory import require_memory
from fastca.results.categories import by_axis
from fastca.results.layers import Layer
from fastca.results.points import Points
from fastca.stats.ellipses import Ellipses, plane_positions
from fastca.survey.answers import Cells, single_answers
from fastca.survey.frames import for_individuals


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """The active individuals of a model, split into groups. Variances are weighted.

    Attributes
    ----------
    labels : (n_groups,) the levels, or "level × level" for a crossing; none is empty
    frequencies : (n_groups,) each group's share of the weight
    means, variances : (n_groups, n_axes) of the principal coordinates
    sample_size : the number of individuals that the tests assume
    codes : (n_individuals,) each individual's position in `labels`; −1 if it is in no group
    factors : for each grouping variable, the code of its level in each group
    individuals : the cloud
    """

    labels: np.ndarray
    frequencies: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    sample_size: float
    codes: np.ndarray
    factors: dict[str, np.ndarray]
    individuals: Points

    @property
    def sizes(self) -> np.ndarray:
        """Each group's weighted number of individuals."""
        return self.sample_size * self.frequencies

    @property
    def between(self) -> np.ndarray:
        """The variance of the group means, on each axis."""
        return self.frequencies @ self._offsets**2

    @property
    def within(self) -> np.ndarray:
        return self.frequencies @ self.variances

    @property
    def total(self) -> np.ndarray:
        return self.between + self.within

    @property
    def eta2(self) -> np.ndarray:
        """Between over total."""
        return self.between / self.total

    @property
    def _offsets(self) -> np.ndarray:
        return self.means - self.frequencies @ self.means

    @property
    def centres(self) -> Points:
        """The group means as supplementary points; cos² is a share of the fitted axes."""
        zeros = np.zeros(len(self))
        return replace(
            self.individuals,
            labels=self.labels,
            masses=self.frequencies,
            principal=self.means,
            squared_distances=np.square(self.means).sum(axis=1),
            weights=zeros,
            empty=zeros > 0,
        )

    def decomposition(self) -> pd.DataFrame:
        """Return each axis's variance by source, and η².

        For a crossing, "additive" is what the two main effects explain together. It is their sum
        only if the two groupings are independent, and "interaction" is the rest of "between".
        """
        sources = {}
        if len(self.factors) == 2:
            sources = {
                f"between {name}": self._explained_by([codes])
                for name, codes in self.factors.items()
            }
            sources["additive"] = self._explained_by(list(self.factors.values()))
            sources["interaction"] = np.maximum(self.between - sources["additive"], 0)
        sources |= {name: getattr(self, name) for name in ("between", "within", "total", "eta2")}
        return by_axis(np.array(list(sources.values())), list(sources), "source")

    def _explained_by(self, factors: list[np.ndarray]) -> np.ndarray:
        """Return the variance of the least-squares fit of the means by these main effects."""
        roots = np.sqrt(self.frequencies)
        design = sp.hstack(
            [sp.csr_array((roots, (np.arange(len(self)), codes))) for codes in factors]
        )
        sums = design.T @ (self._offsets * roots[:, None])
        effects = np.linalg.lstsq((design.T @ design).toarray(), sums)[0]
        return np.sum(effects * sums, axis=0)

    def typicality(self) -> pd.DataFrame:
        """Test, for each group and axis, whether a random subset of that size could lie so far out.

        The statistic is the category's v-test, and `p_value` is two-sided.
        """
        others = np.where(len(self) > 1, 1 - self.frequencies, 0)
        factors = np.sqrt(divide(max(self.sample_size - 1, 0) * self.frequencies, others))
        return self._tests({"group": self.labels}, self._offsets, factors)

    def homogeneity(self) -> pd.DataFrame:
        """Test, for each pair of groups and each axis, whether chance could set them so far apart.

        The statistic has the sign of the first group's mean minus the other's.
        """
        require_memory(
            40.0 * len(self) ** 2 * self.means.shape[1],
            f"Comparing every pair of {len(self):,} groups",
            "Merge groups.",
        )
        one, other = np.triu_indices(len(self), 1)
        inverses = 1 / self.frequencies
        factors = np.sqrt(max(self.sample_size - 1, 0) / (inverses[one] + inverses[other]))
        names = {"group": self.labels[one], "other": self.labels[other]}
        return self._tests(names, self.means[one] - self.means[other], factors)

    def _tests(
        self, names: dict[str, np.ndarray], differences: np.ndarray, factors: np.ndarray
    ) -> pd.DataFrame:
        n_tests, n_axes = differences.shape
        scaled = differences / np.sqrt(self.total)
        statistics = (scaled * factors[:, None]).T.ravel()
        return pd.DataFrame(
            {
                "axis": np.repeat(np.arange(1, n_axes + 1), n_tests),
                **{name: np.tile(labels, n_axes) for name, labels in names.items()},
                "difference": differences.T.ravel(),
                "scaled_difference": scaled.T.ravel(),
                "statistic": statistics,
                "p_value": 2 * ndtr(-np.abs(statistics)),
            }
        )

    def ellipses(self, axes: tuple[int, int] = (1, 2), kappa: float = 2.0) -> Ellipses:
        """Return each group's ellipse of `kappa` standard deviations on two axes, from 1.

        2 gives concentration ellipses, which hold 86% of a normal group.
        """
        positions = plane_positions(axes, self.means.shape[1])
        if not 0 < kappa < np.inf:
            raise ValueError(f"kappa must be a positive number, got {kappa!r}")
        points = self.individuals
        x, y = (points.principal[:, at] - self.means[self.codes, at] for at in positions)
        cross = _averages(self.codes, points.weights, x * y)
        first, second = self.variances[:, positions].T
        covariances = np.stack([first, cross, cross, second], axis=1).reshape(-1, 2, 2)
        centres = self.means[:, positions]
        return Ellipses.from_covariances(self.labels, centres, covariances, kappa, axes=axes)

    def layers(self) -> list[Layer]:
        """Return the individuals and the group means, for a map that colours them by group."""
        active = self.individuals.active
        members = pd.Categorical.from_codes(self.codes[active], self.labels)
        return [
            Layer(self.individuals.take(active), "rows", "Individuals", members, "background"),
            Layer(self.centres, "rows", "Group means", self.labels, "centres"),
        ]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each group, with its size, means and variances."""
        frame = pd.concat(
            [
                by_axis(values, self.labels, "group").add_prefix(prefix)
                for prefix, values in (("mean_", self.means), ("variance_", self.variances))
            ],
            axis=1,
        )
        frame.insert(0, "size", self.sizes)
        return frame.rename_axis(columns=None)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Groups(by={' × '.join(self.factors)!r}, n_groups={len(self):,})"


def group_analysis(model: Any, groups: Any, crossed_with: Any = None) -> Groups:
    """Split the individuals of a fitted model by one variable, or by the crossing of two.

    Parameters
    ----------
    groups, crossed_with : a value for each individual. Missing values form a group of their own.
        A frame of two columns is a crossing too
    """
    points = model.rows_.to_host()
    given = {"groups": groups} | ({} if crossed_with is None else {"crossed_with": crossed_with})
    columns = [
        (name if isinstance(name, str) else argument, column)
        for argument, values in given.items()
        for name, column in for_individuals(values, points.labels, argument).items()
    ]
    if len(columns) > 2:
        raise ValueError(f"Groups come from one variable or two, but there are {len(columns)}")
    codes, levels = zip(*(_coded(column) for _, column in columns), strict=True)
    shape = tuple(map(len, levels))
    joint = np.asarray(np.ravel_multi_index(codes, shape))
    cells = np.sort(pd.unique(joint[points.active]))
    members = pd.Index(cells).get_indexer(joint)
    factors = np.unravel_index(cells, shape)
    parts = (np.array(names, dtype=object)[at] for names, at in zip(levels, factors, strict=True))

    means, variances = np.empty((2, len(cells), points.principal.shape[1]))
    for axis, values in enumerate(points.principal.T):
        means[:, axis] = _averages(members, points.weights, values)
        variances[:, axis] = _averages(
            members, points.weights, (values - means[members, axis]) ** 2
        )
    names = [name for name, _ in columns]
    return Groups(
        labels=np.array(list(map(" × ".join, zip(*parts, strict=True))), dtype=object),
        frequencies=np.bincount(members + 1, points.weights)[1:] / points.weights.sum(),
        means=means,
        variances=variances,
        sample_size=getattr(model, "sample_size_", float(points.active.sum())),
        codes=members,
        factors=dict(zip(names if len(set(names)) == len(names) else "AB", factors, strict=True)),
        individuals=points,
    )


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    cells = Cells.of(column)
    if cells.holds_lists:
        raise ValueError(
            "Each individual must be in one group, but the groups hold lists. "
            "For a multiple-answer question, use the model's project_variables."
        )
    block, levels = single_answers(cells)
    return block.columns[block.codes], levels


def _averages(codes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(codes + 1, weights * values)[1:] / np.bincount(codes + 1, weights)[1:]
