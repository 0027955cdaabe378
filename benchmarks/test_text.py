"""Text: the quality of the default axes, and speed from raw text."""

import gzip
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from benchmarks.generate import text_like
from benchmarks.timing import beside, peak_bytes
from fastca import CA, TextCA
from fastca.io import read_documents
from fastca.text import ENGLISH_STOP_WORDS, cooccurrence, count_terms
from tests.shared import shared_path

pytestmark = pytest.mark.filterwarnings("ignore:The table has .* empty")

LABELLED = ["texts/foldoc", "texts/aozora_small", "foldoc", "aozora_small", "linuxdoc_para"]
N_DOCUMENTS = 100_000


def as_tokens(counts):
    """Return each row of a table as a list of tokens."""
    words = np.array([f"w{column}" for column in range(counts.shape[1])], object)
    tokens = words[np.repeat(counts.indices, counts.data)]
    return [row.tolist() for row in np.split(tokens, np.cumsum(counts.sum(axis=1))[:-1])]


@cache
def labelled(name):
    """Return a corpus's counts and labels. Raw texts are counted with the defaults."""
    if name.startswith("texts/"):
        corpus = list(read_documents(shared_path(f"{name}.jsonl.gz"), group="group"))
        return count_terms(corpus).counts, np.array([document.group for document in corpus])
    with gzip.open(shared_path(f"tables/{name}.groups.txt.gz"), "rt") as lines:
        labels = np.array(lines.read().splitlines())
    return sparse.csr_array(sparse.load_npz(shared_path(f"tables/{name}.npz"))), labels


def neighbour_accuracy(coordinates, labels, n_neighbours=10, most=20_000):
    """Leave-one-out accuracy of a vote among cosine neighbours, in a seeded sample of rows."""
    sample = np.random.default_rng(0).permutation(len(labels))[:most]
    points = normalize(coordinates[sample]).astype(np.float32)
    classes = np.unique(labels[sample], return_inverse=True)[1]
    votes = []
    for rows in np.array_split(np.arange(len(points)), 40):
        distances = points[rows] @ -points.T
        distances[np.arange(len(rows)), rows] = np.inf
        nearest = np.argpartition(distances, n_neighbours)[:, :n_neighbours]
        votes += [np.bincount(neighbours).argmax() for neighbours in classes[nearest]]
    return float(np.mean(votes == classes))


def accuracies(name, methods):
    counts, labels = labelled(name)
    scored = counts.sum(axis=1) > 0
    return {
        method: round(neighbour_accuracy(embed(counts)[scored], labels[scored]), 3)
        for method, embed in methods.items()
    }


def text_ca(**settings):
    return lambda counts: TextCA(20, min_df=1, **settings).fit_transform(as_tokens(counts))


def tfidf_svd(n_axes):
    svd = TruncatedSVD(n_axes, algorithm="arpack", random_state=0)
    return make_pipeline(TfidfTransformer(), svd)


def test_quality(benchmark):
    methods = {
        "default": text_ca(),
        "textbook": CA(20).fit_transform,
        "tfidf": tfidf_svd(20).fit_transform,
    }
    scores = benchmark.pedantic(lambda: {name: accuracies(name, methods) for name in LABELLED})
    benchmark.extra_info.update(scores)
    assert all(score["default"] > score["textbook"] for score in scores.values()), scores
    assert sum(score["default"] - score["tfidf"] for score in scores.values()) > 0, scores


def test_other_settings(benchmark):
    """No other setting beats the defaults by more than half a point on average."""
    methods = {"default": text_ca()}
    methods |= {f"t={t}": text_ca(regularization=t) for t in (0, 1, 5)}
    methods |= {f"p={p}": text_ca(power=p) for p in (0.5, 1)}
    scores = benchmark.pedantic(lambda: {name: accuracies(name, methods) for name in LABELLED})
    benchmark.extra_info.update(scores)
    means = {method: np.mean([score[method] for score in scores.values()]) for method in methods}
    assert means["default"] > max(means.values()) - 0.005, means


@pytest.mark.parametrize("name", LABELLED)
def test_words_behind_the_first_plane(benchmark, name):
    tokens = as_tokens(labelled(name)[0])

    def effective_words(**settings):
        axes = TextCA(min_df=1, **settings).fit(tokens).axes_frame()
        return axes["effective_columns"].round().tolist()

    found, textbook = (
        benchmark.pedantic(effective_words),
        effective_words(power=1, regularization=0),
    )
    benchmark.extra_info.update(
        default=found, textbook=textbook, t1=effective_words(regularization=1)
    )
    assert min(found) > min(textbook)


