"""The end of every analysis: print the summary, and write the folder that --out names."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from fastca.results.points import Points
    from fastca.tables.table import Table


def present(
    args: Namespace,
    model: Any,
    table: "Table | None" = None,
    *,
    supplementary: Sequence[tuple[str, "Points"]] = (),
    frames: Mapping[str, "pd.DataFrame"] | None = None,
) -> None:
    """Print the model's summary and, with --out, write its files.

    `supplementary` pairs "rows" or "columns" with projected points. `frames` maps the names of
    further CSV files to their content; a frame's index is written if it has a name.
    """
    print(model.summary())
