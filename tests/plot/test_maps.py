from collections import Counter

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from numpy.testing import assert_allclose

from fastca import CA
from fastca.plot import Layer, draw_map, factor_map, text_map
from fastca.results.colours import GROUP_COLOURS
from fastca.results.scalings import SCALINGS, coordinates
from fastca.stats.ellipses import confidence_ellipses
from tests.plot.samples import (
    DRINKS,
    artists,
    caption,
    drawn,
    legend_names,
    random_table,
    shown_labels,
    table_with_outlier,
    topic_table,
)


@pytest.fixture(scope="module")
def model():
    return CA(3).fit(DRINKS)


def markers(ax):
    return np.concatenate([points.get_offsets() for points in artists(ax, "points")])


def is_in_view(ax, xy):
    return ax.viewLim.contains(*xy)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_points_lie_where_the_scaling_puts_them(model, scaling):
    ax = factor_map(model, scaling=scaling, axes=(3, 1))
    rows = coordinates(model.rows_, "rows", scaling, [2, 0])
    columns = coordinates(model.columns_, "columns", scaling, [2, 0])
    assert_allclose(markers(ax), np.vstack([rows, columns]))
    assert ("not associations" in caption(ax)) == (scaling == "symmetric")


def test_default_map(model):
    ax = factor_map(model)
    labels = shown_labels(ax)
    assert set(labels) == {*DRINKS.index, *DRINKS.columns}
    assert_allclose(labels["east"].xy, model.rows_.principal[2, :2])
    assert ax.get_xlabel() == f"Axis 1 ({model.explained_inertia_ratio_[0]:.1%} of inertia)"
    assert ax.get_ylabel().startswith("Axis 2 (")
    across, up = np.diff(ax.transData.transform([[0, 0], [1, 1]]), axis=0)[0]
    assert across == pytest.approx(up)
    assert is_in_view(ax, (0, 0))
    assert legend_names(ax) == ["Rows", "Columns"]


