"""The options for a table in a folder of row blocks."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from fastca.base.extras import require

_SECONDS_TO_CONNECT = 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a folder of .npz row blocks").add_argument
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="compute on this Dask cluster, whose workers see the folder under the same path "
        "(default: stream the blocks on this machine)",
    )
    add(
        "--lazy-rows",
        action="store_true",
        default=None,
        help="never gather the rows, and write rows.parquet (default: if over 512 MB)",
    )


def scheduler(args: Namespace, table: Path) -> AbstractContextManager[Any]:
    """Return the context in which Dask computes where the options say."""
    if not table.is_dir():
        if table.exists() and (args.scheduler or args.lazy_rows):
            option = "--scheduler" if args.scheduler else "--lazy-rows"
            raise ValueError(f"{option} is for a folder of .npz row blocks, and {table} is a file.")
        return nullcontext()
    if args.scheduler:
        distributed = require("distributed", "dask", "--scheduler")
        return distributed.Client(args.scheduler, timeout=_SECONDS_TO_CONNECT)
    from fastca.backends.team import thread_count

    dask = require("dask", "dask", "A folder of row blocks")
    return dask.config.set(num_workers=thread_count(getattr(args, "n_jobs", None)))
