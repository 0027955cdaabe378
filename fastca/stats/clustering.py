"""Clusters of rows or columns, and the words that describe them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.arrays import divide
from fastca.base.checks import check_count
from fastca.base.errors import counted
from fastca.results.points import Points
from fastca.results.scalings import Side, check_has_axes, check_side
from fastca.results.summary import Summary
from fastca.results.wording import short_label
from fastca.stats.documents.keyness import keywords
from fastca.stats.grouping import Grouping
from fastca.stats.inputs import are_at_odds, telling_labels
from fastca.stats.sparse_cells import places_in_runs
from fastca.stats.ward import cut, ward
from fastca.tables.adapters import as_table
from fastca.tables.labels import label_index
from fastca.tables.table import Table

_MOST_EXACT_POINTS = 2_000
_LEAST_LEAVES = 300
_LEAVES_PER_CLUSTER = 4
_SAMPLE_PER_LEAF = 50
_LLOYD_STEPS = 10
_MOST_SUGGESTED = 10
_NAMED = 10
_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """The result of `clusters`. Clusters are numbered from 0, in order of first appearance.

    Attributes
    ----------
    assignments : Series of each point's cluster, by label; −1 for an empty point
    centres : (n_clusters, n_axes) principal coordinates
    masses : (n_clusters,)
    members : for each cluster, the labels of the points that pull most in its direction
    keywords : the frame of `keywords` without its p-values, if a table was given
    merges, heights : the tree. With n leaves, step s joins two nodes into node n + s, at this
        cost in inertia
    leaves : each point's leaf, which it shares with others after k-means; −1 if it is not active
    between_inertia, within_inertia : the two parts of the inertia on the axes used
    """

    assignments: pd.Series
    centres: np.ndarray
    masses: np.ndarray
    members: list[list[Any]]
    keywords: pd.DataFrame | None
    merges: np.ndarray
    heights: np.ndarray
    leaves: np.ndarray
    between_inertia: float
    within_inertia: float

    def to_frame(self) -> pd.DataFrame:
        """Return a line for each cluster: `size`, `mass`, `members` and any `keywords`."""
        numbers = range(len(self))
        sizes = np.bincount(self.assignments + 1, minlength=len(self) + 1)[1:]
        columns = {"size": sizes, "mass": self.masses, "members": self.members}
        if self.keywords is not None:
            terms = self.keywords.groupby("group")["term"].agg(list)
            columns["keywords"] = [terms.get(number, []) for number in numbers]
        return pd.DataFrame(columns, pd.RangeIndex(len(self), name="cluster"))

    def __len__(self) -> int:
        return len(self.centres)

    def _summary(self) -> Summary:
        frame = self.to_frame().reset_index()
        frame["size"] = frame["size"].map("{:,}".format)
        frame["mass"] = frame["mass"].map("{:.1%}".format)
        for name in frame.columns.intersection(["members", "keywords"]):
            frame[name] = [", ".join(map(short_label, labels[:_SHOWN])) for labels in frame[name]]
        share = self.between_inertia / (self.between_inertia + self.within_inertia or 1.0)
        axes = counted(self.centres.shape[1], "axis", "axes")
        facts = [f"{share:.1%} of the inertia on {axes} lies between the clusters."]
        return Summary("Ward clustering", facts, {counted(len(self), "cluster"): frame}, [])

    def __repr__(self) -> str:
        return repr(self._summary())

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


def clusters(
    model: Any,
    n_clusters: int | None = None,
    *,
    side: Side = "rows",
    table: Any = None,
    n_axes: int | None = None,
    random_state: Any = 0,
) -> Clusters:
    """Cluster a model's rows or columns by Ward's method, weighted by mass.

    More than 2,000 points are first gathered into a few hundred by k-means. Points outside a
    subset join the nearest cluster.

    Parameters
    ----------
    n_clusters : by default the number from 2 to 10 after which the cost of joining jumps most
    table : raw counts with the model's rows and columns, from which each cluster gets keywords
    n_axes : how many of the first principal coordinates to use; by default all
    random_state : seeds k-means
    """
    check_side(side)
    points = getattr(model, f"{side}_").to_host()
    coordinates = _first_axes(points, n_axes)
    if table is not None:
        table = _facing(as_table(table), model, side)
    active = points.active
    shaping, masses = coordinates[active], points.masses[active]
    if n_clusters is not None:
        check_count(n_clusters, "n_clusters")
        _check_enough(n_clusters, len(masses), f"active {side}")
    leaves = _leaves(shaping, masses, n_clusters or 0, random_state)
    merges, heights = ward(*_centroids(shaping, masses, leaves))
    n_clusters = n_clusters or _suggested(heights)
    _check_enough(n_clusters, len(merges) + 1, "distinct positions")

    numbers, all_leaves = np.full((2, len(points)), -1)
    numbers[active], all_leaves[active] = pd.factorize(cut(merges, n_clusters)[leaves])[0], leaves
    centres, cluster_masses = _centroids(shaping, masses, numbers[active])
    outside = ~active & ~points.empty
    if outside.any():
        numbers[outside] = _nearest(coordinates[outside], centres)
    gaps = shaping - centres[numbers[active]]
    return Clusters(
        assignments=pd.Series(numbers, label_index(points.labels, "label"), name="cluster"),
        centres=centres,
        masses=cluster_masses,
        members=_members(points, coordinates, numbers, centres),
        keywords=None if table is None or n_clusters < 2 else _keywords(table, numbers),
        merges=merges,
        heights=heights,
        leaves=all_leaves,
        between_inertia=float(heights[len(heights) + 1 - n_clusters :].sum()),
        within_inertia=float(masses @ np.einsum("ij,ij->i", gaps, gaps)),
    )


def _check_enough(n_clusters: int, available: int, what: str) -> None:
    if n_clusters > available:
        raise ValueError(f"n_clusters is {n_clusters:,}, but there are only {available:,} {what}")


def _first_axes(points: Points, n_axes: int | None) -> np.ndarray:
    available = points.principal.shape[1]
    check_has_axes(available)
    if n_axes is not None:
        check_count(n_axes, "n_axes")
        if n_axes > available:
            raise ValueError(f"n_axes is {n_axes}, but the model has only {available}")
    return np.ascontiguousarray(points.principal[:, :n_axes])


def _facing(table: Table, model: Any, side: Side) -> Table:
    """Return the table with the model's labels, and the clustered side as its rows."""
    fitted = model.rows_.labels, model.columns_.labels
    names = []
    for labels, known, length in zip(
        (table.row_labels, table.column_labels), fitted, table.shape, strict=True
    ):
        if length != len(known) or are_at_odds(labels, known):
            raise ValueError("table must have the model's rows and columns, in the same order")
        names.append(telling_labels(labels, known))
    table = Table(table.counts, names[0], names[1])
    return table if side == "rows" else table.T


