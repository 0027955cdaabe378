"""The numba kernels. They read a validated CSR matrix in place and release the GIL.

`table` is (indptr, indices, data). `layout` is a tuple of zeros whose length and type select the
SIMD width and precision. `start` and `stop` bound the rows or columns of one thread.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba import njit, uint64

from fastca.backends.lanes import add_scaled, lanes_of, load, prefetch, store

Arrays: TypeAlias = tuple[np.ndarray, ...]

_PREFETCH_DISTANCE = 24
# Columns transposed at a time, so that both layouts of a block stay in the first-level cache.
_TILE = 64


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, without the GIL, and keep the machine code on disk."""
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return njit(function, nogil=True)


_inlined = njit(forceinline=True, _nrt=False)


@_inlined
def _four(values: np.ndarray, p: int) -> tuple[Any, Any, Any, Any]:
    return values[uint64(p)], values[uint64(p + 1)], values[uint64(p + 2)], values[uint64(p + 3)]


@_inlined
def _gather(table: Arrays, row: int, source: np.ndarray, target: np.ndarray, zero: Any) -> Any:
    """Return N[row] @ source, and start fetching what a scatter into `target` will need."""
    indptr, indices, data = table
    p, end = np.int64(indptr[uint64(row)]), np.int64(indptr[uint64(row + 1)])
    even = odd = zero
    while p + 4 <= end:
        ahead = _four(indices, min(p + _PREFETCH_DISTANCE, len(indices) - 4))
        columns, counts = _four(indices, p), _four(data, p)
        for n in range(4):
            prefetch(source, ahead[n], zero)
            prefetch(target, columns[n], zero)
            even, odd = odd, add_scaled(even, counts[n], load(source, columns[n], zero))
        p += 4
    while p < end:
        even = add_scaled(even, data[uint64(p)], load(source, indices[uint64(p)], zero))
        p += 1
    return add_scaled(even, 1, odd)


@_inlined
def _add_to(target: np.ndarray, row: int, scale: float, value: Any) -> None:
    store(target, row, add_scaled(load(target, row, value), scale, value))


@_inlined
def _scatter(table: Arrays, row: int, value: Any, target: np.ndarray) -> None:
    """Add the outer product of N[row] and `value` to `target`."""
    indptr, indices, data = table
    p, end = np.int64(indptr[uint64(row)]), np.int64(indptr[uint64(row + 1)])
    while p + 4 <= end:
        # Four loads come before any store: where speculative store bypass is off, as on many
        # cloud machines, a load waits until the addresses of all earlier stores are known.
        columns, counts = _four(indices, p), _four(data, p)
        for n in range(4):
            _add_to(target, columns[n], counts[n], value)
        p += 4
    while p < end:
        _add_to(target, indices[uint64(p)], data[uint64(p)], value)
        p += 1


@kernel
def totals(
    table: Arrays, row_totals: np.ndarray, column_totals: np.ndarray, start: int, stop: int
) -> None:
    """Set the totals of these rows, and add their cells to `column_totals`."""
    indptr, _, data = table
    one = lanes_of((1.0,))
    for i in range(start, stop):
        total = 0.0
        for p in range(uint64(indptr[i]), uint64(indptr[i + 1])):
            total += data[p]
        row_totals[i] = total
        _scatter(table, i, one, column_totals)


@kernel
def pack(
    vectors: np.ndarray, columns: Arrays, packed: np.ndarray, layout: tuple, start: int, stop: int
) -> np.ndarray:
    """Set `packed` = diag(b) vectorsᵀ for these columns, and return their part of vᵀ packed."""
    b, v = columns
    zero = lanes_of(layout)
    shift, part = np.zeros(len(layout)), np.empty(len(layout), packed.dtype)
    for first in range(start, stop, _TILE):
        tile = range(uint64(first), uint64(min(first + _TILE, stop)))
        for lane in range(len(vectors)):
            for j in tile:
                packed[j, lane] = vectors[lane, j]
        total = zero
        for j in tile:
            scaled = add_scaled(zero, b[j], load(packed, j, zero))
            store(packed, j, scaled)
            total = add_scaled(total, v[j], scaled)
        store(part, 0, total)
        for lane in range(len(layout)):
            shift[lane] += part[lane]
    return shift


