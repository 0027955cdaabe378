"""Correspondence analysis by a dense full SVD, sharing no code with the package."""

from types import SimpleNamespace

import numpy as np
import scipy.sparse as sp


def dense_ca(table, *, power=1.0, regularization=0.0, rows=slice(None), columns=slice(None)):
    """Analyse a table without empty margins. `rows` and `columns` index a subset."""
    counts = np.asarray(table.toarray() if sp.issparse(table) else table, dtype=float) ** power
    P = counts / counts.sum()
    r, c = P.sum(axis=1), P.sum(axis=0)
    r_scaling, c_scaling = r + regularization * r.mean(), c + regularization * c.mean()
    S = ((P - np.outer(r, c)) / np.sqrt(np.outer(r_scaling, c_scaling)))[rows][:, columns]
    U, values, Vt = np.linalg.svd(S, full_matrices=False)
    rank = np.count_nonzero(values > 1e-11)

    def side(residuals, vectors, masses, scaling):
        weights = masses**2 / scaling
        standard = vectors[:, :rank] / np.sqrt(weights)[:, None]
        inertias = (residuals**2).sum(axis=1)
        return SimpleNamespace(
            masses=masses,
            weights=weights,
            standard=standard,
            principal=standard * values[:rank],
            contributions=vectors[:, :rank] ** 2,
            inertias=inertias,
            distances=np.sqrt(inertias / weights),
            cos2=(vectors[:, :rank] * values[:rank]) ** 2 / np.maximum(inertias, 1e-300)[:, None],
        )

    return SimpleNamespace(
        S=S,
        singular_values=values[:rank],
        total_inertia=(S**2).sum(),
        rows=side(S, U, r[rows], r_scaling[rows]),
        columns=side(S.T, Vt.T, c[columns], c_scaling[columns]),
    )


def signs_towards(expected, actual):
    """Return, for each axis, the sign that brings `actual` closest to `expected`."""
    return np.sign(np.sum(np.asarray(expected)[:, : actual.shape[1]] * actual, axis=0))


def topic_table(seed, n_rows, n_columns):
    """Return counts with a few well-separated axes and no empty margin."""
    rng = np.random.default_rng(seed)
    profiles = rng.dirichlet(np.full(n_columns, 0.2), 8)
    shares = rng.dirichlet(0.6 * 0.8 ** np.arange(8), n_rows)
    counts = rng.poisson(rng.uniform(20, 200, (n_rows, 1)) * (shares @ profiles))
    diagonal = np.arange(max(n_rows, n_columns))
    counts[diagonal % n_rows, diagonal % n_columns] += 1
    return counts.astype(float)
