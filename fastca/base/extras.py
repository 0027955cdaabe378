"""Imports of optional dependencies, with the command that installs them."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say that `purpose` needs the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In your clone of fastca, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
