"""Seeded document × term tables of any size, with Zipf words, topics and skewed lengths.

python -m benchmarks.generate table.npz --nonzeros 100e6
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse as sp

N_TOPICS = 200
MEAN_LENGTH = 80
BLOCK_ROWS = 20_000


def text_like_block(n_rows, n_columns, *, seed=0, block=0, mean_length=MEAN_LENGTH):
    """Return one block of documents. Blocks of one seed share their topics and vocabulary.

    A word's rank follows Zipf's law. Part of each document ranks the vocabulary in the order of
    one of its two topics, and the rest in the common order.
    """
    shared = np.random.default_rng([seed, n_columns])
    column_of_rank = shared.permutation(n_columns).astype(np.int32)
    offsets = shared.integers(n_columns // 100, n_columns, N_TOPICS)
    strides = shared.integers(1, n_columns, N_TOPICS)
    focus = shared.uniform(0.2, 0.8, N_TOPICS)
    popularity = 1 / np.arange(5, N_TOPICS + 5)

    rng = np.random.default_rng([seed, n_columns, block + 1])
    lengths = 1 + rng.lognormal(np.log(mean_length) - 0.5, 1.0, n_rows).astype(np.int64)
    n_words = int(lengths.sum())
    main, second = (
        np.repeat(rng.choice(N_TOPICS, n_rows, p=popularity / popularity.sum()), lengths)
        for _ in range(2)
    )
    topics = np.where(rng.random(n_words, np.float32) < 0.75, main, second)
    ranks = (3 * ((n_columns / 3 + 1) ** rng.random(n_words) - 1)).astype(np.int64)
    topical = rng.random(n_words, np.float32) < focus[topics]
    ranks = np.where(topical, offsets[topics] + ranks * strides[topics], ranks) % n_columns
    indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    words = np.ones(n_words, np.int32), column_of_rank[ranks], indptr
    table = sp.csr_array(words, shape=(n_rows, n_columns))
    table.sum_duplicates()
    return table


def text_like(n_rows, n_columns, *, seed=0, mean_length=MEAN_LENGTH):
    """Return an int32 CSR table. The result does not depend on the number of cores."""

    def block(first):
        size = min(BLOCK_ROWS, n_rows - first)
        return text_like_block(
            size, n_columns, seed=seed, block=first // BLOCK_ROWS, mean_length=mean_length
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sp.vstack(list(pool.map(block, range(0, n_rows, BLOCK_ROWS))), format="csr")


def shape_for(nonzeros):
    """Return a shape with about this many nonzeros, and a vocabulary that grows by Heaps' law."""
    n_columns = int(12 * nonzeros**0.5)
    per_row = text_like_block(2_000, n_columns).nnz / 2_000
    return int(nonzeros / per_row), n_columns


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    parser.add_argument("--nonzeros", type=float, default=1e7)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sp.save_npz(
        options.path, text_like(*shape_for(options.nonzeros), seed=options.seed), compressed=False
    )
