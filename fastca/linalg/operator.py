"""The one operator behind every analysis: a scaled sparse table minus a rank-one term."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from fastca.backends.dense import Dense
from fastca.backends.products import Products, Weights
from fastca.base.arrays import Array, like, to_host

# Products and squares of weights in this range neither overflow nor underflow in float32.
_SINGLE_PRECISION_RANGE = 1e-17, 1e17


@dataclass(frozen=True, eq=False)
class ResidualOperator:
    """S = diag(a) (N − u vᵀ) diag(b), of shape (I, J), which is never built.

    `rows` is (a, u) and `columns` is (b, v). The solvers take the weights to be such that
    diag(a) N diag(b) has a norm of about 1, which sets the level of rounding errors.
    Blocks hold one vector in each row.
    """

    products: Products
    rows: Weights
    columns: Weights

    @property
    def T(self) -> "ResidualOperator":
        return ResidualOperator(self.products.T, self.columns, self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return self.products.shape

    @property
    def xp(self) -> Any:
        return array_namespace(self.columns.scale)

    @property
    def dense(self) -> Dense:
        return self.products.dense

    @cached_property
    def active_columns(self) -> np.ndarray:
        """A host mask of the columns that take part."""
        return to_host(self.columns.scale != 0)

    @cached_property
    def active_shape(self) -> tuple[int, int]:
        n_rows = array_namespace(self.rows.scale).count_nonzero(self.rows.scale)
        return int(n_rows), int(np.count_nonzero(self.active_columns))

    @cached_property
    def fastest_dtype(self) -> Any:
        """The precision to iterate in. Results are always finished and checked in float64."""
        if not self.products.single_precision_pays:
            return self.xp.float64
        low, high = _SINGLE_PRECISION_RANGE
        peaks = [float(array_namespace(x).max(x)) for x in (*self.rows, *self.columns)]
        return self.xp.float32 if low < min(peaks) and max(peaks) < high else self.xp.float64

    def times(self, block: Array) -> Array:
        """Return S x for each vector: (k, J) to (k, I)."""
        return self.products.times(self.rows, self.columns, block)

    def gram(self, block: Array) -> Array:
        """Return SᵀS x for each vector: (k, J) to (k, J)."""
        return self.products.gram(self.rows, self.columns, block)

    def times_and_gram(self, block: Array) -> tuple[Array, Array]:
        return self.products.times_and_gram(self.rows, self.columns, block)

    def squared_norms(self) -> tuple[Array, Array]:
        """Return the sums of S² over each row and over each column."""
        return self.products.squared_norms(self.rows, self.columns)

    def upload(self, values: np.ndarray, dtype: Any = None) -> Array:
        """Return host values in the operator's array library, on its device."""
        return like(values, self.columns.scale, dtype)

    def random_block(self, rng: np.random.Generator, n_vectors: int, dtype: Any) -> Array:
        """Return random vectors of about unit length, the same on every backend."""
        values = rng.random((n_vectors, self.shape[1]), dtype=np.float32)
        values -= 0.5
        values *= self.active_columns * np.float32((12 / self.active_shape[1]) ** 0.5)
        return self.upload(values, dtype)
