import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastca
from fastca.cli import main

TABLE = pd.DataFrame(
    [[30, 15, 5, 2], [15, 20, 15, 9], [5, 15, 30, 4], [9, 1, 9, 20], [3, 8, 1, 1]],
    ["北海道", "007", "=1+1", "NA", "south"],
    ["tea", "coffee", "juice", "水"],
)
AXES = ["principal_1", "principal_2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("table.csv", encoding="cp932")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        out, err = capsys.readouterr()
        if status:
            assert err.startswith("fastca: error: ")
            assert err.count("\n") == 1
        return err if status else out

    return run


def points(path):
    return pd.read_csv(path, index_col="label", dtype={"label": str}, keep_default_na=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_fit_prints_the_summary_and_writes_the_results(run, folder):
    pytest.importorskip("plotly")
    out = run("fit table.csv --out result")
    model = fastca.load("result")
    assert str(model.summary()) in out
    names = {"axes.csv", "rows.csv", "columns.csv", "model.fastca", "report.html"}
    assert set(contents(folder / "result")) == names
    expected, rows = fastca.CA().fit(TABLE), points("result/rows.csv")
    assert list(rows.index) == ["北海道", "007", "'=1+1", "NA", "south"]
    np.testing.assert_allclose(rows[AXES], expected.rows_.principal, atol=1e-12)
    axes = pd.read_csv("result/axes.csv")
    assert list(axes)[:4] == ["axis", "singular_value", "eigenvalue", "explained_inertia_ratio"]
    np.testing.assert_allclose(axes["singular_value"], expected.singular_values_)


def test_options_reach_the_estimator(run):
    run(
        "fit table.csv -o result --no-report -k all --solver lanczos --tol 1e-7 --max-iter 500 "
        "-j 1 --device cpu --seed 3 --power 0.5 --regularization 1 --coordinates standard"
    )
    expected = fastca.CA(None, solver="lanczos", tol=1e-7, max_iter=500, n_jobs=1, device="cpu")
    expected.set_params(random_state=3, power=0.5, regularization=1, coordinates="standard")
    assert fastca.load("result").get_params() == expected.get_params()


def test_supplementary_points_are_placed_but_shape_nothing(run):
    out = run("fit table.csv -o r --no-report --supplementary-rows NA --supplementary-column 水")
    assert "1 supplementary row" in out
    model = fastca.CA().fit(TABLE.drop(index="NA", columns="水"))
    row = model.project_rows(TABLE.loc[["NA"]].drop(columns="水"))
    column = model.project_columns(TABLE[["水"]].drop(index="NA"))
    for side, active, extra in ("rows", model.rows_, row), ("columns", model.columns_, column):
        written = points(f"r/{side}.csv")
        assert list(written["supplementary"]) == [False] * len(active) + [True]
        np.testing.assert_allclose(written[AXES], [*active.principal, *extra.principal])


def test_subsets(run):
    run("fit table.csv -o r --no-report --subset-columns tea juice --subset-rows 007 NA south")
    model = fastca.CA(subset_columns=["tea", "juice"])
    model.fit(TABLE, subset_rows=["007", "NA", "south"])
    np.testing.assert_allclose(fastca.load("r").singular_values_, model.singular_values_)


def test_the_summary_says_that_totals_were_set_aside(run):
    TABLE.assign(合計=TABLE.sum(axis=1)).to_csv("totals.csv")
    out = run("fit totals.csv")
    assert "5 rows × 4 columns" in out
    assert "'合計'" in out


def test_an_npz_takes_its_labels_from_beside_it(run, folder):
    sparse.save_npz("t.npz", sparse.csr_array(TABLE.to_numpy()))
    (folder / "t.terms.txt").write_text("\n".join(TABLE.columns), encoding="utf-8")
    run("fit t.npz -o r --no-report --supplementary-row 1")
    assert list(points("r/columns.csv").index) == list(TABLE.columns)
    assert list(points("r/rows.csv").index) == ["0", "2", "3", "4", "1"]


def test_project_places_fitted_points_on_themselves(run):
    run("fit table.csv -o r --no-report")
    TABLE.iloc[:1, ::-1].to_csv("rows.csv")
    assert "北海道" in run("project r/model.fastca rows.csv -o new")
    np.testing.assert_allclose(points("new/rows.csv")[AXES], points("r/rows.csv")[AXES][:1])
    TABLE.iloc[::-1, :1].to_csv("columns.csv")
    run("project r columns.csv --columns -o new")
    np.testing.assert_allclose(points("new/columns.csv")[AXES], points("r/columns.csv")[AXES][:1])


@pytest.mark.parametrize("labels", [range(2019, 2023), pd.date_range("2024-01-05", periods=4)])
def test_project_matches_text_with_fitted_numbers_and_dates(run, labels):
    table = TABLE.set_axis(labels, axis=1)
    model = fastca.CA().fit(table)
    model.set_params(device="cuda").save("model")  # It must not need the GPU that fitted it.
    table.iloc[:, ::-1].to_csv("new.csv")
    run("project model new.csv -o new")
    np.testing.assert_allclose(points("new/rows.csv")[AXES], model.rows_.principal)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("fit table.csv -k 0", 2, "a number from 1"),
        ("fit table.csv --out table.csv/x", 2, "not a folder"),
        ("fit absent.csv", 1, "absent.csv: No such file"),
        ("fit absent.npz", 1, "absent.npz: No such file"),
        ("fit table.csv --tol 7", 1, "tol must be"),
        ("fit table.csv --supplementary-row sooth", 1, "Did you mean 'south'"),
        ("project table.csv table.csv", 1, "not a fastca model"),
    ],
)
def test_errors_are_one_line(run, command, status, message):
    assert message in run(command, status)


