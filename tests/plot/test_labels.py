import subprocess
import sys
from io import BytesIO, StringIO

import matplotlib as mpl
import pytest
from matplotlib import pyplot

from fastca import CA
from fastca.plot import contributions, factor_map, profiles
from fastca.plot.style import shortened
from fastca.results.wording import display_width
from tests.plot.samples import (
    AWKWARD_LABELS,
    DRINKS,
    artists,
    awkward_table,
    boxes_when_saved,
    legend_names,
    overlapping_pairs,
    random_table,
    shown_labels,
)


@pytest.fixture(scope="module")
def crowded():
    return CA().fit(random_table(150, 40))


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (None, {"dpi": 50}),
        (None, {"dpi": 200, "bbox_inches": "tight"}),
        (None, {"format": "pdf"}),
        ((4.5, 4), {"format": "svg"}),
        ((13, 5), {}),
    ],
)
def test_labels_do_not_overlap_in_the_saved_picture(crowded, size, options):
    ax = factor_map(crowded, labels=70)
    ax.figure.canvas.draw()
    if size:
        ax.figure.set_size_inches(size)
    boxes = boxes_when_saved(ax, **options)
    assert len(boxes) >= (25 if size else 65)
    assert overlapping_pairs(boxes) == 0


def test_labels_keep_apart_in_a_users_figure_after_zoom_and_a_larger_font(crowded):
    figure, (ax, _) = pyplot.subplots(1, 2, figsize=(10, 5))
    factor_map(crowded, labels=60, ax=ax)
    figure.tight_layout()
    ax.set(xlim=(0, 0.8), ylim=(-0.4, 0.4))
    pyplot.setp(artists(ax, "label"), fontsize=14)
    boxes = boxes_when_saved(ax)
    assert len(boxes) >= 8
    assert overlapping_pairs([*boxes, ax.get_legend().get_window_extent()]) == 0
    assert all(ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max) for box in boxes)


def test_points_in_one_place_and_with_one_name_all_get_a_label():
    table = DRINKS.iloc[[0] * 8 + [1, 2, 3]]
    boxes = boxes_when_saved(factor_map(CA().fit(table), show="rows"))
    assert len(boxes) == 11
    assert overlapping_pairs(boxes) == 0


@pytest.mark.parametrize(("size", "own_axes"), [(None, False), ((5.5, 4.5), False), (None, True)])
def test_caption_and_legend_stay_in_the_figure(crowded, size, own_axes):
    ax = pyplot.subplots()[1] if own_axes else None
    figure = factor_map(crowded, row_groups=[f"グループ {i % 7}" for i in range(150)], ax=ax).figure
    if size:
        figure.set_size_inches(size)
    figure.savefig(BytesIO())
    used = figure.get_tightbbox()
    assert (used.min >= 0).all()
    assert (used.max <= figure.get_size_inches()).all()


@pytest.mark.parametrize(
    "plot",
    [
        lambda table: factor_map(CA().fit(table)),
        lambda table: factor_map(CA().fit(table), row_groups=AWKWARD_LABELS, labels=0),
        lambda table: contributions(CA().fit(table), side="rows"),
        lambda table: profiles(table, AWKWARD_LABELS),
        lambda table: profiles(table, side="columns"),
    ],
)
def test_labels_stay_text(plot):
    # Mathtext would fail on the open brace, and a missing glyph would warn.
    ax, svg = plot(awkward_table()), StringIO()
    ax.figure.savefig(BytesIO(), format="png", dpi=40)
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    for label in ("$5-$10", "_hidden", "東京都・２０代", "two lines"):
        assert f">{label}</text>" in svg.getvalue()


def test_long_labels_keep_both_ends():
    questions = [f"How satisfied are you with the service overall?:{level}" for level in "AB"]
    ax = factor_map(CA().fit(DRINKS.set_axis([*questions, "あ" * 500, "x"], axis=1)))
    assert {name[-2:] for name in shown_labels(ax) if name.startswith("How")} == {":A", ":B"}
    assert display_width(shortened("あ" * 500)) <= 32
    assert legend_names(ax) == ["Rows", "Columns"]


def test_japanese_needs_no_set_up_and_changes_no_settings():
    script = """
import io, matplotlib as mpl
mpl.use("Agg")
from matplotlib import pyplot
before = dict(mpl.rcParams)
import fastca
model = fastca.CA().fit([[5, 1, 2], [1, 6, 2], [2, 1, 7]], row_labels=["東京", "大阪", "札幌"])
ax = fastca.plot.factor_map(model)
ax.set_title("地域の地図")
for suffix in ("png", "pdf"):
    ax.figure.savefig(io.BytesIO(), format=suffix)
assert dict(mpl.rcParams) == before
"""
    result = subprocess.run(
        [sys.executable, "-W", "error:Glyph", "-c", script], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "findfont" not in result.stderr
