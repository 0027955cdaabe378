"""The numba kernels. They read a validated CSR matrix in place and release the GIL.

`table` is (indptr, indices, data), with at least four cells. `work` is one thread's workspace, of
shape (n_columns, 2, width): each column's *inputs* lie beside its *sums*, so that gathering the one
brings the other into the cache. `layout` is a tuple of zeros whose length and type select the width
and precision. `start` and `stop` bound one thread's rows or columns.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numba import int64, njit, uint64

from fastca.backends.cpu.lanes import (
    add_scaled,
    lane,
    lanes_of,
    load,
    load_four,
    masked,
    prefetch,
    store,
)

Arrays: TypeAlias = tuple[np.ndarray, ...]

_PREFETCH_DISTANCE = 24
# Columns transposed at a time, so that both layouts of a block stay in the first-level cache.
_TILE = 64


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Callable[..., Any]:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    if function is None:
        return partial(kernel, **options)
    try:
        return njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return njit(function, nogil=True, **options)


_INLINE: dict[str, Any] = {"forceinline": True, "_nrt": False}  # No reference counting.
_inlined: Callable[[Any], Any] = njit(**_INLINE)


@_inlined
def _slots(indices: np.ndarray, p: int) -> tuple[int, int, int, int]:
    """Return where the inputs of four cells' columns lie in a workspace.

    All four are read before any store: where speculative store bypass is off, as on many cloud
    machines, a load waits until the addresses of all earlier stores are known.
    """
    at = uint64(p)
    return (
        2 * int64(indices[at]),
        2 * int64(indices[at + uint64(1)]),
        2 * int64(indices[at + uint64(2)]),
        2 * int64(indices[at + uint64(3)]),
    )


@_inlined
def _groups(table: Arrays, row: int) -> tuple[int, int, int, int, int]:
    """Cut a row into groups of four cells: whole ones in range(start, stop, 4), and a last one.

    The last starts at `last`, and its lanes outside range(low, high) are to be masked. It may
    overlap other cells, but never the table's ends. A loop over the leftover cells would cost a
    mispredicted branch in every row.
    """
    start, end = int64(table[0][uint64(row)]), int64(table[0][uint64(row + 1)])
    stop, last = start + (max(end - start - 1, 0) & ~3), max(end - 4, 0)
    return start, stop, last, stop - last, end - last


@_inlined
def _add_to(target: np.ndarray, row: int, scale: float, value: Any) -> None:
    store(target, row, add_scaled(load(target, row, value), scale, value))


@_inlined
def _gather(table: Arrays, row: int, work: np.ndarray, zero: Any) -> Any:
    """Return N[row] @ inputs."""
    _, indices, data = table
    p, stop, last, low, high = _groups(table, row)
    even = odd = zero
    while p < stop:
        ahead = _slots(indices, min(p + _PREFETCH_DISTANCE, len(indices) - 4))
        slots, counts = _slots(indices, p), load_four(data, p, zero)
        for n in range(4):
            prefetch(work, ahead[n], zero)
            prefetch(work, slots[n] + 1, zero)
            even, odd = odd, add_scaled(even, lane(counts, n), load(work, slots[n], zero))
        p += 4
    slots, counts = _slots(indices, last), masked(load_four(data, last, zero), low, high)
    for n in range(4):
        even, odd = odd, add_scaled(even, lane(counts, n), load(work, slots[n], zero))
    return add_scaled(even, 1, odd)


@_inlined
def _scatter(table: Arrays, row: int, value: Any, work: np.ndarray) -> None:
    """Add the outer product of N[row] and `value` to the sums."""
    _, indices, data = table
    p, stop, last, low, high = _groups(table, row)
    while p < stop:
        slots, counts = _slots(indices, p), load_four(data, p, value)
        for n in range(4):
            _add_to(work, slots[n] + 1, lane(counts, n), value)
        p += 4
    slots, counts = _slots(indices, last), masked(load_four(data, last, value), low, high)
    for n in range(4):
        _add_to(work, slots[n] + 1, lane(counts, n), value)


@kernel
def totals(table: Arrays, row_totals: np.ndarray, work: np.ndarray, start: int, stop: int) -> None:
    """Set `row_totals` to N @ inputs, and add the cells to the sums. The workspace has one lane."""
    for i in range(start, stop):
        row_totals[i] = lane(_gather(table, i, work, lanes_of((0.0,))), 0)
        _scatter(table, i, lanes_of((1.0,)), work)


@kernel
def pack(vectors: np.ndarray, columns: Arrays, layout: tuple, work: np.ndarray) -> np.ndarray:
    """Set the inputs to diag(b) vectorsᵀ and the sums to zero. Return vᵀ inputs."""
    b, v = columns
    zero = lanes_of(layout)
    tile, shift = np.empty((_TILE, len(layout)), work.dtype), zero
    for offset in range(_TILE):
        store(tile, offset, zero)
    for first in range(0, len(b), _TILE):
        size = min(_TILE, len(b) - first)
        for vector in range(len(vectors)):
            for offset in range(size):
                tile[offset, vector] = vectors[vector, uint64(first + offset)]
        total = zero
        for j in range(first, first + size):
            scaled = add_scaled(zero, b[uint64(j)], load(tile, j - first, zero))
            total = add_scaled(total, v[uint64(j)], scaled)
            store(work, 2 * j, scaled)
            store(work, 2 * j + 1, zero)
        shift = add_scaled(shift, 1, total)
    store(tile, 0, shift)
    return tile[0]


@kernel
def multiply(
    table: Arrays,
    rows: Arrays,
    images: np.ndarray | None,
    go_back: bool,
    layout: tuple,
    shift: np.ndarray,
    work: np.ndarray,
    start: int,
    stop: int,
) -> np.ndarray:
    """Form these rows of Y = diag(a) (N inputs − u shift), and write Yᵀ to any `images`.

    With `go_back`, add Nᵀ diag(a) Y to the sums while each row is still in the cache, and return
    uᵀ diag(a) Y. Without `images` that is implied, and numba compiles a leaner loop.
    """
    a, u = rows
    zero = lanes_of(layout)
    centre, total = load(shift, 0, zero), zero
    scratch = np.empty((1, len(layout)), work.dtype)[0]
    for i in range(start, stop):
        scale, mass = a[uint64(i)], u[uint64(i)]
        image = add_scaled(zero, scale, add_scaled(_gather(table, i, work, zero), -mass, centre))
        if images is not None:
            store(scratch, 0, image)
            for vector in range(len(images)):
                images[vector, uint64(i)] = scratch[vector]
        if images is None or go_back:
            weighted = add_scaled(zero, scale, image)
            total = add_scaled(total, mass, weighted)
            _scatter(table, i, weighted, work)
    store(scratch, 0, total)
    return scratch


@kernel
def unpack(
    works: np.ndarray,
    shift: np.ndarray,
    columns: Arrays,
    out: np.ndarray,
    layout: tuple,
    start: int,
    stop: int,
) -> None:
    """Add (diag(b) (Σ sums − v shift))ᵀ to these columns of `out`, and clear all threads' sums."""
    b, v = columns
    zero = lanes_of(layout)
    centre = load(shift, 0, zero)
    tile = np.empty((_TILE, len(layout)), works.dtype)
    for first in range(start, stop, _TILE):
        size = min(_TILE, stop - first)
        for j in range(first, first + size):
            total = add_scaled(zero, -v[uint64(j)], centre)
            for slot in range(2 * j + 1, 2 * len(b) * len(works), 2 * len(b)):
                total = add_scaled(total, 1, load(works, slot, zero))
                store(works, slot, zero)
            store(tile, j - first, add_scaled(zero, b[uint64(j)], total))
        for vector in range(len(out)):
            for offset in range(size):
                out[vector, uint64(first + offset)] += tile[offset, vector]


