"""The indicator table Z and its Burt table ZᵀZ, from the questions' blocks."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np
import scipy.sparse as sp

from fastca.base.memory import require_memory
from fastca.survey.answers import Answers

# Rows coded at a time, so that their transposition stays in the cache.
_TILE_CELLS = 2**17
# Questions are merged up to this many distinct answers, so that a crosstab stays in the cache.
_MOST_MERGED = 256
_DENSE_CROSSTAB = 2**20


def level_edges(blocks: Sequence[Answers]) -> np.ndarray:
    """Return each block's first column in Z, and then the number of columns."""
    return np.cumsum([0, *(block.patterns.shape[1] for block in blocks)])


def indicator_matrix(blocks: Sequence[Answers]) -> sp.csr_array:
    """Return Z, with a row for each respondent. A row sums to the number of questions."""
    if all(np.all(np.diff(block.patterns.indptr) == 1) for block in blocks):
        return _one_level_each(blocks)
    return sp.hstack([block.patterns[block.codes] for block in blocks], format="csr")


def _one_level_each(blocks: Sequence[Answers]) -> sp.csr_array:
    n_rows, n_questions, edges = len(blocks[0].codes), len(blocks), level_edges(blocks)
    dtype = np.int32 if n_rows * n_questions < 2**31 else np.int64
    columns = [
        (block.patterns.indices + first).astype(dtype)
        for block, first in zip(blocks, edges, strict=False)
    ]
    indices = np.empty((n_rows, n_questions), dtype)
    step = max(_TILE_CELLS // n_questions, 4096)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        tile = [own.take(block.codes[rows]) for own, block in zip(columns, blocks, strict=True)]
        indices[rows] = np.array(tile).T
    indptr = np.arange(n_rows + 1, dtype=dtype) * n_questions
    arrays = np.ones(indices.size, np.int32), indices.ravel(), indptr
    return sp.csr_array(arrays, shape=(n_rows, edges[-1]))


def burt_table(blocks: Sequence[Answers], weights: np.ndarray | None) -> np.ndarray:
    """Return Zᵀ diag(weights) Z.

    Counting every pair of questions takes Q²/2 passes over the respondents. Crossing a few
    questions into one first, and splitting the small crosstabs afterwards, takes a tenth of that.
    """
    size = level_edges(blocks)[-1]
    require_memory(
        5 * 8 * size**2,
        f"The Burt table of {size:,} categories",
        "Merge levels, or use MCA with method='indicator', which can do without it.",
    )
    merged = list(_merged(blocks))
    parts = [
        (block, block.patterns.T.tocsr(), slice(*ends))
        for block, ends in zip(merged, pairwise(level_edges(merged)), strict=True)
    ]
    table = np.empty((size, size))
    for (one, left, rows), (other, right, columns) in combinations_with_replacement(parts, 2):
        part = right @ (left @ _crosstab(one, other, weights)).T
        table[columns, rows] = part.toarray() if sp.issparse(part) else part
        table[rows, columns] = table[columns, rows].T
    return table


def _merged(blocks: Sequence[Answers]) -> Iterator[Answers]:
    current, *others = blocks
    # A crosstab with more cells than there are respondents would cost more than it saves.
    most = min(_MOST_MERGED, max(len(current.codes) ** 0.5, 64))
    for block in others:
        n_old, n_new = current.patterns.shape[0], block.patterns.shape[0]
        if n_old * n_new > most:
            yield current
            current = block
        else:
            old, new = np.divmod(np.arange(n_old * n_new), n_new)
            patterns = np.hstack([current.patterns.toarray()[old], block.patterns.toarray()[new]])
            current = Answers(_joint_codes(current, block), sp.csr_array(patterns))
    yield current


def _joint_codes(one: Answers, other: Answers) -> np.ndarray:
    n_one, n_other = one.patterns.shape[0], other.patterns.shape[0]
    codes = one.codes.astype(np.min_scalar_type(n_one * n_other))
    codes *= n_other
    return np.add(codes, other.codes, out=codes, casting="unsafe")


def _crosstab(one: Answers, other: Answers, weights: np.ndarray | None) -> sp.csr_array:
    shape = one.patterns.shape[0], other.patterns.shape[0]
    if shape[0] * shape[1] <= _DENSE_CROSSTAB:
        return np.bincount(_joint_codes(one, other), weights, shape[0] * shape[1]).reshape(shape)
    weights = np.ones(len(one.codes)) if weights is None else weights
    return sp.csr_array((weights, (one.codes, other.codes)), shape=shape)
