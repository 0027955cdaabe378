"""The truncated SVD of an operator: choose a solver, run it, and check what it returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastca.base.arrays import Array
from fastca.base.errors import ConvergenceError, counted, warn
from fastca.base.progress import progress_bar
from fastca.linalg.accuracy import rounding_level
from fastca.linalg.direct import direct
from fastca.linalg.lanczos import basis_size, hides_copies, lanczos
from fastca.linalg.light import settle_light_points
from fastca.linalg.operator import ResidualOperator
from fastca.linalg.randomized import DEFAULT_PASSES, randomized
from fastca.linalg.refine import Refined, refine
from fastca.linalg.search import Search

SOLVERS = ("auto", "direct", "lanczos", "randomized")

_MOST_PASSES = 20_000
_DIRECT_TOL = 1e-12
# "auto" goes direct for any table up to this short side, if Lanczos would be no quicker.
_DIRECT_UP_TO = 2_000
_RETRIES = 3
_SMALL_AXIS = 1e-4


@dataclass(frozen=True, eq=False)
class Decomposition:
    """S ≈ leftᵀ diag(singular_values) right, with left = S right / σ to rounding."""

    singular_values: np.ndarray
    left: Array
    right: Array
    residuals: np.ndarray
    n_passes: int
    solver: str


def truncated_svd(
    operator: ResidualOperator,
    n_axes: int,
    *,
    solver: str = "auto",
    tol: float = 1e-5,
    max_iter: int | None = None,
    random_state: Any = 0,
    progress: bool = False,
    guess: Array | None = None,
) -> Decomposition:
    """Return up to `n_axes` leading singular triplets; null ones are dropped.

    `guess` is a block of unit vectors near the right singular ones.
    """
    n_rows, n_columns = operator.active_shape
    transposed = n_rows * operator.products.transposition_penalty < n_columns
    with progress_bar("Solving", progress, unit=" passes") as bar:

        def on_pass(residual: float) -> None:
            bar.set_postfix_str(f"residual {residual:.0e}, aiming at {tol:g}", refresh=False)
            bar.update()

        rng = np.random.default_rng(random_state)
        limit = max_iter or (DEFAULT_PASSES if solver == "randomized" else _MOST_PASSES)
        n_axes = min(n_axes, n_rows, n_columns)
        search = Search(operator.T if transposed else operator, n_axes, tol, rng, limit, on_pass)
        start = operator.times(guess) if transposed and guess is not None else guess
        refined, solver = _solve(search, solver, start, may_switch=max_iter is None)

    left, right = refined.left, refined.right[: refined.n_axes, :]
    values = refined.singular_values[: refined.n_axes]
    if transposed:
        # One more half step, already paid for, makes the rows exact projections here too.
        # On an axis so small that its residual is rounding error, it would only add that error.
        useful = (refined.residuals <= tol) | (values > _SMALL_AXIS)
        left, right = right + refined.errors * operator.upload(1.0 * useful[:, None]), left
    return Decomposition(values, left, right, refined.residuals, search.n_passes, solver)


def _solve(
    search: Search, solver: str, start: Array | None, *, may_switch: bool
) -> tuple[Refined, str]:
    if solver == "randomized":
        return _by_randomized(search), solver
    if solver == "direct" or (solver == "auto" and _direct_is_quicker(search)):
        return _by_direct(search), "direct"
    may_switch = may_switch and solver == "auto" and search.dimension <= _DIRECT_UP_TO
    if may_switch:
        search.max_passes = max(search.dimension // 8, 64)  # About what the direct solver costs.
    try:
        refined = _by_lanczos(search, start)
    except ConvergenceError:
        if not may_switch:
            raise
        refined = None
    # Above `tol` means axes at the rounding level of SᵀS, which only the direct solver resolves.
    if refined and (search.residual <= search.tol or search.dimension > _DIRECT_UP_TO):
        return refined, "lanczos"
    return _by_direct(search), "direct"


def _direct_is_quicker(search: Search) -> bool:
    """Compare multiplying every unit vector, in float64, with a typical Lanczos run."""
    if search.operator.products.nnz < 100_000 and search.dimension <= 300:
        return True
    return search.dimension <= 32 + 5 * search.n_axes


def _by_direct(search: Search) -> Refined:
    _require_memory(search, 4 * 8 * search.dimension**2)
    refined = _refined_in_order(search, direct(search))
    refined, _ = settle_light_points(search, refined, _DIRECT_TOL, slowest=0.97)
    if not refined.is_within(search.tol):
        raise search.failure()
    return refined


def _by_randomized(search: Search) -> Refined:
    _require_memory(search, 0)
    refined = _refined_in_order(search, randomized(search))
    if search.residual > search.tol:
        warn(
            f"solver='randomized' stopped at a residual of {search.residual:.1e}, above "
            f"tol={search.tol:g}, so the axes are approximate. Use solver='auto' for exact ones."
        )
    return refined


def _refined_in_order(search: Search, block: Array) -> Refined:
    """Refine again if some axes are small: they are only exact from vectors already in order."""
    refined = refine(search, block)
    if refined.singular_values[search.n_axes - 1] < _SMALL_AXIS:
        return refine(search, refined.right)
    return refined


def _by_lanczos(search: Search, guess: Array | None) -> Refined | None:
    """Return verified axes, or None where the Krylov basis would fill the whole space."""
    operator, xp = search.operator, search.operator.xp
    width, dtype = operator.products.block_width(search.n_axes), operator.fastest_dtype
    eps = float(xp.finfo(dtype).eps)
    while True:
        if not _basis_fits(search, width, dtype):
            return None
        # The margin leaves room for the rounding that the estimated residuals do not see.
        values, block = lanczos(search, _start_block(search, width, dtype, guess), 0.8 * search.tol)
        if not hides_copies(search, values, width, eps):
            break
        width *= 2

    if dtype == xp.float64 or values[search.n_axes - 1] > 1e3 * rounding_level(values, eps):
        refined, tighter = _verified(search, block)
    else:  # The last axes are too small for float32, so there is no use in measuring them yet.
        refined, tighter = None, search.tol / 4
    for retry in range(_RETRIES):
        if tighter is None:
            break
        if not _basis_fits(search, search.n_vectors, xp.float64):
            return None
        start = refined.right if refined else block
        refined, tighter = _verified(search, lanczos(search, start, tighter / 4**retry).vectors)
    if not (refined and refined.is_within(search.tol)):
        raise search.failure()
    return refined


def _verified(search: Search, block: Array) -> tuple[Refined, float | None]:
    """Refine a block. If it falls short, also return the tolerance for another run in float64."""
    refined = refine(search, block)
    if refined.is_within(search.tol):
        refined, light_error = settle_light_points(search, refined, 10 * search.tol, slowest=0.3)
        if light_error > 10 * search.tol:
            return refined, 0.01 * search.residual * search.tol / light_error
    return refined, None if refined.is_within(search.tol) else search.tol / 4


def _start_block(search: Search, width: int, dtype: Any, guess: Array | None) -> Array:
    """Return random vectors. A guess only biases them, so an axis that it lacks is still found."""
    operator = search.operator
    block = operator.random_block(search.rng, width, dtype)
    if guess is not None:
        mixture = operator.upload(search.rng.standard_normal((width, guess.shape[0])))
        active = operator.xp.astype(operator.columns.scale != 0, operator.xp.float64)
        block += operator.xp.astype(10 * (mixture @ guess) * active, dtype)
    return block


def _basis_fits(search: Search, width: int, dtype: Any) -> bool:
    n_vectors = basis_size(search.n_vectors, width) + width
    if n_vectors >= search.dimension:
        return False
    item_size = search.operator.xp.finfo(dtype).bits // 8
    _require_memory(search, n_vectors * (item_size * search.operator.shape[1] + 32 * n_vectors))
    return True


def _require_memory(search: Search, workspace: int) -> None:
    n_rows, n_columns = search.operator.shape
    n_held = 0 if search.operator.products.lazy_rows else n_rows
    search.operator.products.require_memory(
        workspace + 8 * search.n_vectors * (n_held + 2 * n_columns),
        f"Finding {counted(search.n_axes, 'axis', 'axes')} "
        f"of a table with sides {n_rows:,} and {n_columns:,}",
        "Ask for fewer axes, with solver='auto'.",
    )
