"""When the rows of a Dask table keep their results on the workers."""

from dataclasses import replace

from fastca.backends.placement import is_row_blocks
from fastca.base.arrays import Array
from fastca.tables.labels import labels_or_positions
from fastca.tables.table import Table

GATHERED_BYTES = 2**29
"""Row results up to this size are gathered. A fit needs about three times as much meanwhile."""

# Beside its coordinates, a row has a label, a mass, a distance and a weight.
_OTHER_NUMBERS = 4


def with_lazy_rows(table: Table, lazy: bool | None, n_axes: int | None = None) -> Table:
    """Mark a Dask table as lazy if that is asked for or, given None, if its size calls for it.

    Tables in memory are returned as they are.
    """
    if not is_row_blocks(table.counts):
        return table
    if lazy is None:
        n_axes = min(n_axes or table.shape[1], *table.shape)
        lazy = 8 * table.shape[0] * (n_axes + _OTHER_NUMBERS) > GATHERED_BYTES
    return replace(table, counts=replace(table.counts, lazy=lazy))


def row_labels_of(table: Table) -> Array:
    """Return the rows' labels, or else their positions, which are lazy if the rows are."""
    counts = table.counts
    if table.row_labels is None and is_row_blocks(counts) and counts.lazy and not counts.transposed:
        return counts.positions()
    return labels_or_positions(table.row_labels, table.shape[0])