def whole_works():
    """Return the Japanese passages joined into works, of very unequal lengths."""
    ids = [
        d.label.split("#")[0] for d in read_documents(shared_path("texts/aozora_small.jsonl.gz"))
    ]
    works = np.unique(ids, return_inverse=True)[1]
    joining = sparse.csr_array((np.ones(len(ids), int), (works, np.arange(len(ids)))))
    return joining @ labelled("aozora_small")[0]


@pytest.mark.parametrize("name", ["foldoc", "aozora_small", "linuxdoc_para", "whole works"])
def test_shuffled_corpus_has_no_length_axis(benchmark, name):
    counts = whole_works() if name == "whole works" else labelled(name)[0]
    lengths = counts.sum(axis=1)
    lengths = lengths[lengths > 0]
    tokens = np.random.default_rng(0).permutation(np.repeat(counts.indices, counts.data))
    ones = np.ones_like(tokens), tokens, np.cumsum([0, *lengths])
    shuffled = sparse.csr_array(ones, (len(lengths), counts.shape[1]))

    def dependence(**settings):
        axes = text_ca(**settings)(shuffled).T
        return round(max(abs(spearmanr(axis, lengths)[0]) for axis in axes), 3)

    found = benchmark.pedantic(dependence)
    benchmark.extra_info.update(default=found, plain_root=dependence(power=0.5))
    assert found < max(0.05, 3.5 / np.sqrt(len(lengths)))


@cache
def english(name):
    """Return 100,000 texts: generated, or each joined from the halves of two FOLDOC entries."""
    rng = np.random.default_rng(0)
    if name == "foldoc":
        entries = [d.text.split() for d in read_documents(shared_path("texts/foldoc.jsonl.gz"))]
        pairs = (
            (entries[i], entries[j]) for i, j in rng.integers(len(entries), size=(N_DOCUMENTS, 2))
        )
        return [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs]
    counts = text_like(N_DOCUMENTS, 50_000, mean_length=50)
    letters = rng.integers(ord("a"), ord("z") + 1, (counts.shape[1], 11), np.uint8)
    words = np.array([bytes(row[: rng.integers(4, 12)]).decode() for row in letters], object)
    glue = np.array([" ", " ", ", ", ". The ", " the ", " of ", " and ", " in a ", " is "], object)
    tokens = words[np.repeat(counts.indices, counts.data)]
    tokens += rng.choice(glue, len(tokens))
    texts = np.split(tokens, np.cumsum(counts.sum(axis=1))[:-1])
    return ["".join(rng.permutation(text)) for text in texts]


@pytest.mark.parametrize("name", ["generated", "foldoc"])
def test_raw_text_to_model(benchmark, name):
    texts = english(name)
    # The peer drops the same stop words, and numbers, so that its table is no larger than ours.
    stop_words = [word for word in ENGLISH_STOP_WORDS if "'" not in word]
    peer = make_pipeline(
        CountVectorizer(stop_words=stop_words, token_pattern=r"\b[^\W\d]\w+", min_df=5),
        tfidf_svd(50),
    )
    TextCA(50).fit(texts[:30_000])  # compiles
    model, _ = beside(benchmark, lambda: TextCA(50).fit(texts), lambda: peer.fit(texts))
    assert model.n_components_ == 50
    assert model.solver_residuals_.max() <= model.tol
    assert len(model.columns_) == pytest.approx(len(peer[0].vocabulary_), rel=0.05)
    assert benchmark.extra_info["speedup"] >= 2


@pytest.mark.parametrize("name", ["generated", "foldoc"])
def test_cooccurrence_from_raw_text(benchmark, name):
    texts = english(name)
    table = benchmark.pedantic(cooccurrence, (texts, 5), rounds=3, warmup_rounds=1)
    lengths = count_terms(texts, min_count=5).counts.sum(axis=1)
    pairs = sum(np.maximum(lengths - distance, 0).sum() for distance in range(1, 6))
    assert table.counts.sum() == 2 * pairs
    n_tokens = sum(len(text.split()) for text in texts)
    speed = n_tokens / benchmark.stats["min"]
    benchmark.extra_info.update(
        tokens=n_tokens, kept=int(lengths.sum()), nonzeros=table.counts.nnz, tokens_per_second=speed
    )
    assert speed >= 5e6


def test_cooccurrence_memory_follows_the_result(benchmark):
    texts = english("generated")[:10_000]

    def peak(repeats):
        stream = (text for _ in range(repeats) for text in texts)
        return peak_bytes(lambda: cooccurrence(stream, min_count=1))

    # Both corpora fill the fixed buffer of ten million tokens.
    small, large = benchmark.pedantic(lambda: (peak(25), peak(60)))
    benchmark.extra_info.update(peak_bytes=small, peak_bytes_at_2_4_times_the_text=large)
    assert large < 1.25 * small