@_inlined
def _square(row: tuple, count: float, slot: int, work: np.ndarray) -> Any:
    """Add one cell's (S², high, low) to its column's sums, and return those for its row."""
    a, high, low, u = row
    column = work[uint64(slot >> 1), 0]
    residual = a * column[0] * (count - u * column[3])
    _add_to(work, slot + 1, 1, lanes_of((residual * residual, high, low, 0.0)))
    return lanes_of((residual * residual, column[1], column[2], 0.0))


@kernel
def stored_squares(
    table: Arrays, rows: Arrays, row_sums: np.ndarray, work: np.ndarray, start: int, stop: int
) -> None:
    """Sum (S², high, low) over the stored cells of each row and of each column.

    `rows`, and a column's four inputs, are (scale, high, low, centre). A cell gives its row the
    high and low of its column, and the other way round.
    """
    indptr, indices, data = table
    zero = lanes_of((0.0, 0.0, 0.0, 0.0))
    for i in range(start, stop):
        point = rows[0][i], rows[1][i], rows[2][i], rows[3][i]
        taken = zero
        p, end = int64(indptr[i]), int64(indptr[i + 1])
        while p + 4 <= end:
            slots, counts = _slots(indices, p), load_four(data, p, zero)
            for n in range(4):
                taken = add_scaled(taken, 1, _square(point, lane(counts, n), slots[n], work))
            p += 4
        for at in range(uint64(p), uint64(end)):
            taken = add_scaled(taken, 1, _square(point, data[at], 2 * int64(indices[at]), work))
        row_sums[0, i], row_sums[1, i], row_sums[2, i] = (
            lane(taken, 0),
            lane(taken, 1),
            lane(taken, 2),
        )


@kernel
def has_duplicates(table: Arrays, n_columns: int) -> bool:
    """Return whether any row stores a column twice, without sorting the rows."""
    indptr, indices, _ = table
    last_row = np.full(n_columns, -1)
    for i in range(len(indptr) - 1):
        for p in range(uint64(indptr[i]), uint64(indptr[i + 1])):
            j = uint64(indices[p])
            if last_row[j] == i:
                return True
            last_row[j] = i
    return False


@_inlined
def _root(parents: np.ndarray, node: int) -> int:
    while parents[uint64(node)] != node:
        parents[uint64(node)] = parents[uint64(parents[uint64(node)])]
        node = parents[uint64(node)]
    return node


@kernel
def components(table: Arrays, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Label the rows and the columns by connected block, by union-find over the columns."""
    indptr, indices, data = table
    parents, row_labels = np.arange(n_columns), np.empty(len(indptr) - 1, np.int64)
    for i in range(len(row_labels)):
        block = -1
        for p in range(uint64(indptr[i]), uint64(indptr[i + 1])):
            if parents[uint64(indices[p])] != block and data[p] != 0:
                other = _root(parents, int64(indices[p]))
                if block >= 0:
                    parents[max(block, other)] = min(block, other)
                block = other if block < 0 else min(block, other)
        row_labels[i] = block
    for j in range(n_columns):
        parents[j] = _root(parents, j)
    for i in range(len(row_labels)):
        row_labels[i] = parents[row_labels[i]] if row_labels[i] >= 0 else n_columns + i
    return row_labels, parents
