"""Products of a table in Dask's row blocks.

Each part of the table is a set of rows of S, with its own centring, so SᵀS x is a plain sum over
the parts. A pass sends the block of vectors out and brings one of the same size back.
"""

from collections.abc import Sequence
from functools import partial, reduce
from operator import getitem
from typing import Any, Self

import numpy as np

from fastca.backends.choose import dense_products
from fastca.backends.dask import part, row_blocks
from fastca.backends.dask.graphs import Handle, later
from fastca.backends.dask.part import Merge, Operation, Settings
from fastca.backends.dask.row_blocks import RowBlocks
from fastca.backends.dense import Dense
from fastca.backends.products import Products, Weights
from fastca.backends.team import Team
from fastca.base.arrays import Array, is_lazy

# Results are merged this many at a time, and at most this many come back to the client.
_FAN_IN = 4
# Above this many bytes, moving a block costs more than scheduling it, and width no longer pays.
_SMALL_MESSAGE = 2**20


def open_blockwise(table: RowBlocks, power: float, device: str | None, team: Team) -> Products:
    upright = table.T if table.transposed else table
    products = BlockwiseProducts(upright, Settings(power, device), team)
    return products.T if table.transposed else products


class _HostDense(Dense):
    """The solvers' blocks are on the host, except for lazy rows."""

    def __init__(self, on_host: Dense) -> None:
        self._on_host = on_host

    def inner(self, left: Array, right: Array) -> np.ndarray:
        return self._on_host.inner(left, right)

    def combine(
        self, coefficients: np.ndarray, block: Array, target: Array, first: int = 0
    ) -> None:
        if not is_lazy(block):
            self._on_host.combine(coefficients, block, target, first)
        elif len(coefficients):
            super().combine(coefficients, block, target, first)


