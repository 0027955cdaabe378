import json
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastca
from fastca.cli import main
from tests.text.corpora import TOPICS, topical_texts

TEXTS, GROUPS = topical_texts()


@pytest.fixture(autouse=True)
def _corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"topic": GROUPS, "answer": TEXTS}).to_csv("a.csv", index=False)


def run(command):
    return main(command.split())


def test_groups_then_project(tmp_path, capsys):
    assert run("text a.csv --text answer --group topic -o out --no-report --stability") == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("groups × terms", "Typical documents", "Stability"))
    expected = fastca.TextCA().fit(TEXTS, groups=GROUPS)
    assert_allclose(pd.read_csv("out/axes.csv")["singular_value"], expected.singular_values_)
    assert pd.read_csv("out/rows.csv")["label"].tolist() == list(TOPICS)
    assert pd.read_csv("out/documents.csv")["group"].tolist() == GROUPS
    keywords = pd.read_csv("out/keywords.csv")
    assert set(keywords[keywords["group"] == "sea"]["term"]) == set(TOPICS["sea"].split())

    (tmp_path / "new.txt").write_text(f"{TEXTS[0]}\nzebra\n")
    assert run("project out new.txt -o placed") == 0
    assert "No known words in 1 text (2)" in capsys.readouterr().err
    placed = pd.read_csv("placed/rows.csv")
    assert placed["known_words"].tolist() == [len(TEXTS[0].split()), 0]
    assert placed["empty"].tolist() == [False, True]
    assert placed["principal_1"][0] == pytest.approx(expected.documents_.principal[0, 0])

    assert run("text a.csv -o out --no-report") == 0
    assert not (tmp_path / "out" / "keywords.csv").exists()


def test_options_reach_the_model(tmp_path):
    (tmp_path / "stop.txt").write_text("# fruit\nApple, pear\nplum\n")
    options = "--stop-words stop.txt --min-df 0.1 --max-features 20 --power 1 -k 3 --clusters 3"
    assert run(f"text a.csv --group topic --no-aggregate {options} -o out --no-report") == 0
    model = fastca.load("out")
    assert (model.unit_, model.power_, model.n_components_) == ("documents", 1, 3)
    assert len(model.columns_) == 20
    assert not {"apple", "pear", "plum"} & set(model.columns_.labels)
    assert pd.read_csv("out/clusters.csv")["cluster"].nunique() == 3


def test_window(tmp_path, capsys):
    assert run("text a.csv --window 3 --near ship --near zebra --vectors v.txt") == 0
    printed, warned = capsys.readouterr()
    assert printed.split("Nearest to ship")[1].split()[2] in TOPICS["sea"]
    assert "'zebra' has no place" in warned
    assert (tmp_path / "v.txt").read_text().startswith("32 2\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--text body", "no column named 'body'"),
        ("--vectors a.csv", "is an input"),
        ("--vectors nowhere/v.txt", "no folder nowhere"),
        ("--min-df 500", "Lower min_df"),
        ("--min-df few", "expected a count"),
        ("--window 0", "window must be"),
    ],
)
def test_errors_take_one_line_and_write_nothing(tmp_path, capsys, options, message):
    assert run(f"text a.csv {options} -o out") != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_demo_finds_the_subjects(tmp_path):
    pytest.importorskip("matplotlib")
    pytest.importorskip("plotly")
    assert run("demo") == 0
    folder = tmp_path / "fastca-demo"
    assert (folder / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "Typical documents" in (folder / "report.html").read_text(encoding="utf-8")
    model = fastca.load(folder)
    gaps = model.documents_.principal[:, None] - model.group_points_.principal
    assert ((gaps**2).sum(axis=2).argmin(axis=1) == model.groups_.codes).mean() > 0.75


def test_demo_on_the_base_install_says_how_to_get_the_map(monkeypatch, capsys):
    for name in ("matplotlib", "plotly"):
        monkeypatch.setitem(sys.modules, name, None)
    assert run("demo") == 0
    printed, warned = capsys.readouterr()
    assert "Networks" in printed
    assert 'pip install ".[plot,report]"' in printed
    assert not warned


def test_half_an_emoji_does_not_cost_the_analysis(tmp_path, capsys):
    lines = (json.dumps({"text": f"\ud83d {text}"}) + "\n" for text in TEXTS)
    (tmp_path / "cut.jsonl").write_text("".join(lines))
    assert run("text cut.jsonl") == 0
    assert "  ? " in capsys.readouterr().out


def test_too_many_clusters_do_not_cost_the_analysis(tmp_path, capsys):
    assert run("text a.csv --group topic --clusters 50 -o out --no-report") == 0
    assert "Skipped --clusters: n_clusters is 50" in capsys.readouterr().err
    assert (tmp_path / "out" / "keywords.csv").exists()
    assert not (tmp_path / "out" / "clusters.csv").exists()
