"""Tables of words × words, from a window that slides over each document."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
from scipy import sparse

from fastca.backends.team import thread_count
from fastca.tables.table import Table
from fastca.text.counting import Terms, choose_terms, count_batches
from fastca.text.documents import Documents
from fastca.text.encoding import Tokens, Vocabulary, encode, take
from fastca.text.limits import FrequencyLimits
from fastca.text.tokenizer import Tokenizer

WIDEST_WINDOW = 1000
_SPOOL_BYTES = 1 << 23
_PAIRS_PER_ROUND = 10**7, 10**8
_MOST_BANDS = 64
_CELLS_PER_BAND = 1 << 20


def cooccurrence(
    texts: Iterable[Any],
    window: int = 5,
    *,
    weights: str | None = None,
    min_df: float | str = "auto",
    max_df: float = 1.0,
    min_count: int | str = "auto",
    max_features: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **tokenizer_options: Any,
) -> Table:
    """Count how often each term stands within `window` terms of each other, in one document.

    Stop words and terms outside the frequency limits are taken out first, and take up no room in
    a window. `texts` is read once; its term numbers wait in a temporary file until the vocabulary
    is known, so memory follows the size of the result and not of the corpus.

    Parameters
    ----------
    window : the farthest distance, on either side, that counts
    weights : what a pair at distance d adds: 1 (None), 1 / d ("harmonic"), or
        (window + 1 − d) / window ("linear")

    The other options are those of `TextCA`. Returns a symmetric `Table`, with terms in sorted
    order. A pair adds to both of its cells, so a word next to itself adds 2 to the diagonal.
    """
    by_distance = distance_weights(window, weights)
    limits = FrequencyLimits(min_df, max_df, min_count, max_features)
    vocabulary = Vocabulary(Tokenizer(**tokenizer_options))
    with open_spool() as spool:
        batches = spooled(encode(Documents(texts), vocabulary, progress, n_jobs), spool)
        blocks = count_batches(batches, vocabulary)
        terms = choose_terms(blocks, vocabulary, limits, for_windows=True)
        return count_windows(spool, vocabulary, terms, by_distance, n_jobs)


def distance_weights(window: Any, weights: str | None) -> np.ndarray:
    """Return what a pair adds at each distance from 1 to `window`."""
    if not isinstance(window, Integral) or not 1 <= int(window) <= WIDEST_WINDOW:
        raise ValueError(f"window must be an integer from 1 to {WIDEST_WINDOW}; got {window!r}.")
    distances = np.arange(1, int(window) + 1)
    if weights is None:
        return np.ones_like(distances)
    if weights == "harmonic":
        return 1 / distances
    if weights == "linear":
        return distances[::-1] / len(distances)
    raise ValueError(f"Window weights must be None, 'harmonic' or 'linear'; got {weights!r}.")


def open_spool() -> IO[bytes]:
    """Return a place for tokens to wait in, which moves to disk once it is large."""
    return SpooledTemporaryFile(_SPOOL_BYTES)


def spooled(batches: Iterable[Tokens], spool: IO[bytes]) -> Iterator[Tokens]:
    """Pass the batches on, leaving a copy of each in `spool`."""
    for tokens in batches:
        for array in tokens:
            np.save(spool, array)
        yield tokens


def count_windows(
    spool: IO[bytes], vocabulary: Vocabulary, terms: Terms, weights: np.ndarray, n_jobs: int | None
) -> Table:
    """Return terms × terms for the tokens in `spool`."""
    n_terms = len(terms.labels)
    numbers = np.full(len(vocabulary.terms), -1, np.int32)
    numbers[terms.numbers] = np.arange(n_terms)
    if weights.dtype.kind == "i" and 2 * len(weights) * terms.occurrences.max() < 2**31:
        weights = weights.astype(np.int32)

    counts = sparse.csr_array((n_terms, n_terms), dtype=weights.dtype)
    pieces = (_padded(t.renumbered(numbers), len(weights), n_terms) for t in _read(spool))
    # A round rewrites the whole table, so it takes in as many pairs as pay for that.
    fewest_pairs = int(np.clip(n_terms**2, *_PAIRS_PER_ROUND))
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        while waiting := take(pieces, max(fewest_pairs, 4 * counts.nnz) // (2 * len(weights)) + 1):
            padded = np.concatenate(waiting)
            waiting.clear()
            counts = _with_neighbours(counts, padded, weights, pool)
    return Table(counts, terms.labels, terms.labels)


def _read(spool: IO[bytes]) -> Iterator[Tokens]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield Tokens(np.load(spool), np.load(spool))


def _padded(tokens: Tokens, window: int, filler: int) -> np.ndarray:
    """Return the ids with a window of `filler` around each document, so that none sees another."""
    lengths = np.diff(tokens.starts)
    lengths = lengths[lengths > 0]
    padded = np.full(len(tokens.ids) + window * (len(lengths) + 1), filler, np.int32)
    positions = np.repeat(window * np.arange(1, len(lengths) + 1), lengths)
    positions += np.arange(len(positions))
    padded[positions] = tokens.ids
    return padded


def _occurrences(padded: np.ndarray, n_terms: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions in `padded` sorted by term, after where each term's begin."""
    one_row = (np.arange(len(padded), dtype=np.int32), padded, np.array([0, len(padded)], np.int32))
    by_term = sparse.csr_array(one_row, (1, n_terms + 1)).tocsc()
    return by_term.indptr, by_term.data


def _with_neighbours(
    counts: sparse.csr_array, padded: np.ndarray, weights: np.ndarray, pool: ThreadPoolExecutor
) -> sparse.csr_array:
    """Return `counts` plus the pairs in `padded`. Bands of rows are counted side by side."""
    from fastca.text.kernels import add_neighbours

    n_terms = counts.shape[0]
    first, positions = _occurrences(padded, n_terms)
    work = np.diff(counts.indptr) + 2 * len(weights) * np.diff(first[:-1]).astype(np.int64)
    room = np.minimum(work, n_terms)

    def count_band(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        start, stop = rows
        before = counts.indptr[start : stop + 1], counts.indices, counts.data
        after = np.zeros(stop - start + 1, np.int64), *_cells(room[start:stop].sum(), weights)
        add_neighbours(
            padded, (first[start : stop + 1], positions), weights, before, after, n_terms
        )
        return after

    shares = np.linspace(0, work.sum(), min(work.sum() // _CELLS_PER_BAND, _MOST_BANDS) + 1, False)
    bands = list(pairwise(np.unique([*np.searchsorted(np.cumsum(work), shares), n_terms])))
    starts = np.zeros(n_terms + 1, np.int32 if room.sum() < 2**31 else np.int64)
    # Most pairs are repeats, so the result grows in place, band by band, to the size that it needs.
    columns, values = _cells(min(room.sum(), counts.nnz + 4 * _CELLS_PER_BAND), weights)
    for (start, stop), (ends, *cells) in zip(bands, pool.map(count_band, bands), strict=True):
        starts[start : stop + 1] = starts[start] + ends
        for whole, part in zip((columns, values), cells, strict=True):
            whole.resize(max(len(whole), starts[stop]), refcheck=False)
            whole[starts[start] : starts[stop]] = part[: ends[-1]]
    columns.resize(starts[-1], refcheck=False)
    values.resize(starts[-1], refcheck=False)
    return sparse.csr_array((values, columns, starts), counts.shape)


def _cells(room: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return space for columns and values. What stays unwritten takes no memory."""
    return np.empty(room, np.int32), np.empty(room, weights.dtype)