def test_one_side_alone_on_given_axes(model):
    _, (left, right) = pyplot.subplots(1, 2)
    assert factor_map(model, show="columns", ax=right) is right
    assert set(shown_labels(right)) == set(DRINKS.columns)
    assert "associations" not in caption(right)
    assert not left.has_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scaling": "standard"}, "neither its distances nor its scalar products"),
        ({"scaling": "french"}, "symmetric, rowprincipal"),
        ({"axes": (0, 1)}, "from 1 to 3"),
        ({"axes": (1, 4)}, "n_components"),
        ({"axes": (2, 2)}, "must differ"),
        ({"axes": (1, 2, 3)}, "one axis or two"),
        ({"show": "all"}, "show must be"),
        ({"labels": ["moon"]}, "moon"),
        ({"labels": ["tea", 2.5]}, "labelled 2.5"),
        ({"supplementary": ["rows"]}, "list of pairs"),
        ({"row_groups": "abcde"}, "1 group for 5 rows"),
        ({"labels": -1}, "count or a list"),
        ({"label_by": "size"}, "label_by must be"),
        ({"arrows": True}, "'rows' or 'columns'"),
        ({"row_groups": ["a", "b"]}, "2 groups for 5 rows"),
        ({"row_groups": {"moon": "a"}}, "None of the rows"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_figure(model, options, message):
    with pytest.raises(ValueError, match=message):
        factor_map(model, **options)
    assert not pyplot.get_fignums()


def test_an_independent_table_has_no_map():
    with pytest.raises(ValueError, match="no axes"):
        factor_map(CA().fit(np.outer([1, 2, 3], [4, 5, 6])))


def test_one_axis_gives_each_point_a_line_in_order():
    model = CA().fit(DRINKS[["tea", "juice"]])
    ax = factor_map(model)
    labels = shown_labels(ax)
    x, y = np.array([labels[name].xy for name in DRINKS.index]).T
    assert_allclose(x, model.rows_.principal[:, 0])
    assert np.array_equal(np.argsort(x), np.argsort(y))
    assert {"tea", "juice"} < set(labels)
    assert len(ax.get_yticks()) == 0


def test_empty_points_are_not_drawn_and_inactive_ones_are_hollow():
    with pytest.warns(UserWarning, match="empty"):
        model = CA(subset_columns=["tea", "coffee", "juice"]).fit(DRINKS.assign(none=0))
    ax = factor_map(model, show="columns", column_groups=list("aabbc"))
    assert set(shown_labels(ax)) == set(DRINKS.columns)
    assert legend_names(ax) == ["a", "b"]
    (points,) = artists(ax, "points")
    assert (points.get_facecolors()[:, 3] == 0).tolist() == [False, False, False, True]


def test_supplementary_points(model):
    extra = model.project_rows(pd.DataFrame([[9, 1, 1, 1]], ["abroad"], DRINKS.columns))
    ax = factor_map(model, supplementary=[("rows", extra)], scaling="colprincipal")
    assert_allclose(shown_labels(ax)["abroad"].xy, extra.standard[0, :2])
    assert legend_names(ax)[-1] == "Supplementary rows"


def test_size_by_mass(model):
    ax = factor_map(model, size_by_mass=True)
    areas = np.concatenate([points.get_sizes() for points in artists(ax, "points")])
    ratios = areas / np.concatenate([model.rows_.masses, model.columns_.masses])
    assert_allclose(ratios, ratios[0])


def test_arrows_end_at_the_points(model):
    (arrows,) = artists(factor_map(model, scaling="rowprincipal", arrows="columns"), "arrows")
    assert_allclose(np.column_stack([arrows.U, arrows.V]), model.columns_.standard[:, :2])


def test_poorly_shown_points_fade_but_an_average_point_does_not():
    model = CA(3).fit(pd.concat([DRINKS, DRINKS.sum().to_frame("average").T]))
    ax = factor_map(model, show="rows", axes=(2, 3))
    *opacities, average = artists(ax, "points")[0].get_facecolors()[:, 3]
    quality = model.rows_.cos2[:-1, 1:].sum(axis=1)
    assert np.all(np.diff(np.array(opacities)[np.argsort(quality)]) >= 0)
    assert min(opacities) < 0.7
    assert average == 1
    assert "Faint" in caption(ax)
    solid = factor_map(model, show="rows", axes=(2, 3), fade=False)
    assert artists(solid, "points")[0].get_facecolors()[:, 3].min() == 1


def test_labels_by_contribution_cos2_or_name():
    model = CA().fit(random_table(80, 12))
    rows = model.rows_
    scores = {"contribution": rows.contributions @ model.eigenvalues_, "cos2": rows.cos2.sum(1)}
    for label_by, score in scores.items():
        ax = factor_map(model, show="rows", labels=6, label_by=label_by)
        assert set(shown_labels(ax)) == set(rows.labels[np.argsort(-score)[:6]])
    assert set(shown_labels(factor_map(model, labels=["row 7", "列3"]))) == {"row 7", "列3"}
    assert not shown_labels(factor_map(model, labels=0))


def test_each_group_gets_its_colour_and_its_share_of_the_labels():
    model = CA().fit(random_table(90, 12))
    by_inertia = model.rows_.labels[np.argsort(model.rows_.inertias)]
    groups = pd.Series(np.repeat(["weak", "middling", "strong"], 30), index=by_inertia)
    ax = factor_map(model, show="rows", row_groups=groups, labels=12)
    labels = shown_labels(ax)
    assert set(Counter(groups[list(labels)]).values()) == {4}
    assert len({(groups[name], to_hex(text.get_color())) for name, text in labels.items()}) == 3
    assert legend_names(ax) == ["middling", "strong", "weak"]


def test_groups_beyond_the_palette_share_grey():
    model = CA().fit(random_table(60, 5))
    ax = factor_map(model, show="rows", row_groups=np.arange(60) % 30)
    assert legend_names(ax) == [*map(str, range(len(GROUP_COLOURS))), "Other groups"]


def test_centres_and_ellipses_take_their_groups_colour(model):
    layers = [
        Layer(model.columns_, "columns", "Drinks", ["west", "east", "west", "east"]),
        Layer(model.rows_, "rows", "Regions", DRINKS.index, role="centres"),
    ]
    ax = draw_map(model, layers, labels=0, ellipses=confidence_ellipses(model, DRINKS))
    assert set(shown_labels(ax)) == set(DRINKS.index)
    drinks, regions = (points.get_facecolors() for points in artists(ax, "points"))
    outlines = artists(ax, "ellipses")[0].get_edgecolors()
    assert_allclose(outlines[:, :3], regions[:, :3])
    assert set(map(to_hex, drinks)) == set(map(to_hex, regions[2:4]))


def test_ellipses_must_suit_the_map(model):
    ellipses = confidence_ellipses(model, DRINKS)
    ax = factor_map(model, ellipses=ellipses)
    assert all(is_in_view(ax, vertex) for vertex in ellipses.outlines().reshape(-1, 2))
    with pytest.raises(ValueError, match=r"on axes \(1, 2\)"):
        factor_map(model, ellipses=ellipses, axes=(1, 3))
    with pytest.raises(ValueError, match="principal coordinates"):
        factor_map(model, ellipses=ellipses, scaling="colprincipal")


def test_outliers_stay_on_the_frame_until_the_view_reaches_them():
    model = CA().fit(table_with_outlier())
    odd = model.rows_.principal[-1]
    ax = factor_map(model)
    assert not is_in_view(ax, odd)
    assert all(is_in_view(ax, xy) for xy in model.rows_.principal[:-1])
    assert "2 outliers" in caption(ax)
    labels = [text for name, text in shown_labels(ax).items() if name.startswith("odd (")]
    assert len(labels) == 2
    assert all(is_in_view(ax, text.xy) for text in labels)
    assert all(len(rim.get_offsets()) == 1 for rim in artists(ax, "outliers"))

    ax.set(xlim=(-200, 200), ylim=(-200, 200))
    assert all(len(rim.get_offsets()) == 0 for rim in artists(drawn(ax), "outliers"))
    assert is_in_view(factor_map(model, zoom=False), odd)


def test_a_disconnected_table_is_not_zoomed_onto_a_dot():
    table = table_with_outlier()
    table.iloc[-1, :-1] = table.iloc[0, -1] = 0
    model = CA(1).fit(table)
    ax = factor_map(model)
    assert ax.get_xlim()[1] > model.rows_.principal[-1, 0]
    assert "disconnected" in caption(ax)


@pytest.mark.parametrize("axes", [(1, 2), 1])
def test_many_points_become_density_and_numbered_rows_yield_their_labels(axes):
    counts, topics = topic_table(30_000)
    model = CA().fit(counts, column_labels=[f"w{j}" for j in range(200)])
    ax = factor_map(model, row_groups=topics, axes=axes)
    assert len(markers(ax)) == 200
    assert all(name.startswith("w") for name in shown_labels(ax))
    (image,) = artists(ax, "density")
    left, right, bottom, top = image.get_extent()
    assert_allclose([left, right], ax.get_xlim())
    if axes != 1:
        pixels = image.get_array()
        # A document whose every word belongs to topic 2.
        x, y = model.rows_.principal[counts[:, 2::4].sum(axis=1).argmax()]
        row = int((y - bottom) / (top - bottom) * pixels.shape[0])
        column = int((x - left) / (right - left) * pixels.shape[1])
        tints = (1 - pixels[row, column, :3]) / (1 - np.array(to_rgb(GROUP_COLOURS[2])))
        assert_allclose(tints, tints[0])
        assert pixels[row, column, 3] > pixels[0, 0, 3] == 0


def test_likely_slips_are_told_what_to_pass():
    model = CA().fit(DRINKS)
    with pytest.raises(ValueError, match="list of pairs"):
        factor_map(model, supplementary=model.project_rows(DRINKS))
    with pytest.raises(ValueError, match="use factor_map"):
        text_map(model)
