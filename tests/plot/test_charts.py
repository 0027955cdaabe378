import numpy as np
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

from fastca import CA
from fastca.plot import contributions, profiles, scree
from tests.plot.samples import DRINKS, caption, drawn, legend_names, random_table


def tick_labels(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


@pytest.mark.parametrize("n_axes", [1, 3, 30])
def test_scree_shows_shares_of_the_total_and_their_running_sum(n_axes):
    model = CA(n_axes).fit(np.random.default_rng(0).poisson(5, (50, 40)))
    ax = drawn(scree(model))
    assert_allclose([bar.get_height() for bar in ax.patches], model.explained_inertia_ratio_)
    (line,) = ax.figure.axes[-1].lines
    assert_allclose(line.get_ydata(), model.explained_inertia_ratio_.cumsum())
    assert ax.patches[0].get_height() > 0.3 * ax.get_ylim()[1]


def test_contributions_are_sorted_and_coloured_by_pole():
    model = CA().fit(random_table(30, 8))
    ax = drawn(contributions(model, 2, side="rows", n=10))
    shares = model.rows_.contributions[:, 1]
    top = np.argsort(-shares)[:10]
    assert tick_labels(ax) == list(model.rows_.labels[top])
    assert_allclose([bar.get_width() for bar in ax.patches], shares[top])
    positive = to_hex(ax.get_legend().legend_handles[0].get_facecolor())
    is_positive = [to_hex(bar.get_facecolor()) == positive for bar in ax.patches]
    assert is_positive == list(model.rows_.principal[top, 1] > 0)
    assert ax.lines[0].get_xdata()[0] == 1 / 30
    assert "10 of 30 rows" in caption(ax)


def test_inactive_points_have_no_bar():
    model = CA(subset_columns=["tea", "coffee", "juice"]).fit(DRINKS)
    assert sorted(tick_labels(contributions(model))) == ["coffee", "juice", "tea"]


@pytest.mark.parametrize(("side", "label"), [("rows", "east"), ("columns", "tea")])
def test_profiles_against_the_average(side, label):
    table = DRINKS if side == "rows" else DRINKS.T
    ax = drawn(profiles(DRINKS, label, side=side))
    assert tick_labels(ax) == list(table.columns)
    assert_allclose([bar.get_width() for bar in ax.patches], table.sum() / table.sum().sum())
    assert_allclose(
        ax.collections[-1].get_offsets()[:, 0], table.loc[label] / table.loc[label].sum()
    )
    assert legend_names(ax) == ["Average", label]


def test_profiles_of_a_large_table_pick_what_stands_out():
    table = random_table(40, 50)
    table.loc["row 9", "列33"] = 900
    ax = profiles(table, n=6)
    rows = CA().fit(table).rows_
    assert set(legend_names(ax)[1:]) == set(rows.labels[np.argsort(-rows.inertias)[:5]])
    assert len(tick_labels(ax)) == 6
    assert "列33" in tick_labels(ax)
    assert "6 of 50 columns" in caption(ax)


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: scree(CA().fit([[1, 2], [2, 4]])), "no axes"),
        (lambda: contributions(CA().fit(DRINKS), 3), "from 1 to 2"),
        (lambda: contributions(CA().fit(DRINKS), n=0), "from 1 up"),
        (lambda: profiles(DRINKS, ["moon"]), "moon"),
        (lambda: profiles([[1, 2], [0, 0]], [1]), "no counts"),
        (lambda: profiles([[0, 0], [0, 0]]), "every cell is 0"),
        (lambda: profiles(np.ones((11, 2)), range(11)), "1 to 10"),
    ],
)
def test_refusals(plot, message):
    with pytest.raises(ValueError, match=message):
        plot()
