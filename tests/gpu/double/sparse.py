"""The `cupyx.scipy.sparse` module."""

import numpy as np
import scipy.sparse as sp

from tests.gpu.double import dense
from tests.gpu.double.dense import asarray, asnumpy, memory_of, on_gpu


def issparse(x):
    return isinstance(x, _Sparse)


class _Sparse:
    ndim = 2

    def _keep_values(self, data):
        if memory_of(data).dtype.char not in "?fdFD":
            raise ValueError(f"cupyx.scipy.sparse does not support dtype {data.dtype}")
        self.data = data

    @property
    def dtype(self):
        return self.data._array.dtype

    @property
    def nnz(self):
        return self.data.size

    def __len__(self):
        raise TypeError("sparse array length is ambiguous")

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")


class coo_matrix(_Sparse):
    format = "coo"

    def __init__(self, cells, shape=None):
        if sp.issparse(cells):
            coo, shape = cells.tocoo(), cells.shape
            cells = asarray(coo.data), map(asarray, coo.coords)
        data, (self.row, self.col) = cells
        self._keep_values(data)
        self.shape = shape
        self._scipy()  # Checks the coordinates.

    def _scipy(self, read=memory_of):
        return sp.coo_matrix((read(self.data), (read(self.row), read(self.col))), self.shape)

    def get(self):
        return self._scipy(asnumpy)

    def tocoo(self):
        return self

    def tocsr(self):
        return csr_matrix.from_kernel(self._scipy().tocsr())


class _Compressed(_Sparse):
    def __init__(self, arrays, shape=None):
        if sp.issparse(arrays):
            host, shape = arrays.asformat(self.format), arrays.shape
            data, self.indices, self.indptr = map(asarray, (host.data, host.indices, host.indptr))
        else:
            data, self.indices, self.indptr = _checked(*arrays)
        self._keep_values(data)
        self.shape, self._canonical = shape, None
        if self.indptr.size != shape[self.format == "csc"] + 1:
            raise ValueError("index pointer size is wrong")

    @classmethod
    def from_kernel(cls, result):
        return cls(map(on_gpu, (result.data, result.indices, result.indptr)), result.shape)

    def as_kernel_sees_it(self):
        arrays = tuple(map(memory_of, (self.data, self.indices, self.indptr)))
        if not all(array.flags.c_contiguous for array in arrays):
            raise RuntimeError("cuSPARSE was given a strided array, and would read its gaps")
        return getattr(sp, f"{self.format}_array")(arrays, shape=self.shape)

    def _for_cusparse(self):
        if self.nnz > dense.machine.most_cells or memory_of(self.indices).dtype != np.int32:
            raise RuntimeError("CUSPARSE_STATUS_INTERNAL_ERROR: too large for 32-bit indices")
        return self.as_kernel_sees_it()

    @property
    def has_canonical_format(self):
        if self._canonical is None:
            dense.machine.scans += 1
            self._canonical = self.as_kernel_sees_it().has_canonical_format
        return self._canonical

    @has_canonical_format.setter
    def has_canonical_format(self, claim):
        if claim and not self.as_kernel_sees_it().has_canonical_format:
            raise RuntimeError("CuPy would believe this, and it is not true")
        self._canonical = claim

    def sum_duplicates(self):
        if not self.has_canonical_format:
            summed = self.as_kernel_sees_it().tocoo().asformat(self.format)
            vars(self).update(vars(self.from_kernel(summed)), _canonical=True)

    @property
    def T(self):
        other = object.__new__(csc_matrix if self.format == "csr" else csr_matrix)
        vars(other).update(vars(self), shape=self.shape[::-1], _canonical=None)
        return other

    def tocsr(self):
        if self.format == "csr":
            return self
        return csr_matrix.from_kernel(self._for_cusparse().tocsr())

    def get(self):
        arrays = tuple(map(asnumpy, (self.data, self.indices, self.indptr)))
        return getattr(sp, f"{self.format}_matrix")(arrays, shape=self.shape)

    def __matmul__(self, other):
        if memory_of(other).dtype != self.dtype:
            raise RuntimeError("CuPy would recast the whole matrix for every such product")
        if not other.size:
            raise RuntimeError("CuPy would hand cuSPARSE a null pointer")
        self.sum_duplicates()
        return on_gpu(np.asfortranarray(self._for_cusparse() @ memory_of(other)))


class csr_matrix(_Compressed):
    format = "csr"


class csc_matrix(_Compressed):
    format = "csc"


def vstack(blocks, format):
    return csr_matrix.from_kernel(sp.vstack([x.as_kernel_sees_it() for x in blocks], format))


def _checked(data, indices, indptr):
    """Check what CuPy checks, which leaves out the indices, and narrow those where they fit."""
    structure = memory_of(indices), memory_of(indptr)
    if data.size != indices.size:
        raise ValueError("indices and data should have the same size")
    first, last = int(indptr[0]), int(indptr[-1])
    if first != 0 or last > data.size:
        raise ValueError(f"index pointer runs from {first} to {last}")
    fits = all(np.array_equal(array, array.astype(np.int32)) for array in structure)
    indices, indptr = (on_gpu(x.astype("i4" if fits else "i8", copy=False)) for x in structure)
    return data[:last], indices[:last], indptr
