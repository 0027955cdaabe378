"""A survey file, with a row for each respondent, as a frame of categoricals."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fastca.base.errors import counted, listed
from fastca.base.progress import progress_bar
from fastca.io.numbers import BadCell, CountParser, is_number
from fastca.io.records.batches import Coded, Records, no_rows
from fastca.io.records.header import tidy_labels
from fastca.io.records.opening import open_records
from fastca.survey.answers import natural_key
from fastca.survey.frames import NOTES
from fastca.tables.totals import is_named_total

_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", ".", "-")
_CODE_AS_FLOAT = re.compile(r"(-?\d+[.,]0+)?")


def read_survey(
    source: str | PathLike[str] | Records,
    *,
    id_column: str | None = None,
    numeric: Collection[str] = (),
    multiple: Collection[str] = (),
    missing: Collection[str] = (),
    decimal: str | None = None,
    progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Parquet file of answers. Only a blank cell is missing.

    Codes sort as numbers, ahead of words. Notes for the summary travel in the frame's `attrs`.

    Parameters
    ----------
    source : a path, or what `open_records` returned for it
    id_column : the respondents' labels. By default a first column without a name, or else none
    numeric : columns to read as numbers, such as weights
    multiple : columns with several answers in a cell, where a blank means that none was ticked
    missing : further answers that mean "no answer", such as "NA" or "99"
    decimal : "." or "," in the numeric columns; found from the file if None
    **options : `encoding`, `delimiter`, `sheet` and `header_row`, as for `open_records`
    """
    records = source if isinstance(source, Records) else open_records(source, **options)
    names = _column_names(records)
    numeric, multiple, missing = map(_texts, (numeric, multiple, missing))
    for name in (*numeric, *multiple, *_texts(id_column or ())):
        records.position(name)
    rows, columns = _read(records, progress)
    columns, footer_notes = _without_footer(rows, columns)

    by_name, index = dict(zip(names, columns, strict=True)), None
    has_row_names = records.header_row != 0 and not records.header[0]
    labels = by_name.pop(names[0]) if has_row_names else None
    if id_column:
        labels = by_name.pop(id_column)
    if labels is not None:
        index = pd.Index(labels.texts[labels.codes], dtype=object, name=id_column)
    data = {}
    for name, cells in by_name.items():
        if name in numeric:
            parser = CountParser(decimal, records.delimiter, cells.texts.__iter__)
            data[name] = _numbers(cells, missing, parser, f"{records.path}, column {name!r}", rows)
        else:
            data[name] = _categorical(cells, missing if name in multiple else missing | {""})
    frame = pd.DataFrame(data, index, copy=False)
    frame.attrs[NOTES] = (*records.notes, *footer_notes, *_doubts(frame, multiple))
    return frame


def _doubts(frame: pd.DataFrame, multiple: set[str]) -> Iterator[str]:
    """Say what was taken literally, although it often means something else."""
    categoricals = frame.select_dtypes("category").items()
    levels = {name: set(column.cat.categories) for name, column in categoricals}
    if names := [name for name, own in levels.items() if "NA" in own]:
        yield f"'NA' is read as an answer in {listed(names, 3)}. If it is a gap, use --missing NA."
    for mark in ";,|、":
        names = [name for name, own in levels.items() if _joins_others(own, mark)]
        if names := [name for name in names if name not in multiple]:
            yield (
                f"Each combination in {listed(names, 3)} is read as one level. For a "
                f"multiple-answer question, use --multiple with --separator '{mark}'."
            )


def _joins_others(levels: set[str], mark: str) -> bool:
    joined = (level.split(mark) for level in levels if mark in level)
    # Decimal commas join digits that are levels too.
    return any(
        all(part.strip() in levels for part in parts) and not (mark == "," and parts[0].isdigit())
        for parts in joined
    )


def _texts(given: Any) -> set[str]:
    return {given} if isinstance(given, str) else set(map(str, given))


