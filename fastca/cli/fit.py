"""Analyse a table of counts: a crosstab, a list of (row, column, count), or a sparse matrix."""

from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastca.cli import cluster, options
from fastca.cli.startup import import_scikit_learn

if TYPE_CHECKING:
    from fastca.results.points import Points
    from fastca.tables.table import Table

_TABLE = (
    *("layout", "long_columns", "decimal", "keep_totals"),
    *("drop_rows", "drop_columns", "row_labels", "column_labels"),
)


def _add_labels(add: Any, verb: str, purpose: str) -> None:
    for side in "row", "column":
        add(
            f"--{verb}-{side}s",
            f"--{verb}-{side}",
            action="extend",
            nargs="+",
            default=[],
            metavar="LABEL",
            help=purpose.format(f"{side}s"),
        )


def add_table_arguments(parser: ArgumentParser) -> None:
    """Add the options of `read_table`."""
    add = parser.add_argument_group("table").add_argument
    add(
        "--layout",
        choices=("auto", "wide", "long", "bare"),
        help="a crosstab, a line per cell, or a crosstab without row labels (default: by shape)",
    )
    add("--long-columns", nargs="+", metavar="NAME", help="a long table's row, column and count")
    add("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    add("--keep-totals", action="store_true", help="do not set rows and columns of totals aside")
    _add_labels(add, "drop", "leave these {} out")
    add("--row-labels", type=Path, metavar="FILE", help="one a line (default: NAME.rows.txt)")
    add("--column-labels", type=Path, metavar="FILE", help="one a line (default: NAME.terms.txt)")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="a CSV, TSV, .xlsx, Parquet, .npz or .mtx file, or a folder of .npz row blocks",
    )
    options.add_model_options(parser)
    options.add_output_options(parser)
    add = parser.add_argument_group("analysis").add_argument
    add("--power", type=float, metavar="P", help="raise each cell to P; try 0.5 for text")
    add("--regularization", type=float, metavar="T", help="damp light points; try 1 for text")
    options.add_coordinates_option(add)
    _add_labels(add, "supplementary", "place these {} without letting them shape the axes")
    _add_labels(add, "subset", "analyse only these {}, with the whole table's margins")
    add_table_arguments(parser)
    options.add_reader_options(parser)
    cluster.add_arguments(parser)


def _read(path: Path, args: Namespace) -> "Table":
    from fastca.io import read_table

    return read_table(
        path,
        progress=options.shows_progress(args),
        **options.reader_parameters(args),
        **options.given(args, *_TABLE),
    )


def _read_while_importing(path: Path, args: Namespace) -> "Table":
    """Inflate an .npz, which needs little of the interpreter, while scikit-learn is imported."""
    if path.suffix != ".npz":
        table = _read(path, args)
        import_scikit_learn()
        return table
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(_read, path, args)
        import_scikit_learn()
        return reading.result()


def run(args: Namespace) -> None:
    with cluster.scheduler(args, args.table):
        _fit(args)


def _fit(args: Namespace) -> None:
    from fastca.cli.results import present
    from fastca.io.counts.selection import rows_named, select

    whole = _read_while_importing(args.table, args)
    rows = rows_named(whole, args.supplementary_rows, "row")
    columns = rows_named(whole.T, args.supplementary_columns, "column")
    table = select(whole, ~rows, ~columns)
    subset_rows = rows_named(table, args.subset_rows, "active row")
    subset_columns = rows_named(table.T, args.subset_columns, "active column")

    from fastca.models.ca import CA

    model = CA(
        subset_columns=subset_columns if args.subset_columns else None,
        **options.model_parameters(args),
        **options.given(args, "power", "regularization", "coordinates", "lazy_rows"),
    )
    model.fit(table, subset_rows=subset_rows if args.subset_rows else None)
    supplementary = []
    if rows.any():
        supplementary.append(("rows", model.project_rows(select(whole, rows, ~columns))))
    if columns.any():
        supplementary.append(("columns", model.project_columns(select(whole, ~rows, columns))))
    present(args, model, None if args.table.is_dir() else table, supplementary=supplementary)


def add_project_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--columns", action="store_true", help="NEW holds new columns for the model's rows"
    )
    add_table_arguments(parser)


def project(model: Any, args: Namespace) -> tuple[str, "Points"]:
    """Place the rows, or the columns, of a new table."""
    from fastca.cli.results import say
    from fastca.io.counts.selection import with_fitted_labels

    table = _read(args.new, args)
    for note in table.notes:
        say(note)
    if args.columns:
        return "columns", model.project_columns(with_fitted_labels(table.T, model.rows_.labels).T)
    return "rows", model.project_rows(with_fitted_labels(table, model.columns_.labels))
