"""Whether records are a crosstab or a list of cells, told from their first rows."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from fastca.base.errors import counted, listed
from fastca.io.numbers import is_number
from fastca.io.records.batches import Records, no_rows

LAYOUTS = ("auto", "wide", "long", "bare")

_COUNT_NAME = re.compile(
    r"counts?|n|freq|frequency|values?|weights?|tf|度数|頻度|件数|回数|人数|出現回数|出現数", re.I
)
_LABEL_NAME = re.compile(
    r"(.*[\W_])?(id|no|code|year|label|row|age)\.?|.*(年|年度|番号|コード)", re.I
)
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Layout:
    """The columns that hold labels (none, the rows', or the rows' and the columns') and counts."""

    labels: list[int]
    counts: list[int]
    notes: tuple[str, ...] = ()

    @property
    def is_long(self) -> bool:
        return len(self.labels) == 2


class _Sample:
    """The first rows of each column."""

    def __init__(self, records: Records) -> None:
        size = _SAMPLE_ROWS * min(len(records.header), 50)
        with closing(records.batches(cells=size)) as batches:
            batch = next(batches, None)
        if batch is None:
            raise no_rows(records.path)
        cells = batch.to_numpy()[:_SAMPLE_ROWS]
        tabular = (cells != "").sum(axis=1) > 1  # and so no footnote
        self._cells = cells[tabular] if tabular.any() else cells

    def values(self, column: int) -> list[str]:
        return [text for cell in self._cells[:, column] if (text := cell.strip())]

    def text_share(self, column: int) -> float:
        values = self.values(column)
        return sum(not is_number(value) for value in values) / max(len(values), 1)

    def repeats(self, column: int) -> float:
        """Return the share of cells that repeat an earlier one."""
        values = self.values(column)
        return 1 - len(set(values)) / len(values) if values else 0.0


def find_layout(
    records: Records, layout: str, long_columns: Sequence[str] | None, dropped: Sequence[str]
) -> Layout:
    """Return the layout that the options name, or else the one that the shape shows."""
    if layout not in LAYOUTS:
        raise ValueError(f"layout must be one of {listed(LAYOUTS)}; got {layout!r}.")
    if long_columns is not None:
        if len(long_columns) not in (2, 3) or layout not in ("auto", "long"):
            raise ValueError("--long-columns names a long table's row, column and count columns.")
        positions = [records.position(name) for name in long_columns]
        return Layout(positions[:2], positions[2:])
    sample = _Sample(records)
    # A dropped column of numbers is read all the same, since a total may include it.
    columns = [
        at
        for at, name in enumerate(records.header)
        if name not in dropped or (at > 0 and not sample.text_share(at))
    ]
    notes: tuple[str, ...] = ()
    if layout in ("auto", "long") and _starts_with_row_numbers(records, sample, columns):
        columns, notes = columns[1:], ("Skipped the first column, which numbers the rows.",)
    elif layout in ("auto", "wide") and _starts_with_headings(records, sample, columns):
        columns, notes = columns[1:], ("Skipped the first column, which groups the rows.",)
    if len(columns) < 2:
        raise ValueError(
            f"{records.path} has only {counted(len(columns), 'column')}. If its cells are "
            "separated by spaces or another character, name it with --delimiter."
        )
    if layout == "auto":
        layout = _guess(records, sample, columns)
    if layout != "long":
        labelled = int(layout == "wide")
        return Layout(columns[:labelled], columns[labelled:], notes)
    if len(columns) > 3:
        raise ValueError(
            f"{records.path} has {len(columns):,} columns, and a long table has three. "
            "Name them with --long-columns ROW COLUMN COUNT."
        )
    # The count is last, unless only another column can be it.
    numeric = [at for at in columns if sample.text_share(at) <= 0.5]
    named = [at for at in numeric if _COUNT_NAME.fullmatch(records.header[at])]
    counts = (named or numeric or columns)[-1:] if len(columns) == 3 else []
    return Layout([at for at in columns if at not in counts], counts, notes)


def _starts_with_row_numbers(records: Records, sample: _Sample, columns: list[int]) -> bool:
    """Recognise the unnamed first column that pandas and R write by default."""
    if len(columns) < 3 or records.header[columns[0]] or not records.header[columns[1]]:
        return False
    if not all(map(str.isdecimal, sample.values(columns[0]))) or sample.repeats(columns[0]):
        return False
    has_count = len(columns) == 4 and _COUNT_NAME.fullmatch(records.header[columns[3]])
    return sample.text_share(columns[1]) > 0.5 or bool(has_count and sample.repeats(columns[1]))


def _starts_with_headings(records: Records, sample: _Sample, columns: list[int]) -> bool:
    """Recognise two levels of row labels, such as "Sex" beside "Men" and "Women"."""
    names = [records.header[at] for at in columns]
    return names[:2] == ["", ""] and any(names) and sample.text_share(columns[1]) > 0.5


def _guess(records: Records, sample: _Sample, columns: list[int]) -> str:
    first, second = columns[:2]
    names = [records.header[at] for at in columns]
    texts = [at for at in columns[1:4] if sample.text_share(at) > 0.5]
    if len(columns) <= 3 and second in texts:
        return "long"
    if texts:
        raise ValueError(
            f"{records.path}: column {records.header[texts[0]]!r} holds text, such as "
            f"{sample.values(texts[0])[0][:40]!r}. In a crosstab, leave it out with --drop-column; "
            "in a long table, name --long-columns ROW COLUMN COUNT; if the header is lower down, "
            "give --header-row. For a row per respondent, use `fastca mca`."
        )
    has_corner = not names[0] and any(names)
    if len(columns) == 3 and not has_corner:
        count_named = _COUNT_NAME.fullmatch(names[2]) and not _COUNT_NAME.fullmatch(names[1])
        repeats = sample.repeats(first)
        if count_named and (repeats or sample.repeats(second) >= 0.9):
            return "long"
        if repeats >= 0.5 and sample.text_share(first):
            return "long"
        if repeats or (sample.repeats(second) >= 0.9 and _LABEL_NAME.fullmatch(names[1])):
            raise ValueError(
                f"{records.path}: its three columns could be a crosstab with repeated row labels, "
                "or row, column and count. Say which with --layout wide or --layout long."
            )
    if has_corner or sample.text_share(first) or _are_codes(names[0], sample.values(first)):
        return "wide"
    raise ValueError(
        f"{records.path}: the first column ({names[0]!r}: {listed(sample.values(first), 3)}) could "
        "hold labels or counts. Give --layout wide for labels, or --layout bare for counts; "
        "and --header-row 0 if the file has no header."
    )


def _are_codes(name: str, values: list[str]) -> bool:
    """Say whether numbers are clearly labels: years, serial numbers or codes such as 007."""
    if len(set(values)) < len(values) or not all(map(str.isdecimal, values)):
        return False
    numbers = np.array([float(value) for value in values])
    return bool(
        _LABEL_NAME.fullmatch(name)
        or any(value.startswith("0") and len(value) > 1 for value in values)
        or ((numbers >= 1800) & (numbers <= 2100)).all()
        or (len(values) > 1 and numbers[0] <= 1 and (np.diff(numbers) == 1).all())
    )


def lacks_header(records: Records, layout: Layout) -> bool:
    """Say whether the row that was taken for the header is the table's first row of counts."""
    names = [records.header[at] for at in layout.counts]
    if not records.header_row or not any(names) or not all(map(is_number, names)):
        return False
    if layout.is_long:
        return True
    corner = records.header[layout.labels[0]] if layout.labels else "counts"
    if not corner or _are_codes(corner, names):
        return False
    raise ValueError(
        f"{records.path}, row {records.header_row}: {listed(names, 3)} could be column labels or "
        f"counts. Give --header-row {records.header_row} for labels, or --header-row 0 for counts."
    )
