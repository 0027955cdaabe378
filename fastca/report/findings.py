"""What the report says of a plain table: its axes, their poles, and the strongest cells."""

from typing import Any, NamedTuple

from fastca import stats
from fastca.base.arrays import to_host
from fastca.report.sections import Section, clipped
from fastca.results.layers import Layer, axis_titles, is_numbered, model_layers, percent
from fastca.results.points import Points
from fastca.results.summary import poles
from fastca.stats.inputs import fitted_table

MOST_DESCRIBED_AXES = 10

_PER_POLE = 8
_NEGLIGIBLE = 0.01
_CELLS = 20
_CELL_HEADERS = {"row_share": "share of row", "adjusted_residual": "adjusted residual"}


class PolePoint(NamedTuple):
    """A point at a pole. `bar` is its contribution over the largest one of its layer."""

    label: str
    contribution: str
    bar: float


class PoleLists(NamedTuple):
    """One layer's main contributors at both ends of an axis."""

    layer: Layer
    negative: list[PolePoint]
    positive: list[PolePoint]


def axis_poles(model: Any, layers: list[Layer]) -> list[tuple[str, list[PoleLists]]]:
    """Return the title and the poles of each of the first axes."""
    hosted = {layer: layer.points.to_host() for layer in layers if layer.role != "background"}
    active = {layer: points for layer, points in hosted.items() if points.active.any()}
    telling = {layer: points for layer, points in active.items() if not is_numbered(points)}
    return [
        (title, [_pole_lists(layer, points, k) for layer, points in (telling or active).items()])
        for k, title in enumerate(axis_titles(model)[:MOST_DESCRIBED_AXES])
    ]


def _pole_lists(layer: Layer, points: Points, position: int) -> PoleLists:
    ends = [points.take(end) for end in poles(points, position, _PER_POLE)]
    top = max(end.contributions[:, position].max(initial=0) for end in ends)
    negative, positive = (
        [
            PolePoint(clipped(label, 120), percent(share), share / top)
            for label, share in zip(end.labels, end.contributions[:, position], strict=True)
            if share >= _NEGLIGIBLE * top
        ]
        for end in ends
    )
    return PoleLists(layer, negative, positive)


def layers(model: Any) -> list[Layer]:
    """Return what the map of a plain table shows."""
    return model_layers(model)


def sections(model: Any, table: Any) -> list[Section]:
    """Return the cells that depart most from independence, if there is a table to find them in."""
    if table is None:
        return []
    note = (
        "These cells differ most from what the row and column totals alone would give. A positive "
        "residual means more than expected. Among many cells, some large residuals arise by "
        "chance, above all where little is expected."
    )
    active = {side: to_host(getattr(model, f"{side}_").active) for side in ("rows", "columns")}
    subsets = {side: mask for side, mask in active.items() if not mask.all()}
    cells = stats.cells(fitted_table(model, table), n=_CELLS, **subsets)
    cells["row_share"] = cells["row_share"].map(percent)
    cells = cells.set_index(["row", "column"]).rename(columns=_CELL_HEADERS)
    return [Section("Strongest cells", note, {"": cells})]
