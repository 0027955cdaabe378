"""The maps and the report of a survey."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import PathCollection

from fastca import CA, MCA, JointCA, plot, report
from fastca.cli import main
from tests.survey.surveys import indicator, survey

mpl.use("Agg")

ANSWERS = survey(150).rename(columns={"q0": "<b>朝食"})
ACTIVE = ANSWERS.iloc[:, :5]
MODEL = MCA(3, exclude={"q1": "a"}).fit(ACTIVE)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def texts(ax):
    ax.figure.canvas.draw()
    return {text.get_text() for text in ax.figure.findobj(mpl.text.Text)}


def drawn(ax):
    return np.concatenate(
        [dots.get_offsets() for dots in ax.collections if isinstance(dots, PathCollection)]
    )


def test_category_map_shows_active_and_supplementary_categories():
    extra = MODEL.project_variables(ANSWERS["q5"])
    shown = texts(plot.category_map(MODEL, variables=["<b>朝食", "q1"], supplementary=extra))
    assert {"<b>朝食:a", "q1:b", "q5:a", "q1", "q5"} <= shown
    assert not {"q1:a", "q2:a"} & shown
    with pytest.raises(ValueError, match="variables names 'q9'"):
        plot.category_map(MODEL, variables="q9")
    with pytest.raises(ValueError, match="use factor_map"):
        plot.category_map(CA().fit(indicator(ACTIVE)))


def test_of_many_categories_the_main_contributors_are_labelled():
    model = MCA().fit(survey(200, (5,) * 10))
    inertias = model.columns_.contributions @ model.eigenvalues_
    labelled = texts(plot.category_map(model)) & set(model.columns_.labels)
    assert labelled == set(model.columns_.labels[inertias > inertias.mean()])


def test_of_many_variables_the_strongest_are_coloured():
    categories = MCA().fit(survey(200, (3,) * 25)).categories_
    strongest = categories.eta2.sum(axis=1).nlargest(14).index
    assert list(categories.layer().groups.categories) == sorted(strongest, key=lambda q: int(q[1:]))


@pytest.mark.parametrize("axes", [(3, 1), 2])
def test_individual_map_names_each_group(axes):
    shown = texts(plot.individual_map(MODEL, ANSWERS["q5"], ANSWERS["q2"], axes=axes))
    assert {"a × a", "d × b"} <= shown
    assert any("86%" in text for text in shown) == (axes != 2)


def test_individual_map_shows_only_the_class():
    model = MCA().fit(ACTIVE, subcloud=ANSWERS["q5"] == "b")
    expected = model.rows_.principal[model.rows_.active]
    np.testing.assert_allclose(np.sort(drawn(plot.individual_map(model)), 0), np.sort(expected, 0))


@pytest.mark.parametrize("model", [MODEL, JointCA(1).fit(ACTIVE)], ids=["mca", "joint"])
def test_report(model):
    page = report.render(model)
    assert "v-test 1" in page
    assert "&lt;b&gt;朝食:a" in page
    assert "<b>朝食" not in page


def test_the_command_adds_its_sections(tmp_path):
    ANSWERS.to_csv(tmp_path / "survey.csv", index=False)
    options = ["--supplementary", "q4", "--groups", "q5", "--out", str(tmp_path)]
    assert main(["mca", str(tmp_path / "survey.csv"), *options]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for part in "Supplementary variables", "Groups by q5", "Group means":
        assert part in page
