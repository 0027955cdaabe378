"""The eight ways to put rows and columns on one map."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fastca.results.points import Points

Side: TypeAlias = Literal["rows", "columns"]


class Scale(NamedTuple):
    """Coordinates = standard coordinates × σ^singular_power × mass^mass_power."""

    singular_power: float
    mass_power: float = 0.0


PRINCIPAL = Scale(1.0)
_STANDARD = Scale(0.0)


class Scaling(NamedTuple):
    """The scale of each side, a title, and a sentence on how to read the map."""

    rows: Scale
    columns: Scale
    title: str
    reading: str


def _biplot_reading(point: str, direction: str) -> str:
    return f"A {point} far out in a {direction}'s direction has more of it than average."


def _average_reading(point: str, vertex: str) -> str:
    return f"Each {point} lies at the average of the {vertex}s, weighted by its counts."


_ROW_BIPLOT = _biplot_reading("row", "column")
_COLUMN_BIPLOT = _biplot_reading("column", "row")

SCALINGS = {
    "symmetric": Scaling(
        PRINCIPAL,
        PRINCIPAL,
        "Symmetric",
        "Row–column distances are not associations: compare directions from the origin.",
    ),
    "rowprincipal": Scaling(
        PRINCIPAL, _STANDARD, "Row principal", _average_reading("row", "column")
    ),
    "colprincipal": Scaling(
        _STANDARD, PRINCIPAL, "Column principal", _average_reading("column", "row")
    ),
    "symbiplot": Scaling(Scale(0.5), Scale(0.5), "Symmetric biplot", _ROW_BIPLOT),
    "rowgab": Scaling(PRINCIPAL, Scale(0.0, 1.0), "Row biplot (Gabriel)", _ROW_BIPLOT),
    "colgab": Scaling(Scale(0.0, 1.0), PRINCIPAL, "Column biplot (Gabriel)", _COLUMN_BIPLOT),
    "rowgreen": Scaling(PRINCIPAL, Scale(0.0, 0.5), "Row contribution biplot", _ROW_BIPLOT),
    "colgreen": Scaling(Scale(0.0, 0.5), PRINCIPAL, "Column contribution biplot", _COLUMN_BIPLOT),
}


def check_side(side: str) -> None:
    """Refuse anything but "rows" and "columns"."""
    if side not in ("rows", "columns"):
        raise ValueError(f"A side is 'rows' or 'columns', not {side!r}.")


def check_has_axes(n_axes: int) -> None:
    if n_axes == 0:
        raise ValueError("The analysis has no axes: the rows and columns are independent.")


def axis_positions(axes: int | Sequence[int], n_axes: int) -> list[int]:
    """Return the array columns of axes that are numbered from 1."""
    check_has_axes(n_axes)
    numbers = np.atleast_1d(axes).tolist()
    if any(not isinstance(number, int) or not 1 <= number <= n_axes for number in numbers):
        raise ValueError(
            f"The model's axes are numbered from 1 to {n_axes}, so axes={axes!r} is out of range. "
            "Fit with a larger n_components for more."
        )
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"The axes must differ, but axes={axes!r}.")
    return [number - 1 for number in numbers]


def scale_of(scaling: str, side: Side) -> Scale:
    """Return the scale that the named scaling gives to one side."""
    check_side(side)
    if scaling == "standard":
        raise ValueError(
            "A map with both rows and columns in standard coordinates cannot be read: it stretches "
            "weak axes as far as strong ones, so that neither its distances nor its scalar "
            "products approximate the table. Use 'rowprincipal', 'colprincipal' or 'symbiplot'."
        )
    if scaling not in SCALINGS:
        raise ValueError(f"scaling must be one of {', '.join(SCALINGS)}, not {scaling!r}.")
    return getattr(SCALINGS[scaling], side)


def biplot_masses(points: Points) -> np.ndarray:
    """Return weights, whose biplot shows contributions; masses where there is no weight."""
    return np.where(points.active, points.weights, np.asarray(points.masses))


def coordinates(points: Points, side: Side, scaling: str, positions: Sequence[int]) -> np.ndarray:
    """Return where a map in this scaling puts the points, on the axes at these positions."""
    scale = scale_of(scaling, side)
    points = points.to_host()
    columns = list(positions)
    placed = points.principal[:, columns]
    placed *= points.singular_values[columns] ** (scale.singular_power - 1)
    if scale.mass_power:
        placed *= biplot_masses(points)[:, None] ** scale.mass_power
    return placed
