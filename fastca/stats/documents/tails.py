"""How unlikely a group's excess of a term is, if documents fall into the group by chance.

Each document d has a deviation e = x − θ n from its due, where x is its amount of the term, n its
size and θ = Σx / Σn. If it joins the group with probability π, the group's sum U obeys Chernoff's
bound

    ln P(U ≥ u) ≤ Σ ln(1 − π + π exp(t e)) − t u      for every t > 0.

Unlike a normal approximation, that holds far out in the tail, for rare terms and small groups.
"""

from functools import cached_property
from typing import Any

import numpy as np

from fastca.base.arrays import divide
from fastca.base.csr import per_cell, with_values
from fastca.stats.sparse_cells import row_blocks

# A term's deviations are binned by sign and by octave below their norm. Absent cells come last.
_OCTAVES = 8
_BINS = 2 * _OCTAVES + 1
# Binary logarithms of t × norm between which the best bound is sought.
_TILTS = -1.0, 13.0
_BISECTIONS = 9
_PAIRS_PER_STEP = 2048
_CELLS_PER_BLOCK = 2**16
# Squared deviations below this share of the squared amounts are rounding error.
_CONSTANT = 1e-10


class Deviations:
    """The deviations of every term, given documents × terms `amounts` and the documents' sizes."""

    def __init__(self, amounts: Any, sizes: np.ndarray) -> None:
        self._amounts, self._sizes = amounts, sizes
        totals, with_sizes = (amounts.T @ np.column_stack([np.ones_like(sizes), sizes])).T
        self.rates = totals / sizes.sum()
        squares = with_values(amounts, amounts.data**2).T @ np.ones_like(sizes)
        self._squared_norms = squares - self.rates * (2 * with_sizes - self.rates * (sizes @ sizes))
        self._squared_norms[self._squared_norms < _CONSTANT * squares] = 0
        self._scales = divide(1.0, np.sqrt(self._squared_norms))

    def scores(self, terms: np.ndarray, amounts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the excess, in standard deviations, of groups with these amounts and sizes."""
        shares = sizes / self._sizes.sum()
        return divide(self._excess(terms, amounts, sizes), np.sqrt(shares * np.abs(1 - shares)))

    def log_tails(self, terms: np.ndarray, amounts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the bound on ln P for groups with these amounts and sizes."""
        excess, shares = self._excess(terms, amounts, sizes), sizes / self._sizes.sum()
        bounds = np.empty(len(terms))
        for start in range(0, len(terms), _PAIRS_PER_STEP):
            part = slice(start, start + _PAIRS_PER_STEP)
            values, numbers = (table[terms[part]] for table in self._histograms)
            bounds[part] = _chernoff(values, numbers, excess[part], shares[part, None])
        return bounds

    def _excess(self, terms: np.ndarray, amounts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return (amounts - self.rates[terms] * sizes) * self._scales[terms]

    @cached_property
    def _histograms(self) -> tuple[np.ndarray, np.ndarray]:
        """For each term and bin, a deviation and a number of documents with the bin's Σe, Σe²."""
        # One complex number holds both sums, which halves the scattered writes.
        moments = np.zeros(len(self.rates) * _BINS, complex)
        for rows, block in row_blocks(self._amounts, _CELLS_PER_BLOCK):
            terms = block.indices.astype(np.intp)
            deviations = block.data - per_cell(block, self._sizes[rows]) * self.rates[terms]
            deviations *= self._scales[terms]
            bins = np.clip(-np.frexp(deviations)[1], 0, _OCTAVES - 1)
            bins += _OCTAVES * (deviations < 0)
            terms *= _BINS
            terms += bins
            np.add.at(moments, terms, deviations + 1j * deviations**2)
        sums, squares = moments.real.reshape(-1, _BINS), moments.imag.reshape(-1, _BINS)
        # A term's deviations sum to 0 and their squares to 1, which gives the absent cells' part.
        sums[:, -1], squares[:, -1] = -sums.sum(axis=1), 1 - squares.sum(axis=1)
        sums[(sums[:, -1] > -_CONSTANT) | (squares[:, -1] <= 0), -1] = 0
        values = divide(squares, sums)
        return values, divide(sums, values)


def _chernoff(
    values: np.ndarray, numbers: np.ndarray, excess: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Find the t at which the bound's slope vanishes. Any t is valid, so a rough one will do."""
    log_odds = np.log(shares) - np.log1p(-shares)
    halves, centres = (values / 2).astype(np.float32), (log_odds / 2).astype(np.float32)
    sums = (values * numbers).astype(np.float32)
    step = (_TILTS[1] - _TILTS[0]) / 2
    log_tilts = np.full(len(excess), _TILTS[0] + step, np.float32)
    for _ in range(_BISECTIONS):
        step /= 2
        # The tilted chance of joining is (1 + tanh) / 2, and the 1 drops out as Σe = 0.
        chances = np.tanh(halves * np.exp2(log_tilts)[:, None] + centres)
        log_tilts += step * np.sign(2 * excess - np.einsum("ij,ij->i", chances, sums))
    tilts = np.exp2(log_tilts, dtype=np.float64)
    exponents = values * tilts[:, None] + log_odds
    # This is logaddexp(0, exponents), kept from underflow, which is slow.
    logs = np.maximum(exponents, 0) + np.log1p(np.exp(np.maximum(-np.abs(exponents), -50)))
    logs += np.log1p(-shares)
    return np.minimum(np.einsum("ij,ij->i", numbers, logs) - tilts * excess, 0)
