"""A table that Dask holds as row blocks, dealt out to the workers' threads in parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from fastca.backends.dask.graphs import Handle, array_of, chunks_of
from fastca.backends.dask.part import Part
from fastca.backends.dask.workers import Workers
from fastca.base.arrays import Array, is_lazy

# A local scheduler keeps a table of up to this many cells in memory, and streams a larger one.
KEPT_CELLS = 2**26
# Blocks are stacked until the work per column is small beside the work per cell, within these
# bounds on the size of the copy. A streamed part, of which each thread holds one, takes the lower.
_CELLS_PER_COLUMN = 256
PART_CELLS = 2**22, 2**26
# A thread may be this much above an even share before one of its blocks is moved.
_SLACK = 1.03

_concatenate = partial(np.concatenate, axis=-1)


class Placement(NamedTuple):
    """The blocks that make up a part, and the thread that it was dealt to."""

    blocks: list[int]
    thread: int


@dataclass(frozen=True, eq=False)
class RowBlocks:
    """Validated counts on the workers.

    With `lazy`, arrays along the rows are Dask arrays, chunked as the table is. Without it they
    are gathered.
    """

    workers: Workers
    parts: list[Handle]
    placements: list[Placement]
    heights: tuple[int, ...]
    n_columns: int
    nnz: int
    lazy: bool = False
    transposed: bool = False

    @classmethod
    def deal(
        cls, workers: Workers, blocks: list[Handle], shapes: list[tuple[int, int]], cells: list[int]
    ) -> "RowBlocks":
        """Stack the blocks into parts, so that each thread has about the same number of cells."""
        heights, n_columns = tuple(height for height, _ in shapes), shapes[0][1]
        streamed = workers.streams and sum(cells) > KEPT_CELLS
        most = PART_CELLS[0] if streamed else np.clip(_CELLS_PER_COLUMN * n_columns, *PART_CELLS)
        threads, costs = workers.threads(), np.add(cells, heights)
        dealt = _even_shares(costs, workers.homes(blocks), threads)
        placements = sorted(
            Placement(run, thread)
            for thread in range(len(threads))
            for run in _runs(np.flatnonzero(dealt == thread).tolist(), costs, most)
        )
        parts = [
            workers.submit(Part, [blocks[number] for number in run], at=threads[thread])
            for run, thread in placements
        ]
        parts = parts if streamed else workers.keep(parts)
        return cls(workers, parts, placements, heights, n_columns, sum(cells))

    @property
    def shape(self) -> tuple[int, int]:
        n_rows = sum(self.heights)
        return (self.n_columns, n_rows) if self.transposed else (n_rows, self.n_columns)

    @property
    def T(self) -> "RowBlocks":
        return replace(self, transposed=not self.transposed)

    def positions(self) -> Array:
        """Return the rows' numbers, as a Dask array."""
        return da.arange(sum(self.heights), chunks=(self.heights,))

    def with_columns_moved(
        self, move: Callable[..., Any], targets: np.ndarray, n_columns: int
    ) -> "RowBlocks":
        """Return the table after `move(matrix, targets, n_columns)` on each part."""
        if self.transposed:
            raise ValueError(
                "The rows of a Dask table cannot be matched by label, which would move them "
                "between blocks. Give the fitted rows in their order."
            )
        arguments = move, self.workers.hold(targets), n_columns
        parts = [self.workers.submit(Part.changed, part, *arguments) for part in self.parts]
        return replace(self, parts=parts, n_columns=n_columns)

    def sum_of(self, measure: Callable[[Any], float]) -> float:
        """Return the sum of `measure(matrix)` over the parts."""
        workers = self.workers
        return sum(workers.gather([workers.submit(Part.measured, x, measure) for x in self.parts]))

    def teams(self) -> list[tuple[str | None, list[int]]]:
        """Return the tasks of one pass: a worker, and the parts that one of its threads takes.

        A part that no worker holds, being streamed or lost with its worker, is a task by itself.
        """
        teams: dict[tuple[str, int], list[int]] = {}
        for number, home in enumerate(self.workers.homes(self.parts)):
            key = (home, self.placements[number].thread) if home else ("", number)
            teams.setdefault(key, []).append(number)
        return [(home or None, numbers) for (home, _), numbers in sorted(teams.items())]

    def split(self, array: Array) -> list[Handle]:
        """Send each part its own stretch of an array of shape (k, I)."""
        workers, homes = self.workers, self.workers.homes(self.parts)
        places = zip(self.placements, homes, strict=True)
        if is_lazy(array):
            chunked = array.rechunk((-1, self.heights), method="tasks")
            pieces = workers.start(chunks_of(chunked)[0].tolist())
            return [
                workers.submit(_concatenate, [pieces[number] for number in blocks], at=home)
                for (blocks, _), home in places
            ]
        pieces = [array[:, rows] for rows in _slices(self.heights)]
        return [
            workers.hold(_concatenate([pieces[number] for number in blocks]), at=home)
            for (blocks, _), home in places
        ]

    def join(self, results: Sequence[Handle], leading: tuple[int, ...], dtype: Any) -> Array:
        """Put the parts' results together, as an array of shape (*leading, I)."""
        if self.lazy:
            pieces = [(results[part], (..., rows)) for part, rows in self._places_in_parts]
            chunks = *((length,) for length in leading), self.heights
            return array_of(getitem, pieces, chunks, dtype)
        results = self.workers.gather(results)
        return _concatenate([results[part][..., rows] for part, rows in self._places_in_parts])

    @cached_property
    def _places_in_parts(self) -> list[tuple[int, slice]]:
        """For each block, its part and its rows there."""
        places = {
            block: (part, rows)
            for part, (blocks, _) in enumerate(self.placements)
            for block, rows in zip(blocks, _slices([self.heights[n] for n in blocks]), strict=True)
        }
        return [places[block] for block in range(len(places))]


def _slices(heights: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(heights, initial=0))]


def _even_shares(
    costs: np.ndarray, homes: Sequence[str | None], threads: Sequence[str | None]
) -> np.ndarray:
    """Return a thread for each block. A block stays on its worker while there is room."""
    loads, dealt = np.zeros(len(threads)), np.full(len(costs), -1)
    room = _SLACK * costs.sum() / len(threads)
    own_threads = {home: np.flatnonzero(np.array(threads) == home) for home in set(homes)}
    largest_first = np.argsort(-costs, kind="stable")
    for block in largest_first:
        if len(own := own_threads[homes[block]]):
            thread = own[np.argmin(loads[own])]
            if not loads[thread] or loads[thread] + costs[block] <= room:
                dealt[block] = thread
                loads[thread] += costs[block]
    for block in largest_first[dealt[largest_first] < 0]:
        dealt[block] = np.argmin(loads)
        loads[dealt[block]] += costs[block]
    return dealt


def _runs(blocks: list[int], costs: np.ndarray, most: float) -> Iterator[list[int]]:
    """Cut the blocks into runs that cost up to `most`, or hold one block."""
    run: list[int] = []
    total = 0
    for block in blocks:
        if run and total + costs[block] > most:
            yield run
            run, total = [], 0
        run.append(block)
        total += costs[block]
    if run:
        yield run
