import pandas as pd
import pytest

from fastca.io import open_records, read_table
from tests.io.files import CLEAN, COLUMNS, COUNTS, ROWS, content

pytest.importorskip("pyarrow")

WIDE = pd.DataFrame(COUNTS, ROWS, COLUMNS)
LONG = WIDE.stack().rename_axis(["region", "drink"]).rename("cups")


@pytest.mark.parametrize(
    "frame",
    [
        WIDE,
        WIDE.rename_axis("region").reset_index(),
        WIDE.where(WIDE > 0).astype({"tea": "int16", "coffee": "Int64"}),
        LONG.to_frame(),
        LONG.reset_index(),
        LONG.reset_index().astype({"region": "category", "drink": "category"}),
        LONG.reset_index().query("cups > 0"),
    ],
)
def test_frames_as_pandas_writes_them(tmp_path, frame):
    frame.to_parquet(tmp_path / "table.parquet")
    assert content(read_table(tmp_path / "table.parquet")) == CLEAN


def test_fractions_keep_every_digit(tmp_path):
    (WIDE / 7).to_parquet(tmp_path / "table.parquet")
    assert content(read_table(tmp_path / "table.parquet"))[2] == (WIDE / 7).to_numpy().tolist()


def test_lists_of_answers_are_joined(tmp_path):
    pd.DataFrame({"drinks": [["tea", "juice"], [], None]}).to_parquet(tmp_path / "a.parquet")
    assert list(open_records(tmp_path / "a.parquet").to_frame()["drinks"]) == ["tea;juice", "", ""]


def test_bad_files(tmp_path):
    path = tmp_path / "table.parquet"
    WIDE.assign(tea=[[1]] * 4).to_parquet(path)
    with pytest.raises(ValueError, match="column 'tea' holds list"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="cannot be read as a Parquet table"):
        read_table(path)
