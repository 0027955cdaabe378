"""Answers as real surveys hold them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from fastca import CA, MCA
from tests.survey.surveys import assert_matches, dense_analysis, indicator, survey

ANSWERS = survey(120, (3, 4, 3))
OPTIONS = ["paper", "radio", "tv", "web"]
TICKS = pd.DataFrame(np.random.default_rng(0).random((120, 4)) < 0.4, columns=OPTIONS)
LISTS = [[option for option in OPTIONS if row[option]] for _, row in TICKS.iterrows()]
SHARES = TICKS.assign(**{"(none)": ~TICKS.any(axis=1)}).pipe(lambda x: x.div(x.sum(axis=1), axis=0))
CODED = indicator(ANSWERS).join(SHARES.add_prefix("media:"))


def levels(column, **parameters):
    frame = pd.DataFrame({"x": column, "y": np.arange(len(column)) % 2})
    labels = MCA(**parameters).fit(frame).columns_.labels
    return [label[2:] for label in labels if label.startswith("x:")]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([10, 2, 1, 2], ["1", "2", "10"]),
        ([10, 2, None, 2.5], ["2", "2.5", "10", "(missing)"]),
        (pd.array([3, None, 1, 1], "Int8"), ["1", "3", "(missing)"]),
        (np.float32([0.1, 0.2, 0.1]), ["0.1", "0.2"]),
        ([True, False, None], ["False", "True", "(missing)"]),
        (["NA", "None", None, "nan", ""], ["NA", "None", "nan", "(missing)"]),
        ([2, "2", "other", 1, np.nan, pd.NA], ["1", "2", "other", "(missing)"]),
        (pd.Categorical(["lo", "hi", None], ["lo", "mid", "hi"]), ["lo", "hi", "(missing)"]),
        (pd.cut([1, 5, 9], [0, 4, 10]), ["(0, 4]", "(4, 10]"]),
        (pd.to_datetime(["2020-01-02", None]), ["2020-01-02 00:00:00", "(missing)"]),
        ([["b", "a", "a"], [], None, "c", {"a"}], ["a", "b", "c", "(none)", "(missing)"]),
    ],
)
def test_levels(column, expected):
    assert levels(column) == expected


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(object),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: pl.DataFrame(frame.astype(object).where(frame.notna(), None).to_dict("list")),
        lambda frame: pl.from_pandas(frame).cast(pl.Categorical),
    ],
)
def test_containers(convert):
    answers = ANSWERS.mask(np.random.default_rng(0).random(ANSWERS.shape) < 0.1)
    model = MCA(3).fit(convert(answers))
    assert_matches(model, dense_analysis(indicator(answers.fillna("z"))))
    assert_allclose(model.transform(convert(answers)), model.rows_.principal, atol=1e-12)


def test_polars_enums_keep_their_order_and_codes_their_names():
    enum = pl.Series(["lo", "hi", "lo"], dtype=pl.Enum(["lo", "mid", "hi"]))
    labels = MCA().fit(pl.DataFrame({"e": enum, "n": [1, None, 2]})).columns_.labels
    assert labels.tolist() == ["e:lo", "e:hi", "n:1", "n:2", "n:(missing)"]


@pytest.mark.parametrize(
    "parameters",
    [{"exclude_missing": True}, {"exclude": {"q0": None, "q1": [np.nan], "q2": ["(missing)"]}}],
)
def test_missing_answers_can_be_excluded(parameters):
    answers = ANSWERS.assign(
        q0=ANSWERS["q0"].mask(TICKS["tv"]), q1=ANSWERS["q1"].replace("a", None)
    )
    table = indicator(answers.fillna("z"))
    expected = dense_analysis(table, kept=~table.columns.str.endswith(":z"))
    assert_matches(MCA(3, **parameters).fit(answers), expected)


FORMS = {
    "lists": (ANSWERS.assign(media=LISTS), None),
    "arrays": (ANSWERS.assign(media=[np.array(cell, object) for cell in LISTS]), None),
    "polars": (pl.DataFrame(ANSWERS.to_dict("list") | {"media": LISTS}), None),
    "text": (ANSWERS.assign(media=[" | ".join(cell[::-1]) for cell in LISTS]), {"media": "|"}),
    "booleans": (ANSWERS.join(TICKS), {"media": OPTIONS}),
    "numbers": (ANSWERS.join(TICKS.astype(int)), {"media": OPTIONS}),
    "blanks": (ANSWERS.join(TICKS.astype(float).where(TICKS)), {"media": OPTIONS}),
}


@pytest.mark.parametrize(("answers", "multiple"), FORMS.values(), ids=FORMS)
def test_multiple_answers(answers, multiple):
    model = MCA(3, multiple=multiple).fit(answers)
    assert model.columns_.labels.tolist() == CODED.columns.tolist()
    assert_matches(model, dense_analysis(CODED))
    assert_allclose(model.columns_.cos2, CA(3).fit(CODED).columns_.cos2)
    assert_allclose(model.project_rows(answers[:1]).principal, model.rows_.principal[:1])


def test_tests_and_rates_of_multiple_answers():
    model = MCA(None, method="burt").fit(FORMS["lists"][0])
    assert model.total_inertia_ == pytest.approx(CA().fit(CODED.T @ CODED).total_inertia_)
    assert model.greenacre_rates_.sum() <= 1
    expected = CODED.corrwith(pd.Series(model.rows_.principal[:, 0])) * np.sqrt(119)
    assert_allclose(model.categories_.v_tests[:, 0], expected)


def test_many_options():
    ticks = pd.DataFrame(np.random.default_rng(0).random((120, 70)) < 0.2).add_prefix("o")
    model = MCA(3, multiple={"m": list(ticks)}).fit(ANSWERS.join(ticks))
    table = indicator(ANSWERS).join(ticks.div(ticks.sum(axis=1), axis=0))
    assert_matches(model, dense_analysis(table))


def test_a_question_not_asked_differs_from_nothing_ticked():
    frame = pd.DataFrame({"a": [1, 0, None, 1], "b": [0, 0, None, 1], "y": [0, 1, 0, 1]})
    model = MCA(multiple={"m": ["a", "b"]}).fit(frame)
    assert model.columns_.labels[:4].tolist() == ["m:a", "m:b", "m:(none)", "m:(missing)"]


def test_an_unseen_level_counts_as_the_average_answer():
    model = MCA().fit(ANSWERS)
    new = pd.concat([ANSWERS[:1]] * 4, ignore_index=True).assign(q0=["a", "b", "c", "new"])
    with pytest.warns(UserWarning, match="1 level .* 'q0:new'"):
        found = model.transform(new)
    shares = ANSWERS["q0"].value_counts(normalize=True).sort_index()
    assert_allclose(found[3], shares @ found[:3])
    with pytest.warns(UserWarning, match=r"'q2:\(missing\)'"):
        assert_allclose(model.project_rows([["?", "?", None]]).principal, 0, atol=1e-12)


def test_new_respondents_are_matched_by_column_and_level_name():
    codes = ANSWERS.map(ord)
    model = MCA().fit(codes)
    new = codes.iloc[:, ::-1].astype(str).assign(extra=1).astype("category")
    new["q0"] = new["q0"].cat.add_categories("unused")
    assert_allclose(model.project_rows(new).principal, model.rows_.principal)
    with pytest.raises(ValueError, match="lacks 1 fitted column: 'q1'"):
        model.project_rows(codes.drop(columns="q1"))
    with pytest.raises(ValueError, match="feature names should match"):
        model.transform(codes.iloc[:, ::-1])


def test_an_identifier_is_refused_unless_it_is_kept():
    answers = ANSWERS.assign(id=np.arange(120).clip(5))
    with pytest.raises(ValueError, match=r"'id' has 115 levels.*Drop it.*keep=\['id'\]"):
        MCA().fit(answers)
    assert len(MCA(keep=["id"]).fit(answers).columns_) == 10 + 115
    assert len(MCA().fit(ANSWERS.assign(pair=np.arange(120) // 2)).columns_) == 10 + 60


@pytest.mark.parametrize(
    ("answers", "parameters", "message"),
    [
        ([["a", "b"], ["c"]], {}, "1 to 2 answers"),
        (["a", "b"], {}, "a column for each question"),
        (sp.eye(3), {}, "sparse"),
        (ANSWERS[:0], {}, "no answers"),
        (ANSWERS[["q0", "q0"]], {}, "Several columns are named 'q0'"),
        (ANSWERS.assign(q0=[{"a": 1}] * 120), {}, "'q0' holds a cell"),
        (ANSWERS, {"multiple": {"q9": ";"}}, "multiple names 'q9'"),
        (ANSWERS, {"multiple": {"q0": 3}}, "a delimiter or a list"),
        (ANSWERS, {"multiple": {"m": ["q0", "q1"]}}, "'q0' is one option.* holds '[abc]'"),
        (ANSWERS.join(TICKS), {"multiple": {"q0": OPTIONS}}, "another column"),
        (TICKS, {"multiple": {"m": OPTIONS, "n": ["tv"]}}, "'tv' more than once"),
        (ANSWERS, {"keep": ["ID"]}, "keep names 'ID'"),
    ],
)
def test_bad_answers(answers, parameters, message):
    with pytest.raises(ValueError, match=message):
        MCA(**parameters).fit(answers)
