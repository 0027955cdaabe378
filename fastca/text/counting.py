"""Tables of documents × terms."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastca.tables.table import Table
from fastca.text.documents import Documents, as_objects
from fastca.text.encoding import Tokens, Vocabulary, encode
from fastca.text.limits import Frequencies, FrequencyLimits
from fastca.text.tokenizer import Tokenizer


class Terms(NamedTuple):
    """The terms that a corpus keeps, in sorted order."""

    labels: np.ndarray
    numbers: np.ndarray  # in the vocabulary
    occurrences: np.ndarray
    limits: FrequencyLimits


def count_terms(
    texts: Iterable[Any],
    *,
    min_df: float | str = "auto",
    max_df: float = 1.0,
    min_count: int | str = "auto",
    max_features: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **tokenizer_options: Any,
) -> Table:
    """Count the terms of each text, reading `texts` once.

    The options are those of `TextCA`. Returns a `Table` with a row for every text, even one
    without terms, and a column for every term, in sorted order.
    """
    limits = FrequencyLimits(min_df, max_df, min_count, max_features)
    documents, vocabulary = Documents(texts), Vocabulary(Tokenizer(**tokenizer_options))
    blocks = list(count_batches(encode(documents, vocabulary, progress, n_jobs), vocabulary))
    terms = choose_terms(blocks, vocabulary, limits)
    labels = None if documents.labels is None else as_objects(documents.labels)
    return Table(stack(blocks, terms.numbers)[0], labels, terms.labels, documents.notes)


def count_batches(batches: Iterable[Tokens], vocabulary: Vocabulary) -> Iterator[sparse.csc_array]:
    """Yield, for each batch, documents × the terms met so far."""
    for ids, starts in batches:
        shape = (len(starts) - 1, len(vocabulary.terms))
        counts = sparse.csr_array((np.ones_like(ids), ids, starts.astype(np.int32)), shape)
        # Going to CSC is a counting sort, which brings repeats together sooner than sorting rows.
        by_term = counts.tocsc()
        by_term.sum_duplicates()
        yield by_term


def choose_terms(
    blocks: Iterable[sparse.csc_array],
    vocabulary: Vocabulary,
    limits: FrequencyLimits,
    for_windows: bool = False,
) -> Terms:
    """Return the terms of these batches that are within the limits."""
    frequencies = Frequencies()
    for block in blocks:
        frequencies.add(block)
    limits = limits.resolved(frequencies, for_windows)
    found = list(vocabulary.terms)
    numbers = limits.select(found, frequencies)
    return Terms(as_objects(found)[numbers], numbers, frequencies.occurrences[numbers], limits)


def stack(
    blocks: list[sparse.csc_array], columns: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return these columns of the batches, joined, and each document's count in the others.

    The batches are replaced one by one, to spare a third copy.
    """
    n_terms, lengths = blocks[-1].shape[1], np.concatenate([block.sum(axis=1) for block in blocks])
    for position, block in enumerate(blocks):
        block.resize(block.shape[0], n_terms)
        blocks[position] = block[:, columns].tocsr()
    counts = sparse.vstack(blocks, format="csr")
    blocks.clear()
    return counts, lengths - counts.sum(axis=1)
