import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import poisson, spearmanr
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fastca
from fastca import CA, TextCA
from fastca.text import Document, cooccurrence, count_terms
from fastca.text.damping import damp
from tests.text.corpora import TOPICS, noise_texts, topical_texts

TEXTS, GROUPS = topical_texts()
MODES = {
    "documents": ({}, None),
    "plain root": ({"power": 0.5, "coordinates": "standard"}, None),
    "groups": ({}, GROUPS),
    "coloured": ({"aggregate": False}, GROUPS),
    "words": ({"window": 3, "window_weights": "harmonic"}, None),
}


@pytest.fixture(scope="module", params=MODES)
def model(request):
    options, groups = MODES[request.param]
    return TextCA(**options).fit(iter(TEXTS), groups=groups)


def assert_same_analysis(model, expected):
    assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-9)
    assert_allclose(model.rows_.principal, expected.rows_.principal, atol=1e-8)
    assert_allclose(model.columns_.principal, expected.columns_.principal, atol=1e-8)
    assert model.total_inertia_ == pytest.approx(expected.total_inertia_)


def test_given_settings_mean_what_they_do_in_ca():
    settings = {"power": 0.7, "regularization": 1.5}
    assert_same_analysis(TextCA(**settings).fit(TEXTS), CA(**settings).fit(count_terms(TEXTS)))


def test_groups_get_textbook_ca_with_documents_as_supplementary_points():
    model = TextCA().fit(TEXTS, groups=GROUPS)
    counts = pd.DataFrame(count_terms(TEXTS).counts.toarray())
    assert_same_analysis(model, CA().fit(counts.groupby(GROUPS).sum()))
    assert list(model.rows_.labels) == list(TOPICS)
    assert not model.documents_.active.any()
    is_sea = np.array(GROUPS) == "sea"
    weights = model.documents_.known_words * is_sea
    centre = np.average(model.documents_.principal, axis=0, weights=weights)
    assert_allclose(centre, model.rows_.principal[1], atol=1e-10)


def test_window_analyses_cooccurrences():
    expected = CA(power=0.5, regularization=1).fit(cooccurrence(TEXTS, 2))
    assert_same_analysis(TextCA(window=2).fit(TEXTS), expected)


def test_table_and_ca_repeat_the_fit(model):
    assert_same_analysis(model, clone(model.ca_).fit(model.table_))


def test_fitted_texts_and_columns_project_onto_themselves(model):
    expected = getattr(model.documents_, model.coordinates)
    assert_allclose(model.transform(TEXTS), expected, atol=1e-8)
    assert_allclose(model.project_rows(TEXTS[5:6]).cos2, model.documents_.cos2[5:6], atol=1e-8)
    assert_allclose(model.transform(model.counts_), expected, atol=1e-8)
    assert_allclose(clone(model).fit_transform(TEXTS, groups=model.groups_), expected, atol=1e-8)
    table = model.counts_ if model.unit_ == "documents" else model.table_
    projected = model.project_columns(table.counts[:, :4])
    assert_allclose(projected.principal, model.columns_.principal[:4], atol=1e-8)


def test_new_texts_count_their_known_words(model):
    points = model.project_rows({"a": "An apple, APPLE and a zebra", "b": "zebra", "c": None})
    frame = points.to_frame()
    assert frame["known_words"].to_dict() == {"a": 2, "b": 0, "c": 0}
    assert frame["unknown_words"].tolist() == [1, 1, 0]
    assert points.empty.tolist() == [False, True, True]
    with pytest.warns(UserWarning, match="No known words in 1 text"):
        assert not model.transform(["zebra"]).any()


def test_documents_that_lose_their_words_keep_their_row():
    with pytest.warns(UserWarning, match="2 empty rows"):
        model = TextCA().fit(["the of", *TEXTS, None])
    assert np.flatnonzero(model.rows_.empty).tolist() == [0, len(TEXTS) + 1]
    assert_allclose(model.rows_.principal[1:-1], TextCA().fit_transform(TEXTS), atol=1e-8)


def test_documents_without_a_group_are_projected_only():
    extra = [
        Document("apple apple", "x", np.nan),
        Document("ship", "y", " "),
        Document("", "z", "sea"),
    ]
    model = TextCA(min_df=1).fit([*map(Document, TEXTS, range(90), GROUPS), *extra])
    assert_same_analysis(model, TextCA(min_df=1).fit(TEXTS, groups=GROUPS))
    assert model.documents_.empty[-3:].tolist() == [False, False, True]
    assert "No group is given for 2 documents" in str(model.summary())
    assert "No known words in 1 text ('z')" in str(model.summary())


