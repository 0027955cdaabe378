"""What a fitted `TextCA` tells: its axes in words, neighbours, and its saved files."""

from copy import copy
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fastca.base.checks import expect, is_count
from fastca.base.errors import counted, quoted
from fastca.models.base import Analysis
from fastca.models.text.projection import TextProjection, without_words
from fastca.results.points import Points
from fastca.results.text_points import TextPoints
from fastca.tables.labels import positions_of
from fastca.tables.table import Table
from fastca.text import poles
from fastca.text.documents import tidy_snippet
from fastca.text.groups import look_alike_note
from fastca.text.limits import FrequencyLimits
from fastca.text.tokenizer import Tokenizer

SNIPPET_LENGTH = 160


class TextResults(TextProjection):
    """The part of `TextCA` that reads a finished fit."""

    window: int | None
    window_weights: str | None
    unit_: str
    power_: float
    regularization_: float
    documents_: TextPoints
    groups_: pd.Categorical | None
    word_groups_: pd.Categorical | None
    group_points_: Points | None
    _cooccurrences: Table | None
    _snippets: list[str] | None
    _n_terms: np.ndarray
    _corpus_facts: list[str]

    def describe_axis(
        self, axis: int, n_words: int = 10, n_documents: int = 3
    ) -> poles.AxisDescription:
        """Return the words and the typical documents at both poles of an axis, counted from 1."""
        check_is_fitted(self)
        is_axis = is_count(axis) and axis <= self.n_components_
        expect(is_axis, "axis", axis, f"from 1 to {self.n_components_}")
        _check_counts(n_words=n_words, n_documents=n_documents)
        k = axis - 1
        chosen = poles.typical_documents(self.documents_, self._n_terms, k, n_documents)
        points = self.documents_.take(chosen)
        coordinates = points.principal[:, k]
        words: Any = ""
        if self._counts is not None:
            words = poles.pulling_words(self._counts.counts[chosen], coordinates, self.columns_, k)
        documents = self._documents_frame(
            chosen, coordinate=coordinates, cos2=points.cos2[:, k], words=words
        )
        documents.insert(0, "pole", poles.pole_names(coordinates))
        groups = poles.leaders(self.rows_, k, n_words, "group") if self.unit_ == "groups" else None
        return poles.AxisDescription(
            axis, poles.leaders(self.columns_, k, n_words, "word"), groups, documents
        )

    def nearest_words(self, word: str, n: int = 10) -> pd.DataFrame:
        """Return the `n` words nearest to this one, by the cosine of standard coordinates."""
        check_is_fitted(self)
        _check_counts(n=n)
        words = self.columns_
        is_it = words.labels == word
        if not is_it.any() and isinstance(word, str):
            is_it = words.labels == self._fitted_tokenizer().spelling(word)
        if not (is_it & ~words.empty).any():
            raise ValueError(
                f"{word!r} has no place in this model: it is absent, too rare or a stop word."
            )
        vectors, position = words.standard, int(is_it.argmax())
        chosen, cosines = poles.nearest(vectors, vectors[position], n, position)
        return pd.DataFrame({"word": words.labels[chosen], "similarity": cosines})

    def nearest_documents(
        self, label: Any = None, n: int = 10, *, text: Any = None
    ) -> pd.DataFrame:
        """Return the `n` documents nearest, by cosine, to the one with this label or to `text`."""
        check_is_fitted(self)
        _check_counts(n=n)
        if (label is None) == (text is None):
            raise ValueError("Give either the label of a fitted document, or text=.")
        position = None
        if text is None:
            position, *others = positions_of([label], self.documents_.labels, "label")
            if others:
                raise ValueError(f"Several documents are labelled {quoted(label)}.")
        query = self.documents_.take([position]) if text is None else self.project_rows([text])
        if query.empty[0]:
            raise ValueError("That document has no known words, and so no neighbours.")
        chosen, cosines = poles.nearest(self.documents_.principal, query.principal[0], n, position)
        return self._documents_frame(chosen, similarity=cosines)

    def _documents_frame(self, chosen: np.ndarray, **columns: Any) -> pd.DataFrame:
        frame = pd.DataFrame({"document": self.documents_.labels[chosen], **columns})
        if self.groups_ is not None:
            frame.insert(1, "group", self.groups_[chosen])
        starts = [self._snippets[position] if self._snippets else "" for position in chosen]
        return frame.assign(snippet=[tidy_snippet(start, SNIPPET_LENGTH) for start in starts])

    def save_word2vec(self, path: str | PathLike[str]) -> None:
        """Write the words' standard coordinates in word2vec's text format."""
        from fastca.storage.word2vec import write_word2vec

        check_is_fitted(self)
        words = self.columns_.take(~self.columns_.empty)
        write_word2vec(path, words.labels, words.standard)

    def save(self, path: str | PathLike[str], *, with_documents: bool = False) -> None:
        """Write the model, with its vocabulary and tokeniser settings, for `fastca.load`.

        The file has each document's label, group and point. Only `with_documents` adds what the
        documents say: `counts_`, `table_` and the snippets. No code is saved, so your own
        `tokenizer` must be given again after loading, with `set_params(tokenizer=...)`.
        """
        check_is_fitted(self)
        saved = copy(self)
        saved.tokenizer = None
        if not with_documents:
            saved._counts = saved._cooccurrences = saved._snippets = None
        Analysis.save(saved, path)

    def _document_notes(self) -> list[str]:
        notes = []
        if self.unit_ != "documents" and self.documents_.empty.any():
            notes.append(f"{without_words(self.documents_)} They keep their row, marked empty.")
        if self.groups_ is not None and (n_ungrouped := int(self.groups_.isna().sum())):
            notes.append(f"No group is given for {counted(n_ungrouped, 'document')}.")
        if self.groups_ is not None and (alike := look_alike_note(self.groups_)):
            notes.append(alike)
        return notes

    @property
    def _title(self) -> str:  # type: ignore[override]
        return f"Correspondence analysis of {' × '.join(self._side_names)}"

    @property
    def _side_names(self) -> tuple[str, str]:  # type: ignore[override]
        return ("contexts", "words") if self.unit_ == "words" else (self.unit_, "terms")

    def _facts(self) -> list[str]:
        sizes, solver = super()._facts()
        settings = f"Settings: power={self.power_:g}"
        settings += " (corrected for document length)" * self._is_damped
        settings += f", regularization={self.regularization_:g}"
        if self.unit_ == "words":
            settings += f", window={self.window}, window_weights={self.window_weights}"
        return [sizes, *self._corpus_facts, settings, solver]

    def _describe_corpus(self, tokenizer: Tokenizer, limits: FrequencyLimits) -> list[str]:
        known, unknown = self.documents_.known_words, self.documents_.unknown_words
        n_used = int(np.count_nonzero(known + unknown))
        corpus = f"Corpus: {counted(len(known), 'document')}"
        if self.groups_ is not None:
            corpus += f" in {counted(len(self.groups_.categories), 'group')}"
        corpus += f"; {known.sum():,} of {counted(known.sum() + unknown.sum(), 'word')} kept"
        return [f"{corpus} ({limits.describe(n_used)})", tokenizer.describe(n_used)]


def _check_counts(**counts: Any) -> None:
    for name, count in counts.items():
        expect(is_count(count, 0), name, count, "an integer from 0")
