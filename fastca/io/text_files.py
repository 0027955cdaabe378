"""Text files, compressed or not, in the encodings that spreadsheets and editors save."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from fastca.base.errors import listed

# Told to consider every code page, the detector takes small Japanese tables for EBCDIC or Thai.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc-jp", "cp1252")
_SAMPLE_BYTES = 1 << 16


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
        if len(names) != 1:
            raise ValueError(f"{path} must hold exactly one file, but it has {listed(names)}.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def format_suffix(path: Path) -> str:
    """Return the suffix that names the format: ".csv" for both a.csv and a.CSV.gz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _OPENERS else suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for reading, decompressing it if its suffix says so."""
    opener = _OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))
    try:
        with opener(path) as stream:
            yield stream
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):  # from the system, not from a decompressor
            raise
        raise ValueError(f"{path} is damaged or cut short: {error}.") from error


def find_encoding(path: Path) -> str:
    """Return the file's encoding, judged from the first part of it that is not plain ASCII."""
    with open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
        while sample and sample.isascii() and b"\0" not in sample:
            sample = stream.read(_SAMPLE_BYTES)
        sample += stream.read(_SAMPLE_BYTES)
    if not sample:
        return "utf-8"

    import chardet

    guess = chardet.detect(
        sample, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )
    if guess["encoding"] is None:
        raise ValueError(
            f"{path} is not text in UTF-8, UTF-16, Shift-JIS, EUC-JP or Windows-1252. "
            "If it is text, name its encoding with --encoding."
        )
    return guess["encoding"]


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a text file past its byte-order mark, with its line ends as they are."""
    encoding = encoding or find_encoding(path)
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}; try utf-8, cp932 or cp1252.") from None
    try:
        with open_bytes(path) as stream:
            codec = "utf-8-sig" if codec == "utf-8" else codec
            yield io.TextIOWrapper(stream, encoding=codec, newline="")
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 10].decode(encoding, "replace")
        raise ValueError(
            f"{path} is not valid {encoding} near {near!r}. Name its encoding with --encoding."
        ) from error
