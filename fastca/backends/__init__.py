"""Sparse products: the only code that knows how SciPy, numba, CuPy or Dask multiply."""
