"""Checks of parameters."""

from numbers import Integral, Real
from typing import Any


def is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def is_count(value: Any, least: int = 1) -> bool:
    return is_number(value, Integral) and value >= least


def expect(condition: bool, name: str, value: Any, expected: str) -> None:
    if not condition:
        raise ValueError(f"{name} must be {expected}, got {value!r}")


def check_count(value: Any, name: str, least: int = 1) -> None:
    expect(is_count(value, least), name, value, f"a whole number from {least} up")
