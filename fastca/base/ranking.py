"""Picking the best few of many."""

import numpy as np


def largest(scores: np.ndarray, n: int) -> np.ndarray:
    """Return the positions of the `n` largest scores, largest first."""
    if n >= len(scores):
        return np.argsort(-scores, kind="stable")
    top = np.sort(np.argpartition(-scores, n)[:n])
    return top[np.argsort(-scores[top], kind="stable")]


def largest_above(scores: np.ndarray, n: int, floor: float = 0.0) -> np.ndarray:
    """Return `largest` among the scores above `floor`."""
    candidates = np.flatnonzero(scores > floor)
    return candidates[largest(scores[candidates], n)]
