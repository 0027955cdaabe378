"""The state that the solvers of one decomposition share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastca.base.errors import ConvergenceError, counted
from fastca.linalg.accuracy import with_guards
from fastca.linalg.operator import ResidualOperator


@dataclass
class Search:
    """A search for the `n_axes` leading eigenvectors of SᵀS, with its budget of passes."""

    operator: ResidualOperator
    n_axes: int
    tol: float
    rng: np.random.Generator
    max_passes: float
    on_pass: Callable[[float], None]
    n_passes: int = 0
    residual: float = np.inf
    """The worst relative residual at the last look."""

    @property
    def dimension(self) -> int:
        return self.operator.active_shape[1]

    @property
    def n_vectors(self) -> int:
        return min(with_guards(self.n_axes), self.dimension)

    def count_pass(self) -> None:
        self.n_passes += 1
        self.on_pass(self.residual)

    def failure(self) -> ConvergenceError:
        return ConvergenceError(
            f"The axes did not converge in {counted(self.n_passes, 'pass', 'passes')}: "
            f"the residual is {self.residual:.1e} and tol is {self.tol:g} (less for close axes). "
            "Raise max_iter or tol, or use solver='direct' if one side of the table is short."
        )
