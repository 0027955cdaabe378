"""Choosing a device, running out of one, and what travels between it and the host."""

import sys

import numpy as np
import pytest
import scipy.sparse as sp
from array_api_compat import array_namespace

from benchmarks.generate import text_like
from fastca import CA, DeviceError, TextCA
from fastca.backends import placement, plain
from fastca.backends.gpu import cuda
from fastca.backends.gpu import devices as gpu
from fastca.base.arrays import to_host
from fastca.linalg.search import Search
from tests.engine.dense_reference import topic_table
from tests.engine.test_properties import assert_same_points
from tests.gpu.libraries import upload

SMALL = topic_table(0, 30, 20)


def without_empty_columns(table):
    return table[:, table.sum(axis=0) > 0]


@pytest.fixture(scope="module")
def text():
    return without_empty_columns(text_like(6_000, 3_000))


@pytest.mark.parametrize("device", ["gpu", "CUDA", "cuda:", "cuda:-1", "cuda:0 ", 0])
def test_a_misspelt_device(device):
    with pytest.raises(ValueError, match="device must be 'cpu', 'cuda', 'cuda:N'"):
        CA(device=device).fit(SMALL)


def test_without_cupy_the_error_names_the_extras(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(DeviceError, match=r"CuPy, which is not installed.*cuda13.*cuda12"):
        CA(device="cuda").fit(SMALL)


@pytest.mark.parametrize(
    ("status", "driver", "message"),
    [
        (35, 0, "No NVIDIA driver"),
        (35, 12_040, "driver, which supports CUDA 12"),
        (100, 13_000, "sees no GPU.*CUDA_VISIBLE_DEVICES"),
    ],
)
def test_without_a_driver_the_error_says_so(machine, status, driver, message):
    machine.status, machine.driver = status, driver
    with pytest.raises(DeviceError, match=message):
        CA(device="cuda").fit(SMALL)


def test_a_missing_cuda_library_is_found_before_the_texts_are_read(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupyx.cusparse", None)
    texts = iter(["one text", "another text"])
    with pytest.raises(DeviceError, match=r"CUDA library is missing.*cuda13"):
        TextCA(device="cuda").fit(texts)
    assert next(texts) == "one text"


def test_a_gpu_that_is_not_there(cp):
    with pytest.raises(DeviceError, match=r"no cuda:99: CUDA sees \d+ GPU"):
        CA(device="cuda:99").fit(SMALL)


def test_a_second_gpu(cp):
    """CuPy computes on the current device, wherever the arrays are."""
    if cp.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("CUDA sees only one GPU")
    expected = CA().fit(SMALL)
    with cp.cuda.Device(1):
        second = upload(sp.csr_array(SMALL))
    for table, device, ran, home in (
        (second, None, 1, 1),
        (second, "cuda", 1, 1),
        (second, "cuda:0", 0, 1),
        (upload(SMALL), "cuda:1", 1, 0),
    ):
        model = CA(device=device, coordinates="standard")
        outputs = model.fit_transform(table), model.transform(table), model.rows_.cos2
        assert model.device_ == f"cuda:{ran}"
        assert {gpu.gpu_of(array).number for array in outputs} == {home}
        assert_same_points(model.project_rows(upload(SMALL)), expected.rows_)
        assert model.summary().tables["Axes"].equals(expected.summary().tables["Axes"])
    assert CA(device="cuda:1").fit(SMALL).device_ == "cuda:1"
    assert cp.cuda.Device().id == 0


def test_auto_takes_a_gpu_for_a_large_table_that_fits(machine, monkeypatch, text):
    def device_for(table):
        return CA(device="auto", tol=0.5).fit(table).device_

    monkeypatch.setattr(placement, "AUTO_FROM_NONZEROS", 1_000)
    assert device_for(text) == "cuda:0"
    assert device_for(SMALL) == "cpu"
    machine.capacity = 1e6
    assert device_for(text) == "cpu"
    machine.capacity, machine.status = 80e9, 35
    assert device_for(text) == "cpu"
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert device_for(text) == "cpu"


def test_a_table_too_large_for_the_gpu_is_refused_before_the_upload(machine, text):
    machine.capacity = 15 * text.nnz
    with pytest.raises(ValueError, match=r"would need about .* GPU memory, and cuda:0 has .* free"):
        CA(device="cuda").fit(text)
    assert machine.uploaded == 0


def test_too_many_axes_for_the_gpu(machine, text):
    machine.capacity = 50e6
    with pytest.raises(ValueError, match=r"1,000 axes .* 0\.\d GB of GPU memory.*fewer axes"):
        CA(1_000, device="cuda").fit(text)


@pytest.mark.parametrize("bytes_per_cell", [18, 40], ids=["uploading", "fitting"])
def test_running_out_of_memory_says_how_much_is_needed(machine, text, bytes_per_cell):
    machine.capacity = bytes_per_cell * text.nnz
    with pytest.raises(MemoryError, match=r"cuda:0 ran out of GPU memory.*takes up to.*'cpu'"):
        CA(device="cuda").fit(text)
    assert machine.current == [0]


@pytest.mark.parametrize(
    ("dtype", "power", "n_axes"), [("int64", 1, 2), ("float64", 1, 2), ("int32", 0.5, 40)]
)
def test_the_memory_estimate_holds(machine, monkeypatch, text, dtype, power, n_axes):
    monkeypatch.setattr(cuda, "CELLS_PER_BLOCK", text.nnz // 3)
    for module in cuda, plain:
        monkeypatch.setattr(module, "CELLS_AT_A_TIME", text.nnz // 20)
    table = text.astype(dtype) * (0.1 if dtype == "float64" else 1)
    CA(n_axes, device="cuda", power=power).fit(table)
    assert 0.5 < machine.peak / cuda.memory_needed(table, power, n_axes) <= 1
    assert machine.used == 0


@pytest.mark.parametrize("place", [sp.csr_array, sp.csc_array, upload])
def test_a_table_beyond_the_limit_of_cusparse_comes_in_row_blocks(machine, monkeypatch, place):
    counts = topic_table(0, 300, 200)
    counts[100:140] = 0
    machine.most_cells = np.count_nonzero(counts) // 5
    with pytest.raises(RuntimeError, match="too large for 32-bit"):
        CA(device="cuda").fit(place(counts))
    monkeypatch.setattr(cuda, "CELLS_PER_BLOCK", machine.most_cells - 300)
    with pytest.warns(UserWarning, match="40 empty rows"):
        model, expected = CA(device="cuda").fit(place(counts)), CA().fit(counts)
    assert_same_points(model.rows_, expected.rows_)
    assert_same_points(model.columns_, expected.columns_)


def test_a_host_table_is_uploaded_once(machine, text):
    CA(device="cuda").fit(text)
    size = text.data.nbytes + text.indices.nbytes + text.indptr.nbytes
    assert size < machine.uploaded < 1.1 * size


@pytest.mark.parametrize("n_axes", [2, 30])
def test_only_small_matrices_travel_during_the_iteration(machine, monkeypatch, n_axes):
    table = upload(without_empty_columns(text_like(12_000, 12_000, mean_length=20)))
    readings, count_pass = [], Search.count_pass

    def read_meters(search):
        readings.append((machine.downloaded, machine.uploaded, machine.scans))
        count_pass(search)

    monkeypatch.setattr(Search, "count_pass", read_meters)
    model = CA(n_axes, regularization=1).fit(table)
    down, up, scans = np.diff(readings, axis=0).max(axis=0)
    assert model.solver_ == "lanczos"
    assert len(readings) > 8
    one_vector = 4 * min(table.shape)
    assert down < one_vector
    assert up < 4 * one_vector  # The rotation of a restart, whatever the table's size.
    assert scans == 0


def test_a_resident_table_is_never_downloaded(machine, text):
    table = upload(sp.block_diag([text, [[1, 2]]], format="csr"))
    assert "its 2 blocks" in CA().fit(table).notes_[0]
    assert machine.downloaded < 50 * sum(table.shape) < text.nnz * 2


def test_the_double_is_as_strict_as_it_claims(machine):
    matrix, block = upload(sp.csr_array(SMALL)), upload(np.ones((20, 2)))
    with pytest.raises(ValueError, match="does not support dtype"):
        gpu.cupy_sparse().csr_matrix(sp.csr_array(SMALL.astype(int)))
    for implicit in np.asarray, np.from_dlpack, lambda x: np.ones(20) @ x:
        with pytest.raises((RuntimeError, BufferError, TypeError)):
            implicit(block)
    with pytest.raises(TypeError, match="Expected a CuPy array"):
        matrix @ np.ones((20, 2))
    with pytest.raises(RuntimeError, match="overlapping"):
        block[:3, :] = block[1:4, :]
    with gpu.cupy().cuda.Device(1), pytest.raises(ValueError, match="current device"):
        block + 1
    factor = array_namespace(block).linalg.cholesky(upload(-np.eye(2)))
    assert np.isfinite(to_host(factor)).all()
