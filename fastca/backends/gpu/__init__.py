"""CuPy: finding a GPU, and the plain products on it."""
