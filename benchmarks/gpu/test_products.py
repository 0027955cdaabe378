"""The ways to make one sparse product, each beside the time that reading its data takes."""

import timeit

import numpy as np
import pytest
from array_api_compat import array_namespace
from numpy.testing import assert_allclose

from benchmarks.gpu.cases import case_of, synchronised, timed
from benchmarks.gpu.rivals import PRODUCTS
from fastca.backends.gpu.devices import cupy
from fastca.backends.tiles import Tile
from fastca.base.arrays import to_host

pytestmark = pytest.mark.gpu

CHECKED_ROWS = 500


def bytes_per_second(values):
    """Measure the memory's bandwidth by a copy, which reads and writes each byte once."""
    copy = synchronised(lambda: array_namespace(values).astype(values, values.dtype, copy=True))
    return 2 * 4 * values.size / min(timeit.repeat(copy, number=1, repeat=5))


@pytest.mark.parametrize("width", [8, 16])
@pytest.mark.parametrize("side", ["table", "transpose"])
@pytest.mark.parametrize("way", PRODUCTS)
def test_product(benchmark, way, side, width):
    case = case_of("100M")
    matrix, first_rows = case.on_gpu, case.on_host[:CHECKED_ROWS]
    if side == "transpose":
        matrix, first_rows = Tile(matrix).transposed().matrix, case.on_host[:, :CHECKED_ROWS].T
    block = np.random.default_rng(0).random((matrix.shape[1], width), dtype=np.float32)
    on_gpu = cupy().asarray(block)
    product, seconds = timed(benchmark, PRODUCTS[way](matrix, on_gpu), rounds=10)
    expected = first_rows @ block.astype(np.float64)
    assert_allclose(to_host(product[:CHECKED_ROWS, :]), expected, rtol=1e-3)
    least_bytes = 8 * matrix.nnz + 4 * matrix.shape[0] + 4 * width * sum(matrix.shape)
    floor = least_bytes / bytes_per_second(matrix.data)
    benchmark.extra_info.update(floor_seconds=floor, times_floor=seconds / floor)
