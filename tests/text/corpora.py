"""Seeded corpora with known topics."""

import numpy as np

TOPICS = {
    "fruit": "apple pear plum grape melon peach cherry lemon",
    "sea": "wave tide ship sail harbour anchor shore gull",
    "tools": "hammer nail saw drill wrench screw bolt chisel",
}
COMMON = "day time good people thing way year place"


def topical_texts(n=90, seed=0):
    """Return texts and their topics. Half of a text's words are its topic's."""
    rng = np.random.default_rng(seed)
    groups = [list(TOPICS)[i % len(TOPICS)] for i in range(n)]
    pools = {group: f"{words} {COMMON}".split() for group, words in TOPICS.items()}
    return [" ".join(rng.choice(pools[g], rng.integers(8, 30))) for g in groups], groups


def noise_texts(n, n_terms, seed=0):
    """Return texts of very unequal lengths, whose words all follow one Zipf law."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, n_terms + 1)
    lengths = rng.lognormal(4.5, 1, n).astype(int) + 2
    words = np.array([f"w{rank}" for rank in range(n_terms)])
    tokens = rng.choice(words, lengths.sum(), p=shares / shares.sum())
    return [" ".join(text) for text in np.split(tokens, np.cumsum(lengths)[:-1])]