def _column_names(records: Records) -> list[str]:
    names = [name or f"column {at}" for at, name in enumerate(records.header, 1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(
            f"{records.path} has several columns named {listed(repeated)}. Give each its own "
            "name, or check --header-row."
        )
    return names


def _read(records: Records, progress: bool) -> tuple[np.ndarray, list[Coded]]:
    """Return the rows' numbers, and each whole column with its texts trimmed."""
    numbers, parts = [], []
    with progress_bar(f"Reading {records.path.name}", progress, unit=" rows") as bar:
        for rows, batch in records.coded_batches([[at] for at in range(len(records.header))]):
            numbers.append(rows)
            parts.append([Coded(_narrow(codes, texts), texts) for codes, texts in batch])
            bar.update(len(rows))
    if not numbers:
        raise no_rows(records.path)
    return np.concatenate(numbers), list(map(_joined, zip(*parts, strict=True)))


def _narrow(codes: np.ndarray, texts: np.ndarray) -> np.ndarray:
    return codes.astype(np.min_scalar_type(len(texts)))


def _joined(parts: Sequence[Coded]) -> Coded:
    labels = tidy_labels(np.concatenate([part.texts for part in parts]).tolist())
    moves, texts = pd.factorize(np.array(labels, dtype=object))
    by_part = np.split(_narrow(moves, texts), np.cumsum([len(part.texts) for part in parts]))
    codes = [own.take(part.codes) for own, part in zip(by_part, parts, strict=False)]
    return Coded(np.concatenate(codes), texts)


def _without_footer(rows: np.ndarray, columns: list[Coded]) -> tuple[list[Coded], list[str]]:
    """Leave out a last row of totals, and remarks: lone first cells below an empty row."""
    end, first = len(rows), columns[0]
    for row in range(end - 1, 0, -1):
        label, *others = (texts[codes[row]] for codes, texts in columns)
        is_total = is_named_total(label) and all(map(is_number, others))
        if is_total and others and np.count_nonzero(first.codes == first.codes[row]) == 1:
            end = row
        elif any(others) or not others:
            break
        elif rows[row] > rows[row - 1] + 1:
            end = row
    if end == len(rows):
        return columns, []
    skipped = first.texts[first.codes[end:]]
    note = f"Skipped {counted(len(skipped), 'row')} below the answers: {listed(skipped, 2)}."
    return [cells.take(np.arange(len(rows)) < end) for cells in columns], [note]


def _categorical(cells: Coded, blanks: set[str]) -> pd.Categorical:
    texts = cells.texts.tolist()
    if all(map(_CODE_AS_FLOAT.fullmatch, texts)):  # A gap turns a column of codes into floats.
        texts = [re.split("[.,]", text)[0] for text in texts]
    levels = pd.Index(sorted(set(texts) - blanks, key=natural_key), dtype=object)
    moves = levels.get_indexer(texts).astype(np.min_scalar_type(-len(levels) - 1))
    return pd.Categorical.from_codes(moves.take(cells.codes), levels, validate=False)


def _numbers(
    cells: Coded, blanks: set[str], parser: CountParser, place: str, rows: np.ndarray
) -> np.ndarray:
    texts = pd.Series(cells.texts, dtype=object)
    given = np.flatnonzero(~(texts.isin(blanks) | texts.str.lower().isin(_NO_NUMBER)))
    sizes = texts[given].str.replace("^[-−]", "", regex=True).to_numpy()
    values = np.full(len(texts), np.nan)
    try:
        values[given] = parser.parse(sizes) * np.where(sizes == cells.texts[given], 1, -1)
    except BadCell as error:
        row = rows[np.argmax(cells.codes == given[error.index])]
        text = sizes[error.index]
        problem = error if is_number(text) else f"{text[:40]!r} is not a number (see --missing)."
        raise ValueError(f"{place}, row {row:,}: {problem}") from None
    return values[cells.codes]
