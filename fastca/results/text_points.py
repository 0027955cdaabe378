"""Points of texts, which know how much of each text they stand for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastca.base.arrays import Array
from fastca.results.points import Points

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class TextPoints(Points):
    """A point for each text. One without known words is `empty`.

    Attributes
    ----------
    known_words : (n_points,) its words that are in the vocabulary, repeats included
    unknown_words : (n_points,) its other words, stop words aside
    """

    known_words: Array
    unknown_words: Array

    def to_frame(self) -> "pd.DataFrame":
        frame = super().to_frame()
        frame.insert(0, "unknown_words", self.unknown_words)
        frame.insert(0, "known_words", self.known_words)
        return frame
