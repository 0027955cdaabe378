"""Square roots of counts that do not depend on the length of the document.

A square root stops one repeated word from placing a document. But it shrinks frequent words more
in a long document than in a short one, so that on pure noise the first axis becomes length.
Dividing by what the root does to a count that arises by chance takes that out:

    x  →  √x · μ / E[√X],    X ~ Poisson(μ),    μ = the document's length × the term's share

This has expectation μ under independence, keeps zeros, and is √x wherever μ is small. Each row
is then scaled to the total of its plain roots, so that one huge document does not take an axis.
"""

from functools import cache

import numpy as np
from scipy import sparse

from fastca.base.arrays import divide
from fastca.base.csr import per_cell

# log μ is a sum of a row's part and a column's, each rounded to a step, so that the gain of a
# cell is one addition and one look-up.
_STEPS_PER_E = 512
_LOWEST, _HIGHEST = -10, 30
_LARGEST_SUMMED_MEAN = 50


def damp(counts: sparse.csr_array, term_counts: np.ndarray) -> sparse.csr_array:
    """Return documents' damped counts, given each term's count in the fitted corpus."""
    roots = _roots(counts)
    totals = roots.sum(axis=1)
    _apply_gains(roots, counts.sum(axis=1), term_counts / term_counts.sum())
    roots.data *= per_cell(counts, divide(totals, roots.sum(axis=1)))
    return roots


def damp_new_terms(new: sparse.csr_array, fitted: sparse.csr_array) -> sparse.csr_array:
    """Damp further columns for the fitted documents, as their own columns were damped."""
    lengths, own, further = fitted.sum(axis=1), _roots(fitted), _roots(new)
    totals = own.sum(axis=1)
    for roots, counts in ((own, fitted), (further, new)):
        _apply_gains(roots, lengths, counts.sum(axis=0) / lengths.sum())
    further.data *= per_cell(new, divide(totals, own.sum(axis=1)))
    return further


def _roots(counts: sparse.csr_array) -> sparse.csr_array:
    roots = np.sqrt(counts.data, dtype=np.float64)
    return sparse.csr_array((roots, counts.indices, counts.indptr), counts.shape)


def _apply_gains(roots: sparse.csr_array, lengths: np.ndarray, shares: np.ndarray) -> None:
    steps = per_cell(roots, _steps(lengths) - _LOWEST * _STEPS_PER_E)
    steps += _steps(shares).take(roots.indices)
    roots.data *= _gains().take(steps, mode="clip")


def _steps(values: np.ndarray) -> np.ndarray:
    return np.rint(_STEPS_PER_E * np.log(np.where(values > 0, values, 1))).astype(np.int32)


@cache
def _gains() -> np.ndarray:
    """Return μ / E[√X] at each step of log μ."""
    means = np.exp(np.arange(_LOWEST * _STEPS_PER_E, _HIGHEST * _STEPS_PER_E) / _STEPS_PER_E)
    small, large = np.split(means, [np.searchsorted(means, _LARGEST_SUMMED_MEAN)])
    x = np.arange(1, 120)[:, None]
    summed = (np.sqrt(x) * np.cumprod(small / x, axis=0)).sum(axis=0) * np.exp(-small)
    expanded = np.sqrt(large) * (1 - 1 / (8 * large) - 7 / (128 * large**2))
    return means / np.concatenate([summed, expanded])
