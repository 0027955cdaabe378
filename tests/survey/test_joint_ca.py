import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fastca import CA, MCA, ConvergenceError, JointCA
from tests.survey.surveys import indicator, signs, survey

ANSWERS = survey(500)


def by_plain_iteration(table, weights, rank):
    """Return μ and the standard coordinates, by the textbook's loop."""
    variables = table.columns.str.split(":").str[0].to_numpy()
    burt = ((table.T * weights) @ table).to_numpy()
    shares = burt / burt.sum()
    masses = shares.sum(axis=0)
    residuals = shares / np.sqrt(np.outer(masses, masses)) - np.sqrt(np.outer(masses, masses))
    for _ in range(3000):
        values, vectors = (part[..., ::-1][..., :rank] for part in np.linalg.eigh(residuals))
        fitted = (vectors * values) @ vectors.T
        residuals = np.where(variables[:, None] == variables, fitted, residuals)
    return values, vectors / np.sqrt(masses)[:, None]


@pytest.mark.parametrize("rank", [1, 2])
def test_against_the_plain_iteration(rank):
    weights, table = np.random.default_rng(0).gamma(3, size=500), indicator(ANSWERS)
    values, standard = by_plain_iteration(table, weights, rank)
    model = JointCA(rank).fit(ANSWERS, sample_weight=weights)
    flip = signs(model.columns_.standard, standard)
    assert_allclose(model.singular_values_, values, atol=1e-8)
    assert_allclose(model.columns_.standard * flip, standard, atol=1e-7)
    assert_allclose(model.rows_.principal * flip, table @ standard / 6, atol=1e-7)
    assert_allclose(model.rows_.contributions.sum(axis=0), 1)
    assert np.isnan(model.explained_inertia_ratio_).all()
    assert model.block_inertia_.sum() == pytest.approx(model.total_inertia_)


def test_two_variables_give_their_simple_ca():
    model = JointCA(2).fit(ANSWERS[["q1", "q3"]])
    plain = CA(2).fit(pd.crosstab(ANSWERS["q1"], ANSWERS["q3"]))
    assert_allclose(model.singular_values_, plain.singular_values_)
    assert model.off_diagonal_explained_ == pytest.approx(plain.explained_inertia_ratio_.sum())


def test_it_explains_more_than_the_adjusted_solution():
    model, adjusted = JointCA().fit(ANSWERS), MCA(method="adjusted").fit(ANSWERS)
    assert adjusted.explained_inertia_ratio_.sum() < model.off_diagonal_explained_ <= 1
    assert f"{model.off_diagonal_explained_:.2%}" in str(model.summary())


def test_excluded_categories_take_no_part():
    model = JointCA(exclude={"q3": "a"}).fit(ANSWERS)
    assert model.columns_.labels[~model.columns_.active].tolist() == ["q3:a"]
    assert np.isfinite(model.columns_.to_frame().to_numpy(float)).all()
    assert_allclose(model.solution_contributions_[model.columns_.active].sum(), 1)


def test_it_raises_when_it_does_not_converge():
    model = JointCA(max_iter=3)
    with pytest.raises(ConvergenceError, match=r"did not converge\. After 3 steps"):
        model.fit(ANSWERS)
    assert not hasattr(model, "rows_")


def test_bad_settings():
    with pytest.raises(ValueError, match="n_components must be a positive integer"):
        JointCA(None).fit(ANSWERS)
    with pytest.raises(ValueError, match="two variables"):
        JointCA().fit(ANSWERS[["q0"]])
