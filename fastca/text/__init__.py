"""From raw documents to tables: tokenising, counting terms and counting co-occurrences."""

from fastca.text.counting import count_terms
from fastca.text.documents import Document
from fastca.text.stop_words import ENGLISH_STOP_WORDS, JAPANESE_STOP_WORDS
from fastca.text.tokenizer import Tokenizer
from fastca.text.windows import cooccurrence

__all__ = [
    "ENGLISH_STOP_WORDS",
    "JAPANESE_STOP_WORDS",
    "Document",
    "Tokenizer",
    "cooccurrence",
    "count_terms",
]
