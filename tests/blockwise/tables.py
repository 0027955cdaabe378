"""Dask tables for the tests, and the comparison with a fit in memory."""

from uuid import uuid4

import dask.array as da
import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.dense_reference import topic_table

COUNTS = topic_table(1, 400, 220)
UNEVEN = (150, 0, 3, 97, 1, 149)


def in_blocks(counts, heights=UNEVEN, kind=sp.csr_matrix):
    """Return a Dask array whose blocks have these heights, each made by `kind`."""
    pieces = np.split(np.asarray(counts), np.cumsum(heights)[:-1])
    return from_blocks([kind(piece) for piece in pieces])


def from_blocks(blocks, shapes=None):
    name = f"block-{uuid4().hex}"
    heights, widths = zip(*(shapes or [block.shape for block in blocks]), strict=True)
    graph = {(name, number, 0): block for number, block in enumerate(blocks)}
    return da.Array(graph, name, (heights, widths[:1]), meta=sp.csr_matrix((0, 0)))


def write_blocks(folder, counts, heights=UNEVEN):
    folder.mkdir(exist_ok=True)
    for number, piece in enumerate(np.split(counts, np.cumsum(heights)[:-1])):
        sp.save_npz(folder / f"part-{number}.npz", sp.csr_array(piece), compressed=False)
    return folder


def assert_same_points(actual, expected):
    """Signs included: the backend must not change the picture."""
    actual = actual.take(slice(None))
    for name in "labels", "active", "empty":
        assert_array_equal(getattr(actual, name), getattr(expected, name))
    for name in "masses", "weights":
        assert_allclose(getattr(actual, name), getattr(expected, name), rtol=1e-12)
    assert_allclose(actual.distances, expected.distances, rtol=1e-10)
    largest = np.abs(expected.principal).max(axis=0)
    assert_allclose(actual.principal / largest, expected.principal / largest, rtol=0, atol=1e-4)


def assert_same_fit(actual, expected):
    assert_allclose(actual.singular_values_, expected.singular_values_, rtol=1e-7)
    assert_allclose(actual.total_inertia_, expected.total_inertia_, rtol=1e-12)
    assert actual.notes_ == expected.notes_
    assert_same_points(actual.rows_, expected.rows_)
    assert_same_points(actual.columns_, expected.columns_)
