"""The rules that turn a text into terms."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from fastca.base.errors import counted
from fastca.text import japanese
from fastca.text.cleaning import blank_symbols, clean, normalise
from fastca.text.stop_words import ENGLISH_STOP_WORDS, JAPANESE_STOP_WORDS

LANGUAGES = ("auto", "en", "ja")

# Bytes above ASCII are parts of letters by the time this table is applied.
PUNCTUATION_TO_SPACE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "'" else ord(" ")
    for byte in range(256)
)
_CLITIC = re.compile(r"(?:'(?:s|d|m|ll|re|ve)){1,2}$")
_is_word = re.compile(rf"[{japanese.KANJI}]|[^\W\d].|\d+[^\W\d]").match


class Tokenizer:
    """Turns a text into its terms. `TextCA` documents the parameters.

    It works in two steps. `words` runs once for each text and does as little as it can; `term`
    runs once for each distinct word, and so can afford to be careful.

    >>> Tokenizer()("<b>The user's</b> 2 caf&eacute;s")
    ['user', 'cafés']
    """

    def __init__(
        self,
        language: str = "auto",
        *,
        stop_words: str | Collection[str] | None = "auto",
        extra_stop_words: Collection[str] | None = None,
        parts_of_speech: Sequence[str] = japanese.CONTENT_WORDS,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        if language not in LANGUAGES:
            raise ValueError(
                f"language must be 'auto', 'en' or 'ja'; got {language!r}. For another language, "
                "pass your own stop_words and, if it needs one, your own tokenizer."
            )
        if tokenizer is not None and not callable(tokenizer):
            raise ValueError(f"tokenizer must be a function of a text; got {tokenizer!r}.")
        self.language = language
        self.analysed: Counter[str] = Counter()  # the Japanese "texts" and "characters" so far
        self._split, self._has_raw_text = tokenizer, False
        self._analyser = japanese.Analyser(_as_list(parts_of_speech, "parts_of_speech"))
        is_auto = isinstance(stop_words, str) and stop_words == "auto"
        self._own_stop_words = {
            *_as_list(None if is_auto else stop_words, "stop_words"),
            *_as_list(extra_stop_words, "extra_stop_words"),
        }
        # What a saved model needs to tokenise in the same way.
        self.settings: dict[str, Any] = {
            "language": language,
            "stop_words": "auto" if is_auto else None,
            "extra_stop_words": sorted(self._own_stop_words),
            "parts_of_speech": list(parts_of_speech),
        }
        self._stop_words = set(ENGLISH_STOP_WORDS | JAPANESE_STOP_WORDS if is_auto else ())
        if tokenizer is None:
            self._stop_words.update([self.spelling(word) for word in self._own_stop_words])
            self._stop_words.update(map(normalise, self._own_stop_words))
            self.analysed.clear()

    def __call__(self, text: str) -> list[str]:
        """Return the terms of a text, in order."""
        words = self.words(text)
        terms = map(self.term, split(words))
        return [term for term in terms if term is not None]

    def words(self, text: str | Sequence[str]) -> bytes | Sequence[str]:
        """Return a text's words: as UTF-8 still to be `split`, or listed if the user split them."""
        if not isinstance(text, str):
            return _checked(text)
        if self._split is not None:
            return _checked(self._split(text)) if text else []
        text = clean(text)
        if not text.isascii():
            if self.language == "ja" or (self.language == "auto" and japanese.needs_analyser(text)):
                self.analysed.update(texts=1, characters=len(text))
                text = self._analyser.spaced(text)
            text = blank_symbols(text)
        return text.encode()

    def term(self, word: bytes | str) -> str | None:
        """Return the term that a word counts as, or None if it does not count."""
        if isinstance(word, str):
            return None if word in self._own_stop_words or not word.strip() else str(word)
        self._has_raw_text = True
        term = _without_clitic(word.decode())
        return term if term not in self._stop_words and _is_word(term) else None

    def describe(self, n_texts: int) -> str:
        """Say how the texts so far were tokenised."""
        n_japanese, n_own = self.analysed["texts"], len(self._own_stop_words)
        lists = [f"{n_own:,} of your own"] if n_own else []
        if self._split is not None or not self._has_raw_text:
            language = "your own tokens"
        else:
            lists[:0] = ["built-in"] if self.settings["stop_words"] else []
            language = "English"
            if n_japanese:
                language = f"Japanese ({', '.join(self.settings['parts_of_speech'])})"
            if 0 < n_japanese < 0.99 * n_texts:
                language += f" in {counted(n_japanese, 'text')}, otherwise English"
        return f"Language: {language}; stop words: {' and '.join(lists) or 'none'}"

    def spelling(self, word: str) -> str:
        """Return a word as the vocabulary would spell it: "おいしかった" is "美味しい"."""
        found = split(self.words(word))
        if len(found) != 1:
            return word
        return _without_clitic(found[0].decode()) if isinstance(found[0], bytes) else found[0]


def split(words: bytes | Sequence[str]) -> Sequence[Any]:
    """List the result of `Tokenizer.words`."""
    return words.translate(PUNCTUATION_TO_SPACE).split() if isinstance(words, bytes) else words


def _checked(tokens: Any) -> list[str]:
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise ValueError(f"tokenizer must return a list of strings; got {tokens!r:.60}.")
    tokens = list(tokens)
    for kind in set(map(type, tokens)):
        if not issubclass(kind, str):
            raise ValueError(f"Tokens must be strings; got {kind.__name__} in {tokens!r:.60}.")
    return tokens


def _without_clitic(word: str) -> str:
    return _CLITIC.sub("", word.strip("'")) if "'" in word else word


def _as_list(words: Any, name: str) -> list[str]:
    if words is None:
        return []
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise ValueError(f"{name} must be a list of strings; got {words!r}.")
    return [str(word) for word in words]
