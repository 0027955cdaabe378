"""Fitting a symmetric matrix of low rank to some of the cells of another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from fastca.base.errors import ConvergenceError, counted

# Plain steps come first, so that extrapolation starts near the limit that they are heading for.
_PLAIN_STEPS = 30


class Completion(NamedTuple):
    """The completed matrix, and its leading eigenvalues with a unit vector in each row."""

    matrix: np.ndarray
    values: np.ndarray
    vectors: np.ndarray
    change: float
    n_steps: int


class _Step(NamedTuple):
    cells: np.ndarray
    values: np.ndarray
    vectors: np.ndarray
    misfit: float


def complete(
    matrix: np.ndarray,
    free: np.ndarray,
    rank: int,
    tol: float,
    max_steps: int,
    on_step: Callable[[float], None],
) -> Completion:
    """Replace the `free` cells by those of the matrix's best approximation, until they settle.

    Each step lowers the misfit in the other cells. Slow progress is extrapolated along the last
    two steps (the SQUAREM scheme), where that lowers the misfit too.
    """
    matrix, size, n_steps = matrix.copy(), len(matrix), 0
    positions, scale = np.flatnonzero(free), np.linalg.norm(matrix) or 1.0

    def step(cells: np.ndarray) -> _Step:
        nonlocal n_steps
        n_steps += 1
        matrix.flat[positions] = cells
        values, vectors = eigh(matrix, subset_by_index=(size - rank, size - 1), check_finite=False)
        values, vectors = np.maximum(values[::-1], 0), vectors.T[::-1]
        fitted = (vectors.T * values) @ vectors
        new = fitted.take(positions)
        fitted -= matrix
        fitted.flat[positions] = 0
        return _Step(new, values, vectors, float(np.vdot(fitted, fitted)))

    cells, reach = matrix.take(positions), 1.0
    while True:
        first = step(cells)
        move = first.cells - cells
        change = float(np.linalg.norm(move) / scale)
        on_step(change)
        if change <= tol:
            return Completion(matrix, first.values, first.vectors, change, n_steps)
        if n_steps >= max_steps:
            raise ConvergenceError(
                f"After {counted(n_steps, 'step')} the solution still moves by {change:.1e}, "
                f"above tol={tol:g}."
            )
        if not _PLAIN_STEPS <= n_steps < max_steps - 2:
            cells = first.cells
            continue
        second = step(first.cells)
        bend = second.cells - first.cells - move
        length = float(np.clip(np.linalg.norm(move) / (np.linalg.norm(bend) or np.inf), 1, reach))
        leap = step(cells + 2 * length * move + length**2 * bend)
        # Near the limit, differences of the misfit are rounding error.
        is_better = leap.misfit <= second.misfit * (1 + 1e-13)
        cells = leap.cells if is_better else second.cells
        reach = max(reach, 4 * length) if is_better else max(length / 4, 1)
