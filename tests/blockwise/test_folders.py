"""A folder of row blocks, from Python and from the command line."""

import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from fastca import CA
from fastca.cli import main
from fastca.io import open_blocks
from fastca.io.counts import blocks
from tests.blockwise.tables import COUNTS, assert_same_fit, write_blocks

TERMS = [f"語{number}" for number in range(220)]


@pytest.fixture
def folder(tmp_path):
    folder = write_blocks(tmp_path / "blocks", COUNTS, (0, 3, 47, *[35] * 10))
    (folder / "terms.txt.gz").write_bytes(gzip.compress("\r\n".join(TERMS).encode("utf-8-sig")))
    (folder / "._part-1.npz").write_bytes(b"\0\5\26\7")
    return folder


def test_blocks_are_stacked_by_their_numbers_and_read_only_when_needed(monkeypatch, folder):
    with monkeypatch.context() as patch:
        patch.delattr(blocks, "read_npz")
        table = open_blocks(folder)
    assert table.shape == COUNTS.shape
    assert table.column_labels.tolist() == TERMS
    assert_array_equal(table.counts.compute().toarray(), COUNTS)


def test_blocks_may_differ_in_format_and_type(folder):
    for number, kind, dtype in (1, sp.coo_array, np.uint8), (2, sp.csc_matrix, np.float32):
        path = folder / f"part-{number}.npz"
        sp.save_npz(path, kind(sp.load_npz(path), dtype=dtype))
    assert_same_fit(CA().fit(open_blocks(folder)), CA().fit(COUNTS, column_labels=TERMS))


SPOILED = {
    r"part-4\.npz has 7 columns and part-0\.npz has 220": lambda path: sp.save_npz(
        path, sp.eye_array(7, format="csr")
    ),
    r"part-4\.npz is damaged": lambda path: path.write_bytes(path.read_bytes()[:900]),
    r"part-4\.npz .* is not a sparse matrix": lambda path: np.savez(path, COUNTS),
    "holds no .npz": lambda path: [file.unlink() for file in path.parent.glob("part*")],
    "has 2 labels, but the table has 400 rows": lambda path: path.with_name("rows.txt").write_text(
        "a\nb\n"
    ),
}


@pytest.mark.parametrize("message", SPOILED)
def test_a_spoiled_folder_is_refused_on_opening(folder, message):
    SPOILED[message](folder / "part-4.npz")
    with pytest.raises(ValueError, match=message):
        open_blocks(folder)


def test_a_block_that_changes_after_opening_is_named(folder):
    table = open_blocks(folder)
    sp.save_npz(folder / "part-4.npz", 2 * sp.load_npz(folder / "part-4.npz"), compressed=False)
    with pytest.raises(ValueError, match=r"part-4\.npz has changed"):
        CA().fit(table)
    assert open_blocks(folder).counts.name != table.counts.name


def fit(*arguments):
    return main(["fit", *map(str, arguments)])


def test_fit_writes_for_a_folder_what_it_writes_for_one_file(tmp_path, folder):
    sp.save_npz(tmp_path / "whole.npz", sp.csr_array(COUNTS))
    options = ("--column-labels", folder / "terms.txt.gz", "--no-report", "--drop-rows", 0, 1, 2)
    options += ("--supplementary-rows", 77, "--supplementary-columns", "語3")
    assert fit(folder, "--out", tmp_path / "a", *options) == 0
    assert fit(tmp_path / "whole.npz", "--out", tmp_path / "b", *options) == 0
    for name in "rows.csv", "columns.csv":
        frames = (pd.read_csv(tmp_path / out / name) for out in "ab")
        pd.testing.assert_frame_equal(*frames, atol=1e-4)


def test_fit_on_a_scheduler_with_lazy_rows(tmp_path, capsys, folder, shared_client):
    out, cluster = tmp_path / "out", shared_client.cluster
    assert fit(folder, "--out", out) == 0
    assert (out / "report.html").exists()
    n_tasks = cluster.scheduler.n_tasks
    assert fit(folder, "--scheduler", cluster.scheduler_address, "--lazy-rows", "--out", out) == 0
    assert cluster.scheduler.n_tasks > n_tasks
    assert "report.html was not written" in capsys.readouterr().err
    written = {path.name for path in out.iterdir()}
    assert written == {"axes.csv", "columns.csv", "model.fastca", "rows.parquet"}

    assert main(["project", str(out), str(folder), "--out", str(tmp_path / "new")]) == 0
    expected = CA().fit(COUNTS).rows_.principal
    for rows in pd.read_parquet(out / "rows.parquet"), pd.read_csv(tmp_path / "new/rows.csv"):
        assert_allclose(rows[["principal_1", "principal_2"]], expected, atol=1e-4)


def test_a_scheduler_is_refused_for_a_file(capsys, folder, shared_client):
    assert fit(folder / "part-3.npz", "--scheduler", shared_client.cluster.scheduler_address) == 1
    assert "--scheduler is for a folder" in capsys.readouterr().err
