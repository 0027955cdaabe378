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
# Its wrong guesses on one or two Japanese words fall below this, and nearly all right ones above.
_LEAST_CONFIDENCE = 0.001
# Below this, two signs of Western text outweigh it: bytes that are no real characters in Shift-JIS
# ("Köln"), and a curly apostrophe inside a Latin word, which there would make a kanji.
_SURE = 0.05
_APOSTROPHE = re.compile(r"^[A-Za-z]+’[a-z]", re.MULTILINE)
_NOT_TEXT = re.compile("[\ue000-\uf8ff\ufffd]")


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


def _telling_bytes(path: Path) -> bytes:
    """Return the first distinct words that are not ASCII. Among digits they would be lost."""
    with open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
        if b"\0" in sample:  # UTF-16, in which no single byte ends a word
            return sample
        while sample and sample.isascii():
            sample = stream.read(_SAMPLE_BYTES)
        sample += stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
    words = dict.fromkeys(re.split(rb'[\s,;"]', sample))
    return b"".join(b"\n" + word for word in words if not word.isascii())


def find_encoding(path: Path) -> str:
    """Return the file's encoding, or refuse if too little of it tells."""
    if not (sample := _telling_bytes(path)):
        return "utf-8"

    import chardet

    guess = chardet.detect(
        sample if b"\0" in sample else sample + b"\n",
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    encoding, confidence = guess["encoding"], guess["confidence"]
    if encoding and encoding.startswith("utf"):
        return encoding
    if b"\0" in sample:
        raise ValueError(f"{path} is not a text file. If it is, name its encoding with --encoding.")
    japanese, western = (sample.decode(code, "replace") for code in ("cp932", "cp1252"))
    signs = _NOT_TEXT.search(japanese) or _APOSTROPHE.search(western)
    is_western = signs and not _NOT_TEXT.search(western)
    if is_western and confidence < _SURE and encoding in ("cp932", "cp1252"):
        return "cp1252"
    if encoding and confidence >= _LEAST_CONFIDENCE:
        return encoding
    raise ValueError(
        f"{path} is not UTF-8, and its encoding is unclear. Name it: --encoding cp932 reads "
        f"{japanese.split()[0][:12]!r} where --encoding cp1252 reads {western.split()[0][:12]!r}."
    )


def encoding_notes(path: Path, encoding: str) -> tuple[str, ...]:
    """Return a note that shows what a guessed code page made of the file's first word."""
    if encoding.startswith("utf"):
        return ()
    word = _telling_bytes(path).split()[0].decode(encoding, "replace")[:12]
    return (f"Read as {encoding}. If {word!r} looks garbled, give --encoding.",)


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
