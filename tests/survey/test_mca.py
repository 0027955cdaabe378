"""MCA against the textbook formulas on dense matrices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fastca import CA, MCA
from fastca.models.survey import mca
from fastca.survey.indicator import _KERNEL_FROM_ROWS
from tests.survey.surveys import assert_matches, dense_analysis, indicator, signs, survey

ANSWERS = survey()
TABLE = indicator(ANSWERS)
WEIGHTS = np.random.default_rng(1).gamma(2, size=len(ANSWERS))
CLASS = (ANSWERS["q1"] != "a").to_numpy() & (np.arange(len(ANSWERS)) % 3 > 0)
EXCLUDE = {"q0": ["a"], "q3": ["b", "e"]}
KEPT = ~TABLE.columns.isin(["q0:a", "q3:b", "q3:e"])


def test_indicator_mca_is_the_ca_of_the_indicator_table():
    model, plain = MCA(3).fit(ANSWERS), CA(3).fit(TABLE)
    assert model.columns_.labels.tolist() == TABLE.columns.tolist()
    for ours, theirs in (model.rows_, plain.rows_), (model.columns_, plain.columns_):
        pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), atol=1e-10)
    assert model.total_inertia_ == pytest.approx((21 - 6) / 6)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["equal", "weighted"])
@pytest.mark.parametrize("exclude", [None, EXCLUDE], ids=["all", "specific"])
@pytest.mark.parametrize("subcloud", [None, CLASS], ids=["everybody", "class"])
@pytest.mark.parametrize("with_burt", [True, False], ids=["burt", "free"])
def test_variants(monkeypatch, weights, exclude, subcloud, with_burt):
    if not with_burt:
        monkeypatch.setattr(mca, "_RATES_UP_TO", 0)
    model = MCA(3, exclude=exclude).fit(ANSWERS, sample_weight=weights, subcloud=subcloud)
    assert_matches(model, dense_analysis(TABLE, weights, KEPT if exclude else None, subcloud))
    assert np.isnan(model.benzecri_rates_).all() != with_burt
    assert_allclose(model.columns_.contributions.sum(axis=0), 1)
    assert_allclose(model.rows_.contributions.sum(axis=0), 1)
    assert_allclose(model.transform(ANSWERS), model.rows_.principal, atol=1e-10)
    again = model.project_variables(ANSWERS)
    assert_allclose(again.points.principal, model.columns_.principal, atol=1e-10)
    assert_allclose(again.points.cos2, model.columns_.cos2, atol=1e-10)
    assert_allclose(again.v_tests, model.categories_.v_tests, atol=1e-9)


def test_a_large_weighted_survey():
    answers = survey(_KERNEL_FROM_ROWS + 1, seed=2).astype("category")
    weights = np.random.default_rng(0).random(len(answers))
    model = MCA(3, solver="lanczos", tol=1e-10).fit(answers, sample_weight=weights)
    assert_matches(model, dense_analysis(indicator(answers), weights), 1e-8)


def test_a_large_survey_with_multiple_answers():
    answers = survey(2 * _KERNEL_FROM_ROWS + 3, (3, 4, 2, 5, 3, 4), seed=3)
    table = indicator(answers)
    table.iloc[:, -7:] /= 2
    answers["both"] = "x" + answers.pop("q4") + ";y" + answers.pop("q5")
    assert_matches(MCA(3, multiple={"both": ";"}).fit(answers), dense_analysis(table), 1e-8)


def test_variables_with_many_levels():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(0, [300, 280, 3], (900, 3))).astype("category")
    model = MCA(3, method="burt").fit(answers)
    values = dense_analysis(indicator(answers))["values"]
    assert_allclose(model.singular_values_, values[:3] ** 2, rtol=1e-8)
    assert model.total_inertia_ == pytest.approx(np.sum(values**4))


def test_fewer_individuals_than_categories():
    answers = survey(7)
    model = MCA(None).fit(answers)
    assert_matches(model, dense_analysis(indicator(answers), n_axes=model.n_components_))


def test_burt_mca_is_the_ca_of_the_burt_table():
    model = MCA(3, method="burt").fit(ANSWERS, sample_weight=WEIGHTS)
    plain = CA(3).fit((TABLE.T * WEIGHTS) @ TABLE)
    flip = signs(model.columns_.principal, plain.columns_.principal)
    assert_allclose(model.columns_.principal * flip, plain.columns_.principal, atol=1e-10)
    assert_allclose(model.columns_.cos2, plain.columns_.cos2, atol=1e-10)
    assert_allclose(model.explained_inertia_ratio_, plain.explained_inertia_ratio_)
    own = model.project_columns(ANSWERS)
    assert_allclose(own.principal, model.columns_.principal, atol=1e-10)


def test_adjusted_mca_of_two_variables_is_their_simple_ca():
    model = MCA(None, method="adjusted").fit(ANSWERS[["q1", "q3"]])
    plain = CA(None).fit(pd.crosstab(ANSWERS["q1"], ANSWERS["q3"]))
    assert_allclose(model.singular_values_, plain.singular_values_)
    assert_allclose(model.explained_inertia_ratio_, plain.explained_inertia_ratio_)
    assert_allclose(np.abs(model.columns_.principal[:4]), np.abs(plain.rows_.principal))


@pytest.mark.parametrize("method", ["burt", "adjusted"])
def test_individuals_keep_the_indicator_scale(method):
    model, plain = (MCA(2, method=name, exclude=EXCLUDE) for name in (method, "indicator"))
    model.fit(ANSWERS), plain.fit(ANSWERS)
    for rows in model.rows_, model.project_rows(ANSWERS):
        assert_allclose(rows.standard, plain.rows_.standard, atol=1e-10)
        assert_allclose(rows.cos2, plain.rows_.cos2, atol=1e-10)
    assert_allclose(model.categories_.eta2, plain.categories_.eta2)


def test_corrected_rates_use_every_axis():
    values = dense_analysis(TABLE)["values"] ** 2
    adjusted = (6 / 5 * np.maximum(values - 1 / 6, 0)) ** 2
    model = MCA(1).fit(ANSWERS)
    assert model.benzecri_rates_ == pytest.approx(adjusted[0] / adjusted.sum())
    total = 6 / 5 * (np.sum(values**2) - 15 / 36)
    assert model.greenacre_rates_ == pytest.approx(adjusted[0] / total)
    assert f"{model.greenacre_rates_[0]:.2%}" in str(model.summary())


def test_independent_variables_have_no_adjusted_axis():
    answers = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv")})
    model = MCA(method="adjusted").fit(answers)
    assert model.transform(answers).shape == (4, 0)
    assert "no ax" in str(model.summary())


def test_everybody_gives_the_same_answers():
    model = MCA().fit([["a", "b"]] * 5)
    assert model.n_components_ == 0
    assert model.total_inertia_ == pytest.approx(0, abs=1e-20)


def test_whole_weights_are_repeated_rows():
    times = np.random.default_rng(0).integers(0, 4, len(ANSWERS))
    answers = ANSWERS.copy()
    answers.loc[np.argmin(times), "q0"] = "held by nobody who counts"
    model = MCA(frequency_weights=True).fit(answers, sample_weight=times)
    plain = MCA().fit(answers.loc[answers.index.repeat(times)])
    flip = signs(model.columns_.principal, plain.columns_.principal)
    assert_allclose(model.categories_.v_tests * flip, plain.categories_.v_tests)
    with pytest.warns(UserWarning, match="held by nobody"):
        assert_allclose(model.rows_.principal * flip, plain.transform(answers), atol=1e-10)
    assert model.rows_.active.tolist() == (times > 0).tolist()


def test_the_scale_of_sampling_weights_changes_nothing():
    small, large = (MCA().fit(ANSWERS, sample_weight=WEIGHTS * scale) for scale in (1e-200, 1e200))
    assert_allclose(small.categories_.v_tests, large.categories_.v_tests)


def test_weights_follow_the_index():
    answers = ANSWERS.rename(index="r{}".format)
    weights = pd.Series(WEIGHTS, answers.index).sort_values()
    assert_matches(MCA(3).fit(answers, sample_weight=weights), dense_analysis(TABLE, WEIGHTS))


@pytest.mark.parametrize("least", [0.1, 30])
def test_rare_levels_are_excluded_by_a_threshold(least):
    answers = ANSWERS.assign(q6=np.repeat(["at it", "below", "above"], [30, 29, 241]))
    table = indicator(answers)
    model = MCA(3, min_frequency=least).fit(answers)
    assert model.columns_.active[-3:].tolist() == [True, True, False]
    assert_matches(model, dense_analysis(table, kept=table.sum() >= 30))


def test_the_summary_names_rare_levels_that_take_an_axis():
    answers = ANSWERS.copy()
    answers.iloc[0, :5] = "odd"
    assert "axis 1 comes from" in MCA().fit(answers).notes_[0]
    assert MCA(min_frequency=0.02).fit(answers).notes_ == ()


def test_supplementary_variables():
    model, group = MCA(2).fit(ANSWERS.iloc[:, :5]), ANSWERS["q5"]
    found, rows = model.project_variables(group), pd.DataFrame(model.rows_.principal)
    means, shares = rows.groupby(group).mean(), group.value_counts(normalize=True).sort_index()
    positions = means / model.singular_values_
    assert_allclose(found.points.principal, positions)
    assert_allclose(found.points.cos2, positions.pow(2).div(1 / shares - 1, axis=0))
    assert_allclose(found.v_tests, positions.mul(np.sqrt(299 * shares / (1 - shares)), axis=0))
    assert_allclose(found.eta2.loc["q5"], shares @ positions**2)
    assert not found.points.contributions.any()
    assert found.to_frame().loc["q5:b", "v_test_2"] == found.v_tests[1, 1]


def test_correlations_leave_out_missing_values():
    model = MCA().fit(ANSWERS)
    numbers = pd.DataFrame({"x": WEIGHTS + 1e6, "gaps": np.where(CLASS, WEIGHTS, None), "same": 1})
    found = model.correlations(numbers)
    for name in "x", "gaps":
        expected = pd.DataFrame(model.rows_.principal).corrwith(numbers[name].astype(float))
        assert_allclose(found.loc[name], expected, atol=1e-9)
    assert found.loc["same"].isna().all()
    with pytest.raises(ValueError, match="'q0' is not numeric"):
        model.correlations(ANSWERS)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"method": "joint"}, {}, "method must be one of"),
        ({"exclude": ["q0:a"]}, {}, "exclude must be a dict"),
        ({"exclude": {"q00": ["a"]}}, {}, "variable 'q00'.*Did you mean 'q0'"),
        ({"exclude": {"q0": ["aa"]}}, {}, "for 'q0', the level 'aa'"),
        ({"min_frequency": 5.0}, {}, "min_frequency must be"),
        ({"min_frequency": 0.99}, {}, "Every category is excluded"),
        ({"method": "adjusted"}, {"subcloud": CLASS}, "no subcloud"),
        ({}, {"sample_weight": -WEIGHTS}, "from 0 up"),
        ({}, {"sample_weight": np.where(CLASS, 1, np.nan)}, "has nan"),
        ({}, {"sample_weight": WEIGHTS[1:]}, "299 rows, but there are 300"),
        ({}, {"sample_weight": 0 * WEIGHTS}, "at least two individuals"),
        ({}, {"subcloud": CLASS.astype(int)}, "True or False"),
        ({}, {"subcloud": np.arange(300) == 4}, "in the subcloud, but has 1"),
    ],
)
def test_bad_settings(parameters, arguments, message):
    with pytest.raises(ValueError, match=message):
        MCA(**parameters).fit(ANSWERS, **arguments)
