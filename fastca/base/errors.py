"""The package's own exceptions, and the wording that messages share."""

import inspect
import os
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from traceback import walk_stack
from typing import Any

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


class ConvergenceError(RuntimeError):
    """An iteration stopped before it reached its tolerance."""


class DeviceError(ValueError, RuntimeError):
    """The GPU that was asked for cannot be used."""


class TooLargeError(ValueError, MemoryError):
    """A request was refused because it cannot fit in memory."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the line of the caller's own code, however deep in the package we are."""
    files = [frame.f_code.co_filename for frame, _ in walk_stack(inspect.currentframe())]
    inside = [depth for depth, name in enumerate(files) if name.startswith(_PACKAGE)]
    warnings.warn(message, category, stacklevel=inside[-1] + 2)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return, for example, "1 row" or "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(label: Any) -> str:
    """Return a label as the user would type it, without NumPy's type name around it."""
    return repr(label.item() if hasattr(label, "item") else label)


def listed(labels: Sequence[Any] | Any, most: int = 5) -> str:
    """Return the first few labels, quoted, and how many more there are."""
    shown = ", ".join(quoted(label) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def did_you_mean(name: Any, known: Sequence[Any] | Any) -> str:
    """Return a sentence to append, if one of the first known names is close to this one."""
    close = get_close_matches(str(name), map(str, known[:100_000]), 1)
    return f" Did you mean {close[0]!r}?" if close else ""
