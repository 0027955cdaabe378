import bz2
import gzip
import lzma
import zipfile

import pytest

from fastca.io import open_records, read_table
from fastca.io.records import grid
from tests.io.files import CLEAN, COLUMNS, COUNTS, GRID, ROWS, content, lines, read, write

TEXT = lines()
SAME = {
    "clean": TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no final line end": TEXT.rstrip(),
    "semicolons": lines(delimiter=";"),
    "tabs": lines(delimiter="\t"),
    "bars": lines(delimiter="|"),
    "spaces after commas": lines(delimiter=", "),
    "quotes": lines([[f'"{cell}"' for cell in row] for row in GRID]),
    "blank corner": TEXT.removeprefix("region"),
    "R's short header": TEXT.removeprefix("region,"),
    "R's write.table": '"tea" "coffee" "juice"\n'
    + lines([[f'"{row[0]}"', *row[1:]] for row in GRID[1:]], " "),
    "title": "Drinks by region\n\n" + TEXT,
    "title with a comma": "Drinks, by region\n" + TEXT,
    "title over semicolons": "Drinks, by region, 2019\n" + lines(delimiter=";"),
    "title over R's header": "Drinks\n" + TEXT.removeprefix("region,"),
    "padded title": "Drinks,,,\n,,,\n" + TEXT,
    "export details": "Exported:,2024-01-05\nSource:,Survey\n\n" + TEXT,
    "banner": ",Hot,,Cold\n" + TEXT,
    "sep line": "sep=;\n" + lines(delimiter=";"),
    "empty rows": TEXT.replace("\n", "\n\n,,,\n"),
    "not at A1": ",,,,,\n" + lines([["", "", *row] for row in GRID]),
    "empty column": lines([[*row[:2], "", *row[2:]] for row in GRID]),
    "trailing delimiter": TEXT.replace("\n", ",\n"),
    "trailing delimiter in the body": lines(GRID[:1]) + lines(GRID[1:]).replace("\n", ",\n"),
    "footnote": TEXT + "\nSource: a survey\nAll figures are counts\n",
    "footnote under R's header": TEXT.removeprefix("region,") + "\nSource: a survey\n",
    "blank for zero": TEXT.replace(",0\n", ",\n"),
    "dash for zero": TEXT.replace(",0\n", ",－\n"),
    "thousands commas": TEXT.replace("1200", '"1,200"').replace("2310", '"2,310"'),
    "thousands commas and tabs": lines(delimiter="\t").replace("1200", "1,200"),
    "thousands points": lines(delimiter=";").replace("1200", "1.200"),
    "thousands spaces": TEXT.replace("1200", "1\u202f200"),
    "thousands apostrophes": TEXT.replace("1200", "1'200"),
    "full-width digits": TEXT.replace("1200", "１２００"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    assert content(read(tmp_path, SAME[form])) == CLEAN


def test_batches_join_up(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "BATCH_CELLS", 2)
    assert content(read(tmp_path, SAME["footnote"])) == CLEAN


def test_what_was_skipped_is_noted(tmp_path):
    notes = read(tmp_path, "Drinks by region\n" + SAME["footnote"]).notes
    assert "Drinks by region" in notes[0]
    assert "Source: a survey" in notes[1]
    assert read(tmp_path, TEXT).notes == ()


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_and_their_stumps(tmp_path, suffix, module):
    path, packed = tmp_path / f"table.CSV.{suffix}", module.compress(TEXT.encode())
    path.write_bytes(packed)
    assert content(read_table(path)) == CLEAN
    path.write_bytes(packed[:-12])
    with pytest.raises(ValueError, match="damaged or cut short"):
        read_table(path)


def test_a_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", TEXT)
        archive.writestr("__MACOSX/._table.csv", "")
    assert content(read_table(tmp_path / "table.zip")) == CLEAN


@pytest.mark.parametrize(
    ("text", "options", "counts"),
    [
        (";a;b\nx;1,5;2\ny;1.234,5;4\n", {}, [[1.5, 2], [1234.5, 4]]),
        (";a;b\nx;1,234;2\ny;0,125;4\n", {}, [[1.234, 2], [0.125, 4]]),
        (";a;b\nx;1.234;2\ny;2.5;4\n", {}, [[1.234, 2], [2.5, 4]]),
        (",a,b\nx,1.234,2\ny,3,4e2\n", {}, [[1.234, 2], [3, 400]]),
        (',a,b\nx,"12,34,567",2\ny,3,4\n', {}, [[1234567, 2], [3, 4]]),
        (";a;b\nx;1,234;2\ny;3;4\n", {"decimal": ","}, [[1.234, 2], [3, 4]]),
        (";a;b\nx;1,234;2\ny;3;4\n", {"decimal": "."}, [[1234, 2], [3, 4]]),
    ],
)
@pytest.mark.parametrize("batch", [1, 1000])
def test_one_decimal_mark_holds_for_the_whole_file(
    tmp_path, monkeypatch, text, options, counts, batch
):
    monkeypatch.setattr(grid, "BATCH_CELLS", batch / 2)
    assert content(read(tmp_path, text, **options))[2] == counts


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("year,a,b\n2021,1,2\n2019,3,4\n", ["2021", "2019"]),
        ("shop,a,b\n007,1,2\n12,3,4\n", ["007", "12"]),
        ("shop_id,a,b\n71,1,2\n12,3,4\n", ["71", "12"]),
        (",a,b\n1.50,1,2\n1e3,3,4\n", ["1.50", "1e3"]),
        ("w,a,b\nnull,1,2\nnan,3,4\nTRUE,1,1\n", ["null", "nan", "TRUE"]),
        (',a,b\n"x, ""y""\nz",1,2\n#c,3,4\n', ['x, "y"\nz', "#c"]),
        (",a,b\nか\u3099,1,2\n\ufa19田,3,4\n", ["が", "\ufa19田"]),
    ],
)
def test_labels_stay_as_typed(tmp_path, text, labels):
    assert content(read(tmp_path, text))[:2] == (labels, ["a", "b"])


