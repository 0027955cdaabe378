"""Correspondence analysis of raw documents."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fastca.base.errors import counted, listed, warn
from fastca.models.base import require
from fastca.models.ca import CA
from fastca.models.text_results import SNIPPET_LENGTH, TextResults, without_words
from fastca.results.points import Points
from fastca.results.text_points import TextPoints
from fastca.tables.adapters import as_table
from fastca.tables.labels import align_columns, as_labels
from fastca.tables.table import Table
from fastca.text.counting import Terms, choose_terms, count_batches, stack
from fastca.text.damping import damp, damp_new_terms
from fastca.text.documents import Documents
from fastca.text.encoding import Vocabulary, encode
from fastca.text.groups import as_groups, sum_by_group
from fastca.text.japanese import CONTENT_WORDS
from fastca.text.limits import FrequencyLimits
from fastca.text.tokenizer import Tokenizer
from fastca.text.windows import count_windows, distance_weights, open_spool, spooled

# Power and regularization for each kind of row. docs/text-mining.md has the measurements.
_DEFAULTS = {"documents": (0.5, 2.0), "groups": (1.0, 0.0), "words": (0.5, 1.0)}
_PASSED_TO_CA = (
    *("n_components", "solver", "tol", "coordinates", "device", "random_state", "max_iter"),
    *("n_jobs", "progress"),
)
_TAKEN_FROM_CA = (
    *("rows_", "columns_", "singular_values_", "total_inertia_", "total_count_"),
    *("solver_residuals_", "n_iter_", "solver_", "device_"),
)


class TextCA(TextResults):
    """Correspondence analysis of texts: documents × terms, groups × terms or words × words.

    Parameters
    ----------
    n_components : int or None, default 2
    language : {"auto", "en", "ja"}, default "auto"
        "auto" sends the texts that have Japanese script through the morphological analyser.
        Words in other scripts are treated alike in every language.
    stop_words : "auto", list of str or None, default "auto"
        "auto" is the function words of English and Japanese, and none for your own tokens.
    extra_stop_words : list of str, optional
        Left out as well.
    parts_of_speech : list of str, default ("noun", "verb", "adjective")
        Of Japanese words. Also "common noun", "proper noun", "adverb", or UniDic's tags.
    tokenizer : callable, optional
        Takes a raw text and returns its tokens, which are counted as they are.
    min_df, max_df : int or float
        The fewest and most documents that a term may be in; a float is a share of them.
    min_count : int
        The fewest occurrences of a term. Unless one of them is given, this and `min_df` rise
        from 1 to 5 with the size of the corpus.
    max_features : int, optional
        Keep only this many of the commonest terms.
    aggregate : bool, default True
        Whether `groups` become the rows. If not, they serve only for colours and keywords.
    window : int, optional
        Analyse words × words within this distance; see `fastca.text.cooccurrence`.
    window_weights : {None, "harmonic", "linear"}
    power, regularization : float or "auto", default "auto"
        As in `CA`. "auto" is 1 and 0 for groups (textbook CA), 0.5 and 1 for words, and 0.5 and 2
        for documents, where that square root is also corrected for document length.
    solver, tol, coordinates, device, random_state, max_iter, n_jobs, progress
        As in `CA`.

    Attributes
    ----------
    unit_ : {"documents", "groups", "words"}
        What `rows_` are. `columns_` are the terms, in sorted order.
    documents_ : TextPoints
        A point for every text, in order; supplementary unless they are the rows.
    groups_ : pandas.Categorical or None
        Each document's group.
    counts_ : Table
        Documents × terms, as counted.
    table_, ca_ : Table, CA
        The table that was analysed and its analysis, for the functions of `fastca.stats`.
    power_, regularization_ : float
        The values used. The other attributes are those of `CA`.

    Examples
    --------
    >>> model = TextCA().fit(["red wine", "white wine", "green tea", "white tea"])
    >>> model.project_rows(["Red wine and cheese"]).known_words
    array([2])
    """

    def __init__(
        self,
        n_components: int | None = 2,
        *,
        language: str = "auto",
        stop_words: str | Collection[str] | None = "auto",
        extra_stop_words: Collection[str] | None = None,
        parts_of_speech: Sequence[str] = CONTENT_WORDS,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        min_df: float | str = "auto",
        max_df: float = 1.0,
        min_count: int | str = "auto",
        max_features: int | None = None,
        aggregate: bool = True,
        window: int | None = None,
        window_weights: str | None = None,
        power: float | str = "auto",
        regularization: float | str = "auto",
        solver: str = "auto",
        tol: float = 1e-5,
        coordinates: str = "principal",
        device: str | None = None,
        random_state: Any = 0,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.language = language
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.parts_of_speech = parts_of_speech
        self.tokenizer = tokenizer
        self.min_df = min_df
        self.max_df = max_df
        self.min_count = min_count
        self.max_features = max_features
        self.aggregate = aggregate
        self.window = window
        self.window_weights = window_weights
        self.power = power
        self.regularization = regularization
        self.solver = solver
        self.tol = tol
        self.coordinates = coordinates
        self.device = device
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, texts: Any, y: Any = None, *, groups: Any = None, labels: Any = None) -> Self:
        """Read the texts, once, and analyse them.

        Parameters
        ----------
        texts : any iterable of strings, lists of tokens or `fastca.text.Document`; a mapping from
            label to text; or what `fastca.io.read_documents` returns. Missing texts are empty
        groups : the group of each text; None, NaN and "" are no group
        labels : the name of each text. By default a Series's index, or positions
        """
        self._new_ca("documents")._check_parameters()
        documents = Documents(texts, SNIPPET_LENGTH)
        groups = None if groups is None else as_groups(groups, texts)
        if hasattr(texts, "__len__"):
            _check_group_count(groups, len(texts))
        tokenizer = Tokenizer(
            self.language,
            stop_words=self.stop_words,
            extra_stop_words=self.extra_stop_words,
            parts_of_speech=self.parts_of_speech,
            tokenizer=self.tokenizer,
        )
        blocks, terms, cooccurrences = self._count(documents, Vocabulary(tokenizer))
        cells, unknown_words = stack(blocks, terms.numbers)
        counts = _labelled(cells, terms.labels, documents, labels)
        if groups is None and documents.groups is not None:
            groups = as_groups(documents.groups)
        _check_group_count(groups, counts.shape[0])

        # On a copy, so that a failed fit changes nothing.
        fitted = type(self)(**self.get_params(deep=False))
        fitted._counts, fitted._cooccurrences, fitted.groups_ = counts, cooccurrences, groups
        fitted._analyse(unknown_words)
        fitted._snippets, fitted._tokenizer_settings = documents.snippets, tokenizer.settings
        fitted._has_own_tokenizer = self.tokenizer is not None
        fitted._corpus_facts = fitted._describe_corpus(tokenizer, terms.limits)
        vars(self).update(vars(fitted))
        return self

    def _count(
        self, documents: Documents, vocabulary: Vocabulary
    ) -> tuple[list[Any], Terms, Table | None]:
        """Return the batches of documents × terms, the terms to keep, and any words × words."""
        limits = FrequencyLimits(self.min_df, self.max_df, self.min_count, self.max_features)
        batches = encode(documents, vocabulary, self.progress, self.n_jobs)
        if self.window is None:
            require(self.window_weights is None, "window", None, "given with window_weights")
            blocks = list(count_batches(batches, vocabulary))
            return blocks, choose_terms(blocks, vocabulary, limits), None
        weights = distance_weights(self.window, self.window_weights)
        with open_spool() as spool:
            blocks = list(count_batches(spooled(batches, spool), vocabulary))
            terms = choose_terms(blocks, vocabulary, limits, for_windows=True)
            return blocks, terms, count_windows(spool, vocabulary, terms, weights, self.n_jobs)

    def _analyse(self, unknown_words: np.ndarray) -> None:
        counts = self.counts_
        self.unit_ = "groups" if self.groups_ is not None and self.aggregate else "documents"
        if self._cooccurrences is not None:
            self.unit_ = "words"
        self._n_terms = np.diff(counts.counts.indptr)
        self._term_counts = counts.counts.sum(axis=0)
        self.ca_ = self._new_ca(self.unit_)
        self.power_, self.regularization_ = self.ca_.power, self.ca_.regularization
        self._is_damped = self.unit_ == "documents" and self.power == "auto"
        if self._is_damped:
            self.ca_.power = 1.0
        self._check_size()
        self.ca_.fit(self.table_)
        vars(self).update({name: getattr(self.ca_, name) for name in _TAKEN_FROM_CA})
        points = self.rows_ if self.unit_ == "documents" else self.ca_.project_rows(counts)
        self.documents_ = _text_points(points, counts, unknown_words)
        if self.unit_ == "documents":
            self.rows_ = self.documents_
        self.notes_ = (*self.ca_.notes_, *self._document_notes())

    def _new_ca(self, unit: str) -> CA:
        chosen = zip((self.power, self.regularization), _DEFAULTS[unit], strict=True)
        power, amount = (default if value == "auto" else value for value, default in chosen)
        others = {name: getattr(self, name) for name in _PASSED_TO_CA}
        return CA(power=power, regularization=amount, **others)

    @property
    def table_(self) -> Table:
        counts = self.counts_
        if self._cooccurrences is not None:
            return replace(self._cooccurrences, notes=counts.notes)
        return (
            sum_by_group(counts, self.groups_) if self.unit_ == "groups" else self._weighted(counts)
        )

    def _weighted(self, table: Table) -> Table:
        return (
            replace(table, counts=damp(table.counts, self._term_counts))
            if self._is_damped
            else table
        )

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Fit, and return the documents' `coordinates`."""
        return self._scaled(self.fit(X, **fit_params).documents_)

    def transform(self, X: Any) -> np.ndarray:
        """Return the `coordinates` of new texts. Those without known words get zeros and a warning."""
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
        if len(getattr(X, "shape", ())) == 2:
            given = as_table(X, labels)
            counts = as_table(align_columns(given, terms, "term"))
            unknown = given.counts.sum(axis=1) - counts.counts.sum(axis=1)
        else:
            documents, vocabulary = Documents(X), Vocabulary(self._fitted_tokenizer(), terms)
            batches = encode(documents, vocabulary, self.progress, self.n_jobs)
            cells, unknown = stack(list(count_batches(batches, vocabulary)), np.arange(len(terms)))
            counts = _labelled(cells, terms, documents, labels)
            if not counts.shape[0]:
                raise ValueError("There are no texts. An iterator that was read before is used up.")
        return _text_points(self.ca_.project_rows(self._weighted(counts)), counts, unknown)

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

    def _check_size(self) -> None:
        n_used, terms = np.count_nonzero(self._n_terms), self.counts_.column_labels
        if len(self._term_counts) < 2:
            raise ValueError(
                f"An analysis takes at least two terms, but there is only {listed(terms)}."
            )
        if self.unit_ == "documents" and n_used < 2:
            raise ValueError(
                "An analysis of documents takes at least two with words, but there is one. "
                "Split it into paragraphs, or analyse words × words with a window."
            )
        if self._cooccurrences is not None and not self._cooccurrences.counts.nnz:
            raise ValueError("No document has two terms, so that no window holds a pair.")


def _labelled(cells: Any, terms: np.ndarray, documents: Documents, labels: Any) -> Table:
    labels, n_texts = documents.labels if labels is None else labels, cells.shape[0]
    labels = np.arange(n_texts) if labels is None else as_labels(labels, n_texts, "labels")
    return Table(cells, labels, terms, documents.notes)


def _text_points(points: Points, counts: Table, unknown_words: np.ndarray) -> TextPoints:
    return TextPoints(
        **vars(points), known_words=counts.counts.sum(axis=1), unknown_words=unknown_words
    )


def _check_group_count(groups: Any, n_texts: int) -> None:
    if groups is not None and len(groups) != n_texts:
        raise ValueError(
            f"groups has length {len(groups):,}, but there are {counted(n_texts, 'text')}."
        )


def _lost_tokenizer(text: str) -> list[str]:
    raise ValueError(
        "This model was fitted with your own tokenizer, and a saved model holds no code. "
        "Give it again with model.set_params(tokenizer=...), or pass lists of tokens."
    )
