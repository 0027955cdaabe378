"""The end of every analysis: print the summary, and write the folder that --out names."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fastca.base.errors import counted, warn
from fastca.base.progress import progress_bar
from fastca.cli.options import shows_progress
from fastca.models.loading import MODEL_FILE
from fastca.results.layers import Layer
from fastca.results.lazy import LazyPoints
from fastca.results.points import Points
from fastca.results.wording import short_label, text_table
from fastca.storage.archive import companions, record_companions
from fastca.storage.atomic import new_files
from fastca.storage.csv_files import write_csv
from fastca.storage.parquet import write_parquet
from fastca.tables.table import Table

_REPORT = "report.html"
_LAZY_ROW_FILES = "rows.parquet", "supplementary_rows.parquet"
_BATCH_COORDINATES = 1 << 18
_PRINTED_POINTS = 20
_PRINTED_AXES = 4


def present(
    args: Namespace,
    model: Any,
    table: Table | None = None,
    *,
    supplementary: Sequence[tuple[str, Points]] = (),
    printed: Sequence[str] = (),
    frames: Mapping[str, pd.DataFrame] | None = None,
    layers: Sequence[Layer] = (),
    sections: Sequence[Any] = (),
) -> None:
    """Print the model's summary and, with --out, write its files.

    `supplementary` pairs "rows" or "columns" with projected points. `printed` paragraphs follow
    the summary. `frames` maps the names of further CSV files to their content; a frame's index is
    written if it has a name. `layers` and `sections` are added to the report.
    """
    parts = [describe(points, f"supplementary {side[:-1]}") for side, points in supplementary]
    say("\n\n".join([str(model.summary()), *parts, *printed]))
    if args.out is None:
        return
    # An earlier run's files would otherwise pass for this one's.
    earlier = args.out / MODEL_FILE
    stale = [_REPORT, *companions(earlier)] if earlier.exists() else []
    with new_files(args.out, stale=stale) as folder:
        write_csv(folder / "axes.csv", [model.axes_frame()])
        for side, active in ("rows", model.rows_), ("columns", model.columns_):
            projected = [points for name, points in supplementary if name == side]
            if isinstance(active, LazyPoints):
                for name, points in zip(_LAZY_ROW_FILES, [active, *projected], strict=False):
                    write_parquet(points, folder / name, progress=shows_progress(args))
            else:
                write_points(folder / f"{side}.csv", [active, *projected], shows_progress(args))
        for name, frame in (frames or {}).items():
            write_csv(folder / name, [frame])
        lazy = isinstance(model.rows_, LazyPoints)
        (model.without_rows() if lazy else model).save(folder / MODEL_FILE)
        if lazy and not args.no_report:
            warn(f"{_REPORT} was not written: it needs the rows in memory, and they are lazy.")
        elif not args.no_report:
            _write_report(folder / _REPORT, model, table, [*supplementary, *layers], sections)
        names = sorted(file.name for file in folder.iterdir())
        record_companions(folder / MODEL_FILE, names)
        refuse_overwriting_input(args, [*names, *stale])
    say(f"\nWrote {', '.join(names)} to {args.out}")


def say(text: str) -> None:
    """Print, and carry on if nobody is reading, as after `| head`: files may remain to write."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _write_report(path: Path, model: Any, table: Any, supplementary: Any, sections: Any) -> None:
    try:
        from fastca.report import render

        page = render(model, table, supplementary=supplementary, sections=sections)
    except ModuleNotFoundError as error:
        warn(f"{_REPORT} was not written. {error}")
    else:
        path.write_text(page, encoding="utf-8")


def refuse_overwriting_input(args: Namespace, names: Sequence[str]) -> None:
    """Refuse to replace a file that the command read, as `fit rows.csv --out .` would."""
    inputs = {value.resolve() for value in vars(args).values() if isinstance(value, Path)}
    for name in names:
        if (args.out / name).resolve() in inputs:
            raise ValueError(f"{args.out / name} is an input. Choose another folder for --out.")


def write_points(path: Path, clouds: Sequence[Points], progress: bool) -> None:
    """Write the first cloud's points, and then those of the others, marked as supplementary."""

    def frames() -> Iterator[pd.DataFrame]:
        for number, points in enumerate(clouds):
            size = _BATCH_COORDINATES // max(points.principal.shape[1], 1) + 1
            for batch in points.batches(size):
                frame = batch.to_frame()
                yield frame.assign(supplementary=number > 0) if len(clouds) > 1 else frame
                bar.update(len(frame))

    with progress_bar(
        f"Writing {path.name}", progress, total=sum(map(len, clouds)), unit=" points"
    ) as bar:
        write_csv(path, frames())


def describe(points: Points, noun: str) -> str:
    """Return the first few points' principal coordinates and cos², as a table for a terminal."""
    shown = points.take(slice(_PRINTED_POINTS))
    axes = range(min(shown.principal.shape[1], _PRINTED_AXES))
    numbers = {f"axis {axis + 1}": shown.principal[:, axis] for axis in axes}
    numbers["cos²"] = shown.cos2[:, axes].sum(axis=1)
    columns = {name: [f"{x:z.3f}" for x in values] for name, values in numbers.items()}
    table = text_table(pd.DataFrame({"label": map(short_label, shown.labels), **columns}))
    more = f", of which the first {len(shown)}" if len(shown) < len(points) else ""
    return f"{counted(len(points), noun)}{more}:\n{table}"