def test_warnings_are_one_line(capsys):
    TABLE.assign(none=0).to_csv("empty.csv")
    assert main(["fit", "empty.csv"]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("fastca: warning: ")


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (OSError("full"), 1)])
def test_a_failed_run_keeps_the_earlier_result(run, folder, monkeypatch, error, status):
    run("fit table.csv -o r --no-report")
    earlier = contents(folder / "r")

    def fail(*_):
        raise error

    monkeypatch.setattr(fastca.CA, "save", fail)
    run("fit table.csv -o r -k 1", status)
    assert contents(folder / "r") == earlier


def test_inputs_and_fits_are_not_overwritten(run, folder):
    (folder / "table.csv").rename("rows.csv")
    earlier = contents(folder)
    assert "is an input" in run("fit rows.csv -o . --no-report", 1)
    assert contents(folder) == earlier
    run("fit rows.csv -o r --no-report")
    assert "is an input" in run("project r rows.csv -o .", 1)
    assert "results of a fit" in run("project r rows.csv -o r", 1)


def test_an_earlier_report_does_not_outlive_its_model(run, folder):
    run("fit table.csv -o r --no-report")
    (folder / "r/report.html").touch()
    run("fit table.csv -o r --no-report")
    assert not (folder / "r/report.html").exists()


def test_only_what_an_earlier_run_wrote_is_removed(run, folder):
    answers = np.random.default_rng(0).integers(3, size=(40, 3))
    pd.DataFrame(answers, columns=["a", "b", "c"]).to_csv("survey.csv", index=False)
    (folder / "groups.csv").write_text("my own")
    for command in "mca survey.csv", "mca survey.csv", "fit table.csv":
        run(f"{command} -o . --no-report")
        assert (folder / "categories.csv").exists() == command.startswith("mca")
    assert (folder / "groups.csv").read_text() == "my own"


def test_progress_is_for_terminals(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for option, shown in ("", True), ("--quiet", False):
        run(f"fit table.csv -o r --no-report {option}")
        assert fastca.load("r").progress is shown


def test_scipy_stats_works_after_it_was_deferred():
    script = (
        "from fastca.cli.startup import import_scikit_learn; import_scikit_learn(); "
        "import scipy; from scipy.stats import norm; print(scipy.stats.norm is norm, norm.cdf(0))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "0.5"]


def test_help_imports_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "fastca", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "project" in done.stdout
    assert "numpy" not in done.stderr


def test_the_weight_may_be_named_by_a_pattern(run):
    answers = np.random.default_rng(0).integers(1, 4, (40, 3))
    pd.DataFrame(answers, columns=["q1", "q2", "weight"]).to_csv("survey.csv", index=False)
    assert run("mca survey.csv --weight w*") == run("mca survey.csv --weight weight")
    assert "takes one column" in run("mca survey.csv --weight q*", 1)
