"""The `fastca` command.

Each command is a module with `add_arguments(parser)` and `run(args)`. These modules import NumPy
and the rest inside `run`, so that help and usage errors come at once.
"""

import argparse
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from fastca import __version__

COMMANDS = {
    "fit": "analyse a table of counts",
    "text": "analyse raw documents",
    "mca": "analyse a survey: multiple correspondence analysis",
    "project": "place new data on the axes of a saved model",
    "demo": "map the docstrings of Python's standard library",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastca: error: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
    parser = _Parser(prog="fastca", description="Correspondence analysis of tables and texts.")
    parser.add_argument("--version", action="version", version=f"fastca {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        module = import_module(f"fastca.cli.{name}")
        command = commands.add_parser(name, help=purpose, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"fastca: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _tell("warning", message)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError) and not isinstance(error, ValueError):
        return f"Out of memory. {error}"
    if isinstance(error, ValueError | OSError | ImportError | RuntimeError):
        return str(error)
    return f"{type(error).__name__}: {error} (set FASTCA_TRACEBACK=1 to see where)"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit status."""
    if argv is not None:
        return _run(argv)
    # The libraries' many objects are never garbage. Searching them for some, while they are
    # imported and again at exit, takes a fifth of a small table's time.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    status = _run(sys.argv[1:])
    gc.freeze()
    return status


def _run(argv: Sequence[str]) -> int:
    try:
        args = build_parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the console lacks
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = _show_warning
            args.run(args)
    except KeyboardInterrupt:
        _tell("error", "interrupted")
        return 130
    except Exception as error:
        if os.environ.get("FASTCA_TRACEBACK"):
            raise
        _tell("error", _explain(error))
        return 1
    return 0
