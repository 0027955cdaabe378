"""Dask tables whose row blocks are multiplied on a GPU, by this process's threads."""

import numpy as np
import pytest
import scipy.sparse as sp

from fastca import CA
from fastca.backends import choose
from tests.engine.dense_reference import topic_table
from tests.engine.test_properties import assert_same_points
from tests.gpu.libraries import upload


@pytest.mark.parametrize(("place", "device"), [(sp.csr_array, "cuda"), (upload, None)])
def test_blocks_on_the_gpu_give_host_results(cp, monkeypatch, place, device):
    dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
    counts = sp.block_diag([topic_table(0, 58, 20), [[1, 2], [2, 1]]], format="csr")
    blocks = (dask.delayed(place)(counts[top : top + 20]) for top in (0, 20, 40))
    table = da.concatenate([da.from_delayed(block, (20, 22), float) for block in blocks])
    expected = CA(3).fit(counts)
    monkeypatch.delattr(choose, "PlainProducts")  # So that no block falls back to the CPU.
    model = CA(3, device=device).fit(table)
    assert isinstance(model.rows_.principal, np.ndarray)
    assert_same_points(model.rows_, expected.rows_)
    assert_same_points(model.project_rows(table), expected.rows_)
    assert model.notes_ == expected.notes_
