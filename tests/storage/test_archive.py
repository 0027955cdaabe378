import datetime
import json
import zipfile
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastca

COUNTS = np.array([[30, 15, 5], [15, 20, 15], [5, 15, 30], [9, 1, 9]])
TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.fixture
def path(tmp_path):
    fastca.CA().fit(COUNTS).save(tmp_path / "model")
    return tmp_path / "model"


def round_trip(model, path):
    model.save(path)
    return fastca.load(path)


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_a_loaded_model_is_the_saved_one(path):
    frame = pd.DataFrame(COUNTS, list("wxyz"), list("abc"))
    model = fastca.CA(power=0.5, subset_columns=["a", "c"], coordinates="standard")
    loaded = round_trip(model.set_output(transform="pandas").fit(frame), path)
    assert loaded.get_params() == model.get_params()
    assert str(loaded.summary()) == str(model.summary())
    assert loaded.rows_.to_frame().equals(model.rows_.to_frame())
    assert loaded.transform(frame).equals(model.transform(frame))


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "NA", "犬\0", "\ud800"],
        [3, 1, 2, 2**70],
        [0.1, -0.0, float("inf"), float("nan")],
        [1, "1", None, True],
        [("a", 1), ("a", (2, None)), (), frozenset([1])],
        [b"\xff", Decimal("1.10"), Fraction(1, 3), np.float32(0.1)],
        [
            datetime.date(2024, 1, 5),
            datetime.datetime(2024, 1, 5, 9, tzinfo=TOKYO),
            datetime.time(9, 30),
            datetime.timedelta(-1, 5),
        ],
        [pd.NA, pd.NaT, pd.Timedelta(5, "ns"), np.datetime64("2024-01")],
        pd.date_range("2024-01-05", periods=4),
        pd.date_range("2024-01-05 00:00:00.000000001", periods=4, tz=TOKYO),
        pd.date_range("2024-01-05T00:00+09:00", periods=4),
        pd.period_range("2024Q1", periods=4, freq="Q"),
        pd.interval_range(0, 4),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
    ids=lambda labels: ascii(labels[0]),
)
def test_labels_keep_their_types(path, labels):
    model = fastca.CA().fit(COUNTS, row_labels=labels)
    saved, loaded = model.rows_.labels, round_trip(model, path).rows_.labels
    assert (loaded.dtype, list(map(repr, loaded))) == (saved.dtype, list(map(repr, saved)))


def test_frames_and_sparse_matrices(path):
    model = fastca.CA().fit(COUNTS)
    model.frame_ = pd.DataFrame(
        {
            "word": ["a", None],
            "mixed": [1, "1"],
            "n": pd.array([1, None], "Int64"),
            "level": pd.Categorical(["y", "x"], ["y", "x"], ordered=True),
            "day": pd.to_datetime(["2024-01-05", None]),
        },
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["x", "y"]),
    )
    model.more_ = {(1, 2): sparse.csr_array(COUNTS), "series": model.frame_["level"]}
    loaded = round_trip(model, path)
    pd.testing.assert_frame_equal(loaded.frame_, model.frame_)
    pd.testing.assert_series_equal(loaded.more_["series"], model.frame_["level"])
    assert np.array_equal(loaded.more_[1, 2].toarray(), COUNTS)


def test_a_generator_goes_on_where_it_was(path):
    model = fastca.CA(random_state=np.random.default_rng(5)).fit(COUNTS)
    assert round_trip(model, path).random_state.random() == model.random_state.random()


def test_arrays_of_another_library_come_back_on_the_host(path):
    xp = pytest.importorskip("array_api_strict")
    model = fastca.CA().fit(COUNTS)
    values, model.singular_values_ = model.singular_values_, xp.asarray(model.singular_values_)
    assert round_trip(model, path).singular_values_.tolist() == values.tolist()


def test_a_failed_save_keeps_the_earlier_file(path):
    earlier = path.read_bytes()
    with pytest.raises(ValueError, match=r"labels cannot be saved.*no object"):
        fastca.CA().fit(COUNTS, row_labels=[object(), 1, 2, 3]).save(path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], earlier)


def test_damage_anywhere_is_refused_or_harmless(path):
    whole, expected = path.read_bytes(), fastca.load(path).rows_.to_frame()
    refused = []
    for at in range(0, len(whole), 23):
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]:
            path.write_bytes(content)
            try:
                assert fastca.load(path).rows_.to_frame().equals(expected)
            except ValueError as error:
                refused.append(str(error))
    assert len(refused) > len(whole) / 23
    assert all("damaged" in message or "memory" in message for message in refused)


def test_a_newer_format_is_refused(path):
    rewrite(path, lambda manifest: manifest.update(format_version=2, fastca_version="9.0"))
    with pytest.raises(ValueError, match=r"newer fastca \(9\.0\).*upgrade"):
        fastca.load(path)


def test_only_listed_classes_are_built(path):
    rewrite(path, lambda manifest: manifest["model"]["object"].__setitem__(0, "pathlib.Path"))
    with pytest.raises(ValueError, match="unknown class"):
        fastca.load(path)


def test_a_parameter_newer_than_the_file_has_its_default(path):
    rewrite(path, lambda manifest: manifest["model"]["object"][1].pop("tol"))
    assert fastca.load(path).tol == fastca.CA().tol
