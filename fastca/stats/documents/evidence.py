"""The test behind keywords: does a group use a term at a higher rate than the other documents?

The term must stand out twice. Weighting documents alike is exact for shuffled groups, but is
fooled where documents differ in length: short ones have wilder rates, and long ones alone show
rare words. Weighting them by length errs in the opposite cases. The larger p-value counts.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, rel_entr

from fastca.base.arrays import divide
from fastca.base.csr import per_cell, with_values
from fastca.stats.documents.tails import Deviations
from fastca.stats.grouping import Grouping

# A term is spread over a group if it is in this many of its documents, and this share of them.
_SPREAD = 10, 0.9
# A group's documents are long if they average this multiple of the others' length.
_LONG = 2
_LOG_LARGE = np.log(0.2)


class Uses(NamedTuple):
    """Terms in groups, by position: the count, the documents with it, and the sum of its rates."""

    group: np.ndarray
    term: np.ndarray
    amount: np.ndarray
    documents: np.ndarray
    rate_sum: np.ndarray

    def take(self, selection: np.ndarray) -> "Uses":
        return Uses(*(values[selection] for values in self))


class Evidence:
    """Documents × terms counts, in which every non-empty document has a group."""

    def __init__(self, counts: Any, lengths: np.ndarray, grouping: Grouping) -> None:
        if not counts.data.all():
            counts = counts.copy()
            counts.eliminate_zeros()
        self._counts = counts = with_values(counts, counts.data.astype(np.float64, copy=False))
        self._rates = with_values(counts, counts.data * per_cell(counts, divide(1.0, lengths)))
        self._lengths, self._summing = lengths, grouping.summing()
        self._sizes, self.words = grouping.sizes.astype(np.float64), self._summing @ lengths
        self._by_length = Deviations(counts, lengths)
        self._alike = Deviations(self._rates, np.sign(lengths))
        # No sum cancels, so the three products store the same cells in the same order.
        sums, users, rate_sums = (
            self._summing @ cells
            for cells in (counts, with_values(counts, np.ones(counts.nnz)), self._rates)
        )
        self.term_counts, self.term_documents = sums.sum(axis=0), users.sum(axis=0)
        groups = per_cell(sums, np.arange(len(self.words)))
        self._uses = Uses(
            groups, sums.indices.astype(np.intp), sums.data, users.data, rate_sums.data
        )

    def overused(self) -> tuple[Uses, np.ndarray]:
        """Return the uses above the average by both weightings, and their excess in deviations."""
        uses = self._uses
        by_length = self._by_length.scores(uses.term, uses.amount, self.words[uses.group])
        alike = self._alike.scores(uses.term, uses.rate_sum, self._sizes[uses.group])
        at = np.flatnonzero(np.minimum(by_length, alike) > 1e-9)
        return uses.take(at), alike[at]

    def log_p_values(self, uses: Uses) -> np.ndarray:
        """Return ln of a bound on each p-value. One that is plainly large is left at 1."""
        sizes = self._sizes[uses.group]
        # However often some documents use a term, it is no more surprising than their all
        # falling into the group.
        floors = _log_all_inside(uses.documents, sizes, self._sizes.sum())
        at = np.flatnonzero(floors < _LOG_LARGE)
        alike = self._alike.log_tails(uses.term[at], uses.rate_sum[at], sizes[at])
        at, alike = at[alike < _LOG_LARGE], alike[alike < _LOG_LARGE]
        log_p = np.zeros(len(sizes))
        log_p[at] = np.max([floors[at], alike, self._log_p_by_length(uses.take(at))], axis=0)
        return log_p

    def _log_p_by_length(self, uses: Uses) -> np.ndarray:
        size, words, total = self._sizes[uses.group], self.words[uses.group], self.words.sum()
        own, others = words / size, (total - words) / (self._sizes.sum() - size)
        # The floor counts pieces as long as the shorter documents. To reach most of a group's
        # long documents, a term must be in more pieces than documents.
        piece = np.minimum(own, others)
        reaching = np.minimum(-size * np.log1p(-uses.documents / (size + 1)), uses.amount)
        n_pieces = np.clip(reaching, uses.documents, uses.documents * own / piece)
        log_p = np.maximum(
            self._by_length.log_tails(uses.term, uses.amount, words),
            _log_all_inside(n_pieces, words / piece, total / piece),
        )
        is_spread = uses.documents >= np.maximum(_SPREAD[0], _SPREAD[1] * size)
        at = np.flatnonzero(is_spread & (own > _LONG * others))
        if len(at):
            log_p[at] = np.minimum(log_p[at], self._log_shortfall(uses.take(at), others[at]))
        return log_p

    def _log_shortfall(self, uses: Uses, piece: np.ndarray) -> np.ndarray:
        """Return ln P that short documents have so little of a term spread over long ones.

        The test by length allows for bursts as large as a long document's count, and so learns
        little from short documents. Here a burst is what a piece of their length would hold: the
        term's rate where it occurs, plus the usual clumping of words in those documents.
        """
        counts, total = self._counts, self.words.sum()
        squares = with_values(counts, counts.data**2)
        clumps = self._summing @ (
            squares.sum(axis=1) - self._lengths * (counts @ self._by_length.rates)
        )
        words, amount = self.words[uses.group], self.term_counts[uses.term]
        clumping = np.maximum((clumps.sum() - clumps[uses.group]) / (total - words), 1)
        rates = (squares.T @ divide(1.0, self._lengths))[uses.term] / amount
        seen, due = np.minimum(uses.amount / amount, 1), words / total
        divergence = rel_entr(seen, due) + rel_entr(1 - seen, 1 - due)
        return -amount / (clumping + piece * rates) * divergence


def _log_all_inside(n: np.ndarray, room: np.ndarray, whole: Any) -> np.ndarray:
    """Return ln P that `n` given things of the `whole` all get one of `room` places."""
    inside, anywhere = (gammaln(places + 1) - gammaln(places - n + 1) for places in (room, whole))
    return inside - anywhere
