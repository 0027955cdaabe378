"""NumPy arrays inside a zip file, which is what both an .npz and a saved model are."""

import math
import zipfile
import zlib

import numpy as np
from numpy.lib import format as npy

from fastca.base.memory import require_memory

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
"""What reading a damaged zip file can raise."""

# Large pieces, so that a thread that inflates them seldom has to wait for the interpreter.
_PIECE_BYTES = 1 << 22


def require_room(archive: zipfile.ZipFile) -> None:
    """Refuse an archive that would not fit in memory once it is unpacked."""
    size = sum(member.file_size for member in archive.infolist())
    require_memory(size, f"Unpacking {archive.filename}", "Use a machine with more.")


def read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Return a member's array, without unpickling and without trusting the size it declares."""
    with archive.open(name) as stream:
        old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
        if dtype.hasobject:
            raise ValueError(f"{name} holds pickled objects, which are never loaded")
        size = math.prod(shape) * dtype.itemsize
        if size != archive.getinfo(name).file_size - stream.tell():
            raise ValueError(f"{name} declares the shape {shape}, which its size does not match")
        content = np.empty(size, np.uint8)
        for start in range(0, size, _PIECE_BYTES):
            content[start : start + _PIECE_BYTES] = np.frombuffer(
                stream.read(_PIECE_BYTES), np.uint8
            )
    return np.ndarray(shape, dtype, content, order="F" if by_columns else "C")


def write_array(archive: zipfile.ZipFile, name: str, array: np.ndarray) -> None:
    with archive.open(name, "w", force_zip64=True) as stream:
        npy.write_array(stream, array, allow_pickle=False)
