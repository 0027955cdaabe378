import tracemalloc

import pytest

from fastca.io import read_table
from fastca.io.records import grid
from tests.io.files import CLEAN, COLUMNS, COUNTS, ROWS, content, lines, read, write

CELLS = [
    [row, column, count]
    for row, counts in zip(ROWS, COUNTS, strict=True)
    for column, count in zip(COLUMNS, counts, strict=True)
    if count
]
GRID = [["region", "drink", "cups"], *CELLS]
TEXT = lines(GRID)
SAME = {
    "clean": TEXT,
    "no header": lines(CELLS),
    "title": "Drinks\n\n" + TEXT,
    "title of two lines": '"Drinks\nby region"\n' + TEXT,
    "semicolons": lines(GRID, ";").replace("1200", "1.200,0"),
    "quotes": lines([[f'"{row}"', f'"{column}"', count] for row, column, count in GRID]),
    "quotes after spaces": lines([[row, f' "{column}"', count] for row, column, count in GRID]),
    "count first": lines([[count, row, column] for row, column, count in GRID]),
    "row numbers": lines([[number or "", *row] for number, row in enumerate(GRID)]),
    "a cell in two lines": TEXT.replace("1200", "1000") + " North ,tea,200\n",
    "empty rows": TEXT.replace("\n", "\n\n,,\n"),
    "footnote": TEXT + "\nSource: a survey\n",
    "total line": TEXT + "Total,,3774\n",
    "total row": TEXT + "Total,tea,1258\nTotal,coffee,2414\nTotal,juice,102\n",
    "a line for each cup": lines([GRID[0][:2], *(c[:2] for c in CELLS for _ in range(c[2]))]),
}


@pytest.fixture(params=["standard library", "arrow"])
def parser(request, monkeypatch):
    if request.param == "arrow":
        pytest.importorskip("pyarrow")
        monkeypatch.setattr(grid, "_LARGE_FILE_BYTES", 0)
        monkeypatch.setattr("fastca.io.records.arrow._BLOCK_BYTES", 80)


@pytest.mark.parametrize("form", SAME)
def test_a_long_table_reads_like_its_crosstab(tmp_path, parser, form):
    assert content(read(tmp_path, SAME[form])) == CLEAN


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-8-sig"])
def test_encodings_without_a_header(tmp_path, parser, encoding):
    text = lines(CELLS).replace("North", "北海道").replace("tea", "お茶")
    rows, columns, counts = content(read_table(write(tmp_path, text, encoding=encoding)))
    assert (rows[0], columns[0], counts) == ("北海道", "お茶", COUNTS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NA,coffee,61", "NA,coffee,x", r"row 8 \('NA'\), column 'cups': 'x' is not a count"),
        ("NA,coffee,61", "\n\nNA,coffee,-1", "row 10.*negative"),
        ("NA,coffee,61", ",coffee,61", "row 8: a count needs both"),
        ("NA,coffee,61", "NA,61", "row 8.*has 2 cells"),
        ("tea,5\nNA,coffee", '"tea,5\nNA,cof"fee', "line 8: a quotation mark"),
    ],
)
def test_errors_name_the_row(tmp_path, parser, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, TEXT.replace(old, new))


def test_named_columns_among_others(tmp_path, parser):
    text = lines([["note", column, count, row] for row, column, count in GRID])
    with pytest.raises(ValueError, match="--long-columns"):
        read(tmp_path, text)
    assert content(read(tmp_path, text, long_columns=["region", "drink", "cups"])) == CLEAN


def test_numbers_as_labels_need_a_count_column_or_an_option(tmp_path):
    cells = "1,7,2\n1,8,3\n2,7,4\n"
    expected = ["1", "2"], ["7", "8"], [[2, 3], [4, 0]]
    assert content(read(tmp_path, "doc,term,count\n" + cells)) == expected
    with pytest.raises(ValueError, match="--layout wide or --layout long"):
        read(tmp_path, "doc,a,b\n" + cells)
    assert content(read(tmp_path, "doc,a,b\n" + cells, layout="long")) == expected
    assert content(read(tmp_path, "doc,a,b\n" + cells, layout="wide"))[1] == ["a", "b"]


def test_a_long_table_is_never_dense(tmp_path):
    size = 10_000
    path = write(tmp_path, "r,c,n\n" + "".join(f"r{at},c{at},2\n" for at in range(size)))
    tracemalloc.start()
    table = read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (table.shape, table.counts.sum()) == ((size, size), 2 * size)
    assert peak < size * size / 4
