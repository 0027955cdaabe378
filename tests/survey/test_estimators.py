"""MCA and JointCA as scikit-learn transformers, and as saved files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastca
from fastca import MCA, JointCA
from tests.survey.surveys import survey

ANSWERS = survey().rename(index="r{}".format)
ANSWERS["media"] = ANSWERS.pop("q4") + ";" + ANSWERS.pop("q5")
SETTINGS = {"multiple": {"media": ";"}, "exclude": {"q3": ["a"]}, "coordinates": "standard"}
each_estimator = pytest.mark.parametrize(
    "estimator",
    [MCA(**SETTINGS), MCA(method="adjusted", **SETTINGS), JointCA(1, **SETTINGS)],
    ids=["indicator", "adjusted", "joint"],
)


TIED_AXES = {
    "check_sample_weight_equivalence_on_dense_data": "Its answers are all distinct, so axes tie"
}


@pytest.mark.filterwarnings("ignore:The new data holds")
@parametrize_with_checks([MCA(keep=True)], expected_failed_checks=lambda _: TIED_AXES)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
def test_in_a_pipeline(estimator):
    before, target = ANSWERS.copy(), ANSWERS["q0"] == "a"
    pipeline = make_pipeline(clone(estimator).set_output(transform="pandas"), LogisticRegression())
    assert pipeline.fit(ANSWERS, target).score(ANSWERS, target) > 0.5
    found = pipeline[0].transform(ANSWERS)
    pd.testing.assert_frame_equal(found, clone(pipeline[0]).fit_transform(ANSWERS))
    assert found.index.equals(ANSWERS.index)
    assert_allclose(found.std(ddof=0), 1)
    pd.testing.assert_frame_equal(ANSWERS, before)


@each_estimator
def test_save_and_load(estimator, tmp_path):
    model = clone(estimator).fit(ANSWERS, sample_weight=np.arange(300) % 3 + 1)
    model.save(tmp_path / "model")
    loaded = fastca.load(tmp_path / "model")
    assert str(loaded.summary()) == str(model.summary())
    assert_allclose(loaded.transform(ANSWERS), model.transform(ANSWERS))
    pd.testing.assert_frame_equal(loaded.categories_.to_frame(), model.categories_.to_frame())
    assert_allclose(*(own.project_variables(ANSWERS["q0"]).v_tests for own in (loaded, model)))
