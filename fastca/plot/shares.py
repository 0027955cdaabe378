"""Profiles against the average profile."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fastca.base.arrays import divide
from fastca.base.checks import check_count
from fastca.base.errors import listed
from fastca.base.ranking import largest
from fastca.plot.style import add_caption, add_legend, bar_axes, set_axis_titles
from fastca.results.colours import GROUP_COLOURS
from fastca.results.scalings import Side, check_side
from fastca.stats.inputs import labels_of, margins
from fastca.tables.adapters import as_table
from fastca.tables.labels import positions_of

_SHAPES = "oD^svPX<>p"
_DEFAULT_PROFILES = 5


def profiles(
    table: Any, labels: Any = None, *, side: Side = "rows", n: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the profiles of some rows (or columns) as markers, over bars for the average profile.

    Parameters
    ----------
    table : the counts
    labels : up to ten rows (columns). By default the five with the most inertia
    n : the most columns (rows) to show: those where the profiles differ most from the average
    """
    check_side(side)
    check_count(n, "n")
    table = as_table(table if side == "rows" else as_table(table).T)
    names, categories = labels_of(table)
    totals, category_totals = margins(table.counts)
    if not totals.any():
        raise ValueError("The table has no profiles: every cell is 0.")
    average = category_totals / totals.sum()
    if labels is None:
        chosen = _most_inertia(table.counts, totals, average)
    else:
        chosen = _checked(positions_of(labels, names, "labels"), names, totals)
    shares = table.counts[chosen].toarray() / totals[chosen, None]
    shown = _most_telling(shares, average, n)

    ax = bar_axes(ax, categories[shown], 0.27 + 0.025 * len(chosen))
    lines = np.arange(len(shown))
    bars = ax.barh(lines, average[shown], height=0.8, color="#dfe3e8")
    entries = [(bars[0], "Average")]
    offsets = np.linspace(-0.36, 0.36, len(chosen) + 2)[1:-1] * min(1, len(chosen) / 3) * 1.2
    for k, profile in enumerate(shares[:, shown]):
        y, colour = lines + offsets[k], GROUP_COLOURS[k]
        ax.hlines(y, average[shown], profile, color=colour, linewidth=1, alpha=0.45)
        markers = ax.scatter(profile, y, s=26, marker=_SHAPES[k], color=colour, lw=0, clip_on=False)
        markers.set_zorder(3)
        entries.append((markers, names[chosen[k]]))
    ax.set_xlim(left=0)
    set_axis_titles(ax, f"Share of the {side[:-1]}'s total")
    add_legend(ax, entries, None)
    other = "columns" if side == "rows" else "rows"
    notes = []
    if labels is None and len(chosen) < np.count_nonzero(totals):
        notes.append(f"The {len(chosen)} of {len(totals):,} {side} with the most inertia.")
    if len(shown) < np.count_nonzero(average):
        notes.append(f"The {len(shown)} of {len(average):,} {other} where they are least average.")
    add_caption(ax, notes)
    return ax


def _most_inertia(counts: Any, totals: np.ndarray, average: np.ndarray) -> np.ndarray:
    chi_squares = divide(counts.power(2, dtype=np.float64) @ divide(1.0, average), totals) - totals
    filled = np.flatnonzero(totals)
    return np.sort(filled[largest(chi_squares[filled], _DEFAULT_PROFILES)])


def _checked(chosen: np.ndarray, names: np.ndarray, totals: np.ndarray) -> np.ndarray:
    if not 1 <= len(chosen) <= len(_SHAPES):
        raise ValueError(f"One chart shows 1 to {len(_SHAPES)} profiles, not {len(chosen):,}.")
    if not totals[chosen].all():
        raise ValueError(f"{listed(names[chosen][totals[chosen] == 0])}: no counts, so no profile.")
    return chosen


def _most_telling(shares: np.ndarray, average: np.ndarray, n: int) -> np.ndarray:
    """Return all categories in order if they fit; else let each profile pick its most unusual."""
    filled = np.flatnonzero(average)
    if len(filled) <= n:
        return filled
    departures = (shares[:, filled] - average[filled]) ** 2 / average[filled]
    picks = pd.unique(np.column_stack([largest(row, n) for row in departures]).ravel())[:n]
    return filled[picks[np.argsort(departures[:, picks].argmax(axis=0), kind="stable")]]
