"""The numbers behind the report's interactive map, within a budget of bytes."""

import json
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.ranking import largest
from fastca.results.colours import Colouring, colourings, ink
from fastca.results.layers import Layer, is_numbered
from fastca.results.points import Points
from fastca.results.scalings import biplot_masses
from fastca.results.wording import clipped

MOST_AXES = 20

# With plotly.js, 5 MB, and the tables, the report stays under 10 MB.
_BYTES = 3_600_000
_MOST_NAMED = 60_000
_MOST_ANONYMOUS = 20_000
_LEAST_PER_GROUP = 50
_LONGEST_LABEL = 120
_BYTES_PER_NUMBER = 4 * 4 / 3  # float32, in base64
_NUMBERS_BESIDE_COORDINATES = 6


def layer_data(layers: Sequence[Layer]) -> list[dict[str, Any]]:
    """Return each layer's points, or a selection of them where they would not fit."""
    coloured = dict(zip(layers, colourings(layers), strict=True))
    # Readers search for labels, so a layer that has them gets more of the budget.
    claims = {layer: 1 if _is_anonymous(layer) else 3 for layer in layers}
    data, left = {}, float(_BYTES)
    # Smallest first, so that what a small layer leaves goes to the large ones.
    for layer in sorted(layers, key=lambda layer: len(layer.points) / claims[layer]):
        share = claims[layer] / sum(claims[other] for other in layers if other not in data)
        data[layer], spent = _one_layer(layer, coloured[layer], share * left)
        left -= spent
    return [data[layer] for layer in layers if data[layer]["total"]]


def _is_anonymous(layer: Layer) -> bool:
    return layer.role == "background" or is_numbered(layer.points)


def _one_layer(layer: Layer, colouring: Colouring, budget: float) -> tuple[dict[str, Any], float]:
    points = layer.points.to_host()
    lots = np.random.default_rng(0).random(len(points))
    most = _MOST_ANONYMOUS if _is_anonymous(layer) else _MOST_NAMED
    order = _by_priority(points, colouring, lots, most)
    labels = [clipped(label, _LONGEST_LABEL) for label in points.labels[order]]
    n_axes = min(points.principal.shape[1], MOST_AXES)
    per_point = (n_axes + _NUMBERS_BESIDE_COORDINATES) * _BYTES_PER_NUMBER + 1
    costs = np.cumsum([per_point + len(script_json(label).encode()) for label in labels])
    n = int(np.searchsorted(costs, budget))
    kept = points.take(order[:n])
    data = {
        "name": clipped(layer.name),
        "side": layer.side,
        "role": layer.role,
        "total": int((~points.empty).sum()),
        "numbered": is_numbered(points),
        "grouped": layer.groups is not None,
        "labels": labels[:n],
        "groups": [clipped(name, _LONGEST_LABEL) for name in colouring.names],
        "colours": colouring.colours,
        "inks": list(map(ink, colouring.colours)),
        "singularValues": points.singular_values[:n_axes].tolist(),
        "principal": [_packed(axis) for axis in kept.principal.T[:n_axes]],
        "codes": _packed(colouring.codes[order[:n]]),
        "lots": _packed(lots[order[:n]]),
        "masses": _packed(kept.masses),
        "weights": _packed(kept.weights),
        "biplotMasses": _packed(biplot_masses(kept)),
        "squaredDistances": _packed(kept.squared_distances),
    }
    return data, costs[n - 1] if n else 0.0


def _by_priority(points: Points, colouring: Colouring, lots: np.ndarray, most: int) -> np.ndarray:
    """Return positions, taken in turn from the main contributors, the heaviest, and by lot."""
    drawn = np.flatnonzero(~points.empty)
    if len(drawn) <= 1_000:
        return drawn
    squares = np.square(points.principal[:, :MOST_AXES])
    contributions = (biplot_masses(points) * (squares @ points.singular_values[:MOST_AXES] ** -2))[
        drawn
    ]
    n = min(most, len(drawn))
    rankings = [
        largest(contributions, n),
        largest(points.masses[drawn], n),
        largest(lots[drawn], n),
    ]
    codes = colouring.codes[drawn]
    members = (np.flatnonzero(codes == code) for code in range(len(colouring.names)))
    leading = [group[largest(contributions[group], _LEAST_PER_GROUP)] for group in members]
    return drawn[pd.unique(np.concatenate([*leading, np.column_stack(rankings).ravel()]))[:n]]


def _packed(values: np.ndarray) -> str:
    return b64encode(values.astype("<f4").tobytes()).decode()


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def script_json(value: Any) -> str:
    """Return JSON that cannot end the script element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c")
