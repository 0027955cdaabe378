"""Readers, writers and the command's start-up, each beside what a user would otherwise write."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastca
from benchmarks.generate import shape_for, text_like
from benchmarks.timing import beside, python
from fastca.cli.results import write_points
from fastca.io import read_table

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


@pytest.fixture(scope="module")
def counts():
    return text_like(*shape_for(3_000_000))


@pytest.fixture(scope="module")
def model(counts):
    return fastca.CA(10).fit(counts, column_labels=names("語", counts.shape[1]))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_read_long(benchmark, tmp_path, counts, suffix):
    cells, path = counts.tocoo(), tmp_path / f"long.{suffix}"
    frame = pd.DataFrame(
        {
            "doc": np.array(names("d", counts.shape[0]), object)[cells.row],
            "term": np.array(names("語", counts.shape[1]), object)[cells.col],
            "count": cells.data,
        }
    )
    getattr(frame, f"to_{suffix}")(path, index=False)

    def with_pandas():
        lines = getattr(pd, f"read_{suffix}")(path)
        rows, columns = (pd.factorize(lines[side])[0] for side in ("doc", "term"))
        return sparse.csr_array((lines["count"].to_numpy(), (rows, columns)))

    table, expected = beside(benchmark, lambda: read_table(path), with_pandas)
    assert (table.counts != expected).nnz == 0


@pytest.mark.parametrize(
    ("suffix", "kind", "shape"), [("csv", "csv", (3000, 2000)), ("xlsx", "excel", (1000, 200))]
)
@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # as pandas calls calamine
def test_read_wide(benchmark, tmp_path, suffix, kind, shape):
    path = tmp_path / f"wide.{suffix}"
    frame = pd.DataFrame(text_like(*shape).toarray(), names("d", shape[0]), names("語", shape[1]))
    getattr(frame, f"to_{kind}")(path)

    def with_pandas():
        read = partial(pd.read_excel, engine="calamine") if kind == "excel" else pd.read_csv
        return sparse.csr_array(read(path, index_col=0).to_numpy())

    table, expected = beside(benchmark, lambda: read_table(path), with_pandas)
    assert (table.counts != expected).nnz == 0


def test_read_npz(benchmark, tmp_path, counts):
    path = tmp_path / "table.npz"
    sparse.save_npz(path, counts)
    table, expected = beside(benchmark, lambda: read_table(path), lambda: sparse.load_npz(path), 5)
    assert (table.counts != expected).nnz == 0


def test_write_points(benchmark, tmp_path, model):
    paths = tmp_path / "ours.csv", tmp_path / "pandas.csv"
    beside(
        benchmark,
        lambda: write_points(paths[0], [model.rows_], progress=False),
        lambda: model.rows_.to_frame().to_csv(paths[1]),
    )
    ours, expected = (pd.read_csv(path) for path in paths)
    pd.testing.assert_frame_equal(ours, expected)


def test_save_and_load(benchmark, tmp_path, model):
    def ours():
        model.save(tmp_path / "model")
        return fastca.load(tmp_path / "model")

    def with_pickle():
        pd.to_pickle(model, tmp_path / "pickle")
        return pd.read_pickle(tmp_path / "pickle")

    loaded, expected = beside(benchmark, ours, with_pickle, 5)
    assert loaded.columns_.to_frame().equals(expected.columns_.to_frame())


def test_help(benchmark):
    out, _ = beside(benchmark, lambda: python("-m", "fastca", "-h"), lambda: python("-c", ""), 5)
    assert "fit" in out


def test_small_csv(benchmark, tmp_path):
    path = tmp_path / "small.csv"
    path.write_text(",a,b,c\nx,30,15,5\ny,15,20,15\nz,5,15,30\n")
    out, _ = beside(
        benchmark,
        lambda: python("-m", "fastca", "fit", path),
        lambda: python("-c", "import sklearn.base"),
        3,
    )
    assert "0.500000" in out
