"""Random documents × terms tables whose truth is known."""

import numpy as np
import scipy.sparse as sp


def zipf(n_terms):
    shares = 1 / np.arange(2, n_terms + 2)
    return shares / shares.sum()


def documents(rng, lengths, shares, burstiness=0.0):
    """Draw counts. Each document has its own rates, with this relative variance about `shares`."""
    means = np.asarray(lengths)[:, None] * shares
    if burstiness:
        means = means * rng.gamma(1 / burstiness, burstiness, means.shape)
    return sp.csr_array(rng.poisson(means))


def planted_shares(masses, row_scores, column_scores):
    """Return row profiles with one axis for each column of the scores."""
    shares = masses * (1 + row_scores @ column_scores.T)
    return shares / shares.sum(axis=1, keepdims=True)


def blocks_of_signs(n, n_axes):
    """Return orthogonal columns of ±1."""
    return 1.0 - 2 * (np.arange(n)[:, None] >> np.arange(n_axes) & 1)
