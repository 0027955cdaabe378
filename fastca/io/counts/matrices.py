"""Tables that programs write: SciPy's .npz and Matrix Market's .mtx."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fastca.base.errors import TooLargeError, counted, listed
from fastca.base.memory import require_memory
from fastca.io.text_files import open_bytes
from fastca.storage.npy import DAMAGE, read_array, require_room

# Above the 2²⁴ columns of a large hashing vectoriser.
LONGEST_UNFILLED_SIDE = 20_000_000


def _check_shape(path: Path, shape: Any, cells: int) -> None:
    """Refuse a shape that costs the file nothing to declare, and the analysis all its memory."""
    if max(shape) > max(cells, LONGEST_UNFILLED_SIDE):
        raise TooLargeError(
            f"{path} declares {shape[0]:,} × {shape[1]:,} but stores {counted(cells, 'cell')}. "
            f"The limit is {LONGEST_UNFILLED_SIDE:,} rows or columns, or one for each stored "
            "cell if that is more. Remove the empty ones."
        )


def read_npz(path: Path, *, threads: bool = True) -> Any:
    """Return what `scipy.sparse.save_npz` wrote, or the one array that `numpy.savez` did."""
    try:
        with zipfile.ZipFile(path) as archive, ThreadPoolExecutor(3) as pool:
            require_room(archive)
            names = archive.namelist()
            arrays = (pool.map if threads else map)(partial(read_array, archive), names)
            members = dict(zip((Path(name).stem for name in names), arrays, strict=True))
        return _assemble(path, members)
    except TooLargeError:
        raise
    except (*DAMAGE, ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is damaged or is not a table in .npz form: {error}.") from error


def _assemble(path: Path, members: dict[str, np.ndarray]) -> Any:
    if "format" not in members:
        if [array.ndim for array in members.values()] != [2]:
            raise ValueError(f"it holds {listed(list(members))}, and not one matrix")
        return next(iter(members.values()))
    form, data = members["format"].astype(str).item(), members["data"]
    n_rows, n_columns = shape = tuple(members["shape"].tolist())
    _check_shape(path, (n_rows, n_columns), data.size)
    if form == "coo":
        where = members["coords"] if "coords" in members else (members["row"], members["col"])
        return sparse.coo_array((data, tuple(where)), shape=shape)
    if form == "dia":
        return sparse.dia_array((data, members["offsets"]), shape=shape)
    build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[form]
    matrix = build((data, members["indices"], members["indptr"]), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def read_mtx(path: Path) -> Any:
    """Return the matrix in a Matrix Market file."""
    from scipy.io import mminfo, mmread

    try:
        with open_bytes(path) as stream:
            *shape, cells = mminfo(stream)[:3]
        _check_shape(path, shape, cells)
        require_memory(16 * cells, f"The {cells:,} cells that {path} declares", "Check its header.")
        with open_bytes(path) as stream:
            return mmread(stream, spmatrix=False)
    except TooLargeError:
        raise
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged or is not a Matrix Market file: {error}") from error
