import gzip
import io
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from fastca.io import read_table
from tests.io.files import CLEAN, COLUMNS, COUNTS, ROWS, content, write

MATRIX = sparse.csr_array(COUNTS)
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("compressed", [True, False])
def test_every_format_that_scipy_saves(tmp_path, form, compressed):
    sparse.save_npz(tmp_path / "a.npz", MATRIX.asformat(form), compressed)
    assert content(read_table(tmp_path / "a.npz")) == (None, None, COUNTS)


def test_one_dense_array(tmp_path):
    np.savez(tmp_path / "a.npz", np.asfortranarray(COUNTS))
    assert read_table(tmp_path / "a.npz").counts.tolist() == COUNTS


def test_labels_beside_the_file_or_named(tmp_path):
    buffer = io.BytesIO()
    mmwrite(buffer, MATRIX)
    path = tmp_path / "a.v2.mtx.gz"
    path.write_bytes(gzip.compress(buffer.getvalue()))
    (tmp_path / "a.v2.terms.txt.gz").write_bytes(gzip.compress("\n".join(COLUMNS).encode()))
    rows = write(tmp_path, "\r\n".join(ROWS) + "\r\n\r\n", "regions.txt", "utf-8-sig")
    assert content(read_table(path, row_labels=rows)) == CLEAN
    with pytest.raises(ValueError, match="4 labels, but the table has 3 columns"):
        read_table(path, column_labels=rows)


def test_positions_remain_the_labels_of_what_is_not_dropped(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", MATRIX.tocoo())
    table = read_table(tmp_path / "a.npz", drop_rows=["1"])
    assert content(table) == ([0, 2, 3], None, [COUNTS[0], *COUNTS[2:]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shape": (4, 10**12)}, "declares 4 × 1,000,000,000,000"),
        ({"indices": MATRIX.indices + 5}, "damaged"),
        ({"data": MATRIX.data.astype(object)}, "pickled"),
        ({"format": "lil"}, "damaged"),
    ],
)
def test_bad_npz_members(tmp_path, change, message):
    parts = {
        name: getattr(MATRIX, name) for name in ("data", "indices", "indptr", "shape", "format")
    }
    np.savez(tmp_path / "a.npz", **parts | change)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "a.npz")


def test_an_array_that_declares_more_than_it_holds(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ValueError, match="declares the shape"):
        read_table(tmp_path / "a.npz")


def test_a_cut_npz(tmp_path):
    path = tmp_path / "a.npz"
    sparse.save_npz(path, MATRIX)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BANNER + "2000000000 2000000000 1\n1 1 1\n", "declares 2,000,000,000 ×"),
        (BANNER + f"9 9 {10**13}\n1 1 1\n", "memory"),
        (BANNER.replace("coordinate", "array") + "9000000 9000000\n1\n", "memory"),
        (BANNER + "2 2 3\n1 1 1\n", "damaged"),
        (BANNER + "2 2 1\n3 1 1\n", "damaged"),
        ("a,b\n1,2\n", "not a Matrix Market file"),
    ],
)
def test_bad_mtx(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(tmp_path, text, "a.mtx"))
