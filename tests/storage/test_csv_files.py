import csv

import numpy as np
import pandas as pd
import pytest

from fastca.storage import csv_files


@pytest.fixture
def written(tmp_path):
    def write(*frames):
        csv_files.write_csv(tmp_path / "a.csv", frames)
        assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
        with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return write


def test_numbers_keep_every_digit(written, monkeypatch):
    monkeypatch.setattr(csv_files, "_BATCH_CELLS", 20)
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, 3)) * 10.0 ** rng.integers(-300, 300, (50, 3))
    frame = pd.DataFrame(values, columns=list("abc"))
    header, *rows = written(frame[:20], frame[20:])
    assert header == list("abc")
    assert np.array_equal(np.array(rows, float), values)


def test_each_kind_of_column(written):
    frame = pd.DataFrame(
        {
            "n": [1, 2],
            "on": [True, False],
            "gap": [np.nan, -0.5],
            "word": ["犬", None],
            "far": [-np.inf, np.nan],
            "kind": pd.Categorical(["a", "=b"]),
        },
        pd.Index([("a", 1), 'x, "y"\nz'], name="label", tupleize_cols=False),
    )
    assert written(frame) == [
        ["label", "n", "on", "gap", "word", "far", "kind"],
        ["('a', 1)", "1", "TRUE", "", "犬", "-inf", "a"],
        ['x, "y"\nz', "2", "FALSE", "-0.5", "", "", "'=b"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", "-inf"])
def test_no_label_is_a_formula(written, text):
    assert written(pd.DataFrame({text: [text]})) == [["'" + text]] * 2


def test_other_labels_are_unchanged(written):
    labels = ["-1", "+2.5", "a=b", "007", "$5-$10", "x;y"]
    assert written(pd.DataFrame({"label": labels}))[1:] == [[label] for label in labels]
