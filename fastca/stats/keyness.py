"""The terms that set a group of documents apart, with the document as the unit."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln

from fastca.base.arrays import divide
from fastca.stats.grouping import Grouping
from fastca.stats.inputs import check_count, host_table, labels_of, margins, per_cell, with_cells
from fastca.stats.sparse_cells import places_in_runs
from fastca.stats.tails import Deviations

# An excess of fewer standard deviations, or one in a single document, is given p = 1 unseen.
_LEAST_SCORE = 1.5


def keywords(
    table: Any, groups: Any, *, n: int | None = 10, alpha: float | None = 0.05
) -> pd.DataFrame:
    """Return the terms that each group uses more than the other groups do, surest first.

    A keyword must stand out twice: with documents weighted by their length, and with all weighted
    alike. Either test alone is fooled by groups whose documents differ in length, but never both.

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
    table = host_table(table)
    lengths = margins(table.counts)[0]
    grouping = Grouping.of(groups, lengths > 0)
    if np.count_nonzero(grouping.sizes) < 2:
        raise ValueError("Keywords need at least two groups with non-empty documents to compare")

    counts, members = table.counts, grouping.codes >= 0
    if lengths[~members].any():
        counts, lengths = counts[members], lengths[members]
        grouping = Grouping(grouping.codes[members], grouping.names)
    found = _overused(with_cells(counts, counts.data.astype(np.float64)), lengths, grouping)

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
    if not counts.data.all():
        counts = counts.copy()
        counts.eliminate_zeros()
    summing, sizes = grouping.summing(), grouping.sizes.astype(np.float64)
    rates = with_cells(counts, counts.data * per_cell(counts, divide(1.0, lengths)))
    # No sum cancels, so the three products store the same cells in the same order.
    sums, rate_sums, users = (
        summing @ cells for cells in (counts, rates, with_cells(counts, np.ones(counts.nnz)))
    )
    term_totals, term_users, words = sums.sum(axis=0), users.sum(axis=0), summing @ lengths
    group, term = per_cell(sums, np.arange(len(sizes))), sums.indices.astype(np.intp)

    tests = (
        (Deviations(counts, lengths), sums.data, words),
        (Deviations(rates, np.sign(lengths)), rate_sums.data, sizes),
    )
    scores = np.minimum(*(test.scores(term, has, size[group]) for test, has, size in tests))
    log_p = np.zeros(len(term))
    at = np.flatnonzero((scores > _LEAST_SCORE) & (users.data > 1))
    bounds = (test.log_tails(term[at], has[at], size[group[at]]) for test, has, size in tests)
    # No p-value is below the chance of drawing just this group, 1 / C(documents, its size).
    floors = np.log(sizes.sum() + 1) + betaln(sizes + 1, sizes.sum() - sizes + 1)
    log_p[at] = np.maximum(np.maximum(*bounds), floors[group[at]])
    adjusted = np.ones(len(term))
    n_tests = np.count_nonzero(sizes) * np.count_nonzero(term_totals)
    adjusted[at] = _false_discovery_rates(np.exp(log_p[at]), n_tests)

    at = np.flatnonzero(scores > 1e-9)
    group, term, inside = group[at], term[at], sums.data[at]
    outside, words_outside = np.maximum(term_totals[term] - inside, 0), words.sum() - words[group]
    columns = {
        "group": group,
        "term": term,
        "count": inside,
        "documents": users.data[at].astype(np.int64),
        "documents_elsewhere": (term_users[term] - users.data[at]).astype(np.int64),
        "share": inside / words[group],
        "share_elsewhere": outside / words_outside,
        "log2_ratio": np.log2((inside + 0.5) / words[group] * words_outside / (outside + 0.5)),
        "p_value": np.exp(log_p[at]),
        "p_adjusted": adjusted[at],
        "score": scores[at],
        "log_p": log_p[at],
    }
    return pd.DataFrame(columns, copy=False)


def _false_discovery_rates(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Adjust by Benjamini and Hochberg's rule, where the tests that are not listed have p = 1."""
    falling = np.argsort(-p_values)
    rates = p_values[falling] * n_tests / np.arange(len(p_values), 0, -1)
    adjusted = np.empty_like(rates)
    adjusted[falling] = np.minimum(np.minimum.accumulate(rates), 1)
    return adjusted