class BlockwiseProducts(Products):
    """Sums over the parts of a table, each multiplied where it lies."""

    # Besides the faster kernel, it halves what travels.
    single_precision_pays = True

    def __init__(self, table: RowBlocks, settings: Settings, team: Team) -> None:
        self.shape, self.nnz = table.shape, table.nnz
        self.dense = _HostDense(dense_products(table.nnz, team))
        self.device = "dask"
        self.lazy_rows = table.lazy
        # On the rows' side, a pass reads the table twice and its vectors must be gathered.
        self.transposition_penalty = np.inf if table.lazy else 4.0
        self._table, self._workers, self._settings = table, table.workers, settings
        self._team = team
        self._sent: dict[str, tuple[Weights, Any]] = {}

    def __enter__(self) -> Self:
        super().__enter__()
        self._resources.enter_context(self._team.at_work())
        self._resources.enter_context(self._workers.abandoning_on_error())
        return self

    @property
    def T(self) -> "_Transposed":
        return _Transposed(self)

    def block_width(self, n_vectors: int) -> int:
        """Go wider where a pass has a large fixed cost: reading the table, or waiting for tasks."""
        width = super().block_width(n_vectors)
        is_streamed = self._workers.streams and self.nnz > row_blocks.KEPT_CELLS
        return 2 * width if is_streamed or 4 * width * self.shape[1] < _SMALL_MESSAGE else width

    def totals(self) -> tuple[Array, Array]:
        rows, columns = self._along_both(part.totals)
        return self._table.join(rows, (), np.float64), columns

    def times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        shared = self._columns(columns), self._workers.hold(block)
        images = [
            later(part.images, own_part, self._settings, own_rows, *shared)
            for own_part, own_rows in zip(self._table.parts, self._rows(rows), strict=True)
        ]
        images = images if self.lazy_rows else self._workers.start(images)
        return self._table.join(images, (len(block),), block.dtype)

    def gram(self, rows: Weights, columns: Weights, block: Array) -> Array:
        shared = self._columns(columns), self._workers.hold(block)
        return self._along_columns(part.gram, [self._rows(rows)], shared)

    def times_and_gram(self, rows: Weights, columns: Weights, block: Array) -> tuple[Array, Array]:
        if self.lazy_rows:
            # The caller goes on to change its block, which the lazy images must not see.
            return self.times(rows, columns, block.copy()), self.gram(rows, columns, block)
        shared = self._columns(columns), self._workers.hold(block)
        images, grams = self._along_both(part.times_and_gram, [self._rows(rows)], shared)
        return self._table.join(images, (len(block),), block.dtype), grams

    def transposed_times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        """Return Sᵀ y for each vector y of the block: (k, I) to (k, J)."""
        own = self._rows(rows), self._table.split(block)
        return self._along_columns(part.transposed_times, own, [self._columns(columns)])

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[Array, Array]:
        row_norms, column_norms = self._along_both(
            part.squared_norms, [self._rows(rows)], [self._columns(columns)]
        )
        return self._table.join(row_norms, (), np.float64), column_norms

    def components(self) -> tuple[Array, np.ndarray]:
        anchors, columns = self._along_both(part.anchors, merge=part.joined_anchors)
        # The last entry serves the anchor -1, of an empty row.
        lookup = self._workers.hold(np.append(columns, -1))
        rows = [self._workers.submit(np.take, lookup, own) for own in anchors]
        return self._table.join(rows, (), columns.dtype), columns

    def _rows(self, rows: Weights) -> list[Handle]:
        """Return each part's row weights, which are sent when first used and then stay."""
        if "rows" not in self._sent or self._sent["rows"][0] is not rows:
            self._sent["rows"] = rows, self._workers.keep(self._table.split(np.stack(rows)))
        return self._sent["rows"][1]

    def _columns(self, columns: Weights) -> Handle:
        if "columns" not in self._sent or self._sent["columns"][0] is not columns:
            self._sent["columns"] = columns, self._workers.hold(np.stack(columns))
        return self._sent["columns"][1]

    def _sweeps(
        self, task: Any, operation: Operation, merge: Merge, own: Sequence[Any], shared: Any
    ) -> list[tuple[list[int], Handle]]:
        """Start one task for each team of parts. `own` holds lists with a handle for each part."""
        jobs = [list(job) for job in zip(self._table.parts, *own, strict=True)]
        sweep = partial(task, self._settings, operation, merge)
        return [
            (team, self._workers.submit(sweep, [jobs[n] for n in team], *shared, at=home))
            for home, team in self._table.teams()
        ]

    def _along_columns(self, operation: Operation, own: Sequence[Any], shared: Any) -> np.ndarray:
        sweeps = self._sweeps(part.sweep_columns, operation, np.add, own, shared)
        sums = self._merged([result for _, result in sweeps], np.add)
        return reduce(np.add, self._workers.gather(sums))

    def _along_both(
        self, operation: Operation, own: Sequence[Any] = (), shared: Any = (), merge: Merge = np.add
    ) -> tuple[list[Handle], np.ndarray]:
        """Return each part's result along its rows, still on its worker, and the columns'."""
        submit, rows, columns = self._workers.submit, {}, []
        for team, result in self._sweeps(part.sweep, operation, merge, own, shared):
            columns.append(submit(getitem, result, 1))
            rows.update({n: submit(_row_result, result, at) for at, n in enumerate(team)})
        kept = self._workers.keep([*map(rows.get, sorted(rows)), *self._merged(columns, merge)])
        return kept[: len(rows)], reduce(merge, self._workers.gather(kept[len(rows) :]))

    def _merged(self, results: list[Handle], merge: Merge) -> list[Handle]:
        """Merge the results as a tree on the workers, down to a few."""
        while len(results) > _FAN_IN:
            groups = (results[first : first + _FAN_IN] for first in range(0, len(results), _FAN_IN))
            results = [self._workers.submit(partial(reduce, merge), group) for group in groups]
        return results


def _row_result(result: tuple[list[np.ndarray], np.ndarray], position: int) -> np.ndarray:
    return result[0][position]


class _Transposed(Products):
    """The same parts, with the sides swapped."""

    single_precision_pays = True

    def __init__(self, upright: BlockwiseProducts) -> None:
        self.shape, self.nnz = upright.shape[::-1], upright.nnz
        self.dense, self.device, self._upright = upright.dense, upright.device, upright

    def __enter__(self) -> Self:
        super().__enter__()
        self._resources.enter_context(self._upright)
        return self

    @property
    def T(self) -> BlockwiseProducts:
        return self._upright

    def block_width(self, n_vectors: int) -> int:
        return self._upright.block_width(n_vectors)

    def totals(self) -> tuple[Array, Array]:
        return self._upright.totals()[::-1]

    def times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        return self._upright.transposed_times(columns, rows, block)

    def gram(self, rows: Weights, columns: Weights, block: Array) -> Array:
        return self.times_and_gram(rows, columns, block)[1]

    def times_and_gram(self, rows: Weights, columns: Weights, block: Array) -> tuple[Array, Array]:
        images = self.times(rows, columns, block)
        return images, self._upright.times(columns, rows, images)

    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[Array, Array]:
        return self._upright.squared_norms(columns, rows)[::-1]

    def components(self) -> tuple[np.ndarray, Array]:
        return self._upright.components()[::-1]
