import datetime
import zipfile

import pytest

from fastca.io import read_table
from fastca.io.records import sheet_xml
from tests.io.files import CLEAN, GRID, content

pytest.importorskip("python_calamine")
openpyxl = pytest.importorskip("openpyxl")


def book_with(grid=GRID, top=1, left=1):
    book = openpyxl.Workbook()
    for row, cells in enumerate(grid, top):
        for column, value in enumerate(cells, left):
            book.active.cell(row, column, value or None)
    return book


def read(folder, book, edit=None, **options):
    """Save the workbook, with one replacement in its first sheet's XML, and read it."""
    book.save(folder / "saved.xlsx")
    path = folder / "table.xlsx"
    with zipfile.ZipFile(folder / "saved.xlsx") as saved, zipfile.ZipFile(path, "w") as edited:
        for name in saved.namelist():
            part = saved.read(name).replace(b" />", b"/>").replace(b"<v></v>", b"<v/>")
            if edit and name.endswith("sheet1.xml"):
                assert edit[0] in part
                part = part.replace(*edit)
            edited.writestr(name, part)
    return read_table(path, **options)


def test_a_table_under_a_title_away_from_a1(tmp_path):
    book = book_with(top=5, left=3)
    book.active["A1"] = "飲み物の調査"
    book.active.merge_cells("A1:F1")
    assert content(read(tmp_path, book)) == CLEAN


def test_labels_read_as_the_sheet_shows_them(tmp_path):
    book = book_with()
    sheet = book.active
    sheet["A2"], sheet["A3"], sheet["A5"] = datetime.date(2024, 1, 5), 7, 2019.0
    sheet["A3"].number_format = "000"
    assert content(read(tmp_path, book))[0] == ["2024-01-05", "007", "NA", "2019"]


def test_stored_numbers_are_never_ambiguous(tmp_path):
    book = book_with([["", "a", "b"], ["x", 1.234, "1,200"], ["y", 3, 4]])
    assert content(read(tmp_path, book))[2] == [[1.234, 1200], [3, 4]]


def test_formulas_give_their_results_and_are_never_taken_for_zero(tmp_path):
    book = book_with()
    book.active["B4"] = "=2+3"
    assert content(read(tmp_path, book, (b"<v/>", b"<v>5</v>"))) == CLEAN
    with pytest.raises(ValueError, match="cell B4: the formula has never been calculated"):
        read(tmp_path, book)
    book.active["B4"] = "#DIV/0!"
    with pytest.raises(ValueError, match=r"row 4.*'tea': '#DIV/0!' is not a count"):
        read(tmp_path, book)


def test_the_sheet_is_chosen_only_when_that_is_clear(tmp_path):
    book = book_with()
    book.create_sheet("Notes", 0)["A1"] = "Read me"
    book.create_sheet("Empty")
    assert content(read(tmp_path, book)) == CLEAN
    book["Empty"].append(["a", "b"])
    with pytest.raises(ValueError, match=r"'Sheet', 'Empty'.*--sheet"):
        read(tmp_path, book)
    assert content(read(tmp_path, book, sheet="Sheet")) == CLEAN
    with pytest.raises(ValueError, match="no sheet 'Data'"):
        read(tmp_path, book, sheet="Data")


@pytest.mark.parametrize("declared", [b"A1:XFD1048576", b"A1:A1"])
def test_the_declared_size_is_ignored(tmp_path, declared):
    assert content(read(tmp_path, book_with(), (b"A1:D5", declared))) == CLEAN


def test_a_small_file_that_spans_a_huge_sheet(tmp_path):
    book = book_with()
    book.active["XFD1048576"].number_format = "0.0"
    assert content(read(tmp_path, book)) == CLEAN
    book.active["XFD1048576"] = 1
    with pytest.raises(ValueError, match="1,048,576 rows and 16,384 columns, over the limit"):
        read(tmp_path, book)


def test_a_workbook_that_unpacks_to_too_much(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_xml, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(ValueError, match="unpacks to"):
        read(tmp_path, book_with())


def test_other_files_are_named_for_what_they_are(tmp_path):
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path, book_with(), (b"</sheetData>", b""))
    (tmp_path / "a.xlsx").write_text("a,b\n")
    with pytest.raises(ValueError, match=r"not an \.xlsx workbook"):
        read_table(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"Save it as \.xlsx or CSV"):
        read_table(tmp_path / "a.xls")
