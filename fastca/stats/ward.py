"""Ward's hierarchy of weighted points. SciPy's and scikit-learn's take no weights."""

import numpy as np


def ward(points: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs joined, cheapest first, and the inertia that each join costs.

    Points are numbered from 0, and step s makes cluster n + s. Following nearest neighbours until
    two choose each other finds every join in quadratic time.
    """
    n = len(points)
    centres, masses, names = np.array(points.T, order="C"), masses.copy(), np.arange(n)
    merges, costs = np.empty((n - 1, 2), dtype=np.int64), np.empty(n - 1)
    # Rounding may make a join look cheaper than one inside it, but it must sort after that.
    floors = np.zeros(n)
    chain: list[int] = []
    for step in range(n - 1):
        last = n - 1 - step
        chain = chain or [0]
        while True:
            tip, alive = chain[-1], slice(last + 1)
            gaps = centres[:, alive] - centres[:, tip, None]
            to_tip = np.einsum("ij,ij->j", gaps, gaps) / (1 / masses[alive] + 1 / masses[tip])
            to_tip[tip] = np.inf
            nearest = int(to_tip.argmin())
            if len(chain) > 1 and (to_tip[chain[-2]] <= to_tip[nearest] or nearest in chain):
                break
            chain.append(nearest)
        pair = [chain.pop(), chain.pop()]
        kept, freed = sorted(pair)
        merges[step], costs[step] = names[pair], max(to_tip[pair[1]], floors[pair].max())
        centres[:, kept] = centres[:, pair] @ masses[pair] / masses[pair].sum()
        masses[kept], names[kept], floors[kept] = masses[pair].sum(), n + step, costs[step]
        for values in (centres.T, masses, names, floors):
            values[freed] = values[last]
        chain = [freed if link == last else link for link in chain]

    order = np.argsort(costs, kind="stable")
    renamed = np.concatenate([np.arange(n), n + np.argsort(order)])
    return np.sort(renamed[merges[order]], axis=1), costs[order]


def cut(merges: np.ndarray, n_clusters: int) -> np.ndarray:
    """Return a number for each point, shared by those that are joined at this many clusters."""
    n = len(merges) + 1
    roots = np.arange(2 * n - 1)
    for step in reversed(range(n - n_clusters)):
        roots[merges[step]] = roots[n + step]
    return roots[:n]
