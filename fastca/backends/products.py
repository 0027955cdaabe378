"""What a backend supplies: products with S = diag(a) (N − u vᵀ) diag(b) for a sparse table N.

A *block* is a dense array that holds one vector in each row, so that the long dimension is the
contiguous one.
"""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
from array_api_compat import array_namespace

from fastca.backends.dense import Dense
from fastca.base.arrays import Array
from fastca.base.memory import require_memory


class Weights(NamedTuple):
    """One side of S, in float64: (a, u) for the rows or (b, v) for the columns.

    A point with scale 0 takes no part.
    """

    scale: Array
    centre: Array


class Products(ABC):
    """A table of shape (I, J), ready to be multiplied inside a `with` statement."""

    shape: tuple[int, int]
    nnz: int
    dense: Dense = Dense()
    device: str = "cpu"
    single_precision_pays: bool = False
    lazy_rows: bool = False
    """Whether arrays along the rows are Dask arrays, which take no memory here."""
    transposition_penalty: float = 1.0
    """The solvers iterate on the rows' side if it is shorter by more than this factor."""

    def __enter__(self) -> Self:
        self._resources = ExitStack()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._resources.__exit__(*exception)

    @property
    @abstractmethod
    def T(self) -> "Products":
        """The transposed table, valid for as long as this one is."""

    @abstractmethod
    def totals(self) -> tuple[Array, Array]:
        """Return the row totals and the column totals, in float64."""

    @abstractmethod
    def times(self, rows: Weights, columns: Weights, block: Array) -> Array:
        """Return S x for each vector x of the block: (k, J) to (k, I), in the block's dtype."""

    @abstractmethod
    def gram(self, rows: Weights, columns: Weights, block: Array) -> Array:
        """Return SᵀS x for each vector x of the block: (k, J) to (k, J), in the block's dtype."""

    @abstractmethod
    def times_and_gram(self, rows: Weights, columns: Weights, block: Array) -> tuple[Array, Array]:
        """Return the results of `times` and `gram` from one pass."""

    @abstractmethod
    def squared_norms(self, rows: Weights, columns: Weights) -> tuple[Array, Array]:
        """Return the sums of S² over each row and over each column."""

    @abstractmethod
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """Return, on the host, the number of each row's and each column's connected block."""

    def block_width(self, n_vectors: int) -> int:
        """Return how many vectors to multiply at a time when `n_vectors` are sought."""
        return 4 if n_vectors <= 4 else 8 if n_vectors <= 100 else 16

    def require_memory(self, n_bytes: float, purpose: str, remedy: str) -> None:
        """Refuse work whose dense arrays would not fit where this backend keeps them."""
        require_memory(n_bytes, purpose, remedy)


def split_squares(side: Weights) -> tuple[Array, Array]:
    """Split (scale × centre)² into a high part, whose sums are exact, and the small rest.

    A row's absent cells are summed as "all cells minus the stored ones". In plain floats that
    difference is noise for a row close to the centroid.
    """
    xp = array_namespace(side.scale)
    squares = (side.scale * side.centre) ** 2
    _, exponent = np.frexp(float(xp.sum(squares)))
    grid = 2.0 ** max(int(exponent) - 52, -1000)
    high = xp.floor(squares / grid) * grid
    return high, squares - high


def with_absent_cells(stored: Array, side: Weights, other: Weights) -> Array:
    """Complete a side's sums of S², given its sums of (S², high, low) over the stored cells."""
    xp = array_namespace(stored)
    high, low = split_squares(other)
    absent = (xp.sum(high) - stored[:, 1]) + (xp.sum(low) - stored[:, 2])
    return stored[:, 0] + (side.scale * side.centre) ** 2 * xp.where(absent > 0, absent, 0.0)
