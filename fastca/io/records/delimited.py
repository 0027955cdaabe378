"""Rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Generator
from pathlib import Path

from fastca.io.text_files import format_suffix, open_text

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 14
_LONGEST_CELL = 2**31 - 1  # The module's own limit is shorter than a novel.


def find_delimiter(path: Path, encoding: str) -> str:
    """Return the character under which the file's first lines look most like a table."""
    with open_text(path, encoding) as stream:
        sample = stream.read(_SAMPLE_CHARACTERS)
    usual = "\t" if format_suffix(path) in (".tsv", ".tab") else ","
    lines = [line for line in sample.splitlines() if line] or [""]
    # A semicolon here and there, in a single column of text, separates nothing.
    present = [
        mark
        for mark in _DELIMITERS
        if mark in lines[0] or 3 * sum(mark in line for line in lines) > len(lines)
    ]
    if re.match(r'"[^"\n]*" "', sample):  # as R's write.table writes by default
        present.append(" ")
    if len(present) < 2:
        return present[0] if present else usual

    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    return max(present, key=lambda mark: pattern_score(sample, SimpleDialect(mark, '"', "")))


def delimited_rows(path: Path, encoding: str, delimiter: str) -> Generator[list[str]]:
    """Yield each row's cells. An empty line is a row without cells."""
    csv.field_size_limit(_LONGEST_CELL)
    with open_text(path, encoding) as stream:
        # Unless it is strict, a stray quotation mark silently swallows the lines after it.
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            yield from reader
        except csv.Error as error:
            raise ValueError(
                f"{path}, line {reader.line_num:,}: a quotation mark is out of place or never "
                f'closed ({error}). Put such a cell in quotes and double its marks: "5"" disk".'
            ) from error
