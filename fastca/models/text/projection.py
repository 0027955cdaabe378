"""How a fitted `TextCA` places new texts on its axes."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastca.base.errors import counted, listed, warn
from fastca.models.base import Analysis
from fastca.models.ca import CA
from fastca.results.points import Points
from fastca.results.text_points import TextPoints
from fastca.tables.adapters import as_table
from fastca.tables.labels import align_columns, as_labels
from fastca.tables.table import Table
from fastca.text.counting import count_batches, stack
from fastca.text.damping import damp, damp_new_terms
from fastca.text.documents import Documents
from fastca.text.encoding import Vocabulary, encode
from fastca.text.tokenizer import Tokenizer


class TextProjection(Analysis):
    """The part of `TextCA` that counts and weighs new texts as it did the fitted ones."""

    tokenizer: Any
    ca_: CA
    _counts: Table | None
    _term_counts: np.ndarray
    _is_damped: bool
    _has_own_tokenizer: bool
    _tokenizer_settings: dict[str, Any]

    @property
    def has_documents(self) -> bool:
        """False for a model that was saved without its documents' counts and snippets."""
        check_is_fitted(self)
        return self._counts is not None

    @property
    def counts_(self) -> Table:
        check_is_fitted(self)
        if self._counts is None:
            raise AttributeError(
                "This model was saved without its documents' counts. "
                "Fit it again, and save it with with_documents=True."
            )
        return self._counts

    def transform(self, X: Any) -> np.ndarray:
        """Return the `coordinates` of new texts. One without known words gets 0, and a warning."""
        points = self.project_rows(X)
        if points.empty.any():
            warn(f"{without_words(points)} Their coordinates are 0; project_rows marks them empty.")
        return self._scaled(points)

    def _scaled(self, points: Points) -> np.ndarray:
        return points.standard if self.coordinates == "standard" else points.principal.copy()

    def project_rows(self, X: Any, *, labels: Any = None) -> TextPoints:
        """Return supplementary points for new texts, or for a table of their counts."""
        check_is_fitted(self)
        terms = self.columns_.labels
        if len(getattr(X, "shape", ())) == 2 and X.shape[1] > 1:
            given = as_table(X, labels)
            counts = as_table(align_columns(given, terms, "term"))
            unknown = given.counts.sum(axis=1) - counts.counts.sum(axis=1)
        else:
            documents, vocabulary = Documents(X), Vocabulary(self._fitted_tokenizer(), terms)
            batches = encode(documents, vocabulary, self.progress, self.n_jobs)
            cells, unknown = stack(list(count_batches(batches, vocabulary)), np.arange(len(terms)))
            counts = labelled(cells, terms, documents, labels)
            if not counts.shape[0]:
                raise ValueError("There are no texts. An iterator that was read before is used up.")
        return text_points(self.ca_.project_rows(self._weighted(counts)), counts, unknown)

    def project_columns(self, X: Any) -> Points:
        """Return supplementary columns, from a table with the rows of `rows_`."""
        check_is_fitted(self)
        if self._is_damped:
            X = as_table(align_columns(as_table(X).T, self.rows_.labels, "document").T)
            X = replace(X, counts=damp_new_terms(X.counts, self.counts_.counts))
        return self.ca_.project_columns(X)

    def _fitted_tokenizer(self) -> Tokenizer:
        own = (self.tokenizer or _lost_tokenizer) if self._has_own_tokenizer else None
        return Tokenizer(**self._tokenizer_settings, tokenizer=own)

    def _weighted(self, table: Table) -> Table:
        return (
            replace(table, counts=damp(table.counts, self._term_counts))
            if self._is_damped
            else table
        )


def without_words(points: Points) -> str:
    labels = points.labels[points.empty]
    return f"No known words in {counted(len(labels), 'text')} ({listed(labels, 3)})."


def labelled(cells: Any, terms: np.ndarray, documents: Documents, labels: Any) -> Table:
    labels, n_texts = documents.labels if labels is None else labels, cells.shape[0]
    labels = np.arange(n_texts) if labels is None else as_labels(labels, n_texts, "labels")
    return Table(cells, labels, terms, documents.notes)


def text_points(points: Points, counts: Table, unknown_words: np.ndarray) -> TextPoints:
    return TextPoints(
        **vars(points), known_words=counts.counts.sum(axis=1), unknown_words=unknown_words
    )


def _lost_tokenizer(text: str) -> list[str]:
    raise ValueError(
        "This model was fitted with your own tokenizer, and a saved model holds no code. "
        "Give it again with model.set_params(tokenizer=...), or pass lists of tokens."
    )
