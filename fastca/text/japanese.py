"""Japanese words from MeCab (through fugashi) and UniDic."""

import re
import threading
from collections.abc import Sequence
from typing import Any

from fastca.base.errors import listed
from fastca.base.extras import require

KANJI = "々〆\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_LETTER = f"[ぁ-ゖァ-ヺー{KANJI}]"
_HAS_JAPANESE = re.compile(_LETTER).search
# One letter alone needs no analyser: it is a word already, or part of an emoticon.
needs_analyser = re.compile(_LETTER * 2).search

CONTENT_WORDS = ("noun", "verb", "adjective")
_UNIDIC_TAGS = {
    "noun": ("名詞-普通名詞", "名詞-固有名詞"),
    "common noun": ("名詞-普通名詞",),
    "proper noun": ("名詞-固有名詞",),
    "verb": ("動詞",),
    "adjective": ("形容詞", "形状詞-一般", "形状詞-タリ", "名詞-普通名詞-形状詞可能"),
    "adverb": ("副詞",),
}
_UNIDIC_CLASSES = (
    *("名詞", "代名詞", "動詞", "形容詞", "形状詞", "副詞", "連体詞", "接続詞", "感動詞"),
    *("助詞", "助動詞", "接頭辞", "接尾辞"),
)
_NEGATIONS = frozenset("不非無未")
# Plurals, honorifics and "while" leave a noun's meaning as it was.
_IDLE_SUFFIXES = frozenset("達等共方様君氏殿中毎")
# MeCab's time and memory grow faster than its input, and it refuses very long lines.
_PIECE = re.compile(r".{1,2000}(?:\Z|[。\n])|.{1,2000}[、 ]|.{1,2000}", re.DOTALL)
_END = "EOS"
_threads = threading.local()


# How a morpheme joins its neighbours. Not an Enum, whose members are slow to look up.
_STEM, _NEGATION, _SUFFIX, _OTHER = range(4)


def unidic_tags(parts_of_speech: Sequence[str]) -> tuple[str, ...]:
    """Return the UniDic tags that parts of speech stand for. Tags may be given as they are."""
    unknown = [
        name
        for name in parts_of_speech
        if name not in _UNIDIC_TAGS and str(name).split("-")[0] not in _UNIDIC_CLASSES
    ]
    if unknown or not parts_of_speech:
        raise ValueError(
            f"parts_of_speech must list some of {listed(list(_UNIDIC_TAGS), 6)}, or UniDic tags "
            f"such as '名詞-固有名詞-地名'; got {listed(unknown) or 'none'}."
        )
    return tuple(tag for name in parts_of_speech for tag in _UNIDIC_TAGS.get(name, (name,)))


class Analyser(dict[str, tuple[str, int]]):
    """Rewrites Japanese text as its chosen lemmas, with spaces between them.

    Reading a morpheme's fields costs more than finding it, so MeCab prints each as a line, and
    this dictionary remembers what every distinct line becomes.
    """

    def __init__(self, parts_of_speech: Sequence[str]) -> None:
        self._tags = unidic_tags(parts_of_speech)

    def __reduce__(self) -> tuple[Any, ...]:
        return Analyser, (self._tags,)  # quicker to fill again than to send to another process

    def spaced(self, text: str) -> str:
        """Return the lemmas of normalised text. What is in other scripts passes through."""
        pieces = []
        previous, negation = _OTHER, ""
        for line in _morphemes(text):
            piece, role = self[line]
            # UniDic's units are short: without its affixes 不親切 is 親切, and 図書館 is 図書.
            if role == _OTHER:
                pieces.append(piece)
            elif role == _NEGATION:
                negation = piece
            elif role == _STEM:
                pieces.append(f" {negation}{piece} " if previous == _NEGATION else f" {piece} ")
            elif previous == _STEM:
                pieces[-1] = f"{pieces[-1][:-1]}{piece} "
            else:
                pieces.append(" ")
            previous = role
        return "".join(pieces)

    def __missing__(self, line: str) -> tuple[str, int]:
        self[line] = meaning = self._interpret(*line.split("\t"))
        return meaning

    def _interpret(self, written: str, tag: str, lemma: str) -> tuple[str, int]:
        if tag == _END:
            return " ", _OTHER
        if not _HAS_JAPANESE(written):
            return written, _OTHER
        written = written.strip()
        # A name's lemma is its reading (大阪 is オオサカ), and a loanword's ends in "-coffee".
        word = written if tag.startswith("名詞-固有名詞") else lemma.split("-")[0] or written
        if tag.startswith(self._tags):
            is_stem = tag.startswith(("名詞", "形状詞"))
            return (word, _STEM) if is_stem else (f" {word} ", _OTHER)
        if tag == "接頭辞" and written in _NEGATIONS:
            return written, _NEGATION
        is_suffix = tag.startswith(("接尾辞-名詞的", "接尾辞-形状詞的"))
        if is_suffix and word not in _IDLE_SUFFIXES and re.fullmatch(f"[{KANJI}]+", written):
            return written, _SUFFIX
        return " ", _OTHER


def _morphemes(text: str) -> list[str]:
    """Return a line for each morpheme: as written (with any space before it), tag and lemma."""
    parse = _tagger().parse
    # MeCab takes a C string, which ends at NUL and cannot hold half a surrogate pair.
    text = text.replace("\0", " ").replace("\t", " ").encode(errors="replace").decode()
    pieces = [parse(piece.replace("\n", " ")) for piece in _PIECE.findall(text)]
    return "\n".join(pieces).split("\n")


def _tagger() -> Any:
    """Return this thread's tagger: one cannot be shared."""
    if not hasattr(_threads, "tagger"):
        purpose = 'Japanese text (unless you pass language="en")'
        fugashi = require("fugashi", "ja", purpose)
        folder = require("unidic_lite", "ja", purpose).DICDIR
        known, unknown = r"%M\t%F-[0,1,2]\t%f[7]\n", r"%M\t%F-[0,1,2]\t\n"
        end = rf"{_END}\t{_END}\t{_END}"
        _threads.tagger = fugashi.GenericTagger(
            f'-d "{folder}" -r "{folder}/mecabrc" -O "" -F "{known}" -U "{unknown}" -E "{end}"'
        )
    return _threads.tagger
