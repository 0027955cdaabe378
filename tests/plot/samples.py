"""Invented tables, and ways to read back what a plot shows."""

from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp

DRINKS = pd.DataFrame(
    [[60, 20, 8, 12], [22, 55, 14, 9], [10, 18, 50, 25], [15, 9, 21, 48], [30, 31, 28, 5]],
    index=["north", "south", "east", "west", "centre"],
    columns=["tea", "coffee", "juice", "water"],
)

AWKWARD_LABELS = [
    "$5-$10",
    r"$\frac{$",
    "_hidden",
    "<b>bold</b> &amp; more",
    "</script><script>window.injected=1</script>",
    '<img src=x onerror="window.injected=1">',
    "%{x} {{ 7 * 7 }}",
    "東京都・２０代",
    "two\nlines",
]


def random_table(n_rows, n_columns, seed=0):
    """Return labelled counts with a few strong axes."""
    random = np.random.default_rng(seed)
    affinity = random.normal(size=(n_rows, 3)) @ random.normal(size=(3, n_columns))
    counts = random.poisson(8 * np.exp(0.3 * affinity)) + 1
    rows, columns = [f"row {i}" for i in range(n_rows)], [f"列{j}" for j in range(n_columns)]
    return pd.DataFrame(counts, index=rows, columns=columns)


def awkward_table():
    return random_table(len(AWKWARD_LABELS), 4).set_axis(AWKWARD_LABELS)


def table_with_outlier():
    """Return a table whose row and column "odd" lie far from all others."""
    table = random_table(20, 10) * 10
    table["odd"] = 0
    table.loc["odd"] = [1] * 10 + [12]
    table.iloc[0, -1] = 1
    return table


def topic_table(n_rows, n_columns=200, n_topics=4, length=8):
    """Return sparse documents × words, and each document's topic."""
    random = np.random.default_rng(0)
    topics = random.integers(n_topics, size=n_rows)
    words = random.integers(n_columns, size=(n_rows, length))
    on_topic = words - words % n_topics + topics[:, None]
    words = np.where(random.random(words.shape) < 0.6, on_topic, words)
    layout = np.ones(words.size), words.ravel(), np.arange(n_rows + 1) * length
    return sp.csr_array(layout, shape=(n_rows, n_columns)), topics


def drawn(ax):
    ax.figure.canvas.draw()
    return ax


def artists(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def shown_labels(ax):
    return {text.get_text(): text for text in artists(drawn(ax), "label") if text.get_visible()}


def caption(ax):
    return " ".join(" ".join(text.get_text().split()) for text in artists(ax, "caption"))


def legend_names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def boxes_when_saved(ax, **options):
    """Return the extents of the visible labels, as the renderer of a saved file had them."""
    boxes = []

    def record(event):
        texts = (text for text in artists(ax, "label") if text.get_visible())
        boxes[:] = [text.get_window_extent(event.renderer) for text in texts]

    connection = ax.figure.canvas.mpl_connect("draw_event", record)
    ax.figure.savefig(BytesIO(), **options)
    ax.figure.canvas.mpl_disconnect(connection)
    return boxes


def overlapping_pairs(boxes):
    return sum(a.overlaps(b) for a, b in combinations(boxes, 2))
