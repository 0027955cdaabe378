"""Dask tables: the memory of a streamed fit, and a small cluster beside the fit in memory.

The generated table takes 4 GB of disk. Set FASTCA_BLOCKS to a folder to keep it between runs.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
import pytest
import scipy.sparse as sp
from distributed import Client, wait
from numpy.testing import assert_allclose

import fastca
from benchmarks.generate import shape_for, text_like_block
from benchmarks.timing import fastest
from fastca.backends.dask.blockwise import BlockwiseProducts
from tests.blockwise.conftest import local_cluster
from tests.shared import shared_path

NONZEROS = 500_000_000
BLOCK_ROWS = 100_000

# A process of its own, so that the peak is that of the fit. Linux's ru_maxrss would start from
# the parent's size.
STREAMED_FIT = """
import json, re, sys, time
from pathlib import Path
import fastca

start = time.perf_counter()
model = fastca.CA(10).fit(fastca.io.open_blocks(sys.argv[1]))
seconds = time.perf_counter() - start
model.without_rows().save(sys.argv[2])
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
print(json.dumps({"fit_seconds": seconds, "passes": model.n_iter_, "peak_bytes": peak}))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Path(os.environ.get("FASTCA_BLOCKS") or tmp_path_factory.mktemp("blocks"))
    if not any(folder.glob("*.npz")):
        folder.mkdir(exist_ok=True)
        n_columns, n_cells, number = shape_for(NONZEROS)[1], 0, 0
        while n_cells < NONZEROS:
            block = text_like_block(BLOCK_ROWS, n_columns, block=number)
            sp.save_npz(folder / f"block-{number:04}.npz", block, compressed=False)
            n_cells, number = n_cells + block.nnz, number + 1
    return folder


def transition_errors(folder, model):
    """Return the table's nonzeros, and how far a round trip by SciPy is from multiplying by λ."""
    standard = np.ascontiguousarray(model.columns_.standard)
    totals, back, n_cells = 0, 0, 0
    for block in map(sp.load_npz, folder.glob("*.npz")):
        back = back + block.T @ (block @ standard / block.sum(axis=1)[:, None])
        totals, n_cells = totals + block.sum(axis=0), n_cells + block.nnz
    errors = back / totals[:, None] / model.eigenvalues_ - standard
    return n_cells, np.sqrt(totals / totals.sum() @ errors**2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_streamed_fit_stays_under_2_gb(benchmark, tmp_path, folder):
    path = tmp_path / "model.fastca"
    command = [sys.executable, "-c", STREAMED_FIT, folder, path]
    figures = json.loads(benchmark.pedantic(subprocess.check_output, [command], rounds=1))
    model = fastca.load(path)
    n_cells, errors = transition_errors(folder, model)
    benchmark.extra_info.update(figures, nonzeros=n_cells, residual=errors.max())
    assert n_cells >= NONZEROS
    assert model.n_components_ == 10
    assert errors.max() <= model.tol
    assert figures["peak_bytes"] < 2e9


@pytest.fixture
def passes(monkeypatch):
    """Record the seconds that each pass takes, and the bytes that this machine sends in it."""
    records, gram = [], BlockwiseProducts.gram

    def measured(*arguments):
        sent, start = psutil.net_io_counters().bytes_sent, time.perf_counter()
        result = gram(*arguments)
        seconds = time.perf_counter() - start
        records.append((seconds, psutil.net_io_counters().bytes_sent - sent, result.nbytes))
        return result

    monkeypatch.setattr(BlockwiseProducts, "gram", measured)
    return records


@pytest.mark.filterwarnings("ignore:The table has .* empty", "ignore:Sending large graph")
def test_two_workers_beside_the_fit_in_memory(benchmark, passes):
    counts = sp.csr_matrix(sp.load_npz(shared_path("tables/aozora_passages.npz")))
    in_memory = []

    def fit_in_memory():
        in_memory.append(fastest(lambda: fastca.CA(50, n_jobs=2).fit(counts), rounds=1))

    with local_cluster() as cluster, Client(cluster):
        table = da.from_array(counts, chunks=(20_000, -1), asarray=False, name=False).persist()
        wait(table)
        # Alternating the two gives them the same share of the machine's moods.
        model = benchmark.pedantic(fastca.CA(50).fit, [table], setup=fit_in_memory, rounds=3)

    best, expected = min(in_memory, key=lambda run: run[0])
    assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-7)
    largest = np.abs(expected.rows_.principal).max(axis=0)
    assert_allclose(model.rows_.principal / largest, expected.rows_.principal / largest, atol=1e-3)
    seconds, sent, block = np.median(passes, axis=0)
    benchmark.extra_info.update(
        in_memory_seconds=best,
        in_memory_passes=expected.n_iter_,
        passes=model.n_iter_,
        seconds_per_pass=seconds,
        bytes_per_pass=sent,
        bytes_per_block_of_vectors=block,
    )
    if benchmark.stats:
        benchmark.extra_info["ratio"] = benchmark.stats.stats.min / best
        assert benchmark.extra_info["ratio"] <= 1.5
