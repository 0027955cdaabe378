"""What a Dask worker does with its rows: it multiplies them through the in-memory backends.

Arrays come from the host and return to it. A side's weights travel as one array of two rows.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from fastca.backends.choose import open_products
from fastca.backends.gpu.devices import cupy_sparse
from fastca.backends.products import Products, Weights
from fastca.base.arrays import Array, like, on_device_of, to_host

Operation: TypeAlias = Callable[..., tuple[Array, Array]]
"""From a part's products and arrays to a result along its rows and one along the columns."""

Merge: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Settings(NamedTuple):
    power: float
    device: str | None


class Part:
    """Some validated row blocks, stacked so that the work per column is done once for them all."""

    def __init__(self, blocks: Sequence[Any]) -> None:
        self.matrix = stacked(blocks, "vstack")
        self._opened: dict[Settings, tuple[Products, Array]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, ([self.matrix],)

    def __sizeof__(self) -> int:
        """Tell the scheduler how dear it is to move."""
        return sum(x.nbytes for x in (self.matrix.data, self.matrix.indices, self.matrix.indptr))

    def apply(self, settings: Settings, operation: Operation, *arrays: np.ndarray) -> list[Any]:
        with self._lock:
            if settings not in self._opened:
                self._opened[settings] = self._open(settings)
            products, model = self._opened[settings]
            with products:
                results = operation(products, *(like(x, model) for x in arrays))
                return [None if x is None else to_host(x) for x in results]

    def _open(self, settings: Settings) -> tuple[Products, Array]:
        """Return the products, and an array that lies where they compute."""
        with open_products(self.matrix, **settings._asdict(), n_jobs=1) as products:
            return products, np.empty(0) if products.device == "cpu" else products.totals()[1]

    def changed(self, change: Callable[..., Any], *arguments: Any) -> "Part":
        return Part([change(self.matrix, *arguments)])

    def measured(self, measure: Callable[[Any], float]) -> float:
        return measure(self.matrix)


def stacked(blocks: Sequence[Any], how: str) -> Any:
    """Join sparse blocks of SciPy or CuPy into one CSR matrix, by "vstack" or "hstack"."""
    with on_device_of(blocks[0].data):
        blocks = [block.tocsr() for block in blocks]
        library = sp if sp.issparse(blocks[0]) else cupy_sparse()
        return blocks[0] if len(blocks) == 1 else getattr(library, how)(blocks, format="csr")


def sweep(
    settings: Settings, operation: Operation, merge: Merge, jobs: Sequence[Any], *shared: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Run jobs of a part and its own arrays. Return row results, and merged column results."""
    along_rows, merged = [], None
    for part, *own in jobs:
        rows, columns = part.apply(settings, operation, *own, *shared)
        along_rows.append(rows)
        merged = columns if merged is None else merge(merged, columns)
    assert merged is not None
    return along_rows, merged


def sweep_columns(*arguments: Any) -> np.ndarray:
    return sweep(*arguments)[1]


def images(part: Part, settings: Settings, *arrays: np.ndarray) -> np.ndarray:
    return part.apply(settings, _times, *arrays)[0]


def _weights(pair: Array) -> Weights:
    return Weights(pair[0, :], pair[1, :])


def _times(products: Products, rows: Array, columns: Array, block: Array) -> tuple[Array, None]:
    return products.times(_weights(rows), _weights(columns), block), None


def totals(products: Products) -> tuple[Array, Array]:
    return products.totals()


def gram(products: Products, rows: Array, columns: Array, block: Array) -> tuple[None, Array]:
    return None, products.gram(_weights(rows), _weights(columns), block)


def times_and_gram(
    products: Products, rows: Array, columns: Array, block: Array
) -> tuple[Array, Array]:
    return products.times_and_gram(_weights(rows), _weights(columns), block)


def transposed_times(
    products: Products, rows: Array, block: Array, columns: Array
) -> tuple[None, Array]:
    return None, products.T.times(_weights(columns), _weights(rows), block)


def squared_norms(products: Products, rows: Array, columns: Array) -> tuple[Array, Array]:
    return products.squared_norms(_weights(rows), _weights(columns))


def anchors(products: Products) -> tuple[np.ndarray, np.ndarray]:
    """Return the first column in each row's and each column's connected block, or -1."""
    row_blocks, column_blocks = products.components()
    firsts = _first_columns(column_blocks, max(row_blocks.max(), column_blocks.max()) + 1)
    return firsts[row_blocks], firsts[column_blocks]


def joined_anchors(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the columns' anchors in the union of two parts."""
    from scipy.sparse.csgraph import connected_components

    n = len(one)
    links = np.ones(2 * n), (np.tile(np.arange(n), 2), np.concatenate([one, other]))
    n_blocks, blocks = connected_components(sp.csr_array(links, shape=(n, n)), directed=False)
    return _first_columns(blocks, n_blocks)[blocks]


def _first_columns(column_blocks: np.ndarray, n_blocks: int) -> np.ndarray:
    firsts = np.full(n_blocks, -1)
    present, positions = np.unique(column_blocks, return_index=True)
    firsts[present] = positions
    return firsts
