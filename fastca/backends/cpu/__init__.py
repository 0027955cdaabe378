"""Large tables on the CPU: numba kernels, and the products that run them in threads."""
