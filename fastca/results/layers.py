"""What a map shows, in a plot or in the report: layers of points, and its axes' titles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from fastca.base.arrays import to_host
from fastca.results.points import Points
from fastca.results.scalings import Side, check_side
from fastca.results.wording import percent
from fastca.tables.labels import are_positions


@dataclass(frozen=True, eq=False)
class Layer:
    """A cloud of points with its place on a map.

    Attributes
    ----------
    points : the points; those that did not shape the axes are drawn hollow
    side : "rows" or "columns", which decides how a scaling treats them
    name : what the legend calls them
    groups : a group for each point, or a mapping from label to group. A group has one colour in
        all layers, and its share of its layer's labels
    role : "points" compete for labels, "background" is small and unlabelled, and "centres"
        are large and all labelled
    """

    points: Points
    side: Side
    name: str
    groups: Any = None
    role: Literal["points", "background", "centres"] = "points"

    def __post_init__(self) -> None:
        check_side(self.side)


Supplementary: TypeAlias = Iterable[tuple[Side, Points] | Layer]


def model_layers(model: Any, row_groups: Any = None, column_groups: Any = None) -> list[Layer]:
    """Return a model's rows and columns, under the names that its summary gives them."""
    if not hasattr(model, "rows_"):
        raise ValueError(f"Expected a fitted model, but this {type(model).__name__} has no points.")
    rows, columns = getattr(model, "_side_names", ("rows", "columns"))
    return [
        Layer(model.rows_, "rows", rows.capitalize(), row_groups),
        Layer(model.columns_, "columns", columns.capitalize(), column_groups),
    ]


def supplementary_layers(supplementary: Supplementary) -> list[Layer]:
    """Return a layer for each pair of a side and its points. Layers pass through."""
    layers = []
    for entry in [supplementary] if isinstance(supplementary, Points) else supplementary:
        match entry:
            case Layer():
                layers.append(entry)
            case (side, Points() as points):
                layers.append(Layer(points, side, f"Supplementary {side}"))
            case _:
                raise ValueError(
                    "supplementary must be a list of pairs such as "
                    f'("rows", model.project_rows(X)), but it holds {entry!r:.60}.'
                )
    return layers


def is_numbered(points: Points) -> bool:
    """Say whether the labels are mere positions, which tell a reader nothing."""
    return are_positions(points.labels)


def importance(points: Points, positions: Sequence[int]) -> np.ndarray:
    """Return each point's inertia on these axes; if none is active, what it would have."""
    weights = points.weights if points.active.any() else points.masses
    return weights * np.square(points.principal[:, list(positions)]).sum(axis=1)


def inertia_shares(model: Any) -> np.ndarray | None:
    """Return each axis's share of the inertia, or None where the method defines none."""
    shares = getattr(model, "explained_inertia_ratio_", None)
    return None if shares is None or np.isnan(to_host(shares)).any() else to_host(shares)


def axis_titles(model: Any) -> list[str]:
    """Return, for example, "Axis 1 (87.8% of inertia)" for each axis."""
    shares = inertia_shares(model)
    if shares is None:
        return [f"Axis {k + 1}" for k in range(model.singular_values_.shape[0])]
    return [f"Axis {k + 1} ({percent(share)} of inertia)" for k, share in enumerate(shares)]
