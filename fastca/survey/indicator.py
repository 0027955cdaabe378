"""The indicator table Z and its Burt table ZᵀZ, from the questions' blocks."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from fastca.backends.team import Team, thread_count
from fastca.base.memory import require_memory
from fastca.survey.blocks import Block

# Respondents handled at a time, so that temporaries stay in the cache.
_TILE_CELLS = 2**19
# Questions are merged up to this many distinct answers, so that a crosstab stays there too.
_MOST_MERGED = 255
_KERNEL_FROM_ROWS = 60_000
_CELLS_PER_THREAD = 2**18


class _Merged(NamedTuple):
    """The crossing of some questions: like a block, with its patterns dense or sparse."""

    codes: np.ndarray
    patterns: Any


def _in_threads(
    task: Callable[[int, int], None], length: int, cells: int, n_jobs: int | None
) -> None:
    team = Team(thread_count(n_jobs) if cells > _CELLS_PER_THREAD else 1)
    with team.at_work():
        team.split(task, length, cells // _CELLS_PER_THREAD)


def indicator_matrix(blocks: Sequence[Block], n_jobs: int | None = None) -> sp.csr_array:
    """Return Z, with a row for each respondent. A row sums to the number of questions."""
    n_rows, runs = len(blocks[0].codes), []
    lengths = np.zeros(n_rows, np.int64)
    for is_single, run in groupby(blocks, lambda block: block.has_one_level_each):
        members = list(run)
        if is_single:
            lengths += len(members)
            runs.append(_single_rows(members))
        else:
            lengths += sum(np.bincount(block.rows)[block.codes] for block in members)
            runs += map(_shared_rows, members)
    n_cells = int(lengths.sum())
    dtype = np.int32 if n_cells < 2**31 else np.int64
    indptr, indices = np.append(0, np.cumsum(lengths)).astype(dtype), np.empty(n_cells, dtype)
    only_ones = all(block.has_one_level_each for block in blocks)
    data = np.empty(n_cells, np.int8 if only_ones else np.float64)
    step = max(_TILE_CELLS // len(blocks), 4096)

    def fill(start: int, stop: int) -> None:
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            parts = [rows_of(rows) for rows_of in runs]
            tile = parts[0] if len(parts) == 1 else sp.hstack(parts, format="csr")
            cells = slice(indptr[rows.start], indptr[rows.stop])
            indices[cells], data[cells] = tile.indices, tile.data

    _in_threads(fill, n_rows, n_cells, n_jobs)
    n_columns = sum(block.shape[1] for block in blocks)
    return sp.csr_array((data, indices, indptr), shape=(n_rows, n_columns))


def _shared_rows(block: Block) -> Callable[[slice], sp.csr_array]:
    patterns = block.patterns()
    return lambda rows: patterns[block.codes[rows]]


def _single_rows(blocks: Sequence[Block]) -> Callable[[slice], sp.csr_array]:
    """Return what builds some rows of these blocks, in which every answer is one level."""
    edges = np.cumsum([0, *(block.shape[1] for block in blocks)])
    narrow = np.min_scalar_type(edges[-1])
    columns = [(block.columns + edges[at]).astype(narrow) for at, block in enumerate(blocks)]

    def rows_of(rows: slice) -> sp.csr_array:
        tile = [own.take(block.codes[rows]) for own, block in zip(columns, blocks, strict=True)]
        indices = np.array(tile).T.astype(np.int32, order="C").ravel()
        indptr = np.arange(0, len(indices) + 1, len(blocks), dtype=np.int32)
        arrays = np.ones(len(indices), np.int8), indices, indptr
        return sp.csr_array(arrays, shape=(len(indptr) - 1, edges[-1]))

    return rows_of


def burt_table(
    blocks: Sequence[Block], weights: np.ndarray | None, n_jobs: int | None = None
) -> np.ndarray:
    """Return Zᵀ diag(weights) Z.

    Counting every pair of questions takes Q²/2 passes over the respondents. Crossing a few
    questions into one first, and splitting the small crosstabs afterwards, takes a tenth of that.
    """
    size = sum(block.shape[1] for block in blocks)
    require_memory(
        5 * 8 * size**2,
        f"The Burt table of {size:,} categories",
        "Merge levels, or use MCA with method='indicator', which can do without it.",
    )
    merged = list(_merged(blocks))
    edges = np.cumsum([0, *(part.patterns.shape[1] for part in merged)])
    parts = zip(merged, (slice(*ends) for ends in pairwise(edges)), strict=True)
    pairs, table = list(combinations_with_replacement(parts, 2)), np.empty((size, size))

    def fill(start: int, stop: int) -> None:
        for (one, rows), (other, columns) in pairs[start:stop]:
            part = one.patterns.T @ _crosstab(one, other, weights) @ other.patterns
            table[rows, columns] = part.toarray() if sp.issparse(part) else part
            table[columns, rows] = table[rows, columns].T

    _in_threads(fill, len(pairs), len(pairs) * len(merged[0].codes), n_jobs)
    return table


def _merged(blocks: Sequence[Block]) -> Iterator[_Merged]:
    # A crosstab with more cells than there are respondents would cost more than it saves.
    most = np.clip(len(blocks[0].codes) ** 0.5, 64, _MOST_MERGED)
    parts = (
        _Merged(block.codes, block.dense_patterns() if block.shape[0] <= most else block.patterns())
        for block in blocks
    )
    current = next(parts)
    for part in parts:
        n_old, n_new = current.patterns.shape[0], part.patterns.shape[0]
        if n_old * n_new > most:
            yield current
            current = part
        else:
            old, new = np.divmod(np.arange(n_old * n_new), n_new)
            patterns = np.hstack([current.patterns[old], part.patterns[new]])
            current = _Merged(_joint_codes(current, part), patterns)
    yield current


def _joint_codes(one: _Merged, other: _Merged) -> np.ndarray:
    n_one, n_other = one.patterns.shape[0], other.patterns.shape[0]
    codes = one.codes.astype(np.min_scalar_type(n_one * n_other))
    codes *= n_other
    codes += other.codes
    return codes


def _crosstab(one: _Merged, other: _Merged, weights: np.ndarray | None) -> Any:
    n_rows, shape = len(one.codes), (one.patterns.shape[0], other.patterns.shape[0])
    if shape[0] * shape[1] > max(n_rows, _MOST_MERGED**2):
        weights = np.ones(n_rows) if weights is None else weights
        return sp.csr_array((weights, (one.codes, other.codes)), shape=shape)
    if n_rows < _KERNEL_FROM_ROWS:
        return np.bincount(_joint_codes(one, other), weights, shape[0] * shape[1]).reshape(shape)
    from fastca.survey.kernels import add_pairs

    sums = np.zeros(shape)
    add_pairs(one.codes, other.codes, weights, sums)
    return sums
