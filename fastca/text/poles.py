"""What lies at the two ends of an axis."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
from scipy import sparse

from fastca.base.arrays import divide
from fastca.base.ranking import largest, largest_above
from fastca.results.points import Points, axis_contributions
from fastca.results.summary import poles

POLES = {"positive": 1, "negative": -1}
_FEWEST_TERMS = 3
_CANDIDATES_PER_DOCUMENT = 50


@dataclass(frozen=True, eq=False, repr=False)
class AxisDescription:
    """An axis in words. Each frame has a column `pole`, "positive" or "negative".

    Attributes
    ----------
    axis : its number, from 1
    words : `word`, `coordinate` and `contribution` of the words that contribute most
    groups : the same for the groups, or None if the model has none
    documents : `document`, `coordinate`, `cos2`, the `words` that put it there, and a `snippet`
    """

    axis: int
    words: pd.DataFrame
    groups: pd.DataFrame | None
    documents: pd.DataFrame

    def __repr__(self) -> str:
        lines = [f"Axis {self.axis}"]
        for pole in POLES:
            lines.append(f"  {pole}")
            for name, text in self._entries(pole):
                indents = {"initial_indent": f"    {name:<10}", "subsequent_indent": " " * 14}
                lines += textwrap.wrap("".join(filter(str.isprintable, text)), 100, **indents)  # type: ignore[arg-type]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(repr(self))}</pre>'

    def _entries(self, pole: str) -> Iterator[tuple[str, str]]:
        for name, frame in (("group", self.groups), ("word", self.words)):
            if frame is not None:
                yield f"{name}s", ", ".join(map(str, frame.loc[frame["pole"] == pole, name]))
        for row in self.documents[self.documents["pole"] == pole].itertuples():
            yield "document", f"[{row.document}] {row.snippet}"


def leaders(points: Points, axis: int, n: int, name: str) -> pd.DataFrame:
    """Return the `n` points that contribute most to each pole of an axis, counted from 0."""
    coordinates, contributions = points.principal[:, axis], axis_contributions(points, axis)
    chosen = np.concatenate(poles(points, axis, n)[::-1])
    return pd.DataFrame(
        {
            "pole": pole_names(coordinates[chosen]),
            name: points.labels[chosen],
            "coordinate": coordinates[chosen],
            "contribution": contributions[chosen],
        }
    )


def typical_documents(documents: Points, n_terms: np.ndarray, axis: int, n: int) -> np.ndarray:
    """Return the positions of `n` documents at each pole that point most nearly along the axis.

    The farthest documents are mostly one-word stubs, so only those with at least the median
    number of distinct terms compete, where there are any. Copies count once.
    """
    coordinates = documents.principal[:, axis]
    cosines = divide(coordinates, documents.distances)
    is_full = n_terms >= max(np.median(n_terms[n_terms > 0]), _FEWEST_TERMS)
    chosen = []
    for scores in (sign * cosines for sign in POLES.values()):
        if (scores[is_full] > 0).any():
            scores = scores * is_full
        candidates = largest_above(scores, n * _CANDIDATES_PER_DOCUMENT)
        is_copy = pd.Series(coordinates[candidates].round(10)).duplicated().to_numpy()
        chosen.append(candidates[~is_copy][:n])
    return np.concatenate(chosen)


def pulling_words(
    counts: sparse.csr_array, signs: np.ndarray, words: Points, axis: int, n: int = 5
) -> list[str]:
    """List, for each row, the words that pull it hardest in the direction of its sign."""
    listings = []
    for row, sign in enumerate(np.sign(signs)):
        cells = slice(*counts.indptr[row : row + 2])
        terms = counts.indices[cells]
        pulls = sign * np.sqrt(counts.data[cells]) * words.principal[terms, axis]
        pulls *= divide(words.weights[terms], words.masses[terms])
        listings.append(", ".join(words.labels[terms[largest_above(pulls, n)]]))
    return listings


def nearest(
    vectors: np.ndarray, query: np.ndarray, n: int, itself: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and cosines of the `n` vectors nearest in direction to `query`."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    cosines = np.clip(divide(vectors @ query, lengths * np.linalg.norm(query)), -1, 1)
    candidates = np.flatnonzero((lengths > 0) & (np.arange(len(vectors)) != itself))
    chosen = candidates[largest(cosines[candidates], n)]
    return chosen, cosines[chosen]


def pole_names(coordinates: np.ndarray) -> np.ndarray:
    """Return the pole on whose side each coordinate lies."""
    return np.where(coordinates > 0, *POLES)
