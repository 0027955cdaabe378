"""Which terms are frequent enough, and rare enough, to keep."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from fastca.base.checks import is_count
from fastca.base.errors import counted


class Frequencies:
    """Running totals for each term: its occurrences, and the documents that it is in."""

    def __init__(self) -> None:
        self.occurrences = self.documents = np.zeros(0, np.int64)
        self.n_texts = self.n_with_words = 0

    def add(self, counts: sparse.csc_array) -> None:
        """Add a batch of documents × terms, which may have more terms than the last."""
        growth = (0, counts.shape[1] - len(self.documents))
        self.occurrences = np.pad(self.occurrences, growth) + counts.sum(axis=0)
        self.documents = np.pad(self.documents, growth) + np.diff(counts.indptr)
        self.n_texts += counts.shape[0]
        self.n_with_words += int(np.count_nonzero(np.bincount(counts.indices)))


@dataclass(frozen=True)
class FrequencyLimits:
    """Limits on terms. `TextCA` documents them."""

    min_df: Any = "auto"
    max_df: Any = 1.0
    min_count: Any = "auto"
    max_features: int | None = None

    def __post_init__(self) -> None:
        for name, limit in (("min_df", self.min_df), ("max_df", self.max_df)):
            is_share = isinstance(limit, Real) and 0 <= float(limit) <= 1
            if not (is_count(limit) or is_share or (name, limit) == ("min_df", "auto")):
                raise ValueError(
                    f"{name} must be a number of documents (an integer from 1) or a share of "
                    f"them (a float from 0 to 1); got {limit!r}."
                )
        if not (is_count(self.min_count) or self.min_count == "auto"):
            raise ValueError(f"min_count must be an integer from 1; got {self.min_count!r}.")
        if not (is_count(self.max_features) or self.max_features is None):
            raise ValueError(f"max_features must be an integer from 1; got {self.max_features!r}.")

    def resolved(self, frequencies: Frequencies, for_windows: bool = False) -> "FrequencyLimits":
        """Return the same limits as plain counts. Given either minimum, the other is 1."""
        n_documents, n_tokens = frequencies.n_with_words, frequencies.occurrences.sum()
        min_df, min_count = (1 if m == "auto" else m for m in (self.min_df, self.min_count))
        if self.min_df == self.min_count == "auto":
            min_count = 1 if n_tokens < 1000 else 2 if n_tokens < 50_000 else 5
            if not for_windows:
                min_df = 1 if n_documents < 30 else 2 if n_documents < 2000 else 5
        # Rounded, or 0.07 of 100 documents would be just over 7.
        if not isinstance(min_df, Integral):
            min_df = max(np.ceil(round(min_df * n_documents, 6)), 1)
        is_whole = isinstance(self.max_df, Integral)
        max_df = self.max_df if is_whole else round(self.max_df * n_documents, 6)
        return FrequencyLimits(int(min_df), int(max_df), int(min_count), self.max_features)

    def describe(self, n_documents: int) -> str:
        """List these resolved limits, less any that cannot have had an effect."""
        shown = {"min_df": self.min_df, "min_count": self.min_count}
        if self.max_df < n_documents:
            shown["max_df"] = self.max_df
        if self.max_features:
            shown["max_features"] = self.max_features
        return ", ".join(f"{name}={limit}" for name, limit in shown.items())

    def select(self, terms: list[str], frequencies: Frequencies) -> np.ndarray:
        """Return the positions of the terms within these resolved limits, in sorted order."""
        if not terms:
            raise ValueError(
                f"Found no words in {counted(frequencies.n_texts, 'text')}, "
                "once stop words, numbers and single letters are left out."
            )
        documents, occurrences = frequencies.documents, frequencies.occurrences
        is_frequent = (documents >= self.min_df) & (occurrences >= self.min_count)
        within = np.flatnonzero(is_frequent & (documents <= self.max_df))
        if len(within) < min(2, len(terms)):
            raise ValueError(
                f"{'Only one' if len(within) else 'None'} of the {counted(len(terms), 'term')} is "
                f"within the limits (min_df={self.min_df}, max_df={self.max_df}, "
                f"min_count={self.min_count}). Lower min_df or min_count, or raise max_df."
            )
        kept = np.array(sorted(within.tolist(), key=terms.__getitem__))
        commonest = np.argsort(-occurrences[kept], kind="stable")[: self.max_features]
        return kept[np.sort(commonest)]
