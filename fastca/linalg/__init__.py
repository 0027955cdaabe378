"""The residual operator and the solvers, written once on the array API."""
