"""Options that several commands share, and the keyword arguments that they become."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

_SOLVER = ("solver", "tol", "max_iter", "n_jobs", "device", "random_state")
_READER = ("encoding", "delimiter", "sheet", "header_row")


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Return the options among `names` that were typed, so that the library's defaults hold."""
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def _axes(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a number from 1, or 'all'; got {text!r}")
    return int(text)


def _folder(text: str) -> Path:
    """Find out before the analysis, and not after it, that nothing can be written there."""
    folder = Path(text)
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise ArgumentTypeError(f"{existing} is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise ArgumentTypeError(f"{existing} cannot be written to")
    return folder


def _delimiter(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _device(text: str) -> str:
    """Refuse a missing GPU before the wait for a large file."""
    from fastca.backends.placement import check_device

    try:
        check_device(text)
    except ValueError as error:
        raise ArgumentTypeError(" ".join(str(error).splitlines())) from error
    return text


def add_device_option(add: Any) -> None:
    add("--device", type=_device, help="cpu, cuda, cuda:N or auto (default: cpu)")


def add_coordinates_option(add: Any) -> None:
    add(
        "--coordinates",
        choices=("principal", "standard"),
        help="what the saved model's transform returns (the CSV files hold both)",
    )


def add_output_options(parser: ArgumentParser, *, report: bool = True) -> None:
    """Add --out, --no-report and --quiet."""
    add = parser.add_argument_group("output").add_argument
    add("-o", "--out", type=_folder, metavar="DIR", help="write the results to this folder")
    if report:
        add("--no-report", action="store_true", help="leave report.html out of DIR")
    add("-q", "--quiet", action="store_true", help="show no progress")


def add_model_options(parser: ArgumentParser, *, axes: int = 2) -> None:
    """Add -k and the solver's options."""
    parser.add_argument(
        "-k",
        "--n-components",
        type=_axes,
        default=axes,
        metavar="N",
        help="number of axes, or 'all' (default: %(default)s)",
    )
    add = parser.add_argument_group("solver", argument_default=SUPPRESS).add_argument
    add("--solver", choices=("auto", "direct", "lanczos", "randomized"), help="default: auto")
    add("--tol", type=float, help="largest relative residual of an axis (default: 1e-5)")
    add("--max-iter", type=int, metavar="N", help="most passes over the table")
    add("-j", "--jobs", dest="n_jobs", type=int, metavar="N", help="threads (default: all cores)")
    add_device_option(add)
    add("--seed", dest="random_state", type=int, metavar="N", help="of the solver's random start")


def add_reader_options(parser: ArgumentParser) -> None:
    """Add the options of `open_records`."""
    add = parser.add_argument_group("reading (found from the file if left out)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, cp932 or cp1252")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--sheet", metavar="NAME", help="of an Excel workbook")
    add("--header-row", type=int, metavar="N", help="the header's row, from 1; 0 for none")


def shows_progress(args: Namespace) -> bool:
    return sys.stderr.isatty() and not args.quiet


def model_parameters(args: Namespace) -> dict[str, Any]:
    """Return an estimator's arguments from the options of `add_model_options`."""
    chosen = given(args, *_SOLVER)
    return {"n_components": args.n_components, "progress": shows_progress(args), **chosen}


def reader_parameters(args: Namespace) -> dict[str, Any]:
    """Return the arguments of `open_records` from the options of `add_reader_options`."""
    return given(args, *_READER)
