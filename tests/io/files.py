"""A small crosstab, and ways to write and compare it."""

from fastca.io import read_table

ROWS = ["North", "007", "NA", "2019"]
COLUMNS = ["tea", "coffee", "juice"]
COUNTS = [[1200, 35, 7], [44, 2310, 0], [5, 61, 18], [9, 8, 77]]
GRID = [["region", *COLUMNS], *([row, *counts] for row, counts in zip(ROWS, COUNTS, strict=True))]
CLEAN = ROWS, COLUMNS, COUNTS


def lines(grid=GRID, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in grid)


def write(folder, text, name="table.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def read(folder, text, **options):
    return read_table(write(folder, text), **options)


def content(table):
    labels = (table.row_labels, table.column_labels)
    return *(None if x is None else list(x) for x in labels), table.counts.toarray().tolist()
