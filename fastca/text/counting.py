"""Tables of documents × terms."""

from collections.abc import Iterable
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
    batches = encode(documents, vocabulary, progress, n_jobs)
    blocks = [count_batch(tokens, vocabulary) for tokens in batches]
    terms = choose_terms(blocks, vocabulary, limits)
    labels = None if documents.labels is None else as_objects(documents.labels)
    return Table(stack(blocks, terms.numbers), labels, terms.labels)


def count_batch(tokens: Tokens, vocabulary: Vocabulary) -> sparse.csc_array:
    """Return documents × the terms met so far."""
    ones = np.ones(len(tokens.ids), np.int32)
    shape = (len(tokens.starts) - 1, len(vocabulary.terms))
    # Going to CSC is a counting sort, which brings repeats together sooner than sorting each row.
    counts = sparse.csr_array((ones, tokens.ids, tokens.starts.astype(np.int32)), shape).tocsc()
    counts.sum_duplicates()
    return counts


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


def stack(blocks: list[sparse.csc_array], columns: np.ndarray) -> sparse.csr_array:
    """Join these columns of the batches. They are replaced one by one, to spare a third copy."""
    n_terms = blocks[-1].shape[1]
    for position, block in enumerate(blocks):
        block.resize(block.shape[0], n_terms)
        blocks[position] = block[:, columns].tocsr()
    return sparse.vstack(blocks, format="csr")
