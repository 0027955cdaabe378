import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose

from fastca import CA, TextCA
from fastca.stats.ellipses import Ellipses, confidence_ellipses, radius_for
from tests.plot.samples import DRINKS
from tests.text.corpora import topical_texts


def test_axes_and_angle_follow_from_the_covariance():
    turn = np.array([[np.cos(0.5), -np.sin(0.5)], [np.sin(0.5), np.cos(0.5)]])
    covariance = turn @ np.diag([9.0, 1.0]) @ turn.T
    ellipses = Ellipses.from_covariances(["a"], np.array([[1.0, 2.0]]), covariance[None], 2)
    assert_allclose(ellipses.to_frame().loc["a"], [1, 2, 6, 2, 0.5])
    offsets = ellipses.outlines()[0] - [1, 2]
    assert_allclose((offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1), 4)


@pytest.mark.parametrize("side", ["rows", "columns"])
@pytest.mark.parametrize(
    "options", [{}, {"regularization": 1}, {"subset_columns": ["tea", "coffee", "juice"]}]
)
def test_closed_form_agrees_with_a_bootstrap(side, options):
    model = CA(3, **options).fit(DRINKS)
    ellipses = confidence_ellipses(model, DRINKS, side=side, axes=(2, 1))
    points = getattr(model, f"{side}_")
    assert list(ellipses.labels) == list(points.labels)
    assert_allclose(ellipses.centres, points.principal[:, [1, 0]], atol=1e-10)

    random = np.random.default_rng(0)
    for k, counts in enumerate(DRINKS.to_numpy() if side == "rows" else DRINKS.to_numpy().T):
        samples = random.multinomial(counts.sum(), counts / counts.sum(), size=20_000)
        projected = (
            model.project_rows(samples) if side == "rows" else model.project_columns(samples.T)
        )
        cloud = projected.principal[:, [1, 0]]
        deviations = np.sqrt(np.linalg.eigvalsh(np.cov(cloud.T)))[::-1]
        assert_allclose(ellipses.semi_axes[k], radius_for(0.95) * deviations, rtol=0.02)
        covered = Path(ellipses.outlines()[k]).contains_points(cloud).mean()
        assert covered == pytest.approx(0.95, abs=0.01)


def test_supplementary_rows_are_matched_by_label_and_shrink_with_their_count():
    model = CA().fit(DRINKS)
    fitted = confidence_ellipses(model, DRINKS, labels=["east"])
    larger = confidence_ellipses(model, 4 * DRINKS.loc[["east"]].iloc[:, ::-1])
    assert_allclose(larger.centres, fitted.centres)
    assert_allclose(larger.semi_axes, fitted.semi_axes / 2)


def test_empty_rows_get_none_and_a_single_column_row_gets_a_dot():
    model = CA().fit(DRINKS)
    ellipses = confidence_ellipses(model, [[0, 0, 0, 0], [0, 7, 0, 0]])
    assert list(ellipses.labels) == [1]
    assert_allclose(ellipses.semi_axes, 0, atol=1e-7)


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"power": 0.5}, {}, "not counts"),
        ({}, {"level": 95}, "between 0 and 1"),
        ({}, {"axes": (1, 3)}, "from 1 to 2"),
        ({}, {"axes": 1}, "two axes"),
        ({}, {"side": "row"}, "'rows' or 'columns'"),
        ({}, {"labels": ["moon"]}, "moon"),
    ],
)
def test_refusals(parameters, options, message):
    with pytest.raises(ValueError, match=message):
        confidence_ellipses(CA(**parameters).fit(DRINKS), DRINKS, **options)


def test_a_text_model_is_judged_by_the_power_that_it_used():
    texts, groups = topical_texts()
    by_group, by_document = TextCA().fit(texts, groups=groups), TextCA().fit(texts)
    centres = confidence_ellipses(by_group, by_group.table_).centres
    assert_allclose(centres, by_group.rows_.principal, atol=1e-9)
    with pytest.raises(ValueError, match=r"With power=0\.5"):
        confidence_ellipses(by_document, by_document.counts_)


def test_two_rows_are_not_told_to_fit_more_axes():
    table = DRINKS.iloc[:2]
    with pytest.raises(ValueError, match="Two rows, columns or groups allow no more"):
        confidence_ellipses(CA().fit(table), table)