def test_groups_that_look_alike_are_pointed_out():
    (note,) = TextCA().fit(TEXTS, groups=["Ｓｅａ.", *GROUPS[1:]]).notes_
    assert note.endswith("look alike: 'sea', 'Ｓｅａ.'.")


def test_a_categorical_keeps_its_order():
    groups = pd.Series(GROUPS, dtype=pd.CategoricalDtype(["tools", "unused", "sea", "fruit"]))
    assert list(TextCA().fit(TEXTS, groups=groups).rows_.labels) == ["tools", "sea", "fruit"]


def test_no_axis_of_noise_follows_document_length():
    texts = noise_texts(800, 600)

    def dependence(**options):
        points = TextCA(10, **options).fit(texts).documents_
        return max(abs(spearmanr(axis, points.known_words)[0]) for axis in points.principal.T)

    assert dependence(power=0.5) > 0.5
    assert dependence() < 0.15


def test_damping_is_the_root_over_its_poisson_expectation():
    counts, term_counts = np.array([[1, 0, 7, 400]]), np.array([1, 5, 100, 900])
    means, x = counts.sum() * term_counts / term_counts.sum(), np.arange(1000)
    expected = np.sqrt(counts) * means / (poisson.pmf(x, means[:, None]) @ np.sqrt(x))
    expected *= np.sqrt(counts).sum() / expected.sum()
    assert_allclose(damp(sparse.csr_array(counts), term_counts).toarray(), expected, rtol=2e-3)


def test_summary_states_the_settings():
    summary = " ".join(
        str(TextCA(extra_stop_words=["day"], max_df=0.9).fit(TEXTS).summary()).split()
    )
    assert "90 documents × 31 terms" in summary
    assert "power=0.5 (corrected for document length), regularization=2" in summary
    assert "min_df=2, min_count=2, max_df=81" in summary
    assert "Language: English; stop words: built-in and 1 of your own" in summary
    assert "power=1, regularization=0" in str(TextCA().fit(TEXTS, groups=GROUPS).summary())


def test_mixed_corpus_shares_its_latin_words():
    pytest.importorskip("fugashi")
    model = TextCA().fit(["Ｐｙｔｈｏｎで猫を描く", "猫と犬", "python draws cats", "cats and dogs"])
    assert model.counts_.counts[:, [list(model.columns_.labels).index("python")]].sum() == 2
    assert "Japanese (noun, verb, adjective) in 2 texts, otherwise" in str(model.summary())
    assert "python" in model.nearest_words("描いた", 9)["word"].tolist()


