import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from fastca import CA, Points, Table, report
from fastca.report.map_data import layer_data
from fastca.report.sections import shown_table
from fastca.results.layers import Layer
from tests.plot.samples import DRINKS, random_table


def prose(html):
    """Return what a reader sees without scripts."""
    body = html[html.index("<body>") :].split("<script")[0]
    return " ".join(re.sub(r"<[^>]+>", " ", body).split())


def map_layers(html):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])["layers"]


def random_points(n, n_axes, labels):
    random = np.random.default_rng(0)
    principal, masses = random.normal(size=(n, n_axes)), np.full(n, 1 / n)
    distances = 2 * (principal**2).sum(axis=1)
    return Points(labels, masses, principal, distances, masses, masses == 0, np.ones(n_axes))


def test_every_part_is_there():
    table = Table(DRINKS.assign(none=0), notes=("Set aside the row 'Total'.",))
    with pytest.warns(UserWarning, match="empty"):
        model = CA().fit(table)
    html = report.render(model, table)
    text = prose(html)
    for part in ("Inertia by axis", "Strongest cells", "How to read this", "Set aside the row"):
        assert part in text
    assert re.search(r"empty.*none", text)
    assert re.search(r"Strongest cells.*? north tea 60 ", text)
    leader = model.rows_.contributions[:, 0].argmax()
    assert f"{DRINKS.index[leader]} {model.rows_.contributions[leader, 0]:.1%}" in text
    assert [layer["labels"] for layer in map_layers(html)] == [[*DRINKS.index], [*DRINKS.columns]]
    assert "selection" not in text
    assert "Strongest cells" not in prose(report.render(model))


def test_strongest_cells_take_the_models_labels_and_refuse_another_table():
    counts = DRINKS.to_numpy()
    model = CA().fit(counts, row_labels=range(2019, 2024), column_labels=DRINKS.columns)
    assert re.search(r"Strongest cells.*? 2019 tea 60 ", prose(report.render(model, counts)))
    with pytest.raises(ValueError, match="not the table"):
        report.render(model, counts + 1)


def test_a_table_without_axes_still_gets_a_report():
    table = np.outer([1, 2, 3], [4, 5, 6])
    html = report.render(CA().fit(table), table)
    assert "no axes" in prose(html)
    assert "<script" not in html


def test_many_axes_are_cut_with_a_word():
    text = prose(report.render(CA(25).fit(random_table(40, 30))))
    assert "first 20 of 25 axes" in text
    assert "first 10 of 25 axes" in text


@pytest.mark.parametrize("label", ["語" * 300, "<" * 300, "a"])
def test_the_size_is_bounded_whatever_the_labels(label):
    model = CA(20).fit(random_table(30, 25))
    labels = np.full(60_000, label, dtype=object)
    layers = [(side, random_points(60_000, 20, labels)) for side in ("rows", "columns")]
    html = report.render(model, supplementary=layers)
    assert len(html.encode()) < 9_000_000
    assert re.search(r"a selection: [\d,]+ of 60,000 supplementary rows", prose(html))


def test_a_selection_keeps_the_main_contributors_and_every_group():
    points = random_points(100_000, 2, np.arange(100_000))
    groups = np.zeros(100_000, dtype=int)
    groups[np.argsort(points.squared_distances)[:3]] = 1
    (data,) = layer_data([Layer(points, "rows", "Rows", groups)])
    kept = np.array(data["labels"], dtype=int)
    assert len(set(kept)) == len(kept) < 100_000
    assert set(np.argsort(-points.squared_distances)[:1_000]) < set(kept)
    assert groups[kept].sum() == 3
    first_axis = np.frombuffer(b64decode(data["principal"][0]), "<f4")
    np.testing.assert_allclose(first_axis, points.principal[kept, 0], rtol=1e-6)


def test_tables_are_formatted_for_reading():
    frame = pd.DataFrame(
        {"n": [1200, 3], "p": [1e-12, 0.25], "z": [-12.345, np.nan], "word": ["NA", None]},
        index=pd.Index(["a", "b"], name="group"),
    )
    shown = shown_table(frame)
    assert shown.headers == ["group", "n", "p", "z", "word"]
    assert shown.rows == [("a", "1,200", "1.0e-12", "−12.35", "NA"), ("b", "3", "0.250", "", "")]
    assert shown.numeric == [False, True, True, True, False]
    assert (
        shown_table(pd.DataFrame({"n": range(999)})).omitted == "Showing the first 200 of 999 rows."
    )


def test_a_failed_write_keeps_the_earlier_report(tmp_path):
    model, path = CA().fit(DRINKS.rename(index={"north": "北"})), tmp_path / "report.html"
    report.write(model, path)
    earlier = path.read_text(encoding="utf-8")
    assert "北" in prose(earlier)
    with pytest.raises(UnicodeEncodeError):
        report.write(model, path, sections=[report.Section("half a character: \ud83d")])
    assert path.read_text(encoding="utf-8") == earlier
    assert list(tmp_path.iterdir()) == [path]
