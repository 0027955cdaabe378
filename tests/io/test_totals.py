import numpy as np
import pytest

from tests.io.files import CLEAN, COLUMNS, COUNTS, GRID, ROWS, content, lines, read

SUMS = np.sum(COUNTS, axis=0).tolist()


def with_totals(name):
    rows = [*GRID[1:], [name, *SUMS]]
    return [[*GRID[0], name], *([*row, sum(row[1:])] for row in rows)]


@pytest.mark.parametrize(
    "name",
    ["Total", "TOTAL:", "Grand Total", "All", "Sum", "合計", "合　計", "総数", "全体", "Gesamt"],
)
def test_totals_are_set_aside_with_a_note(tmp_path, name):
    table = read(tmp_path, lines(with_totals(name)))
    assert content(table) == CLEAN
    assert [repr(name) in note for note in table.notes] == [True, True]


def test_totals_first_unlabelled_or_without_their_corner(tmp_path):
    header, *rows, total = with_totals("Total (n=3774)")
    first = [[row[0], row[-1], *row[1:-1]] for row in (header, total, *rows)]
    assert content(read(tmp_path, lines(first))) == CLEAN
    assert content(read(tmp_path, lines(with_totals("")))) == CLEAN
    assert content(read(tmp_path, lines(with_totals("Total")).replace("3774", ""))) == CLEAN


def test_subtotals(tmp_path):
    north, south = np.add(*COUNTS[:2]), np.add(*COUNTS[2:])
    grid = [*GRID[:3], ["北部計", *north], *GRID[3:], ["Subtotal", *south], ["総計", *SUMS]]
    assert content(read(tmp_path, lines(grid))) == CLEAN


def test_a_group_of_one_beside_a_larger_group(tmp_path):
    three = np.sum(COUNTS[:3], axis=0)
    grid = [*GRID[:4], ["East total", *three], GRID[4], ["West total", *COUNTS[3]], ["All", *SUMS]]
    assert content(read(tmp_path, lines(grid))) == CLEAN


def test_a_rare_word_that_equals_its_neighbour_stays(tmp_path):
    table = read(tmp_path, lines([*GRID, ["total", 1, 0, 0], ["eclipse", 1, 0, 0]]))
    assert content(table)[0] == [*ROWS, "total", "eclipse"]


def test_totals_of_rounded_weights(tmp_path):
    table = read(tmp_path, ",a,b\nx,3.3,1.2\ny,3.3,5.1\nz,3.3,2.2\nTotal,10.0,8.4\n")
    assert content(table)[0] == ["x", "y", "z"]


def test_words_that_only_look_like_totals_stay(tmp_path):
    rows = [["total", 1, 1, 2], ["時計", 3, 0, 1], ["all", 5, 61, 18]]
    table = read(tmp_path, lines([*GRID, *rows]))
    assert (content(table)[0], table.notes) == ([*ROWS, "total", "時計", "all"], ())


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["Total", 1250, 2400, 99], "is not the sum"),
        (["Japan", *SUMS], "is not named like"),
        (["(N)", 1250, 2400, 99], "a sample size"),
    ],
)
def test_a_doubtful_total_stays_with_a_warning(tmp_path, row, cause):
    text = lines([*GRID, row])
    with pytest.warns(UserWarning, match=f"{cause}.*--drop-row"):
        assert content(read(tmp_path, text))[0] == [*ROWS, row[0]]
    assert content(read(tmp_path, text, drop_rows=row[0])) == CLEAN


def test_totals_can_be_kept(tmp_path):
    assert read(tmp_path, lines(with_totals("Total")), keep_totals=True).shape == (5, 4)


def test_a_total_goes_whether_or_not_it_includes_what_is_dropped(tmp_path):
    table = read(tmp_path, lines(with_totals("Total")), drop_rows="NA", drop_columns="tea")
    assert content(table)[:2] == (["North", "007", "2019"], COLUMNS[1:])
    grid = [*GRID[:2], ["base", 3, 3, 3], *GRID[2:], ["Total", *SUMS]]
    assert content(read(tmp_path, lines(grid), drop_rows="base")) == CLEAN
