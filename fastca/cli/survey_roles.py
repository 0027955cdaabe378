"""From the options of `fastca mca` to each column's role, and to chosen rows and categories."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.errors import listed
from fastca.survey.answers import MISSING


@dataclass(frozen=True)
class Roles:
    """The columns in each role. `multiple` and `keep` cover active and supplementary ones."""

    active: list[str]
    supplementary: list[str]
    numeric: list[str]
    groups: list[str]
    multiple: dict[str, Any]
    keep: list[str]

    @classmethod
    def of(cls, args: Namespace, columns: Sequence[str]) -> "Roles":
        multiple: dict[str, Any] = dict.fromkeys(
            matching(args.multiple, columns, "--multiple"), args.separator
        )
        sets = {}
        for name, *patterns in args.ticks:
            if not patterns:
                raise ValueError(
                    f"--ticks needs a name and then columns, as in: --ticks media {name!r}"
                )
            sets[name] = multiple[name] = matching(patterns, columns, "--ticks")

        def named(option: str) -> list[str]:
            found = matching(getattr(args, option), [*columns, *sets], f"--{option}")
            return list(
                dict.fromkeys(column for name in found for column in sets.get(name, [name]))
            )

        supplementary, numeric, groups = named("supplementary"), named("numeric"), named("groups")
        selectors = [
            split(text, columns, "row")[0] for text in args.subcloud + args.supplementary_rows
        ]
        others = {*supplementary, *numeric, *named("drop"), args.weight}
        active = named("variables") or [c for c in columns if c not in {*groups, *selectors}]
        active = [column for column in active if column not in others]
        if not active:
            raise ValueError("No active variable is left: every column has another role.")
        return cls(active, supplementary, numeric, groups, multiple, named("keep"))

    def coding(self, columns: Collection[str]) -> dict[str, Any]:
        """Return the arguments `multiple` and `keep` for these columns."""
        multiple: dict[str, Any] = {}
        for name, form in self.multiple.items():
            if isinstance(form, str):
                if name in columns:
                    multiple[name] = form
            elif options := [column for column in form if column in columns]:
                multiple[name] = options
        return {"multiple": multiple, "keep": [name for name in self.keep if name in columns]}


def matching(patterns: Sequence[str], columns: Sequence[str], option: str) -> list[str]:
    """Return the columns that these names or wildcard patterns pick."""
    found = []
    for pattern in patterns:
        matches = (
            [pattern] if pattern in columns else [c for c in columns if fnmatchcase(c, pattern)]
        )
        if not matches:
            raise ValueError(
                f"{option} names {pattern!r}, not among the columns ({listed(columns, 20)})."
            )
        found += matches
    return list(dict.fromkeys(found))


def split(text: str, variables: Collection[str], noun: str) -> tuple[str, str]:
    """Split VARIABLE:LEVEL, where either may hold a colon. An equals sign does as well."""
    fitting = [name for name in variables if text.startswith((f"{name}:", f"{name}="))]
    if not fitting:
        raise ValueError(
            f"{text!r} names no {noun}. Write VARIABLE:LEVEL, with one of "
            f"{listed(list(variables), 20)}."
        )
    name = max(fitting, key=len)
    return name, text[len(name) + 1 :].strip() or MISSING


def by_variable(
    texts: Sequence[str], variables: Collection[str], noun: str
) -> dict[str, list[str]]:
    """Return the levels that these VARIABLE:LEVEL name, for each variable."""
    levels: dict[str, list[str]] = {}
    for name, level in (split(text, variables, noun) for text in texts):
        levels.setdefault(name, []).append(level)
    return levels


def rows_with(frame: pd.DataFrame, conditions: Sequence[str]) -> np.ndarray:
    """Return a mask of the rows that have, in each column named, one of the values named."""
    mask = np.ones(len(frame), dtype=bool)
    for name, levels in by_variable(conditions, frame.columns, "row").items():
        column = frame[name]
        known = column.dropna().unique().tolist()
        if unknown := [level for level in levels if level not in [*known, MISSING]]:
            raise ValueError(
                f"Column {name!r} never holds {listed(unknown)}. It has {listed(known, 10)}."
            )
        mask &= (column.isin(levels) | (column.isna() & (MISSING in levels))).to_numpy()
    return mask
