from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fastca import CA
from fastca.plot import Layer
from fastca.report import Section
from fastca.results.scalings import SCALINGS, coordinates
from tests.plot.samples import (
    AWKWARD_LABELS,
    DRINKS,
    awkward_table,
    table_with_outlier,
    topic_table,
)

MAP = "document.getElementById('map')"


def labels(page):
    """Return each label's text and the coordinates of its point."""
    texts = page.locator("#map .annotation-text").all_text_contents()
    return dict(
        zip(texts, page.evaluate(f"{MAP}.layout.annotations.map(a => [a.x, a.y])"), strict=True)
    )


def view(page):
    return np.array(page.evaluate(f"[{MAP}.layout.xaxis.range, {MAP}.layout.yaxis.range]"))


def plot_box(page):
    return page.locator("#map .nsewdrag").bounding_box()


def to_screen(page, xy):
    box, ranges = plot_box(page), view(page)
    across, up = (np.asarray(xy) - ranges[:, 0]) / np.ptp(ranges, axis=1)
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def hover_text(page, xy):
    page.locator("#map").scroll_into_view_if_needed()
    page.mouse.move(*to_screen(page, xy))
    return page.wait_for_selector("#map .hovertext").text_content()


def search(page, query, outcome):
    page.fill("#search", query)
    page.wait_for_selector(f"#matches:text-is('{outcome}')")


def assert_labels_apart(page):
    script = "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
    boxes = page.locator("#map .annotation-text").evaluate_all(script)
    assert len(boxes) > 12
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) <= 1


def test_scalings_axes_hover_and_legend(open_report):
    model = CA(3).fit(DRINKS)
    extra = model.project_rows(pd.DataFrame([[9, 1, 1, 1]], ["abroad"], DRINKS.columns))
    page = open_report(model, DRINKS, supplementary=[("rows", extra)])
    assert "not associations" in page.text_content("#reading")
    assert_allclose(
        page.evaluate("document.getElementById('scree').data[0].y"), model.explained_inertia_ratio_
    )
    text = hover_text(page, model.rows_.principal[2, :2])
    assert text.startswith("east")
    assert f"contributes {100 * model.rows_.contributions[2, 0]:.3g}%" in text

    page.select_option("#up", label="Axis 3")
    page.select_option("#across", label="Axis 3")
    assert page.text_content("#map .ytitle").startswith("Axis 1 (")
    for scaling in SCALINGS:
        page.select_option("#scaling", scaling)
        shown = labels(page)
        for points, side in (model.rows_, "rows"), (model.columns_, "columns"), (extra, "rows"):
            expected = coordinates(points, side, scaling, [2, 0])
            assert_allclose([shown[label] for label in points.labels], expected, atol=1e-5)
    box, (width, height) = plot_box(page), np.ptp(view(page), axis=1)
    assert box["width"] / width == pytest.approx(box["height"] / height, rel=0.01)

    page.locator("#map .legendtoggle").nth(1).click()
    page.wait_for_selector("#map .annotation-text:text-is('tea')", state="detached")
    assert set(labels(page)) == {*DRINKS.index, "abroad"}


def test_a_large_map_says_what_it_leaves_out_and_zooms_and_searches(open_report):
    counts, _ = topic_table(30_000, n_columns=3_000, length=30)
    model = CA().fit(counts, column_labels=[f"単語{j}号" for j in range(3_000)])
    page = open_report(model)
    assert "20,000 of 30,000 rows" in page.text_content("#selection")
    assert "zoom in for more" in page.text_content("#status")
    assert_labels_apart(page)

    whole, before = view(page), labels(page)
    page.locator("#map").scroll_into_view_if_needed()
    x, y = to_screen(page, model.columns_.principal[::4].mean(axis=0))
    page.mouse.move(x - 40, y - 25)
    page.mouse.down()
    page.mouse.move(x + 40, y + 25, steps=3)
    page.mouse.up()
    page.wait_for_function(f"() => {MAP}.layout.xaxis.range[0] > {whole[0, 0]} + 0.01")
    assert len(set(labels(page)) - set(before)) > 10
    assert_labels_apart(page)
    page.click("#reset")
    assert_allclose(view(page), whole)
    with page.expect_download() as download:
        page.locator("#map .modebar-btn").last.click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    search(page, "単語１２３４号", "1 match")
    assert_allclose(labels(page)["単語1234号"], model.columns_.principal[1234], atol=1e-5)
    search(page, "nothing", "0 matches")


def test_outliers_wait_on_the_frame(open_report):
    model = CA().fit(table_with_outlier())
    page, far = open_report(model), model.rows_.principal[-1, 0]
    assert view(page)[0, 1] < far
    assert "2 outliers" in page.text_content("#status")
    assert any(name.startswith("odd (") for name in labels(page))
    page.check("#outliers")
    assert view(page)[0, 1] > far
    page.uncheck("#outliers")
    search(page, "ODD", "2 matches")
    assert view(page)[0, 1] > far


def test_labels_stay_text(open_report):
    table = awkward_table()
    model = CA().fit(table)
    markup = AWKWARD_LABELS[5]
    section = Section(markup, markup, {markup: table.rename_axis(markup).T.rename_axis(markup)})
    grouped = Layer(model.rows_, "rows", markup, AWKWARD_LABELS, role="background")
    page = open_report(model, table, supplementary=[grouped], sections=[section])
    assert {"$5-$10", "<b>bold</b> &amp; more", "%{x} {{ 7 * 7 }}"} < set(labels(page))
    assert "<b>bold</b> &amp; more" in page.locator("#map .legendtext").all_text_contents()
    assert markup in hover_text(page, model.rows_.principal[5])
    assert markup in page.locator("h2").all_text_contents()
    assert page.locator("img").count() == 0
    assert page.evaluate("window.injected") is None


def test_one_axis(open_report):
    model = CA().fit(DRINKS[["tea", "juice"]])
    page = open_report(model)
    shown = labels(page)
    assert_allclose(
        [shown[name][0] for name in DRINKS.index], model.rows_.principal[:, 0], atol=1e-6
    )
    assert len({y for _, y in shown.values()}) == 7
    assert page.locator("#up").count() == 0
