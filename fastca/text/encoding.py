"""Texts to arrays of term numbers, a batch at a time."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed

from fastca.backends.team import thread_count
from fastca.base.progress import progress_bar
from fastca.text.documents import Text
from fastca.text.tokenizer import PUNCTUATION_TO_SPACE, Tokenizer, split

_BATCH_BYTES = 1 << 23
_BYTES_PER_OBJECT = 16
_CHARACTERS_PER_TASK = 500_000

_Sized = TypeVar("_Sized", bound=Sized)
_Factorised = tuple[list[Any], np.ndarray, np.ndarray]


class Tokens(NamedTuple):
    """Consecutive documents: the terms of document i are `ids[starts[i]:starts[i + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    def renumbered(self, numbers: np.ndarray) -> "Tokens":
        """Replace each id by `numbers[id]`, and drop those that become -1."""
        ids = numbers.take(self.ids)
        kept = np.flatnonzero(ids >= 0)
        return Tokens(ids.take(kept), np.searchsorted(kept, self.starts))


class Vocabulary(dict[Any, int]):
    """Maps each word to the number of its term, or to -1 if it does not count.

    New terms are numbered as they come, after any that are `known`.
    """

    def __init__(self, tokenizer: Tokenizer, known: Iterable[str] = ()) -> None:
        self.tokenizer = tokenizer
        self.terms = dict(zip(known, count()))

    def __missing__(self, word: Any) -> int:
        term = self.tokenizer.term(word)
        self[word] = number = -1 if term is None else self.terms.setdefault(term, len(self.terms))
        return number


def encode(
    texts: Iterable[Text], vocabulary: Vocabulary, progress: bool, n_jobs: int | None
) -> Iterator[Tokens]:
    """Yield the texts' terms as numbers. Only two batches of text are held at a time."""
    with progress_bar("Reading", progress, iterable=texts, unit=" documents") as bar:
        batches = _batches(_words(iter(bar if progress else texts), vocabulary.tokenizer, n_jobs))
        for words, ids, starts in _factorised(batches):
            numbers = np.fromiter(map(vocabulary.__getitem__, words), np.int32, len(words))
            yield Tokens(ids, starts).renumbered(numbers)


def take(items: Iterator[_Sized], size: int) -> list[_Sized]:
    """Return the next items, as many as it takes for their lengths to add up to `size`."""
    taken = []
    while size > 0 and (item := next(items, None)) is not None:
        taken.append(item)
        size -= len(item) + 1
    return taken


def _words(texts: Iterator[Text], tokenizer: Tokenizer, n_jobs: int | None) -> Iterator[Any]:
    """Yield each text's words. MeCab is slow and holds the GIL, so much of it needs processes."""
    n_workers = thread_count(n_jobs)
    for text in texts:
        yield tokenizer.words(text)
        if n_workers > 1 and tokenizer.analysed["characters"] > _CHARACTERS_PER_TASK:
            break
    # Texts are fetched here, not by joblib's thread: a database cursor belongs to its own.
    while tasks := list(
        filter(None, (take(texts, _CHARACTERS_PER_TASK) for _ in range(n_workers)))
    ):
        run = Parallel(n_workers if len(tasks) > 1 else 1)
        for words, analysed in run(delayed(_words_apart)(tokenizer, task) for task in tasks):
            tokenizer.analysed += analysed
            yield from words


def _words_apart(tokenizer: Tokenizer, texts: list[Text]) -> tuple[list[Any], Counter[str]]:
    tokenizer = copy(tokenizer)
    tokenizer.analysed = Counter()
    return list(map(tokenizer.words, texts)), tokenizer.analysed


def _batches(documents: Iterable[bytes | Sequence[str]]) -> Iterator[tuple[list[Any], bool]]:
    """Yield at least one batch, each with whether the corpus has more than one."""
    batch, size, is_large = [], 0, False
    for words in documents:
        batch.append(words)
        size += _BYTES_PER_OBJECT
        size += len(words) if isinstance(words, bytes) else _BYTES_PER_OBJECT * len(words)
        if size >= _BATCH_BYTES:
            yield batch, (is_large := True)
            batch, size = [], 0
    yield batch, is_large


def _factorised(batches: Iterable[tuple[list[Any], bool]]) -> Iterator[_Factorised]:
    """Yield each batch's distinct words, and its documents as positions in that list.

    The compiled scanner works on one batch while Python cleans the next. A small corpus is done
    before that scanner would have loaded.
    """
    pending: deque[Future[_Factorised]] = deque()
    with ThreadPoolExecutor(1) as pool:
        for batch, is_large in batches:
            if is_large and set(map(type, batch)) == {bytes}:
                from fastca.text.kernels import PADDING, factorise_bytes

                text = b" ".join([*batch, PADDING])
                offsets = _offsets(batch) + np.arange(len(batch) + 1)
                pending.append(pool.submit(factorise_bytes, text, offsets, PUNCTUATION_TO_SPACE))
            else:
                pending.append(pool.submit(_factorise_in_python, batch))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield pending.popleft().result()


def _factorise_in_python(batch: list[Any]) -> _Factorised:
    documents = list(map(split, batch))
    positions: dict[Any, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(positions.__getitem__, chain.from_iterable(documents)), np.int32)
    return list(positions), ids, _offsets(documents)


def _offsets(documents: list[Any]) -> np.ndarray:
    return np.cumsum([0, *map(len, documents)], dtype=np.int64)
