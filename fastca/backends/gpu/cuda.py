"""The plain products on a GPU: CuPy's CSR matrices, multiplied by cuSPARSE."""

from typing import Any, Self

from array_api_compat import array_namespace

from fastca.backends.gpu.devices import Gpu, cupy, cupy_sparse
from fastca.backends.plain import CELLS_AT_A_TIME, PlainProducts
from fastca.backends.team import Team
from fastca.base.arrays import Array, is_gpu_array
from fastca.base.csr import row_ranges, with_values
from fastca.base.memory import in_gigabytes

CELLS_PER_BLOCK = 2**28
"""cuSPARSE is quick with 32-bit indices only, and has failed just short of 2³¹ cells."""

# Weights and the smallest basis; then a float64 coordinate with its temporaries.
_BYTES_PER_POINT = 300
_BYTES_PER_POINT_PER_AXIS = 24
_WHOLE_IN_FLOAT32 = 2**24


class CudaProducts(PlainProducts):
    """A CSR matrix of SciPy or CuPy, on this GPU. Arrays that are already there are shared."""

    single_precision_pays = True

    def __init__(self, matrix: Any, gpu: Gpu, power: float = 1.0) -> None:
        self.device, self._gpu = str(gpu), gpu
        self._advice = (
            f"A fit of this table takes up to {in_gigabytes(memory_needed(matrix, power, 0))}, and "
            f"{_BYTES_PER_POINT_PER_AXIS * sum(matrix.shape) / 1e6:,.1f} MB more for each axis. "
            "Free the GPU, choose another with device='cuda:N', or use device='cpu'."
        )
        # The transpose, and the table itself unless it is there already, in 8 bytes a cell.
        least = (8 if is_gpu_array(matrix.data) else 16) * matrix.nnz
        gpu.require_memory(least, f"Just holding {matrix.nnz:,} nonzeros", self._advice)
        with gpu.at_work(self._advice):
            super().__init__(*_blocks_on_gpu(matrix, power))

    def __enter__(self) -> Self:
        super().__enter__()
        self._resources.enter_context(self._gpu.at_work(self._advice))
        # The host is left with small matrices, which one BLAS thread factors fastest.
        self._resources.enter_context(Team(1).at_work())
        return self

    def require_memory(self, n_bytes: float, purpose: str, remedy: str) -> None:
        self._gpu.require_memory(n_bytes, purpose, remedy)


def memory_needed(matrix: Any, power: float, n_axes: int) -> int:
    """Estimate, from above, the bytes that a fit takes on the GPU, the table included."""
    xp = array_namespace(matrix.data)
    # An index and a float32 value in each direction, and a float64 value where float32 rounds.
    kept = 16 if power == 1 and matrix.data.dtype != xp.float64 else 32
    passing = max(24 * min(matrix.nnz, CELLS_PER_BLOCK), 64 * min(matrix.nnz, CELLS_AT_A_TIME))
    per_point = _BYTES_PER_POINT + _BYTES_PER_POINT_PER_AXIS * n_axes
    return kept * matrix.nnz + passing + per_point * sum(matrix.shape)


def _blocks_on_gpu(matrix: Any, power: float) -> list[Any]:
    blocks = []
    for _, cells, indptr in row_ranges(_moved_here(matrix.indptr), CELLS_PER_BLOCK):
        values, indices = _moved_here(matrix.data[cells]), _moved_here(matrix.indices[cells])
        # Unlike csr_array, csr_matrix narrows int64 indices to int32 where they fit.
        block = cupy_sparse().csr_matrix(
            (_exact_floats(values), indices, indptr), shape=(indptr.shape[0] - 1, matrix.shape[1])
        )
        if not block.has_canonical_format:
            # This sorts too. It makes new arrays, and leaves the caller's as they are.
            block = with_values(block, _as_float64(block.data))
            block.sum_duplicates()
            block = with_values(block, _exact_floats(block.data))
        if power != 1:
            block = with_values(block, _as_float64(block.data) ** float(power))
        blocks.append(block)
    return blocks


def _moved_here(values: Array) -> Array:
    if is_gpu_array(values):
        return cupy().asarray(values)
    # `asarray` would stage the copy in pinned memory, up to twice its size, and keep that.
    target = cupy().empty(values.shape, values.dtype)
    target.set(values)
    return target


def _exact_floats(values: Array) -> Array:
    """Return counts in float32 if it holds them all, and otherwise in float64."""
    xp = array_namespace(values)
    is_exact = (
        values.dtype == xp.float32
        or not values.shape[0]
        or (float(xp.max(values)) <= _WHOLE_IN_FLOAT32 and xp.all(xp.floor(values) == values))
    )
    return xp.astype(values, xp.float32 if is_exact else xp.float64, copy=False)


def _as_float64(values: Array) -> Array:
    xp = array_namespace(values)
    return xp.astype(values, xp.float64, copy=False)