def test_pipeline_and_pickle():
    pipeline = make_pipeline(TextCA(), LogisticRegression()).set_output(transform="pandas")
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(pd.Series(TEXTS), GROUPS)))
    assert pipeline.score(*topical_texts(seed=1)) > 0.95


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"groups": ["a"] * 90}, "a single group, 'a'"),
        ({}, {"groups": [None] * 90}, "no group"),
        ({}, {"groups": GROUPS[1:]}, "length 89, but there are 90 texts"),
        ({}, {"groups": "topic"}, "groups must list"),
        ({}, {"groups": [[g] for g in GROUPS]}, "one name or number"),
        ({}, {"labels": ["a"]}, "labels has length 1"),
        ({}, {"texts": pd.Series(TEXTS), "groups": pd.Series(GROUPS)[::-1]}, "another order"),
        ({}, {"texts": ["red wine", "the"], "groups": ["a", "b"]}, "words were found in a single"),
        ({}, {"texts": ["red wine"]}, "Split it into paragraphs"),
        ({}, {"texts": ["red", "red"]}, "at least two terms"),
        ({"window": 2}, {"texts": ["red", "wine"]}, "no window holds a pair"),
        ({"window_weights": "linear"}, {}, "window must be given"),
        ({"power": "root"}, {}, "power must be"),
    ],
)
def test_bad_input_leaves_the_model_unfitted(options, arguments, message):
    model = TextCA(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(**{"texts": TEXTS, **arguments})
    with pytest.raises(NotFittedError):
        model.transform(TEXTS)


def test_describe_axis_finds_topics_and_passes_over_stubs():
    stubs = " ".join(TOPICS.values()).split()
    model = TextCA(aggregate=False).fit([*stubs, *TEXTS, *TEXTS], groups=[None] * 24 + GROUPS * 2)
    description = model.describe_axis(1, n_words=5, n_documents=4)
    for pole, sign in (("positive", 1), ("negative", -1)):
        words = description.words[description.words["pole"] == pole]
        documents = description.documents[description.documents["pole"] == pole]
        assert (sign * words["coordinate"] > 0).all()
        assert words["contribution"].is_monotonic_decreasing
        assert words["word"].iloc[0] in " ".join(TOPICS[g] for g in documents["group"])
        assert documents["snippet"].nunique() == 4
        for row in documents.itertuples():
            text = TEXTS[(row.document - 24) % 90]
            assert row.document >= 24
            assert text.startswith(row.snippet.removesuffix("…"))
            assert row.words.split(", ")[0] in set(text.split()) & set(TOPICS[row.group].split())
    assert description.words["word"].iloc[0] in str(description)
    with pytest.raises(ValueError, match="axis must be from 1 to 2"):
        model.describe_axis(0)


def test_snippets_lose_markup_and_stay_text():
    head = f"<html><style>{'p {color: red} ' * 50}</style>"
    model = TextCA().fit([f"{head}<p>1 &lt; 2\x1b {text}</p>" for text in TEXTS])
    description = model.describe_axis(1)
    assert description.documents["snippet"].str.startswith("1 < 2").all()
    assert "1 &lt; 2" in description._repr_html_()
    assert "\x1b" not in str(description)


def test_neighbours(model):
    words = model.nearest_words("Apple", 5)
    assert set(words["word"]) <= set(TOPICS["fruit"].split()) - {"apple"}
    assert words["similarity"].is_monotonic_decreasing
    documents = model.nearest_documents(1, 5)["document"]
    assert 1 not in documents.tolist()
    assert {GROUPS[i] for i in documents} == {"sea"}
    assert model.nearest_documents(text=TEXTS[7], n=1)["document"].item() == 7
    with pytest.raises(ValueError, match="'zebra' has no place"):
        model.nearest_words("zebra")
    with pytest.raises(ValueError, match="no known words"):
        model.nearest_documents(text="zebra")


def test_word2vec(tmp_path):
    model = TextCA().fit([["New York", *text.split()] for text in TEXTS])
    model.save_word2vec(tmp_path / "vectors.txt")
    header, *lines = (tmp_path / "vectors.txt").read_text().splitlines()
    assert header == "33 2"
    assert lines[0].startswith("New_York ")
    assert_allclose(np.loadtxt(lines, usecols=(1, 2)), model.columns_.standard, rtol=1e-6)


def test_saved_model_projects_alike_and_holds_no_text(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = fastca.load(tmp_path / "model")
    assert_allclose(loaded.transform(TEXTS), model.transform(TEXTS), atol=1e-12)
    assert str(loaded.summary()) == str(model.summary())
    pd.testing.assert_frame_equal(loaded.describe_axis(1).words, model.describe_axis(1).words)
    with pytest.raises(AttributeError, match="with_documents=True"):
        _ = loaded.counts_

    model.save(tmp_path / "whole", with_documents=True)
    assert str(fastca.load(tmp_path / "whole").describe_axis(1)) == str(model.describe_axis(1))
    for name in ("model", "whole"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert (TEXTS[0][:30].encode() in content) == (name == "whole")


def test_tokeniser_settings_are_those_of_the_fit(tmp_path):
    model = TextCA(stop_words=["day"]).fit([f"the {text}" for text in TEXTS])
    model.set_params(stop_words=["apple"]).save(tmp_path / "model")
    points = fastca.load(tmp_path / "model").project_rows(["the apple day"])
    assert (points.known_words[0], points.unknown_words[0]) == (2, 0)


def test_own_tokenizer_must_be_given_again(tmp_path):
    def shout(text):
        return text.upper().split()

    model = TextCA(tokenizer=shout).fit(TEXTS)
    model.save(tmp_path / "model")
    loaded, expected = fastca.load(tmp_path / "model"), model.transform(["apple"])
    with pytest.raises(ValueError, match=r"set_params\(tokenizer="):
        loaded.transform(["apple"])
    assert_allclose(loaded.transform([["APPLE"]]), expected)
    assert_allclose(loaded.set_params(tokenizer=shout).transform(["apple"]), expected)
