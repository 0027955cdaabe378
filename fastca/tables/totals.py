"""What totals are called, and the refusal of a data frame that still holds them."""

import re
from itertools import compress

import numpy as np

from fastca.base.errors import quoted
from fastca.tables.table import Table

_WORDS = (
    "total|sum|all|overall|margin|base|gesamt|ergebnis|totaal|totaux|soma|somme|ensemble|razem"
    "|ogółem|celkem|yhteensä|toplam|итого|всего|σ|∑|계|전체|計|计|総数|全体|総和|全国|トータル"
)
_BEFORE = "grand|sub|row|col|column|ins|gesamt|zwischen|[합총소合総總总小累集]"
_ANY_WORD = re.compile(_WORDS)
_TOTAL = re.compile(rf"({_BEFORE})?({_WORDS})(e|es|i|s|t|a|m[ae])?")
# As in "East total", "Total (n=120)" or "男性計". These only nominate a row: its counts decide.
_PERHAPS_TOTAL = re.compile(rf"(?<![a-z]){_TOTAL.pattern}(?![a-z])")


def is_named_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(re.sub(r"[\s_.:：()（）【】*-]", "", label.lower())))


def nominees(labels: np.ndarray | None) -> list[int]:
    """Return the positions of the labels that are blank or have a word for a total in them."""
    if labels is None:
        return []
    texts = [label.lower().replace("\u3000", "") for label in labels.tolist()]
    # The plain words first, which is several times as fast on a large vocabulary.
    hits = compress(range(len(texts)), map(_ANY_WORD.search, texts))
    named = [at for at in hits if _PERHAPS_TOTAL.search(texts[at])]
    return sorted([*named, *np.flatnonzero(labels == "").tolist()])


def check_no_totals(table: Table) -> None:
    """Refuse a first or last row or column that is named like a total and is the others' sum."""
    for side, noun, keyword in (table, "row", "index"), (table.T, "column", "columns"):
        labels = side.row_labels
        if labels is None or len(labels) < 3:
            continue
        for end in 0, -1:
            if _is_total(side, end, labels[end]):
                label = quoted(labels[end])
                raise ValueError(
                    f"The {noun} {label} is the total of the others, and would distort the "
                    f"analysis. Leave it out with .drop({keyword}=[{label}]), or pass "
                    "fastca.Table(frame) to keep it."
                )


def _is_total(table: Table, row: int, label: object) -> bool:
    # Under a MultiIndex, pandas calls its margins ("All", "").
    name = label[0] if isinstance(label, tuple) and label else label
    if not (isinstance(name, str) and is_named_total(name)):
        return False
    chosen = np.zeros(table.shape[0])
    chosen[row] = 1
    stated, added = chosen @ table.counts, (1 - chosen) @ table.counts
    return bool(stated.any()) and np.allclose(stated, added, atol=0)
