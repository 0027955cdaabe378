"""Word vectors in word2vec's text format, which gensim, spaCy and fastText read."""

import re
from collections import Counter
from os import PathLike
from pathlib import Path

import numpy as np

from fastca.storage.atomic import new_file


def write_word2vec(path: str | PathLike[str], words: np.ndarray, vectors: np.ndarray) -> None:
    """Write a line for each word. The format has no quoting, so spaces in a word become "_"."""
    names = [re.sub(r"\s", "_", word) for word in words]
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise ValueError(f"Several words are {name!r} once their spaces are underscores.")
    line = "%s" + " %.7g" * vectors.shape[1] + "\n"
    with new_file(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(names)} {vectors.shape[1]}\n")
        for name, vector in zip(names, vectors, strict=True):
            file.write(line % (name, *vector.tolist()))
