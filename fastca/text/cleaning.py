"""Removal of what is in a text but is not language: markup, entities and addresses."""

import html
import re
import string
import unicodedata

_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")
# A tag's first attribute must have a value, so that "x<y and z>w" stays.
_MARKUP = re.compile(
    r"""<(?: !--(?:(?!<!--|-->).)*+-->
           | (script|style)\b(?:(?!</?\1).)*+</\1\s*>
           | (?:!doctype|\?xml)[^<>]*+>
           | /?[a-z][a-z0-9:-]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)> )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
# Addresses are ASCII: Japanese text follows them without a space. A pattern that starts with a
# literal is found many times faster, so each matches from there on, and the start is stripped.
_ADDRESSES = (
    ("://", re.compile(r"://[!#-;=?-z~]*"), string.ascii_lowercase),
    ("www.", re.compile(r"www\.(?<![a-z]www\.)[a-z0-9][!#-;=?-z~]*"), ""),
    (
        "@",
        re.compile(r"@(?<=\w@)[\w-]+\.[\w.-]+", re.ASCII),
        string.ascii_lowercase + "0123456789._+-",
    ),
)
_NOT_ASCII_NOR_LETTER = re.compile(r"[^\x00-\x7f\w]")


def normalise(text: str) -> str:
    """Fold width (NFKC) and case."""
    if text.isascii():
        return text.lower()
    # NFKC would glue "TM" to the word, and split a word at an accent typed as its apostrophe.
    return unicodedata.normalize("NFKC", text.replace("™", " ").replace("´", "'")).lower()


def clean(text: str) -> str:
    """Return the normalised text without markup, entities, URLs and e-mail addresses."""
    text = normalise(strip_markup(text))
    for mark, pattern, start in _ADDRESSES:
        if mark in text:
            *before, last = pattern.split(text)
            text = " ".join([*(part.rstrip(start) for part in before), last])
    return text


def strip_markup(text: str) -> str:
    """Decode HTML entities, and replace tags, comments, scripts and styles by a space."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape("&" + entity[1]), text)
    return _MARKUP.sub(" ", text) if "<" in text else text


def blank_symbols(text: str) -> str:
    """Replace punctuation and symbols outside ASCII by a space, unless they belong to a word."""
    return _NOT_ASCII_NOR_LETTER.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    character = match[0]
    if character == "’":
        return "'"
    # Soft hyphens, joiners and variation selectors sit inside words and mean nothing.
    if character in "\xad\u200c\u200d\u2060\ufe0e\ufe0f" or character >= "\U000e0100":
        return ""
    return character if unicodedata.category(character) in ("Mn", "Mc") else " "
