"""Whether an axis is stronger than chance makes it, with each count as the unit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from fastca.base.arrays import divide, to_host
from fastca.base.checks import check_count
from fastca.base.memory import require_memory
from fastca.stats.inputs import check_whole, fitted_clouds, fitted_table, margins
from fastca.stats.noise.refit import refit, rounds

# Once chance has won this often, p is known well enough (Besag and Clifford's stopping rule).
_ENOUGH_WINS = 20
# A random table as strong as the observed one, to the accuracy of the refit, counts as a win.
_TIE = 1e-6
_SMALL_CELLS = 20_000
_BYTES_PER_DRAW = 64
_LARGEST_TOTAL = 2**31 - 1


def permutation_test(
    model: Any, table: Any, *, n_permutations: int = 199, random_state: Any = 0
) -> pd.DataFrame:
    """Test each axis of a `CA` against random tables that have only the axes before it.

    For axis 1 the counts are shuffled, which keeps both margins. A shuffled table is too kind to
    later axes, so theirs are drawn from the reconstitution with the earlier axes.

    Parameters
    ----------
    table : the fitted table, of whole counts of independent observations. For text, use `stability`
    n_permutations : most random tables for an axis; p is at least 1 / (n_permutations + 1)

    Returns
    -------
    A line for each `axis`: its `singular_value`, the mean one by `chance`, the `p_value`, which is
    never below an earlier axis's, and `n_tables`, the number of random tables behind it.
    """
    check_count(n_permutations, "n_permutations")
    table = fitted_table(model, table)
    check_whole(table, "A permutation test")
    totals = [np.rint(side).astype(np.int64) for side in margins(table.counts)]
    total = int(totals[0].sum())
    if not 0 < total <= _LARGEST_TOTAL:
        raise ValueError(f"A permutation test takes tables with totals up to {_LARGEST_TOTAL:,}")
    # A random table is drawn cell by cell or count by count, whichever are fewer.
    n_cells = table.shape[0] * table.shape[1]
    is_dense = n_cells <= total
    require_memory(
        _BYTES_PER_DRAW * min(n_cells, total), f"Shuffling {total:,} counts", "Use stability."
    )
    rng, observed = np.random.default_rng(random_state), to_host(model.singular_values_)
    # Counts are drawn first and raised to the power afterwards, as the observed ones were.
    plain = model if model.power == 1 or len(observed) < 2 else refit(model, table.counts, power=1)
    rows, columns = fitted_clouds(plain)

    lines = []
    for axis, value in enumerate(observed):
        if axis:
            left = rows.masses, rows.principal[:, :axis]
            right = columns.masses, columns.standard[:, :axis]
            draw = partial(_drawn_by_cell if is_dense else _drawn_by_count, left, right, total, rng)
        else:
            shuffle = _shuffled_by_cell if is_dense else _shuffled_by_count
            draw = partial(shuffle, totals[0], totals[1], rng)
        lines.append((axis + 1, value, *_test(model, axis, value, draw, n_permutations)))
    frame = pd.DataFrame(lines, columns=["axis", "singular_value", "chance", "p_value", "n_tables"])
    return frame.assign(p_value=frame["p_value"].cummax())


def _test(
    model: Any, axis: int, observed: float, draw: Callable[[], Any], most: int
) -> tuple[float, float, int]:
    rows, columns = fitted_clouds(model)
    is_textbook = model.power == 1 and all(
        np.array_equal(points.weights, points.masses) for points in (rows, columns)
    )
    is_small = is_textbook and len(rows) * len(columns) <= _SMALL_CELLS
    singular_values = _of_small_table if is_small else partial(_by_refitting, model, axis + 1)
    values, wins = [], 0
    for _ in rounds(model, f"Testing axis {axis + 1}", most):
        found = singular_values(draw())
        values.append(float(found[axis]) if len(found) > axis else 0.0)
        wins += values[-1] >= observed * (1 - _TIE)
        if wins == _ENOUGH_WINS:
            return float(np.mean(values)), wins / len(values), len(values)
    return float(np.mean(values)), (wins + 1) / (most + 1), most


def _by_refitting(model: Any, n_axes: int, counts: Any) -> np.ndarray:
    fit = refit(model, sp.csr_array(counts), n_components=n_axes)
    return np.zeros(0) if fit is None else to_host(fit.singular_values_)


def _of_small_table(counts: Any) -> np.ndarray:
    """A dense SVD costs less here than setting up a fit. Uncentred, it begins with a trivial 1."""
    counts = counts.toarray() if sp.issparse(counts) else counts
    scaled = divide(counts, np.sqrt(np.outer(counts.sum(axis=1, dtype=float), counts.sum(axis=0))))
    return np.linalg.svd(scaled, compute_uv=False)[1:]


def _shuffled_by_cell(rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator) -> Any:
    from scipy.stats import random_table

    counts = np.zeros((len(rows), len(columns)))
    filled = random_table.rvs(rows[rows > 0], columns[columns > 0], random_state=rng)
    counts[np.ix_(rows > 0, columns > 0)] = filled
    return counts


def _shuffled_by_count(rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator) -> Any:
    return _tally(_listed(rows), _listed(columns, rng), (len(rows), len(columns)))


def _listed(totals: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """Return each position as often as its total says, shuffled if there is a generator."""
    positions = np.repeat(np.arange(len(totals), dtype=np.int32), totals)
    if rng is not None:
        rng.shuffle(positions)
    return positions


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    return sp.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


Cloud = tuple[np.ndarray, np.ndarray]
"""Masses and coordinates."""


def _drawn_by_cell(rows: Cloud, columns: Cloud, total: int, rng: np.random.Generator) -> Any:
    """Draw from rᵢ cⱼ max(0, 1 + Fᵢ · Γⱼ)."""
    shares = np.outer(rows[0], columns[0]) * np.maximum(1 + rows[1] @ columns[1].T, 0)
    return _spread(total, shares.ravel(), rng).reshape(shares.shape)


def _drawn_by_count(rows: Cloud, columns: Cloud, total: int, rng: np.random.Generator) -> Any:
    """Draw the same without forming the cells, by rejection.

    Proposals come from rᵢ cⱼ (1 + |Fᵢ| · |Γⱼ|), a mixture of tables that are each independent.
    """
    left, right = (
        masses * np.vstack([np.ones_like(masses), np.abs(points.T)])
        for masses, points in (rows, columns)
    )
    weights = left.sum(axis=1) * right.sum(axis=1)
    # A proposal is accepted with a probability of at least 1 / Σ weights. The margin is ample.
    n_proposals = int((total + 10 * total**0.5 + 50) * weights.sum())
    accepted = []
    for component, size in enumerate(_spread(n_proposals, weights, rng)):
        if not size:
            continue
        i = _listed(_spread(size, left[component], rng))
        j = _listed(_spread(size, right[component], rng), rng)
        wanted, proposed = np.ones((2, size))
        for row_axis, column_axis in zip(rows[1].T, columns[1].T, strict=True):
            products = row_axis.take(i) * column_axis.take(j)
            wanted += products
            proposed += np.abs(products)
        accepted.append(np.stack([i, j])[:, rng.random(size) * proposed < wanted])
    cells = np.concatenate(accepted, axis=1)
    surplus = rng.choice(cells.shape[1], max(cells.shape[1] - total, 0), replace=False)
    i, j = np.delete(cells, surplus, axis=1)
    return _tally(i, j, (left.shape[1], right.shape[1]))


def _spread(total: int, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.multinomial(total, weights / weights.sum())
