"""The terms that set a group of documents apart, with the document as the unit."""

from typing import Any

import numpy as np
import pandas as pd

from fastca.base.checks import check_count
from fastca.stats.documents.evidence import Evidence
from fastca.stats.grouping import Grouping
from fastca.stats.inputs import labels_of, margins
from fastca.stats.sparse_cells import places_in_runs
from fastca.tables.adapters import as_table

# An excess of fewer standard deviations, or one in a single document, is given p = 1 unseen.
_LEAST_SCORE = 1.5


def keywords(
    table: Any, groups: Any, *, n: int | None = 10, alpha: float | None = 0.05
) -> pd.DataFrame:
    """Return the terms that each group uses more than the other groups do, surest first.

    The document is the unit, so a word that one document repeats proves nothing. The groups'
    documents may differ in number and in length.

    Parameters
    ----------
    table : raw counts, documents × terms
    groups : each document's group. Empty documents and those with None or NaN take no part
    n : most keywords for a group; None for all
    alpha : keep those with `p_adjusted` up to this; None for every term that the group uses more

    Returns
    -------
    A line for each keyword: `group`, `term`, its `count` and the number of `documents` with it in
    the group, `documents_elsewhere`, its `share` of the group's words, `share_elsewhere`, their
    `log2_ratio` (with ½ added to both counts), an upper bound on the one-sided `p_value`, and
    `p_adjusted` for the false discovery rate over all groups and terms.
    """
    if n is not None:
        check_count(n, "n")
    if alpha is not None and not 0 < alpha <= 1:
        raise ValueError(f"alpha must lie between 0 and 1, such as 0.05, or be None; got {alpha!r}")
    table = as_table(table)
    lengths = margins(table.counts)[0]
    grouping = Grouping.of(groups, table)
    if np.count_nonzero(grouping.sizes) < 2:
        raise ValueError("Keywords need at least two groups with non-empty documents to compare")

    counts, members = table.counts, grouping.codes >= 0
    if lengths[~members].any():
        counts, lengths = counts[members], lengths[members]
        grouping = Grouping(grouping.codes[members], grouping.names)
    found = _overused(counts, lengths, grouping)

    if alpha is not None:
        found = found[found["p_adjusted"] <= alpha]
    found = found.iloc[np.lexsort((-found["score"], found["log_p"], found["group"]))]
    if n is not None:
        found = found[places_in_runs(found["group"].to_numpy()) < n]
    names = {"group": grouping.names[found["group"]], "term": labels_of(table)[1][found["term"]]}
    found = found.assign(**names).drop(columns=["score", "log_p"])
    return found.astype({"count": _count_type(table.counts)}).reset_index(drop=True)


def _count_type(counts: Any) -> type:
    return np.float64 if counts.dtype.kind == "f" else np.int64


def _overused(counts: Any, lengths: np.ndarray, grouping: Grouping) -> pd.DataFrame:
    """Test each term in each group that uses it more than the others. Both are by position."""
    evidence = Evidence(counts, lengths, grouping)
    uses, scores = evidence.overused()
    log_p, adjusted = np.zeros(len(scores)), np.ones(len(scores))
    at = np.flatnonzero((scores > _LEAST_SCORE) & (uses.documents > 1))
    log_p[at] = evidence.log_p_values(uses.take(at))
    n_tests = np.count_nonzero(grouping.sizes) * np.count_nonzero(evidence.term_counts)
    adjusted[at] = _false_discovery_rates(np.exp(log_p[at]), int(n_tests))

    outside = np.maximum(evidence.term_counts[uses.term] - uses.amount, 0)
    words = evidence.words[uses.group]
    words_outside = evidence.words.sum() - words
    columns = {
        "group": uses.group,
        "term": uses.term,
        "count": uses.amount,
        "documents": uses.documents.astype(np.int64),
        "documents_elsewhere": (evidence.term_documents[uses.term] - uses.documents).astype(
            np.int64
        ),
        "share": uses.amount / words,
        "share_elsewhere": outside / words_outside,
        "log2_ratio": np.log2((uses.amount + 0.5) / words * words_outside / (outside + 0.5)),
        "p_value": np.exp(log_p),
        "p_adjusted": adjusted,
        "score": scores,
        "log_p": log_p,
    }
    return pd.DataFrame(columns, copy=False)


def _false_discovery_rates(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Adjust by Benjamini and Hochberg's rule, where the tests that are not listed have p = 1."""
    falling = np.argsort(-p_values)
    rates = p_values[falling] * n_tests / np.arange(len(p_values), 0, -1)
    adjusted = np.empty_like(rates)
    adjusted[falling] = np.minimum(np.minimum.accumulate(rates), 1)
    return adjusted
