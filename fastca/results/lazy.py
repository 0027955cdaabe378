"""Rows too many to gather: their results as Dask arrays, and the outline that a summary needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from fastca.base.arrays import Array, gathered, is_lazy
from fastca.base.memory import require_memory
from fastca.results.points import Points
from fastca.results.summary import poles

_PER_POINT = ("labels", "masses", "principal", "squared_distances", "weights", "empty")
# Contributors kept at each pole, so that summaries of up to this many need no further pass.
_LEADERS = 20
# Coordinates brought to the host at a time.
_BATCH_ENTRIES = 2**23


class LazyPoints(Points):
    """`Points` whose arrays are Dask arrays, chunked as the table's rows are.

    Computing coordinates, or anything derived from them, is a pass over the table.
    `singular_values`, and labels that were given, are NumPy arrays.
    """

    def compute(self) -> Points:
        """Gather all the points into NumPy arrays."""
        return self.take(slice(None))

    def take(self, selection: Any) -> Points:
        """Gather the points at these positions or under this mask, which may be a Dask array."""
        selection = np.asarray(selection) if isinstance(selection, Sequence) else selection
        if is_lazy(selection) or getattr(selection, "dtype", None) == np.bool_:
            selection = self._positions(selection)
        arrays = [getattr(self, name)[selection] for name in _PER_POINT]
        require_memory(
            2 * sum(array.nbytes for array in arrays),
            f"Gathering {len(arrays[0]):,} rows",
            "Take fewer, or write them with fastca.io.write_parquet.",
        )
        return _points(gathered(*arrays), self.singular_values)

    def _positions(self, selection: Array) -> np.ndarray:
        if selection.dtype == np.bool_:
            if len(selection) != len(self):
                raise IndexError(f"The mask has length {len(selection):,}, not {len(self):,}")
            selection = np.flatnonzero(selection)
        return gathered(selection)[0]

    def batches(self, size: int) -> Iterator[Points]:
        blocks, heights = self._each_block(Points.to_host), self.principal.chunks[0]
        step = max(_BATCH_ENTRIES // (max(heights) * (len(self.singular_values) + 1)), 1)
        for first in range(0, len(blocks), step):
            for block in self._computed(blocks[first : first + step]):
                yield from block.batches(size)

    def to_frame(self) -> Any:
        """Return a Dask data frame, which the workers can write with its `to_parquet(folder)`."""
        import dask.dataframe as dd
        from dask.delayed import Delayed

        from fastca.backends.dask.graphs import graph_of

        calls = self._each_block(Points.to_frame)
        graph = graph_of(calls)
        frames = [Delayed(call.key, graph) for call in calls]
        return dd.from_delayed(frames, meta=self.take(slice(1)).to_frame().iloc[:0])

    def to_host(self) -> NoReturn:
        raise ValueError(
            f"This needs all {len(self):,} rows in memory, and their results are lazy Dask arrays. "
            "Gather them with model.rows_ = model.rows_.compute() or lazy_rows=False, "
            "or some of them with model.rows_.take(positions)."
        )

    def labels_where(self, mask: Array) -> np.ndarray:
        return gathered(self.labels[self._positions(mask)])[0]

    def census(self) -> tuple[int, int]:
        return self.outline.census()

    def effective_counts(self) -> np.ndarray:
        return self.outline.effective_counts()

    def leaders(self, n: int) -> Points:
        return (self.outline if n <= _LEADERS else self._outline(n)).top

    @cached_property
    def outline(self) -> "Outline":
        return self._outline(_LEADERS)

    def _outline(self, n: int) -> "Outline":
        parts = self._computed(self._each_block(partial(_outline_of, n=n)))
        tops = (np.concatenate([getattr(x.top, name) for x in parts]) for name in _PER_POINT)
        n_points, n_active, n_empty = map(
            sum, zip(*((len(x), *x.census()) for x in parts), strict=True)
        )
        top = _top(_points(tops, self.singular_values), n)
        squares = np.sum([x.squared_contributions for x in parts], axis=0)
        return Outline(n_points, n_active, n_empty, squares, top)

    def _each_block(self, function: Callable[[Points], Any]) -> list[Any]:
        """Return a call of `function` on the points of each block."""
        from fastca.backends.dask.graphs import chunks_of, later

        heights = self.principal.chunks[0]
        fields = (
            chunks_of(x.rechunk((heights, *x.shape[1:]), method="tasks")).ravel()
            if is_lazy(x)
            else np.split(x, np.cumsum(heights)[:-1])
            for x in (getattr(self, name) for name in _PER_POINT)
        )
        blocks = (later(_points, list(x), self.singular_values) for x in zip(*fields, strict=True))
        return [later(function, block) for block in blocks]

    def _computed(self, calls: list[Any]) -> list[Any]:
        from fastca.backends.dask.workers import workers_for

        return workers_for(self.principal).compute(calls)

    def __repr__(self) -> str:
        return f"Lazy{super().__repr__()}"


@dataclass(frozen=True, eq=False, repr=False)
class Outline:
    """What a summary says of a cloud. It stands for the rows in a model kept without them."""

    n_points: int
    n_active: int
    n_empty: int
    squared_contributions: np.ndarray
    top: Points

    def census(self) -> tuple[int, int]:
        return self.n_active, self.n_empty

    def effective_counts(self) -> np.ndarray:
        return 1 / self.squared_contributions

    def leaders(self, n: int) -> Points:
        if n > _LEADERS:
            raise ValueError(f"A model without its rows knows only {_LEADERS} at each pole")
        return self.top

    def __len__(self) -> int:
        return self.n_points

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"This model was kept without its rows, so rows_ has no {name!r}. "
            "Its project_rows(table) gives their coordinates."
        )

    def __repr__(self) -> str:
        return f"Outline(n_points={len(self):,})"


def _points(arrays: Any, singular_values: np.ndarray) -> Points:
    return Points(**dict(zip(_PER_POINT, arrays, strict=True)), singular_values=singular_values)


def _outline_of(points: Points, n: int) -> Outline:
    squares = np.sum(points.contributions**2, axis=0)
    return Outline(len(points), *points.census(), squares, _top(points, n))


def _top(points: Points, n: int) -> Points:
    """Return the `n` largest contributors at each pole of each axis, in their order."""
    found = (pole for axis in range(len(points.singular_values)) for pole in poles(points, axis, n))
    return points.take(np.unique(np.concatenate([np.empty(0, np.intp), *found])))


def points_of(*fields: Any, **named: Any) -> Points:
    """Return `Points` with these fields: lazy ones, if the coordinates are a Dask array."""
    points = Points(*fields, **named)
    return LazyPoints(*fields, **named) if is_lazy(points.principal) else points
