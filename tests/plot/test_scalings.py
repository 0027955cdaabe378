import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastca import CA
from fastca.results.scalings import SCALINGS, coordinates
from tests.plot.samples import DRINKS
from tests.shared import reference


def both_sides(model, scaling):
    axes = range(model.n_components_)
    return (coordinates(getattr(model, f"{s}_"), s, scaling, axes) for s in ("rows", "columns"))


@pytest.mark.parametrize("scaling", SCALINGS)
def test_scalings_match_r(scaling):
    case = reference("maps_smoke")
    rows, columns = both_sides(CA().fit(case["input"]["counts"]), scaling)
    expected = case["expected"]
    signs = np.sign((rows * expected[f"{scaling}_rows"]).sum(axis=0))
    assert_allclose(rows * signs, expected[f"{scaling}_rows"], atol=1e-9)
    assert_allclose(columns * signs, expected[f"{scaling}_columns"], atol=1e-9)


@pytest.mark.parametrize(
    ("scaling", "row_power", "column_power"),
    [
        ("rowprincipal", 0, 0),
        ("colprincipal", 0, 0),
        ("symbiplot", 0, 0),
        ("rowgab", 0, 1),
        ("colgab", 1, 0),
        ("rowgreen", 0, 0.5),
        ("colgreen", 0.5, 0),
    ],
)
def test_scalar_products_of_a_biplot_rebuild_the_table(scaling, row_power, column_power):
    shares = DRINKS.to_numpy() / DRINKS.to_numpy().sum()
    r, c = shares.sum(axis=1), shares.sum(axis=0)
    rows, columns = both_sides(CA(None).fit(DRINKS), scaling)
    expected = (shares / np.outer(r, c) - 1) * np.outer(r**row_power, c**column_power)
    assert_allclose(rows @ columns.T, expected, atol=1e-10)


def test_contribution_biplot_shows_contributions_under_regularization():
    model = CA(regularization=1).fit(DRINKS)
    _, columns = both_sides(model, "rowgreen")
    assert_allclose(columns**2, model.columns_.contributions)


def test_scaling_leaves_the_model_alone():
    model = CA().fit(DRINKS)
    before = model.columns_.principal.copy()
    list(both_sides(model, "rowgab"))
    assert np.array_equal(model.columns_.principal, before)
