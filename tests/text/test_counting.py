from collections import Counter

import numpy as np
import pandas as pd
import pytest

from fastca.text import Document, Tokenizer, cooccurrence, count_terms, encoding, kernels, windows
from fastca.text.tokenizer import PUNCTUATION_TO_SPACE


@pytest.fixture(scope="module")
def texts():
    rng = np.random.default_rng(0)
    stems = ["the", "Café", "it's", "internationalisation", "ab", "<i>", "x", "7"]
    words = [*stems, *(f"{stem}{n}" for stem in ("w", "longer") for n in range(2500))]
    sizes = rng.integers(0, 60, 300)
    draws = [np.minimum(rng.zipf(1.1, size), rng.integers(1, len(words), size)) for size in sizes]
    return [", ".join(words[i - 1] for i in draw) for draw in draws]


@pytest.fixture(params=["one batch", "many batches"])
def _batching(request, monkeypatch):
    if request.param == "many batches":
        monkeypatch.setattr(encoding, "_BATCH_BYTES", 3000)
        monkeypatch.setattr(windows, "_PAIRS_PER_ROUND", (10, 10))
        monkeypatch.setattr(windows, "_CELLS_PER_BAND", 100)
        monkeypatch.setattr(windows, "_SPOOL_BYTES", 100)


def cells(table, row_labels):
    coo = table.counts.tocoo()
    keys = zip(row_labels[coo.row], table.column_labels[coo.col], strict=True)
    return dict(zip(keys, coo.data, strict=True))


@pytest.mark.usefixtures("_batching")
def test_counts_match_a_plain_count(texts):
    table = count_terms(iter(texts), min_df=1)
    tokenize = Tokenizer()
    expected = Counter((i, term) for i, text in enumerate(texts) for term in tokenize(text))
    assert cells(table, np.arange(len(texts))) == expected
    assert table.shape[0] == len(texts)
    assert list(table.column_labels) == sorted(table.column_labels)


def test_scanner_tells_apart_words_whose_keys_collide_and_outgrows_its_table():
    # Thue-Morse strings collide under every polynomial hash modulo 2**64.
    first = bytes(97 + i.bit_count() % 2 for i in range(2048))
    second = first.translate(bytes.maketrans(b"ab", b"ba"))
    first, second = b"x" * 16 + first, b"x" * 16 + second
    words = [first, second, first, *(b"w%d" % n for n in range(70_000))]
    text = b" ".join([*words, kernels.PADDING])
    found, ids, _ = kernels.factorise_bytes(text, np.array([0, len(text)]), PUNCTUATION_TO_SPACE)
    assert [found[i] for i in ids] == words


@pytest.mark.parametrize(
    ("limits", "terms"),
    [
        ({}, "all half rare twice"),
        ({"min_df": 2}, "all half"),
        ({"min_df": 0.5}, "all half"),
        ({"min_count": 2}, "all half twice"),
        ({"max_df": 0.5}, "half rare twice"),
        ({"max_df": 1}, "rare twice"),
        ({"max_features": 2}, "all half"),
    ],
)
def test_frequency_limits(limits, terms):
    texts = ["all half rare", "all half", "all twice twice", "all"]
    assert list(count_terms(texts, stop_words=None, **limits).column_labels) == terms.split()


def test_missing_texts_keep_their_row_and_label():
    texts = pd.Series(
        ["red wine", None, np.nan, pd.NA, 5, ["wine", "New York"]], index=list("abcdef")
    )
    table = count_terms(texts)
    assert list(table.row_labels) == list("abcdef")
    assert list(table.column_labels) == ["New York", "red", "wine"]
    assert table.counts.sum(axis=1).tolist() == [2, 0, 0, 0, 0, 2]


@pytest.mark.parametrize(
    "texts", [{"a": "red", "b": "wine"}, [Document("red", "a"), Document("wine", "b")]]
)
def test_labels_come_with_the_texts(texts):
    assert cells(count_terms(texts), count_terms(texts).row_labels) == {
        ("a", "red"): 1,
        ("b", "wine"): 1,
    }


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one text", {}, "Put one text in a list"),
        (pd.DataFrame({"text": ["red wine"]}), {}, "Pick its text column"),
        (["red", b"wine"], {}, "Text 1 is bytes"),
        ([("red wine", "group")], {}, "Text 0 is tuple"),
        ({"red", "wine"}, {}, "in order"),
        ([], {}, "no words in 0 texts"),
        (["the of", "1"], {}, "no words in 2 texts"),
        (["red", "wine"], {"min_df": 2}, "Lower min_df"),
        (["red"], {"min_df": 1.5}, "min_df must be"),
        (["red"], {"max_features": 0}, "max_features must be"),
    ],
)
def test_bad_input(texts, options, message):
    with pytest.raises(ValueError, match=message):
        count_terms(texts, **options)


@pytest.mark.usefixtures("_batching")
@pytest.mark.parametrize(
    ("window", "weights", "weight", "min_count"),
    [
        (1, None, lambda d: 1, 1),
        (4, "harmonic", lambda d: 1 / d, 2),
        (70, "linear", lambda d: (71 - d) / 70, 3),
    ],
)
def test_cooccurrence_matches_a_plain_count(texts, window, weights, weight, min_count):
    documents = list(map(Tokenizer(), texts))
    totals = Counter(term for terms in documents for term in terms)
    expected = Counter()
    for terms in ([t for t in terms if totals[t] >= min_count] for terms in documents):
        for i, left in enumerate(terms):
            for distance, right in enumerate(terms[i + 1 : i + 1 + window], 1):
                expected[left, right] += weight(distance)
                expected[right, left] += weight(distance)
    table = cooccurrence(iter(texts), window, weights=weights, min_count=min_count)
    found = cells(table, table.row_labels)
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[pair] for pair in expected], list(expected.values()))
    assert table.counts.has_canonical_format


def test_windows_never_cross_documents():
    assert cooccurrence(["red", "wine", "", "red"]).counts.nnz == 0


@pytest.mark.parametrize(
    "options", [{"window": 0}, {"window": 2.5}, {"window": 10**9}, {"weights": "x"}]
)
def test_bad_windows(options):
    with pytest.raises(ValueError, match="must be"):
        cooccurrence(["red wine"], **options)


def test_worker_processes_give_the_same_counts(monkeypatch):
    pytest.importorskip("fugashi")
    monkeypatch.setattr(encoding, "_CHARACTERS_PER_TASK", 100)
    texts = [f"猫が図書館で本を読んだ w{n % 7}" if n % 3 else "" for n in range(60)]
    alone, shared = (count_terms(iter(texts), n_jobs=n_jobs) for n_jobs in (1, 2))
    assert cells(alone, np.arange(60)) == cells(shared, np.arange(60))
    assert shared.counts.sum() == 40 * 5
