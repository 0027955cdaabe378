"""Points in one Parquet file, however many there are."""

from os import PathLike
from pathlib import Path

from fastca.base.extras import require
from fastca.base.progress import progress_bar
from fastca.results.points import Points
from fastca.storage.atomic import new_file

_COORDINATES_PER_ROW_GROUP = 2**20


def write_parquet(points: Points, path: str | PathLike[str], *, progress: bool = False) -> None:
    """Write `points.to_frame()` to one Parquet file, which appears whole or not at all.

    Lazy points pass through this process a few blocks at a time.
    """
    arrow = require("pyarrow", "parquet", "Writing Parquet")
    parquet = require("pyarrow.parquet", "parquet", "Writing Parquet")
    size = _COORDINATES_PER_ROW_GROUP // max(points.principal.shape[1], 1) + 1
    groups = (
        arrow.Table.from_pandas(batch.to_frame(), preserve_index=True)
        for batch in points.batches(size)
    )
    bar = progress_bar(f"Writing {Path(path).name}", progress, total=len(points))
    with bar, new_file(Path(path)) as draft:
        group = next(groups)
        # Coordinates never repeat, so dictionaries and compression would only take time.
        with parquet.ParquetWriter(
            draft, group.schema, use_dictionary=False, compression={"label": "snappy"}
        ) as writer:
            while group is not None:
                writer.write_table(group)
                bar.update(len(group))
                group = next(groups, None)
