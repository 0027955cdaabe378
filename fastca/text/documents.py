"""Texts as users hand them over, brought to one form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from fastca.text.cleaning import strip_markup

Text = str | Sequence[str]
"""A raw text, or the list of its tokens."""


class Document(NamedTuple):
    """A text with what is known about it, for sources that can be read only once."""

    text: Any
    label: Any = None
    group: Any = None


class Documents:
    """One pass over the user's texts, which keeps their labels, groups and opening words."""

    def __init__(self, texts: Iterable[Any], snippet_length: int = 0) -> None:
        _check_is_collection(texts)
        self.notes: tuple[str, ...] = () if hasattr(texts, "iloc") else getattr(texts, "notes", ())
        self._source = texts
        self._snippet_length = snippet_length
        self._labels: list[Any] = []
        self._groups: list[Any] = []
        self.snippets: list[str] = []

    def __iter__(self) -> Iterator[Text]:
        source = self._source
        if isinstance(source, Mapping):
            source = map(Document, source.values(), source.keys())
        for position, text in enumerate(source):
            if isinstance(text, Document):
                text, label, group = text
                self._labels.append(label)
                self._groups.append(group)
            if not isinstance(text, str):
                text = _as_text(text, position)
            if self._snippet_length:
                # Spaces and markup are taken out only from the few that are ever shown.
                start = text[: self._snippet_length + 1]
                if not isinstance(start, str):
                    start = " ".join(map(str, start))
                elif len(start) < len(text) and "<" in start:
                    start = " ".join(strip_markup(text).split(maxsplit=self._snippet_length))
                self.snippets.append(start[: self._snippet_length + 1])
            yield text

    @property
    def labels(self) -> Any:
        """The labels that came with the texts, or None. A pandas Series gives its index."""
        if hasattr(self._source, "iloc"):
            return self._source.index  # type: ignore[attr-defined]
        return _unless_all_none(self._labels)

    @property
    def groups(self) -> Any:
        """The groups that came with the texts, or None."""
        return _unless_all_none(self._groups)


def tidy_snippet(start: str, length: int) -> str:
    """Return the opening of a text on one line, with an ellipsis if the text goes on."""
    # Half an emoji, as JSON can hold where a text was cut, would fail every table and file.
    line = " ".join(strip_markup(start[:length]).split()).encode(errors="replace").decode()
    return line + "…" if len(start) > length else line


def _unless_all_none(values: list[Any]) -> list[Any] | None:
    return values if any(value is not None for value in values) else None


def _check_is_collection(texts: Any) -> None:
    if isinstance(texts, str | bytes | PathLike):
        raise ValueError(
            f"Expected many texts, but got the single {type(texts).__name__} {texts!r:.40}. "
            "Put one text in a list, or read a file with fastca.io.read_documents."
        )
    if len(getattr(texts, "shape", (0,))) != 1:
        raise ValueError(
            f"Expected one column of texts, but got a {type(texts).__name__} of shape "
            f"{texts.shape}. Pick its text column, or use fastca.CA if these are counts."
        )
    if not isinstance(texts, Iterable) or isinstance(texts, set | frozenset):
        raise ValueError(
            f"Expected a list or other iterable of texts, in order; got {texts!r:.60}."
        )


def _as_text(value: Any, position: int) -> Text:
    """Return "" for a missing text, and a number, as spreadsheets have them, as it reads."""
    if isinstance(value, list | np.ndarray):
        return value  # type: ignore[return-value]
    if hasattr(value, "as_py"):
        value = value.as_py()
        return value if isinstance(value, str) else _as_text(value, position)
    import pandas as pd

    if pd.isna(value) is True:
        return ""
    if isinstance(value, Number):
        return str(value)
    raise ValueError(
        f"Text {position} is {type(value).__name__} ({value!r:.40}). "
        "Each text must be a string, a list of tokens, a fastca.text.Document, or missing."
    )


def as_objects(values: Any) -> np.ndarray:
    """Return a one-dimensional array of objects: fixed-width strings would all be the longest."""
    return np.fromiter(values, object, len(values))
