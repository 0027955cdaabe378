"""The map of a text analysis: words, documents, and groups with their keywords."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnchoredOffsetbox, HPacker, TextArea, VPacker

from fastca import stats
from fastca.base.errors import counted
from fastca.plot.maps import draw_map
from fastca.plot.style import INK, MUTED, plain_text, shortened
from fastca.results.colours import UNGROUPED, colourings
from fastca.results.layers import Layer
from fastca.results.text_layers import text_layers
from fastca.results.wording import display_width

_PANEL_INCHES = 3.1
_PANEL_COLUMNS = 44
_PANEL_LINES = 24
# With more groups than this, the type is smaller.
_FEW_GROUPS = 8


def text_map(
    model: Any,
    *,
    documents: bool = True,
    keywords: int = 8,
    ellipses: bool = False,
    axes: int | Sequence[int] | None = None,
    **options: Any,
) -> Axes:
    """Draw a `TextCA`. Each group gets a colour, its share of the labels and an entry beside.

    Parameters
    ----------
    documents : whether to draw the documents, as small dots behind the words
    keywords : the most keywords to list for each group; 0 for no list
    ellipses : whether to draw 95% confidence ellipses for the groups
    axes, **options : `labels`, `scaling`, `ax` and the other options of `draw_map`
    """
    layers = text_layers(model, documents)
    if ellipses:
        options["ellipses"] = stats.text_ellipses(model, axes=(1, 2) if axes is None else axes)
    ax = draw_map(model, layers, axes=axes, **options)
    if model.groups_ is not None and keywords:
        _add_panel(ax, _entries(model, layers, axes, keywords))
        if options.get("ax") is None:
            figure: Any = ax.figure
            figure.set_figwidth(figure.get_figwidth() + _PANEL_INCHES)
    return ax


def _entries(model: Any, layers: list[Layer], axes: Any, n_keywords: int) -> list[Any]:
    """Describe each group that has a colour of its own."""
    codes, _, palette = colourings(layers)[0]
    found = stats.text_keywords(model, n=n_keywords) if model.has_documents else None
    groups = stats.text_groups(model, axes, found=found).assign(colour=np.array(palette)[codes])
    coloured = groups[groups["colour"] != UNGROUPED]
    size = 9.5 if len(coloured) <= _FEW_GROUPS else 8
    n_lines = max(_PANEL_LINES // len(coloured) - 1, 1)
    entries = []
    for group in coloured.itertuples():
        name = _text(shortened(group.group), group.colour, size + 2)
        facts = f"{counted(group.documents, 'text')}, {group.cos2:.0%} shown"
        heading = HPacker(children=[name, _text(facts, MUTED, size - 1)], sep=6, align="baseline")
        lines = _lines(group.keywords, n_lines)
        if found is not None and not lines:
            lines = ["no significant keywords"]
        listing = [_text(line, INK if group.keywords else MUTED, size) for line in lines]
        entries.append(VPacker(children=[heading, *listing], sep=size - 6.5, align="left"))
    note = "Keywords are tested by document. “Shown” is\nthe group's cos² on the axes of this map."
    if n_others := len(groups) - len(coloured):
        note = f"{counted(n_others, 'other group')} in grey.\n{note}"
    return [*entries, _text(note, MUTED, 8)]


def _lines(words: list[str], most: int) -> list[str]:
    """Fill lines with whole words. Japanese characters are twice as wide."""
    lines: list[list[str]] = []
    room = 0
    for word in map(shortened, words):
        width = 2 + display_width(word)
        if width > room:
            lines.append([])
            room = _PANEL_COLUMNS
        lines[-1].append(word)
        room -= width
    return ",\n".join(", ".join(line) for line in lines[:most]).splitlines()


def _text(text: str, colour: str, size: float) -> TextArea:
    return TextArea(text, textprops={"color": colour, "size": size, **plain_text()})


def _add_panel(ax: Axes, entries: list[Any]) -> None:
    if (legend := ax.get_legend()) is not None:
        legend.remove()
    column = VPacker(
        children=entries, sep=13 if len(entries) <= _FEW_GROUPS + 1 else 3, align="left"
    )
    place: Any = {
        "bbox_to_anchor": (1.025, 1),
        "bbox_transform": ax.transAxes,
        "borderpad": 0,
        "pad": 0,
    }
    panel = AnchoredOffsetbox("upper left", child=column, frameon=False, **place)
    panel.set(gid="groups", clip_on=False)
    ax.add_artist(panel)