@kernel
def multiply(
    table: Arrays,
    rows: Arrays,
    packed: np.ndarray,
    shift: np.ndarray,
    images: np.ndarray,
    sums: np.ndarray,
    layout: tuple,
    start: int,
    stop: int,
) -> np.ndarray:
    """For these rows, form Y = diag(a) (N packed − u shift) and return uᵀ diag(a) Y.

    Unless it is empty, `images` receives Yᵀ. Unless it is empty, `sums` gains Nᵀ diag(a) Y, while
    each row is still in the cache.
    """
    a, u = rows
    zero = lanes_of(layout)
    centre, total = load(shift, 0, zero), zero
    scratch = np.empty(len(layout), packed.dtype)
    target = sums if len(sums) else packed
    for i in range(uint64(start), uint64(stop)):
        row = np.int64(i)
        centred = add_scaled(_gather(table, row, packed, target, zero), -u[i], centre)
        image = add_scaled(zero, a[i], centred)
        if len(images):
            store(scratch, 0, image)
            for lane in range(len(images)):
                images[lane, i] = scratch[lane]
        if len(sums):
            weighted = add_scaled(zero, a[i], image)
            total = add_scaled(total, u[i], weighted)
            _scatter(table, row, weighted, sums)
    store(scratch, 0, total)
    return scratch


@kernel
def unpack(
    sums: np.ndarray,
    shift: np.ndarray,
    columns: Arrays,
    out: np.ndarray,
    layout: tuple,
    start: int,
    stop: int,
) -> None:
    """Add (diag(b) (Σ sums − v shift))ᵀ to these columns of `out`, and clear `sums`."""
    b, v = columns
    zero = lanes_of(layout)
    centre, n_columns = load(shift, 0, zero), len(b)
    tile = np.empty((_TILE, len(layout)), sums.dtype)
    for first in range(start, stop, _TILE):
        size = min(_TILE, stop - first)
        for j in range(first, first + size):
            total = add_scaled(zero, -v[uint64(j)], centre)
            for thread in range(len(sums)):
                total = add_scaled(total, 1, load(sums, thread * n_columns + j, zero))
                store(sums, thread * n_columns + j, zero)
            store(tile, j - first, add_scaled(zero, b[uint64(j)], total))
        for lane in range(len(out)):
            for offset in range(size):
                out[lane, uint64(first + offset)] += tile[offset, lane]


@kernel
def stored_squares(
    table: Arrays,
    rows: np.ndarray,
    columns: np.ndarray,
    row_sums: np.ndarray,
    column_sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Sum (S², high, low) over the stored cells of each row and of each column.

    A point's record in `rows` or `columns` is (scale, high, low, centre). A cell gives its row the
    high and low of its column, and the other way round. Sums are padded to four lanes.
    """
    indptr, indices, data = table
    zero = lanes_of((0.0, 0.0, 0.0, 0.0))
    first_lane = lanes_of((1.0, 0.0, 0.0, 0.0))
    last = uint64(len(indices) - 1)
    for i in range(start, stop):
        a, u = rows[i, 0], rows[i, 3]
        given = lanes_of((0.0, rows[i, 1], rows[i, 2], 0.0))
        squares, taken = 0.0, zero
        upcoming = uint64(indices[min(uint64(indptr[i]), last)])
        for p in range(uint64(indptr[i]), uint64(indptr[i + 1])):
            # The next index is loaded ahead of this cell's store, as in `_scatter`.
            j, upcoming = upcoming, uint64(indices[min(p + uint64(1), last)])
            residual = a * (data[p] - u * columns[j, 3]) * columns[j, 0]
            square = residual * residual
            squares += square
            taken = add_scaled(taken, 1, load(columns, j, zero))
            _add_to(column_sums, j, 1, add_scaled(given, square, first_lane))
        store(row_sums, i, taken)
        row_sums[i, 0] = squares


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
                other = _root(parents, np.int64(indices[p]))
                if block >= 0:
                    parents[max(block, other)] = min(block, other)
                block = other if block < 0 else min(block, other)
        row_labels[i] = block
    for j in range(n_columns):
        parents[j] = _root(parents, j)
    for i in range(len(row_labels)):
        row_labels[i] = parents[row_labels[i]] if row_labels[i] >= 0 else n_columns + i
    return row_labels, parents
