"""The look that all plots share, set on each artist so that rcParams stay the user's."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import SubplotParams
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Annotation

from fastca.base.extras import require
from fastca.results.wording import display_width

INK = "#24292f"
MUTED = "#656d76"
RULE = "#c4c9d0"

_FONT_PACKAGE = "matplotlib_fontja"
_LONGEST_LABEL = 32
_LEGEND_INCHES = 1.4
_CAPTION_SIZE = 8.5


@cache
def _japanese_family() -> str:
    # Importing the package would replace the user's font in rcParams, so only its file is read.
    spec = find_spec(_FONT_PACKAGE) or require(_FONT_PACKAGE, "plot", "Plotting").__spec__
    assert spec is not None
    path = Path(str(spec.origin)).parent / "fonts" / "ipaexg.ttf"
    fontManager.addfont(path)
    return FontProperties(fname=path).get_name()


def plain_text() -> dict[str, Any]:
    """Return text properties under which any label shows as typed, Japanese included."""
    families = [*mpl.rcParams["font.family"], _japanese_family()]
    return {"fontfamily": families, "parse_math": False, "usetex": False}


def shortened(label: Any) -> str:
    """Return a label on one line, without its middle if it is long: both ends tell labels apart."""
    spaced = (" " if unicodedata.category(char) == "Cc" else char for char in str(label))
    text = " ".join("".join(spaced).split())
    width = display_width(text)
    if width <= _LONGEST_LABEL:
        return text
    kept = len(text) * (_LONGEST_LABEL - 2) // width
    tail = kept * 2 // 5
    return f"{text[: kept - tail].rstrip()}…{text[-tail:].lstrip()}"


def styled_axes(ax: Axes | None, size: tuple[float, float], *, legend_beside: bool = False) -> Axes:
    """Return `ax`, or the axes of a new figure of this size in inches, in the house style."""
    if ax is None:
        from matplotlib import pyplot

        layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.12, compress=True)
        width, height = size[0] + _LEGEND_INCHES * legend_beside, size[1]
        # Close to what the layout will give, as limits and line breaks are fitted before it runs.
        margins = SubplotParams(
            0.85 / width, 1.0 / height, (size[0] - 0.12) / width, 1 - 0.12 / height
        )
        _, ax = pyplot.subplots(figsize=(width, height), layout=layout, subplotpars=margins)
        # The inks are chosen for white, whatever style is in use.
        ax.set_facecolor("white")
        ax.figure.set_facecolor("white")
    for spine in ax.spines.values():
        spine.set_color(RULE)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=9)
    ax.set_axisbelow(True)
    # Titles that the user adds later inherit the font.
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
        text.set(color=INK, fontfamily=plain_text()["fontfamily"])
    return ax


def bar_axes(ax: Axes | None, labels: Sequence[Any], inches_each: float) -> Axes:
    """Return axes with a line for each label, from the top down, and percentages across."""
    ax = styled_axes(ax, (7.0, 1.3 + inches_each * max(len(labels), 3)))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_yticks(range(len(labels)), [shortened(label) for label in labels], **plain_text())
    line_height = ax.bbox.height * 72 / ax.figure.dpi / len(labels)
    ax.tick_params(axis="y", length=0, pad=6, labelcolor=INK, labelsize=min(9.5, 0.8 * line_height))
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.xaxis.set_major_formatter(percent_tick)
    return ax


def percent_tick(share: float, _position: float) -> str:
    """Format a tick as a percentage, without trailing zeros."""
    return f"{100 * share:g}%"


def set_axis_titles(ax: Axes, x: str, y: str = "") -> None:
    """Title both axes with plain text."""
    ax.set_xlabel(x, **plain_text())
    ax.set_ylabel(y, **plain_text())


def add_legend(ax: Axes, entries: Sequence[tuple[Artist, Any]], corner: str | None) -> Legend:
    """Add a legend of (handle, name) in a corner of the axes or, without one, beside them."""
    beside = {
        "loc": "upper left",
        "bbox_to_anchor": (1.01, 1),
        "borderaxespad": 0,
        "frameon": False,
    }
    inside = {"loc": corner, "edgecolor": RULE, "facecolor": "white", "framealpha": 0.9}
    # Names go in afterwards: matplotlib drops an entry whose name starts with an underscore.
    legend = ax.legend(
        [handle for handle, _ in entries],
        [" "] * len(entries),
        fontsize=9,
        handlelength=1.3,
        handletextpad=0.4,
        **(beside if corner is None else inside),
    )
    legend.get_frame().set_linewidth(0.6)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=shortened(name), color=INK, **plain_text())
    if corner is None:
        _make_room(ax, right=legend.get_window_extent().width)
    return legend


def add_caption(ax: Axes, sentences: Iterable[str]) -> None:
    """Write notes in small print under the horizontal axis's title."""
    if paragraph := " ".join(sentences):
        caption = ax.add_artist(_Caption(ax, paragraph))
        _make_room(ax, bottom=caption.get_window_extent().height + 0.1 * ax.figure.dpi)


def _make_room(ax: Axes, *, bottom: float = 0.0, right: float = 0.0) -> None:
    """Give up these pixels where no layout engine would keep an addition inside the figure."""
    if ax.figure.figure.get_layout_engine() is None:
        x, y, width, height = ax.get_position(original=True).bounds
        across = min(right / ax.figure.bbox.width, width / 2)
        up = min(bottom / ax.figure.bbox.height, height / 2)
        ax.set_position((x, y + up, width - across, height - up))
        ax.set_in_layout(True)


class _Caption(Annotation):
    """Text as wide as its axes, which breaks into more lines if the figure is made smaller."""

    def __init__(self, ax: Axes, paragraph: str) -> None:
        super().__init__(
            paragraph,
            xy=(0, 0),
            xycoords=(ax.transAxes, ax.xaxis.label),
            xytext=(0, -6),
            textcoords="offset points",
            va="top",
            color=MUTED,
            fontsize=_CAPTION_SIZE,
            linespacing=1.3,
            annotation_clip=False,
            clip_on=False,
            gid="caption",
            **plain_text(),
        )
        self._paragraph = paragraph
        self._figure_inches = np.divide(ax.figure.bbox.size, ax.figure.dpi)
        # An average character is a little over half as wide as the font is high.
        characters = ax.bbox.width * 72 / ax.figure.dpi / (0.53 * _CAPTION_SIZE)
        self._columns = characters * len(paragraph) / display_width(paragraph)

    def update_positions(self, renderer: RendererBase) -> None:
        inches = np.divide(self.figure.bbox.size, self.figure.dpi)
        # The axes' own width would feed back into the layout that sets it.
        shrinkage = min(1.0, *(inches / self._figure_inches))
        self.set_text(textwrap.fill(self._paragraph, max(int(self._columns * shrinkage), 20)))
        super().update_positions(renderer)
