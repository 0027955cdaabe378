"""Correspondence analysis of raw documents."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from fastca.base.checks import expect
from fastca.base.errors import counted, listed
from fastca.models.ca import CA
from fastca.models.text.projection import labelled, text_points
from fastca.models.text.reading import SNIPPET_LENGTH, TextResults
from fastca.results.points import Points
from fastca.tables.table import Table
from fastca.text.counting import Terms, choose_terms, count_batches, stack
from fastca.text.documents import Documents
from fastca.text.encoding import Vocabulary, encode
from fastca.text.groups import as_groups, leading_groups, sum_by_group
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
    groups_, word_groups_ : pandas.Categorical or None
        Each document's group, and the group that each term is most characteristic of.
    group_points_ : Points or None
        The groups: `rows_`, or else the means of their documents.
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
        counts = labelled(cells, terms.labels, documents, labels)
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
        self.__dict__.update(vars(fitted))
        return self

    def _count(
        self, documents: Documents, vocabulary: Vocabulary
    ) -> tuple[list[Any], Terms, Table | None]:
        """Return the batches of documents × terms, the terms to keep, and any words × words."""
        limits = FrequencyLimits(self.min_df, self.max_df, self.min_count, self.max_features)
        batches = encode(documents, vocabulary, self.progress, self.n_jobs)
        if self.window is None:
            expect(self.window_weights is None, "window", None, "given with window_weights")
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
        for name in _TAKEN_FROM_CA:
            setattr(self, name, getattr(self.ca_, name))
        points = self.rows_ if self.unit_ == "documents" else self.ca_.project_rows(counts)
        self.documents_ = text_points(points, counts, unknown_words)
        if self.unit_ == "documents":
            self.rows_ = self.documents_
        self.word_groups_ = self.group_points_ = None
        if self.groups_ is not None:
            self.word_groups_ = leading_groups(counts.counts, self.groups_)
            self.group_points_ = self.rows_ if self.unit_ == "groups" else self._group_means()
        self.notes_ = (*self.ca_.notes_, *self._document_notes())

    def _group_means(self) -> Points:
        """Project each group at the mean of its documents, weighted by mass."""
        documents, power = self._weighted(self.counts_), float(self.ca_.power)
        sums = sum_by_group(replace(documents, counts=documents.counts**power), self.groups_)
        return self.ca_.project_rows(replace(sums, counts=sums.counts ** (1 / power)))

    def _new_ca(self, unit: str) -> CA:
        chosen: Any = zip((self.power, self.regularization), _DEFAULTS[unit], strict=True)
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

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Fit, and return the documents' `coordinates`."""
        return self._scaled(self.fit(X, **fit_params).documents_)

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


def _check_group_count(groups: Any, n_texts: int) -> None:
    if groups is not None and len(groups) != n_texts:
        raise ValueError(
            f"groups has length {len(groups):,}, but there are {counted(n_texts, 'text')}."
        )
