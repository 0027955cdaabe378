"""What a user should know about a table's structure before reading its map."""

import numpy as np

from fastca.base.arrays import to_host
from fastca.base.errors import counted, listed
from fastca.results.points import Points

_BLOCKS_NAMED = 5


def empty_note(rows: Points, columns: Points) -> str | None:
    parts = []
    for points, noun in ((rows, "empty row"), (columns, "empty column")):
        labels = points.labels_where(points.empty)
        if len(labels):
            parts.append(f"{counted(len(labels), noun)} ({listed(labels, 3)})")
    if not parts:
        return None
    return f"The table has {' and '.join(parts)}. Empty points take no part and lie at the origin."


def blocks_note(blocks: tuple[np.ndarray, np.ndarray], rows: Points, columns: Points) -> str | None:
    """Name the small blocks of a disconnected table, given each point's block number."""
    row_blocks, column_blocks = blocks
    masses = np.bincount(column_blocks, to_host(columns.masses))
    n_blocks = int(np.count_nonzero(masses))
    if n_blocks < 2:
        return None
    small = np.argsort(-masses, kind="stable")[1:n_blocks]
    names = []
    for block in small[:_BLOCKS_NAMED]:
        sides = (
            (rows.labels_where(row_blocks == block), "row"),
            (columns.labels[column_blocks == block], "column"),
        )
        names.append(
            " with ".join(
                f"{counted(len(labels), noun)} ({listed(labels, 3)})" for labels, noun in sides
            )
        )
    if len(small) > _BLOCKS_NAMED:
        names.append(f"and {len(small) - _BLOCKS_NAMED:,} more")
    return (
        f"The table is disconnected: its {n_blocks:,} blocks share no row or column. That gives "
        f"{counted(n_blocks - 1, 'axis', 'axes')} with singular value 1, showing only the split. "
        f"Beside the largest block: {'; '.join(names)}. To see past them, remove the small blocks, "
        "analyse each block alone, ask for more axes, or set regularization=1."
    )