def test_the_row_numbers_that_pandas_adds(tmp_path):
    table = read(tmp_path, ",shop,a,b\n0,x,1,2\n1,y,3,4\n")
    assert content(table) == (["x", "y"], ["a", "b"], [[1, 2], [3, 4]])


@pytest.mark.parametrize("header", ["r,2019,2020", ",2019,2020"])
@pytest.mark.parametrize("above", ["Source,Survey\n\n", "Source:,Survey\n"])
def test_details_nearly_as_wide_as_the_table(tmp_path, above, header):
    table = read(tmp_path, f"{above}{header}\nx,1,2\ny,3,4\n")
    assert content(table)[:2] == (["x", "y"], ["2019", "2020"])


def test_two_levels_of_row_labels(tmp_path):
    table = read(tmp_path, ",,a,b\nSex,Men,1,2\n,Women,3,4\n")
    assert content(table) == (["Men", "Women"], ["a", "b"], [[1, 2], [3, 4]])


def test_two_columns_of_counts_are_no_long_table(tmp_path):
    assert read(tmp_path, "Brand,Price,Value\nx,1,2\ny,1,3\nz,4,4\n").shape == (3, 2)


def test_the_short_header_of_r_over_text(tmp_path):
    assert open_records(write(tmp_path, "a,b\nx,yes,no\ny,no,no\n")).header == ["", "a", "b"]


def test_a_semicolon_in_a_single_column_of_text(tmp_path):
    frame = open_records(write(tmp_path, "text\nyes; but\nno\nmaybe\n")).to_frame()
    assert list(frame["text"]) == ["yes; but", "no", "maybe"]


def test_years_as_column_labels(tmp_path):
    assert content(read(tmp_path, "shop,2019,2020\nx,1,2\ny,3,4\n"))[1] == ["2019", "2020"]


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        (
            lines([COLUMNS, *COUNTS]),
            "labels or counts.*--layout bare",
            {"layout": "bare"},
            (None, COLUMNS, COUNTS),
        ),
        (lines(GRID[1:]), "row 1.*--header-row 0", {"header_row": 0}, (ROWS, None, COUNTS)),
        (
            lines(COUNTS),
            "--header-row 0",
            {"header_row": 0, "layout": "bare"},
            (None, None, COUNTS),
        ),
        (
            lines([[row[0], "kind", *row[1:]] for row in GRID]),
            "'kind' holds text.*--drop-column",
            {"drop_columns": "kind"},
            CLEAN,
        ),
        (lines(delimiter=":"), "1 column.*--delimiter", {"delimiter": ":"}, CLEAN),
        (TEXT + ",1,1,1\n", "after '2019' has no label", {"drop_rows": [""]}, CLEAN),
        (
            lines(delimiter=";").replace("1200", "1,200"),
            r"row 2 \('North'\), column 'tea': '1,200' could be 1200 or 1.2.*--decimal",
            {"decimal": "."},
            CLEAN,
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    tmp_path, text, message, options, expected
):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
    assert content(read(tmp_path, text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\u3000\n", "is empty"),
        ("a,b,c\n", "no rows"),
        (TEXT.replace(",61,", ",n/a,"), r"row 4 \('NA'\), column 'coffee': 'n/a' is not a count"),
        (TEXT.replace(",61,", ",nan,"), "'nan' is not a count"),
        (TEXT.replace(",61,", ",inf,"), "'inf' is not a count"),
        (TEXT.replace(",61,", ",61%,"), "'61%' is not a count"),
        (TEXT.replace(",61,", ",-61,"), "row 4.*'-61' is negative"),
        (TEXT.replace(",61,", ","), r"row 4 \('NA'\) has 3 cells where the table has 4"),
        (TEXT.replace("NA", '"NA'), "quotation mark"),
        (TEXT + "x,1,1,1\n" * 200 + "y,1,200,1,1\n", "row 206: '1' lies outside"),
        (";a;b\nx;1,5;2\ny;2.5;4\n", "row 3.*does not fit ','"),
    ],
)
def test_bad_files_are_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_misspelt_label_gets_a_suggestion(tmp_path):
    with pytest.raises(ValueError, match=r"no row labelled 'Nort'\. Did you mean 'North'"):
        read(tmp_path, TEXT, drop_rows=["Nort"])


def test_records_keep_their_text_and_row_numbers(tmp_path):
    records = open_records(write(tmp_path, 'Title\nid,text,n\n007,"a, b\nc",1\n\nNA,d\n'))
    frame = records.to_frame([records.position("text"), 0])
    assert frame.to_dict("split") == {
        "index": [3, 5],
        "columns": ["text", "id"],
        "data": [["a, b\nc", "007"], ["d", "NA"]],
    }
    with pytest.raises(ValueError, match=r"no column named 'body'.*'id', 'text'"):
        records.position("body")
