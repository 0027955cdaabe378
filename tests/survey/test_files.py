"""Survey files, and the command that analyses them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastca
from fastca import MCA, JointCA
from fastca.cli import main
from fastca.io import read_survey
from fastca.stats import group_analysis
from fastca.survey.frames import NOTES
from tests.survey.surveys import survey

ACTIVE = ["q0", "q1", "q2", "q3"]
AXES = ["principal_1", "principal_2"]


def respondents():
    rng = np.random.default_rng(0)
    frame = survey(200).rename(columns={"q4": "年代", "q5": "a:b"})
    frame["q0"] = frame["q0"].replace({"a": "None", "b": "café; noir"})
    frame["q1"] = frame["q1"].map({"a": 1, "b": 2, "c": 10})
    frame["w"], frame["x"] = rng.uniform(0.5, 2, 200).round(2), rng.normal(size=200).round(1)
    frame[["m_tv", "m_web"]] = rng.integers(0, 2, (200, 2))
    frame["media"] = [
        ";".join(np.compress(row, ["m_tv", "m_web"])) for row in frame.to_numpy()[:, -2:] > 0
    ]
    return frame.set_axis(pd.Index([f"{at:04}" for at in range(200)], name="id"))


FRAME = respondents()


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("survey.csv")


def run(options, status=0):
    assert main(f"mca survey.csv --id id --out out --no-report {options}".split()) == status
    return None if status else fastca.load("out")


def written(name):
    return pd.read_csv(f"out/{name}.csv", index_col=0, dtype={"label": str})


def read(text, **options):
    Path("file.csv").write_text(text, encoding="utf-8")
    return read_survey("file.csv", **options)


@pytest.mark.parametrize(
    "write",
    [
        lambda: FRAME.to_csv("s.csv", sep=";", decimal=",", encoding="utf-16"),
        lambda: FRAME.to_excel("s.xlsx", startrow=2),
        lambda: FRAME.assign(media=[x.split(";") if x else [] for x in FRAME["media"]]).to_parquet(
            "s.parquet"
        ),
    ],
)
def test_formats_give_the_same_frame(write):
    write()
    options = {"id_column": "id", "numeric": ["w", "x"], "multiple": ["media"]}
    found = read_survey(next(Path().glob("s.*")), **options)
    pd.testing.assert_frame_equal(found, read_survey("survey.csv", **options))
    assert found["q1"].cat.categories.tolist() == ["1", "2", "10"]
    assert found.index.tolist() == FRAME.index.tolist()
    assert_allclose(found[["w", "x"]], FRAME[["w", "x"]])


def test_only_blanks_and_named_answers_are_missing():
    text = '"","a","b"\n"r1",NA,99\n"r2", x ,\n"r3",x,1\n'
    frame = read(text)
    assert frame.loc[:, "a"].to_dict() == {"r1": "NA", "r2": "x", "r3": "x"}
    assert "--missing NA" in frame.attrs[NOTES][0]
    assert read(text, missing=["NA", 99]).isna().sum().tolist() == [1, 2]


def test_the_summary_points_out_an_undeclared_multiple_answer_question():
    assert "'media' is read as one level" in run("--variables q? media").notes_[0]
    assert run("--variables q? media --multiple media").notes_ == ()


def test_totals_and_remarks_are_no_respondents():
    frame = read("a,b\nx,1\ny,2\nz,\nTotal,3\n\nSource: us\n")
    assert frame["a"].cat.categories.tolist() == ["x", "y", "z"]
    assert "Skipped 2 rows below" in frame.attrs[NOTES][0]
    assert len(read("a,b\nx,1\nall,2\nall,1\n")) == len(read("a,b\nx,u\ny,v\nall,u\n")) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,w\nx,1\ny,about 2\n", "column 'w', row 3: 'about 2' is not a number"),
        ("a,a,w\nx,y,1\n", "several columns named 'a'"),
        ("a,b\nx,y\n", "no column named 'w'"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(ValueError, match=message):
        read(text, numeric=["w"])


def test_every_role(capsys):
    model = run(
        "--weight w --numeric x --supplementary 年代 --groups 年代 a:b --drop m_* "
        "--multiple media --exclude q0:None --exclude-missing --method adjusted"
    )
    expected = MCA(method="adjusted", exclude={"q0": "None", "q1": None}, multiple={"media": ";"})
    expected.fit(FRAME[[*ACTIVE, "media"]], sample_weight=FRAME["w"])
    assert model.columns_.labels.tolist() == expected.columns_.labels.tolist()
    assert written("rows").index.equals(FRAME.index)
    assert_allclose(written("rows")[AXES], expected.rows_.principal)
    assert_allclose(written("axes")["benzecri_rate"], expected.benzecri_rates_)
    assert_allclose(written("correlations"), expected.correlations(FRAME["x"]))
    extra = expected.project_variables(FRAME["年代"])
    assert_allclose(written("categories").query("supplementary")["v_test_2"], extra.v_tests[:, 1])
    assert_allclose(written("variables").loc["年代", "eta2_1"], extra.eta2.loc["年代", 1])
    groups = group_analysis(expected, FRAME[["年代", "a:b"]])
    assert_allclose(written("variance"), groups.decomposition())
    assert "interaction" in capsys.readouterr().out

    run("--variables q?")
    assert not Path("out/groups.csv").exists()


def test_ticks_equal_a_delimited_column():
    ticked = run("--variables q? m --ticks m m_*")
    joined = run("--variables q? media --multiple media")
    assert_allclose(ticked.columns_.principal, joined.columns_.principal)


def test_chosen_rows():
    model = run(
        "--variables q? --subcloud a:b:a a:b:b --supplementary-rows 年代=c --min-frequency 9%"
    )
    frame = FRAME[FRAME["年代"] != "c"]
    expected = MCA(min_frequency=0.09).fit(frame[ACTIVE], subcloud=frame["a:b"].isin(["a", "b"]))
    assert_allclose(model.rows_.principal, expected.rows_.principal)
    aside = expected.transform(FRAME[ACTIVE].drop(frame.index))
    assert_allclose(written("rows").query("supplementary")[AXES], aside)


@pytest.mark.parametrize("method", ["indicator", "joint"])
def test_project(method):
    model = run(f"--variables q? media --multiple media --missing 10 --method {method} -k 1")
    assert isinstance(model, JointCA) == (method == "joint")
    FRAME.iloc[::-1, ::-1].to_csv("new.csv")
    assert main(["project", "out", "new.csv", "--out", "new"]) == 0
    found = pd.read_csv("new/rows.csv", index_col=0, dtype={"label": str})
    assert_allclose(found.loc[FRAME.index, "principal_1"], model.rows_.principal[:, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--variables q? --exclude q0:none", "Did you mean 'None'"),
        ("--variables q? --exclude q9:a", "Write VARIABLE:LEVEL"),
        ("--drop z*", "--drop names 'z*'"),
        ("--drop *", "No active variable"),
        ("--variables q? --weight x", "column 'x' is blank or negative"),
        ("--variables q? --subcloud q2:z", "never holds 'z'"),
        ("--ticks m_tv", "a name and then columns"),
        ("--variables q? --method joint --max-iter 2", "did not converge"),
    ],
)
def test_bad_options(options, message, capsys):
    run(options, status=1)
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_an_identifier_is_refused_by_name(capsys):
    assert main(["mca", "survey.csv", "--variables", "id", "q0"]) == 1
    assert "Column 'id' has 200 levels" in capsys.readouterr().err
    assert main(["mca", "survey.csv", "--variables", "id", "q0", "--keep", "id"]) == 0
