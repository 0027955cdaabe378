"""The groups of documents, and the table of groups × terms."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fastca.base.errors import listed
from fastca.tables.labels import check_same_order
from fastca.tables.table import Table
from fastca.text.cleaning import normalise
from fastca.text.documents import as_objects


def as_groups(groups: Any, texts: Any = None) -> pd.Categorical:
    """Return each document's group, sorted unless it has its own order. Blanks are missing."""
    is_column = isinstance(groups, Iterable) and len(getattr(groups, "shape", (0,))) == 1
    if not is_column or isinstance(groups, str | dict | set):
        raise ValueError(f"groups must list the group of each text, in order; got {groups!r:.60}.")
    if isinstance(texts, pd.Series):
        check_same_order(groups, texts.index, "groups")
    if not isinstance(groups, pd.Series | pd.Categorical | np.ndarray):
        groups = as_objects(groups.to_pylist() if hasattr(groups, "to_pylist") else list(groups))
    try:
        groups = pd.Categorical(groups).remove_unused_categories()
    except TypeError as error:
        raise ValueError(f"Each text's group must be one name or number: {error}.") from None
    blanks = [name for name in groups.categories if isinstance(name, str) and not name.strip()]
    groups = groups.remove_categories(blanks) if blanks else groups
    _check_several(groups.categories, "the documents are in")
    return groups


def look_alike_note(groups: pd.Categorical) -> str | None:
    """Point out groups whose names differ only in case, width, spaces or a final full stop."""
    names = groups.categories
    folded = pd.Index([normalise(str(name)).strip().rstrip(".。") for name in names])
    alike = names[folded.duplicated(keep=False)]
    return f"These groups are kept apart, but look alike: {listed(alike)}." if len(alike) else None


def sum_by_group(counts: Table, groups: pd.Categorical) -> Table:
    """Return groups × terms. Documents without a group are left out."""
    sums = _summed(counts.counts, groups)
    _check_several(groups.categories[np.diff(sums.indptr) > 0], "words were found in")
    return Table(sums, as_objects(groups.categories), counts.column_labels, counts.notes)


def leading_groups(counts: sparse.csr_array, groups: pd.Categorical) -> pd.Categorical:
    """Return, for each term, the group in which its count has the largest standardised residual."""
    sums = _summed(counts, groups).tocoo()
    expected = sums.sum(axis=1)[sums.row] * (sums.sum(axis=0) / max(sums.sum(), 1))[sums.col]
    ascending = np.argsort((sums.data - expected) / np.sqrt(expected))
    best = np.full(counts.shape[1], -1)
    np.maximum.at(best, sums.col[ascending], np.arange(sums.nnz))
    # A term that only ungrouped documents use keeps -1, which picks the appended "no group".
    return pd.Categorical.from_codes(np.append(sums.row[ascending], -1)[best], dtype=groups.dtype)


def _summed(counts: sparse.csr_array, groups: pd.Categorical) -> sparse.csr_array:
    grouped = np.flatnonzero(groups.codes >= 0)
    ones = np.ones(len(grouped), np.int64)
    shape = (len(groups.categories), len(groups))
    return sparse.csr_array((ones, (groups.codes[grouped], grouped)), shape) @ counts


def _check_several(names: pd.Index, where: str) -> None:
    if len(names) < 2:
        found = f"a single group, {listed(names)}" if len(names) else "no group"
        raise ValueError(
            f"Comparing groups takes at least two groups, but {where} {found}. "
            "Leave the groups out to analyse documents × terms."
        )
