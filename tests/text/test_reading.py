"""Statistics, the map and the report of a text model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastca
from fastca import TextCA, stats
from tests.text.corpora import TOPICS, noise_texts, topical_texts

TEXTS, GROUPS = topical_texts()
MODES = {"groups": {}, "documents": {"aggregate": False}, "words": {"window": 3}}


@pytest.fixture(scope="module", params=MODES)
def model(request):
    return TextCA(**MODES[request.param]).fit(TEXTS, groups=GROUPS)


@pytest.fixture
def plot():
    pytest.importorskip("matplotlib").use("agg")
    yield fastca.plot
    pytest.importorskip("matplotlib.pyplot").close("all")


def panel_text(ax):
    (panel,) = [artist for artist in ax.artists if artist.get_gid() == "groups"]
    return " ".join(t.get_text() for t in panel.findobj(lambda a: type(a).__name__ == "Text"))


def test_groups_have_their_topics_words(model):
    groups = stats.text_groups(model).set_index("group")
    assert groups["keywords"].map(set).to_dict() == {g: set(w.split()) for g, w in TOPICS.items()}
    assert groups["documents"].tolist() == [30, 30, 30]
    assert groups["words"].sum() == sum(len(text.split()) for text in TEXTS)
    assert_allclose(groups["cos2"], model.group_points_.cos2.sum(axis=1))
    leading = dict(zip(model.columns_.labels, model.word_groups_, strict=True))
    assert all(leading[word] == group for group in TOPICS for word in TOPICS[group].split())


def test_a_group_lies_at_the_mean_of_its_documents(model):
    weights = model.documents_.masses * (np.array(GROUPS) == "sea")
    mean = np.average(model.documents_.principal, axis=0, weights=weights)
    assert_allclose(model.group_points_.principal[1], mean, atol=1e-9)


def test_shuffled_groups_have_no_keywords(model):
    shuffles = [np.random.default_rng(seed).permutation(GROUPS) for seed in range(10)]
    assert sum(len(stats.text_keywords(model, groups)) > 0 for groups in shuffles) <= 1


@pytest.mark.parametrize("aggregate", [True, False])
def test_stability_tells_topics_from_noise(aggregate):
    texts, groups = topical_texts(450)
    model = TextCA(5, aggregate=aggregate).fit(texts, groups=groups)
    assert stats.text_stability(model, 2, n_resamples=3)["stable"].tolist() == [True, True]
    assert model.ca_.n_components_ == model.n_components_
    noise = TextCA(aggregate=aggregate).fit(noise_texts(90, 200), groups=GROUPS)
    assert not stats.text_stability(noise, n_resamples=3)["stable"].any()


def test_clusters_find_the_topics():
    clusters = stats.text_clusters(TextCA().fit(TEXTS), 3)
    assert pd.crosstab(clusters.assignments.to_numpy(), np.array(GROUPS)).max().sum() >= 88
    assert clusters.to_frame()["keywords"][0][0] in TOPICS["fruit"]


def test_statistics_of_groups_need_groups():
    with pytest.raises(ValueError, match="Pass groups= to fit"):
        stats.text_keywords(TextCA().fit(TEXTS))


def test_map_lists_groups_and_shares_out_labels(model, plot):
    ax = plot.text_map(model, labels=12, ellipses=model.unit_ != "words")
    ax.figure.canvas.draw()
    text = panel_text(ax)
    assert all(word in text for words in TOPICS.values() for word in words.split())
    assert f"30 texts, {model.group_points_.cos2[0].sum():.0%} shown" in text
    labels = {
        t.get_text() for t in ax.findobj(lambda a: hasattr(a, "get_fontsize")) if t.get_visible()
    }
    assert labels >= set(TOPICS)
    assert [len(labels & set(words.split())) for words in TOPICS.values()] == [4, 4, 4]
    assert ax.figure.bbox.x1 >= ax.get_tightbbox().x1


def test_map_with_two_groups_or_very_many(plot):
    two = TextCA().fit(TEXTS, groups=[r"$\sea$" if g == "sea" else "陸" for g in GROUPS])
    ax = plot.text_map(two)
    ax.figure.canvas.draw()
    assert r"$\sea$" in panel_text(ax)
    text = panel_text(plot.text_map(TextCA().fit(TEXTS, groups=np.arange(90) % 45)))
    assert "25 other groups in grey" in text
    assert "no significant keywords" in text


def test_report(model, tmp_path):
    pytest.importorskip("plotly")
    page = fastca.report.render(model)
    headings = ["Groups", "Keywords", "Typical documents", "Clusters"]
    assert all(f"<h2>{heading}</h2>" in page for heading in headings)
    assert ("<td>stable</td>" in page) == (model.unit_ != "words")
    snippet = model.describe_axis(1).documents["snippet"][0]
    assert snippet in page
    model.save(tmp_path / "model")
    page = fastca.report.render(fastca.load(tmp_path / "model"))
    assert "<h2>Groups</h2>" in page
    assert snippet not in page


def test_report_on_three_documents_keeps_their_text_as_text():
    pytest.importorskip("plotly")
    model = TextCA().fit(["red wine <3 &c", "white wine", "white tea"], labels=["<i>", "b", "c"])
    page = fastca.report.render(model)
    assert "red wine &lt;3 &amp;c" in page
    assert "<td>&lt;i&gt;</td>" in page
    assert "too few documents" in page
