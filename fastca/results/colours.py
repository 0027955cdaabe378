"""The colours of a map's layers and groups."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fastca.base.arrays import downloaded
from fastca.base.errors import counted, listed
from fastca.results.layers import Layer, is_numbered
from fastca.results.points import Points

SIDE_COLOURS = {"rows": "#1b6ca8", "columns": "#c8461b"}
NEUTRAL = "#4a4f57"
UNGROUPED = "#8d939c"
# The first few stay apart in colour blindness.
GROUP_COLOURS = (
    *("#1b6ca8", "#d55e00", "#0a8f68", "#a24bb0", "#b58900", "#d6336c", "#1aa3c4", "#7a4a21"),
    *("#5f8f00", "#3b2f9e", "#9c1515", "#e078b4", "#0b5351", "#f08a3c", "#7d8be0", "#6b1d5c"),
    *("#45b36b", "#8a8560", "#e8605a", "#15294d"),
)


class Colouring(NamedTuple):
    """A layer's groups: point i belongs to `names[codes[i]]`, drawn in `colours[codes[i]]`."""

    codes: np.ndarray
    names: list[str]
    colours: list[str]


def ink(colour: str) -> str:
    """Return a marker's colour, darkened until small text in it is easy to read on white."""
    channels = np.array(list(bytes.fromhex(colour[1:])))
    luma = channels @ [0.299, 0.587, 0.114] / 255
    return "#" + bytes((channels * min(0.85, 0.38 / luma)).astype(np.uint8)).hex()


def colourings(layers: Sequence[Layer]) -> list[Colouring]:
    """Colour each layer by its groups. Where colours run out, the smallest groups share grey."""
    grouped = {layer: _coded_groups(layer) for layer in layers if layer.groups is not None}
    sizes: dict[str, int] = {}
    for codes, names in grouped.values():
        for name, size in zip(names, np.bincount(codes + 1)[1:], strict=True):
            sizes[name] = sizes.get(name, 0) + size
    kept = set(sorted(sizes, key=lambda name: -sizes[name])[: len(GROUP_COLOURS)])
    palette = dict(zip((name for name in sizes if name in kept), GROUP_COLOURS, strict=False))
    return [
        _by_group(*grouped[layer], palette) if layer in grouped else _plain(layer, bool(grouped))
        for layer in layers
    ]


def _plain(layer: Layer, beside_groups: bool) -> Colouring:
    colour = SIDE_COLOURS[layer.side]
    if layer.role == "background":
        colour = UNGROUPED
    elif beside_groups:
        colour = NEUTRAL
    return Colouring(np.zeros(len(layer.points), dtype=np.intp), [layer.name], [colour])


def _by_group(codes: np.ndarray, names: list[str], palette: dict[str, str]) -> Colouring:
    coloured = [code for code, name in enumerate(names) if name in palette]
    # The extra last entry serves code -1, a point without a group.
    recoded = np.full(len(names) + 1, len(coloured))
    recoded[coloured] = np.arange(len(coloured))
    shown = [names[code] for code in coloured]
    rest = "Other groups" if len(coloured) < len(names) else "No group"
    return Colouring(recoded[codes], [*shown, rest], [*map(palette.__getitem__, shown), UNGROUPED])


def _coded_groups(layer: Layer) -> tuple[np.ndarray, list[str]]:
    groups, labels = downloaded(layer.groups), layer.points.labels
    if isinstance(groups, Mapping):
        groups = [groups.get(label) for label in labels.tolist()]
    elif isinstance(groups, pd.Series) and _indexed_by_label(groups, layer.points):
        groups = groups.reindex(labels)
    groups = pd.Series(groups)
    if len(groups) != len(labels):
        raise ValueError(
            f"Got {counted(len(groups), 'group')} for {len(labels):,} {layer.side}. "
            "Give one for each point, or a mapping from label to group."
        )
    has_order = isinstance(groups.dtype, pd.CategoricalDtype) or groups.dtype.kind in "biuf"
    codes, names = pd.factorize(groups, sort=has_order)
    # Names that come in blocks are in an order that somebody chose; scattered ones are sorted.
    if not has_order and np.count_nonzero(np.diff(codes)) >= len(names) > 1:
        order = np.argsort(names.astype(str))
        codes, names = np.append(np.argsort(order), -1)[codes], names[order]
    if len(labels) and not len(names):
        raise ValueError(f"None of the {layer.side} ({listed(labels, 3)}) has a group.")
    return codes, [str(name) for name in names]


def _indexed_by_label(groups: pd.Series, points: Points) -> bool:
    if is_numbered(points) or not groups.index.is_unique:
        return False
    return bool(groups.index.isin(points.labels).all())
