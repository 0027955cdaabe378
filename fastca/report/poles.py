"""The main contributors at both ends of each axis, as the report lists them."""

from typing import Any, NamedTuple

from fastca.results.layers import Layer, axis_titles, is_numbered
from fastca.results.points import Points
from fastca.results.summary import poles
from fastca.results.wording import clipped, percent

_MOST_DESCRIBED_AXES = 10

_PER_POLE = 8
_NEGLIGIBLE = 0.01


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
        for k, title in enumerate(axis_titles(model)[:_MOST_DESCRIBED_AXES])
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
