"""When a Ritz pair (λ, v) of SᵀS counts as converged."""

import numpy as np

NULL_SINGULAR_VALUE = 1e-11
"""An axis below this is rounding error in the margins, and is dropped."""

EPS64 = float(np.finfo(np.float64).eps)

# Relative gaps: from the first on, `tol` is enough; below the second, values are tied.
_WIDE_GAP = 3e-3
_TIE = 1e-10


def with_guards(n_axes: int) -> int:
    """Return how many vectors to carry for `n_axes`: a few more, so that the final Rayleigh-Ritz
    step separates the last axis from its close neighbours. Lanes come in fours."""
    return (n_axes + 5) // 4 * 4


def allowed_residuals(eigenvalues: np.ndarray, n_axes: int, tol: float, eps: float) -> np.ndarray:
    """Return the largest acceptable ‖SᵀS v − λ v‖ for each of the first `n_axes` eigenvalues.

    That is `tol` × λ, or the rounding level of products made with precision `eps`. A vector is
    only good to its residual over the gap to the values not computed, so a small gap tightens it.
    """
    wanted = np.maximum(eigenvalues[:n_axes], 0)
    gaps = wanted - eigenvalues[-1]
    scales = np.where(gaps > _TIE * wanted, np.minimum(wanted, gaps / _WIDE_GAP), wanted)
    return np.maximum(tol * scales, rounding_level(eigenvalues, eps))


def rounding_level(eigenvalues: np.ndarray, eps: float) -> float:
    """Return the error of a product SᵀS v: about eps σ₁, as each factor is centred."""
    return eps * (float(np.sqrt(max(eigenvalues[0], 0))) + eps) + NULL_SINGULAR_VALUE**2
