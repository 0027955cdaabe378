"""The strongest baseline that SciPy allows: a hand-written, matrix-free `svds`."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, svds
from threadpoolctl import threadpool_limits


class Residuals(LinearOperator):
    """S = A − √r √cᵀ, with the masses folded into the values of A."""

    def __init__(self, table):
        table = sp.csr_array(table, dtype=np.float64)
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        self.total = rows.sum()
        self.row_roots, self.column_roots = (
            np.sqrt(rows / self.total),
            np.sqrt(columns / self.total),
        )
        values = table.data * np.repeat(inverse(np.sqrt(rows)), np.diff(table.indptr))
        values *= inverse(np.sqrt(columns))[table.indices]
        self.scaled = sp.csr_array((values, table.indices, table.indptr), shape=table.shape)
        # A second CSR soon pays for itself: SciPy gathers faster than it scatters.
        self.transposed = self.scaled.T.tocsr()
        super().__init__(np.float64, table.shape)

    def _matmat(self, X):
        return self.scaled @ X - np.multiply.outer(self.row_roots, self.column_roots @ X)

    def _rmatmat(self, Y):
        return self.transposed @ Y - np.multiply.outer(self.column_roots, self.row_roots @ Y)

    _matvec, _rmatvec = _matmat, _rmatmat

    def errors(self, values, standard):
        """Return ‖SᵀS v − λ v‖ / λ for columns in standard coordinates."""
        V = standard * self.column_roots[:, None]
        return np.linalg.norm(self._rmatmat(self._matmat(V)) / values**2 - V, axis=0)


def inverse(values):
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def svds_ca(table, n_axes, tol, solver, blas_threads):
    """Return singular values and both sides' standard coordinates, to a residual of `tol`."""
    with threadpool_limits(blas_threads):
        S = Residuals(table)
        # `svds` squares its tolerance for ARPACK, whose test is then the same as fastca's.
        # PROPACK's basis is never restarted, and its default size is too small for few axes.
        options = (
            {"tol": tol**0.5}
            if solver == "arpack"
            else {"tol": tol**0.5, "maxiter": 300 + 6 * n_axes}
        )
        U, values, Vt = svds(S, n_axes, solver=solver, rng=0, **options)
        rows, columns = U * inverse(S.row_roots)[:, None], Vt.T * inverse(S.column_roots)[:, None]
        return values[::-1], rows[:, ::-1], columns[:, ::-1]
