from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fastca import CA, MCA
from fastca.stats import group_analysis
from tests.survey.surveys import indicator, survey

ANSWERS = survey().rename(index="r{}".format)
WEIGHTS = np.random.default_rng(0).gamma(2, size=300)
MODEL = MCA(3).fit(ANSWERS.iloc[:, :4], sample_weight=WEIGHTS)


def explained(*columns):
    """Return the variance of a weighted regression of the individuals on these variables."""
    roots = np.sqrt(MODEL.rows_.weights)[:, None]
    design = roots * indicator(pd.concat(columns, axis=1)).to_numpy()
    return np.square(design @ np.linalg.lstsq(design, roots * MODEL.rows_.principal)[0]).sum(axis=0)


def test_a_crossing_splits_the_variance():
    first, second = ANSWERS["q4"], ANSWERS["q5"]
    groups = group_analysis(MODEL, first, second)
    found = groups.decomposition()
    assert groups.labels[1] == "a × b"
    assert_allclose(found.loc["total"], MODEL.eigenvalues_)
    assert_allclose(found.loc["between"], explained(first + second))
    assert_allclose(found.loc["between q4"], explained(first))
    assert_allclose(found.loc["additive"], explained(first, second))
    assert_allclose(found.loc[["additive", "interaction", "within"]].sum(), MODEL.eigenvalues_)
    pd.testing.assert_frame_equal(
        group_analysis(MODEL, ANSWERS[["q4", "q5"]]).decomposition(), found
    )


def test_typicality_and_eta2_are_those_of_a_supplementary_variable():
    groups, categories = (
        group_analysis(MODEL, ANSWERS["q4"]),
        MODEL.project_variables(ANSWERS["q4"]),
    )
    found = groups.typicality().pivot_table("statistic", "group", "axis")
    assert_allclose(found, categories.v_tests)
    assert_allclose(groups.eta2, categories.eta2.loc["q4"])


def test_the_statistics_are_standard_over_all_regroupings():
    model = MCA(1).fit(ANSWERS[:6])
    typical, apart = [], []
    for first in combinations(range(6), 2):
        for second in set(range(6)) - set(first):
            groups = ["a" if at in first else "b" if at == second else "c" for at in range(6)]
            found = group_analysis(model, groups)
            typical.append(found.typicality()["statistic"][0])
            apart.append(found.homogeneity()["statistic"][0])
    assert_allclose([np.mean(typical), np.std(typical), np.std(apart)], [0, 1, 1], atol=1e-12)


def test_ellipses_follow_each_group_covariance():
    ellipses = group_analysis(MODEL, ANSWERS["q4"]).ellipses((3, 1), kappa=2)
    inside = (ANSWERS["q4"] == "b").to_numpy()
    covariance = np.cov(
        MODEL.rows_.principal[inside][:, [2, 0]].T, aweights=WEIGHTS[inside], ddof=0
    )
    outline = ellipses.outlines()[1] - ellipses.centres[1]
    assert_allclose(np.sum(outline @ np.linalg.inv(covariance) * outline, axis=1), 4)


def test_a_class_is_split_within_itself():
    inside = ANSWERS["q5"] != "a"
    model = MCA().fit(ANSWERS.iloc[:, :4], subcloud=inside)
    groups = group_analysis(model, ANSWERS["q5"])
    assert (
        groups.to_frame()["size"].round().to_dict()
        == ANSWERS["q5"][inside].value_counts().to_dict()
    )
    assert_allclose(groups.total, model.eigenvalues_)


def test_missing_values_form_a_group_and_one_group_is_typical():
    assert group_analysis(MODEL, ANSWERS["q4"].replace("a", None)).labels[-1] == "(missing)"
    assert group_analysis(MODEL, [1] * 300).typicality()["p_value"].tolist() == [1, 1, 1]


def test_the_rows_of_a_table_can_be_grouped():
    model = CA().fit(indicator(ANSWERS))
    assert_allclose(group_analysis(model, ANSWERS["q4"]).total, model.eigenvalues_)


def test_groups_are_matched_by_index():
    expected = group_analysis(MODEL, ANSWERS["q4"].to_numpy()).means
    assert_allclose(group_analysis(MODEL, ANSWERS["q4"].sort_values()).means, expected)
    with pytest.raises(ValueError, match="index of groups"):
        group_analysis(MODEL, ANSWERS["q4"].rename(index=str.upper))
    with pytest.raises(ValueError, match="pass its values"):
        group_analysis(MCA().fit(survey().to_numpy()), survey()["q4"].sort_values())


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["a"] * 299, "299 rows, but there are 300"),
        (ANSWERS, "one variable or two"),
        (pd.Series([["a", "b"]] * 300), "one group"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        group_analysis(MODEL, groups)