def _leaves(points: np.ndarray, masses: np.ndarray, n_clusters: int, seed: Any) -> np.ndarray:
    """Return each point's leaf of the tree: its own, or one found by k-means on a sample."""
    n_leaves = max(_LEAST_LEAVES, _LEAVES_PER_CLUSTER * n_clusters)
    if len(points) <= max(_MOST_EXACT_POINTS, n_leaves):
        return np.arange(len(points))
    from sklearn.cluster import KMeans

    # Half of the draws follow inertia, so that light but distant points are not missed.
    inertias = masses * np.einsum("ij,ij->i", points, points)
    chances = (masses / masses.sum() + inertias / inertias.sum()) / 2
    rng = np.random.default_rng(seed)
    drawn = rng.choice(len(points), _SAMPLE_PER_LEAF * n_leaves, p=chances)
    # k-means needs more distinct points than centres, and rounding errors do not make them so.
    rounded = np.round(points[drawn] / np.sqrt(inertias.sum() / masses.sum()), 2)
    _, firsts, same = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    centres = points[drawn[firsts]]
    if len(centres) > n_leaves:
        weights = np.bincount(same.ravel(), (masses / chances)[drawn])
        k_means = KMeans(n_leaves, max_iter=_LLOYD_STEPS, random_state=rng.integers(2**31))
        centres = k_means.fit(centres, sample_weight=weights).cluster_centers_
    return pd.factorize(_nearest(points, centres))[0]


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    from sklearn.metrics import pairwise_distances_argmin

    return pairwise_distances_argmin(points, centres)


def _centroids(
    points: np.ndarray, masses: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    totals = np.bincount(numbers, masses)
    return Grouping(numbers, totals).summing(masses) @ points / totals[:, None], totals


def _suggested(heights: np.ndarray) -> int:
    """Cut where the next join would cost most, as a multiple of the join before it."""
    top = heights[::-1][:_MOST_SUGGESTED]
    if len(top) < 2:
        return len(top) + 1
    return 2 + int(np.argmax(divide(top[:-1], np.maximum(top[1:], 1e-12 * top[0]))))


def _members(
    points: Points, coordinates: np.ndarray, numbers: np.ndarray, centres: np.ndarray
) -> list[list[Any]]:
    pulls = points.masses * np.einsum("ij,ij->i", coordinates, centres[numbers])
    order = np.lexsort((-pulls, numbers))
    order = order[places_in_runs(numbers[order] + 1) < _NAMED]
    return [points.labels[order[numbers[order] == at]].tolist() for at in range(len(centres))]


def _keywords(table: Table, numbers: np.ndarray) -> pd.DataFrame:
    """The clusters come from these same counts, so p-values would mean nothing."""
    groups = pd.Categorical.from_codes(numbers, range(numbers.max() + 1))
    found = keywords(table, groups, n=_NAMED, alpha=None)
    return found.drop(columns=["p_value", "p_adjusted"]).astype({"group": np.int64})
