"""CA among its neighbours: scikit-learn, threads, processes, terminals and notebooks."""

import _thread
import os
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info
from tqdm import tqdm

from benchmarks.generate import text_like
from fastca import CA
from fastca.backends import choose
from fastca.backends.team import Team
from fastca.base import progress
from fastca.linalg.search import Search
from tests.engine.dense_reference import topic_table


@pytest.fixture(scope="module")
def large():
    table = text_like(60_000, 2_000)
    assert table.nnz > 10 * choose.FUSED_FROM_NONZEROS
    return table


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


@pytest.mark.filterwarnings("ignore:The table has .* empty")
@parametrize_with_checks([CA()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_pipeline_with_pandas_output():
    texts = ["cats purr and nap", "cats nap", "dogs bark and dig", "dogs dig", "cats and dogs"]
    pipeline = make_pipeline(CountVectorizer(), CA())
    pipeline[-1].set_output(transform="pandas")
    frame = pipeline.fit_transform(texts)
    assert frame.columns.tolist() == ["ca0", "ca1"]
    assert frame["ca0"][0] * frame["ca0"][2] < 0
    pd.testing.assert_frame_equal(pipeline.transform(texts), frame)


def test_changing_the_output_does_not_change_the_model():
    model = CA()
    model.fit_transform(topic_table(0, 6, 5))[:] = 0
    assert model.rows_.principal.all()


def test_backend_and_thread_count_do_not_change_the_picture(large, monkeypatch):
    fused = [CA(5, n_jobs=n_jobs).fit(large) for n_jobs in (1, 3, 32)]
    monkeypatch.setattr(choose, "FUSED_FROM_NONZEROS", np.inf)
    plain = CA(5).fit(large)
    for model in fused:
        assert_allclose(model.singular_values_, plain.singular_values_, rtol=1e-9)
        assert_allclose(model.rows_.distances, plain.rows_.distances, rtol=1e-12)
        assert_allclose(model.columns_.distances, plain.columns_.distances, rtol=1e-12)
        assert_allclose(model.rows_.principal, plain.rows_.principal, atol=1e-3)


@pytest.mark.parametrize("n_jobs", [1, 32])
def test_a_fit_adds_little_memory_at_any_thread_count(large, n_jobs):
    model = CA(10, n_jobs=n_jobs).fit(large)  # Compiling is not part of the measurement.
    tracemalloc.start()
    model.fit(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * (large.data.nbytes + large.indices.nbytes + large.indptr.nbytes)


def test_concurrent_fits_agree_and_restore_blas(large):
    expected, before = CA(n_jobs=2).fit_transform(large), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: CA(n_jobs=2).fit_transform(large), range(3)))
    assert threadpool_info() == before
    results += joblib.Parallel(2)(joblib.delayed(CA(n_jobs=2).fit_transform)(large) for _ in "ab")
    for result in results:
        assert_array_equal(result, expected)


def test_blas_is_serial_until_the_last_of_two_overlapping_fits_ends():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before, first, second = blas_threads(), Team(1).at_work(), Team(1).at_work()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(first.__enter__).result()
        with second:
            other_thread.submit(first.__exit__, None, None, None).result()
            assert min(blas_threads()) == 1
        assert blas_threads() == before


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_stops_a_fit_and_leaves_the_model_as_it_was(large, monkeypatch):
    model = CA().fit([[3, 1], [1, 3]])
    before = threadpool_info()
    monkeypatch.setattr(Search, "count_pass", lambda _: _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        model.fit(large)
    assert len(model.rows_) == 2
    assert threadpool_info() == before
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("fastca")]


@pytest.mark.parametrize("show", [True, False])
def test_progress(monkeypatch, capsys, show):
    monkeypatch.setattr(
        progress, "tqdm", lambda **options: partial(tqdm, **options)(delay=0, mininterval=0)
    )
    CA(solver="lanczos", progress=show).fit(topic_table(0, 300, 200))
    assert ("residual" in capsys.readouterr().err) == show


def test_small_tables_never_import_numba():
    code = "import sys, fastca; fastca.CA().fit([[1, 2], [3, 1]]); print('numba' in sys.modules)"
    assert run_python(code).strip() == "False"


def test_kernels_run_where_no_cache_can_be_written():
    code = """
import tempfile, numpy as np, scipy.sparse as sp
def refuse(*args, **kwargs):
    raise PermissionError("read-only file system")
tempfile.TemporaryFile = refuse  # How numba tries each folder; permissions would not stop root.
from fastca.backends.cpu import fused
from fastca.backends.cpu import kernels
from fastca.backends import team
products = fused.FusedProducts(sp.eye_array(4, format="csr"), team.Team(1))
print(kernels.totals.stats.cache_path, *products.totals())
"""
    assert run_python(code).strip() == "None [1. 1. 1. 1.] [1. 1. 1. 1.]"


def test_summary_shows_axes_and_poles_and_keeps_labels_as_text():
    table = pd.DataFrame(
        [[30, 15, 5], [15, 20, 15], [5, 15, 30]], index=["<b>若者</b>", "b", "c\x1b[0m"]
    )
    summary = CA().fit(table).summary()
    assert summary.tables["Axes"].iloc[0].tolist() == [
        "1",
        "0.500000",
        "0.250000",
        "96.15%",
        "96.15%",
        "2.0",
        "2.0",
    ]
    assert summary.tables["Poles"].iloc[0].tolist() == ["1", "rows", "+", "<b>若者</b> (50.0%)"]
    assert "\x1b" not in str(summary)
    assert "&lt;b&gt;若者" in summary._repr_html_()


def test_help_works_without_the_extras():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'plotly', 'jinja2']))\n"
        "import fastca; help(fastca)"
    )
    assert (
        "class CA" in subprocess.check_output([sys.executable, "-X", "utf8", "-c", code]).decode()
    )
