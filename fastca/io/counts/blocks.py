"""Tables larger than memory: a folder of .npz row blocks."""

import re
import zipfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastca.base.extras import require
from fastca.io.counts.label_files import File, label_file, labelled
from fastca.io.counts.matrices import read_npz
from fastca.storage.npy import DAMAGE, read_array
from fastca.tables.table import Table


class _Header(NamedTuple):
    n_rows: int
    n_columns: int
    checksums: tuple[int, ...]


def open_blocks(
    folder: File,
    *,
    row_labels: File | None = None,
    column_labels: File | None = None,
    encoding: str | None = None,
) -> Table:
    """Open a folder of row blocks that `scipy.sparse.save_npz` wrote. Only their shapes are read.

    Blocks are stacked in the order of their names, with numbers compared by value: part-2.npz
    comes before part-10.npz. On a cluster, the workers must see the folder under the same path.

    Parameters
    ----------
    row_labels, column_labels : files with a label on each line. The defaults are rows.txt, and
        terms.txt or columns.txt, in the folder, gzipped or not.
    encoding : of those files; found from them if None

    Returns
    -------
    A `Table` whose counts are a Dask array of CSR blocks.
    """
    da = require("dask.array", "dask", "A folder of row blocks")
    folder = Path(folder).resolve()
    paths = _block_files(folder)
    headers = {path: _header(path) for path in paths}
    n_columns = headers[paths[0]].n_columns
    for path, header in headers.items():
        if header.n_columns != n_columns:
            raise ValueError(
                f"{path} has {header.n_columns:,} columns and {paths[0].name} has {n_columns:,}. "
                "All blocks must have the same columns."
            )
    # Dask shares results between arrays of one name, so a rewritten file must change the name.
    name = f"read-block-{da.core.tokenize([(str(path), *x) for path, x in headers.items()])}"
    graph = {
        (name, number, 0): (partial(_read_block, path, headers[path]),)
        for number, path in enumerate(paths)
    }
    chunks = tuple(header.n_rows for header in headers.values()), (n_columns,)
    counts = da.Array(graph, name, chunks, meta=sparse.csr_matrix((0, 0)))
    row_labels = row_labels or label_file(folder, "", "row")
    column_labels = column_labels or label_file(folder, "", "column")
    return labelled(Table(counts), row_labels, column_labels, encoding)


def _block_files(folder: Path) -> list[Path]:
    """Hidden files are other programs' drafts, or the attributes that macOS keeps beside a file."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() == ".npz" and not path.name.startswith(".")
    ]
    if not paths:
        raise ValueError(f"{folder} is a folder, and holds no .npz row blocks.")
    return sorted(paths, key=_by_numbers)


def _by_numbers(path: Path) -> tuple[list[Any], str]:
    pieces = re.split(r"(\d+)", path.stem)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path.name


def _header(path: Path) -> _Header:
    try:
        with zipfile.ZipFile(path) as archive:
            n_rows, n_columns = map(int, read_array(archive, "shape.npy"))
            checksums = tuple(member.CRC for member in archive.infolist())
    except (*DAMAGE, ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged or is not a sparse matrix from scipy.sparse.save_npz: {error}"
        ) from error
    return _Header(n_rows, n_columns, checksums)


def _read_block(path: Path, header: _Header) -> Any:
    if _header(path) != header:
        raise ValueError(f"{path} has changed since its folder was opened.")
    # Dask has its own threads, and each further one keeps a heap of freed blocks.
    block = read_npz(path, threads=False)
    if block.format != "csr":
        block = block.astype(np.float64)  # Small integers would wrap as duplicates add up.
    return sparse.csr_matrix(block)
