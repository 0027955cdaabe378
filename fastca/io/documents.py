"""Documents from a folder of text files, a spreadsheet, JSON Lines or Parquet, one at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from fastca.base.errors import counted, listed
from fastca.io.records.batches import Records, no_rows
from fastca.io.records.header import as_label
from fastca.io.records.opening import open_records
from fastca.io.text_files import format_suffix, open_text
from fastca.text.documents import Document

_SAMPLE_ROWS = 200
# A column is taken for the text unasked only if its cells are this many times the next longest.
_CLEAR_LEAD = 3

_Rows = Callable[[Sequence[str]], Iterator[tuple[Any, ...]]]
"""Yields, for the named columns, each record's number in the file and then its cells."""


@dataclass(frozen=True)
class Corpus:
    """The documents of a file or folder, read afresh on each iteration. `TextCA.fit` takes it.

    Attributes
    ----------
    notes : what was skipped or assumed; the summary repeats each note
    """

    _read: Callable[[], Iterator[Document]]
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Document]:
        return self._read()


def read_documents(
    path: str | PathLike[str],
    *,
    text: str | Sequence[str] | None = None,
    group: str | None = None,
    label: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Corpus:
    """Open a corpus, without loading it.

    Parameters
    ----------
    path : a folder, whose .txt files at any depth are the documents; a .txt file with a document
        on each line; or a CSV, TSV, xlsx, JSON Lines or Parquet file with one in each record
    text : the column of the texts, or several to join. By default the column called "text", or
        the one whose cells are clearly the longest
    group : the column of the groups. In a folder: "folder" for the subfolder, or "file"
    label : the column of the labels. By default the column called "id", or the row's number
    encoding, options : as for `open_records`
    """
    path = Path(path)
    if path.is_dir():
        if text or label or group not in (None, "folder", "file"):
            raise ValueError(
                f"{path} is a folder, which has no columns. Its documents are labelled by path, "
                "and their group can be 'folder' or 'file'."
            )
        return _read_folder(path, group, encoding)
    suffix = format_suffix(path)
    if suffix == ".txt" and not (text or group or label or options):
        return _read_lines(path, encoding)

    rows: _Rows
    if suffix in (".jsonl", ".ndjson", ".json"):
        named = [*([text] if isinstance(text, str) else text or ()), group, label]
        header, notes = _json_keys(path, encoding, {name for name in named if name}), []
        rows = partial(_json_rows, path, encoding)
    else:
        records = open_records(path, encoding=encoding, **options)
        header, notes = records.header, list(records.notes)
        rows = partial(_record_rows, records)
    label = label or _called(header, "id")
    text = text or _called(header, "text")
    if not text:
        text = _longest_column(path, [name for name in header if name not in (group, label)], rows)
        notes.append(f"The texts are from the column {text!r}.")
    texts = [text] if isinstance(text, str) else list(text)
    return Corpus(partial(_documents, path, rows, texts, label, group), tuple(notes))


def _read_folder(folder: Path, group: str | None, encoding: str | None) -> Corpus:
    found = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    visible = [name for name in found if not any(part.startswith(".") for part in name.parts)]
    names = [name for name in visible if format_suffix(name) == ".txt"]
    others = [name.as_posix() for name in visible if format_suffix(name) != ".txt"]
    if not names:
        only = f", only {listed(others, 3)}" if others else ""
        raise ValueError(f"{folder} holds no .txt files{only}.")

    def read() -> Iterator[Document]:
        for name in names:
            # A zip from another system can leave names that are not Unicode, which pandas refuses.
            label = (
                name.as_posix().encode(errors="surrogateescape").decode(errors="backslashreplace")
            )
            groups = {
                None: None,
                "folder": label.split("/")[0] if "/" in label else "",
                "file": label,
            }
            with open_text(folder / name, encoding) as stream:
                text = stream.read()
            yield Document(text, label, groups[group])

    skipped = f"Skipped {counted(len(others), 'file')} other than .txt: {listed(others, 3)}."
    return Corpus(read, (skipped,) if others else ())


def _read_lines(path: Path, encoding: str | None) -> Corpus:
    def read() -> Iterator[Document]:
        return (Document(line.rstrip("\r\n"), number) for number, line in _lines(path, encoding))

    return Corpus(read, ("Each line of the file is a document.",))


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as stream:
        yield from ((number, line) for number, line in enumerate(stream, 1) if not line.isspace())


def _json_records(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    # Not orjson, which refuses the NaN that Python writes for a missing value.
    for number, line in _lines(path, encoding):
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            record = error
        if not isinstance(record, dict):
            cause = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
            raise ValueError(
                f"{path}, line {number:,}: {line.strip()[:40]!r} is not a JSON object{cause}. "
                "JSON Lines has one whole object on each line."
            )
        yield number, record


def _json_keys(path: Path, encoding: str | None, wanted: set[str]) -> list[str]:
    """Return the keys of the first records, and of as many more as it takes to meet `wanted`."""
    keys: dict[str, Any] = {}
    for count, (_, record) in enumerate(_json_records(path, encoding)):
        keys |= record
        if count >= _SAMPLE_ROWS and wanted <= keys.keys():
            break
    if not keys:
        raise ValueError(f"{path} is empty.")
    if absent := sorted(wanted - keys.keys()):
        raise ValueError(f"{path} has no key {absent[0]!r}. It has {listed(list(keys), 20)}.")
    return list(keys)


def _json_rows(path: Path, encoding: str | None, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for number, record in _json_records(path, encoding):
        yield number, *map(record.get, names)


def _record_rows(records: Records, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    positions = [records.position(name) for name in names]
    for batch in records.batches(sorted(set(positions))):
        yield from zip(batch.index.tolist(), *(batch[p].tolist() for p in positions), strict=True)


def _called(header: list[str], wanted: str) -> str | None:
    return next((name for name in header if name.lower() == wanted), None)


def _longest_column(path: Path, header: list[str], rows: _Rows) -> str:
    names = [name for name in header if header.count(name) == 1]
    sample = list(islice(rows(names), _SAMPLE_ROWS))
    if not sample:
        raise no_rows(path)
    lengths = [sum(len(_cell(row[k])) for row in sample) for k in range(1, len(names) + 1)]
    longest, runner_up = sorted([*lengths, 0, 0], reverse=True)[:2]
    if longest <= _CLEAR_LEAD * runner_up:
        raise ValueError(
            f"Which column of {path} holds the texts? Name one of {listed(header, 20)} with --text."
        )
    return names[lengths.index(longest)]


def _documents(
    path: Path, rows: _Rows, texts: list[str], label: str | None, group: str | None
) -> Iterator[Document]:
    for number, *cells in rows([*texts, *filter(None, (label, group))]):
        its_group = _name(cells.pop(), path, number) if group else None
        its_label = _name(cells.pop(), path, number) if label else number
        text = cells[0] if len(cells) == 1 else "\n".join(map(_cell, cells))
        yield Document(text, its_label, its_group)


def _cell(value: Any) -> str:
    return "" if value is None or value != value else str(value)


def _name(value: Any, path: Path, number: int) -> str:
    """Return a label or group as text, so that every format gives the same."""
    if isinstance(value, list | dict):
        raise ValueError(f"{path}, line {number:,}: {value!r:.40} is not a single name.")
    return as_label(_cell(value))
