"""A summary that prints well in a terminal and in a notebook."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fastca.base.ranking import largest_above
from fastca.results.points import Points, axis_contributions
from fastca.results.wording import short_label, text_table, wrapped

if TYPE_CHECKING:
    import pandas as pd

_NO_SHARE = 1e-20


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A title, a few lines of facts, tables of ready-formatted text by heading, and notes."""

    title: str
    facts: list[str]
    tables: "dict[str, pd.DataFrame]"
    notes: list[str]

    def __repr__(self) -> str:
        parts = ["\n".join([self.title, *map(wrapped, self.facts)])]
        parts += [f"{heading}\n{text_table(table)}" for heading, table in self.tables.items()]
        parts += [wrapped(f"Note: {note}") for note in self.notes]
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<h4>{html.escape(self.title)}</h4>"]
        parts += [f"<p>{'<br>'.join(map(html.escape, self.facts))}</p>"]
        for heading, table in self.tables.items():
            parts += [f"<h5>{html.escape(heading)}</h5>", table.to_html(index=False, border=0)]
        parts += [f"<p><b>Note:</b> {html.escape(note)}</p>" for note in self.notes]
        # These classes keep a notebook from reading "$5-$10" as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def poles(points: Points, axis: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the `n` largest contributors at the negative and the positive pole.

    `axis` counts from 0. Points that contribute nothing are left out.
    """
    points = points.to_host()
    signed = np.copysign(axis_contributions(points, axis), points.principal[:, axis])
    return largest_above(-signed, n, _NO_SHARE), largest_above(signed, n, _NO_SHARE)


def poles_table(sides: dict[str, Points], n_axes: int, n: int) -> "pd.DataFrame":
    """Return the top contributors, with their shares, at both poles of the first axes."""
    import pandas as pd

    lines = []
    for axis in range(n_axes):
        for name, points in sides.items():
            shares = axis_contributions(points, axis)
            for sign, positions in zip("+-", poles(points, axis, n)[::-1], strict=True):
                named = (f"{short_label(points.labels[at])} ({shares[at]:.1%})" for at in positions)
                lines.append((str(axis + 1), name, sign, ", ".join(named)))
    return pd.DataFrame(lines, columns=["axis", "side", "pole", "largest contributions"])
