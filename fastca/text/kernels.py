"""The two compiled loops of text: numbering words, and counting their neighbours."""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

from fastca.backends.kernels import _kernel as compiled

trailing_zeros: Any = numbers.trailing_zeros

_SPACE = ord(" ")
# A word's key is its bytes read in base 257, which 64 bits hold exactly up to this length.
_LONGEST_EXACT_KEY = 7
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_SLOT = np.dtype([("key", np.uint64), ("number", np.int32), ("length", np.int32)])


def factorise_bytes(
    text: bytes, offsets: np.ndarray, translation: bytes
) -> tuple[list[bytes], np.ndarray, np.ndarray]:
    """Return the distinct words, the number of every word, and each document's first word.

    Bytes that `translation` makes spaces separate words. Document i is
    `text[offsets[i]:offsets[i + 1]]`, and ends in a space.
    """
    characters = np.frombuffer(text, np.uint8)
    is_space = np.frombuffer(translation, np.uint8) == _SPACE
    ids = np.empty(len(text) // 2, np.int32)
    starts = np.zeros(len(offsets), np.int64)
    spellings = np.empty(len(text), np.uint8)
    bits, end = 15, -1
    while end < 0:
        bits += 2
        slots = np.zeros(1 << bits, _SLOT)
        end = _number_words(characters, is_space, offsets, slots, bits, ids, starts, spellings)
    return spellings[:end].tobytes().split(), ids[: starts[-1]], starts


@compiled
def _number_words(
    text: np.ndarray,
    is_space: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    bits: int,
    ids: np.ndarray,
    starts: np.ndarray,
    spellings: np.ndarray,
) -> int:
    """Fill `ids`, `starts` and `spellings`. Return the last's length, or -1 if slots ran out."""
    spelled_at = np.empty(len(slots) // 2, np.int64)
    n_tokens = n_words = n_spelled = 0
    for document in range(len(offsets) - 1):
        key, length = np.uint64(0), 0
        # Unsigned positions spare a test for negative indices on every byte.
        for end in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            if not is_space[text[end]]:
                key = key * np.uint64(257) + np.uint64(text[end])
                length += 1
                continue
            if length == 0:
                continue
            start = np.int64(end) - length
            position = np.int64((key * _GOLDEN_RATIO) >> np.uint64(64 - bits))
            slot = slots[position]
            while slot.length != 0:
                if slot.key == key and slot.length == length:
                    if length <= _LONGEST_EXACT_KEY:
                        break
                    at, differences = spelled_at[slot.number], 0
                    # Equal keys settle the rest of the word.
                    for i in range(length - _LONGEST_EXACT_KEY):
                        differences |= text[start + i] ^ spellings[at + i]
                    if differences == 0:
                        break
                position = (position + 1) & (len(slots) - 1)
                slot = slots[position]
            if slot.length == 0:
                if n_words == len(spelled_at):
                    return -1
                slot.key, slot.number, slot.length = key, n_words, length
                spelled_at[n_words] = n_spelled
                for i in range(length):
                    spellings[n_spelled + i] = text[start + i]
                spellings[n_spelled + length] = _SPACE
                n_words += 1
                n_spelled += length + 1
            ids[n_tokens] = slot.number
            n_tokens += 1
            key, length = np.uint64(0), 0
        starts[document + 1] = n_tokens
    return n_spelled


@compiled
def add_neighbours(
    padded: np.ndarray,
    occurrences: tuple[np.ndarray, np.ndarray],
    weights: np.ndarray,
    before: tuple[np.ndarray, np.ndarray, np.ndarray],
    after: tuple[np.ndarray, np.ndarray, np.ndarray],
    n_terms: int,
) -> None:
    """Write the CSR rows `after`: the rows `before`, plus the neighbours of each row's term.

    `padded` holds the ids, with a window of the id `n_terms` around each document. `occurrences`
    lists, in CSR form, where each row's term stands in it. A row is summed in a dense vector,
    which stays in cache; two levels of bits mark its cells, and give them back in order.
    """
    first_occurrence, positions = occurrences
    old_starts, old_columns, old_values = before
    starts, columns, values = after
    sums = np.zeros(n_terms + 1, values.dtype)
    cells = np.zeros(n_terms // 64 + 1, np.int64)
    blocks = np.zeros(n_terms // 4096 + 1, np.int64)
    n_cells = 0
    for row in range(len(starts) - 1):
        for k in range(np.uint64(old_starts[row]), np.uint64(old_starts[row + 1])):
            _add(sums, cells, blocks, old_columns[k], old_values[k])
        for k in range(np.uint64(first_occurrence[row]), np.uint64(first_occurrence[row + 1])):
            centre = np.int64(positions[k])
            for i in range(len(weights)):
                _add(sums, cells, blocks, padded[np.uint64(centre - i - 1)], weights[i])
                _add(sums, cells, blocks, padded[np.uint64(centre + i + 1)], weights[i])
        for block in range(len(blocks)):
            while blocks[block]:
                word = np.uint64(block * 64 + trailing_zeros(blocks[block]))
                blocks[block] &= blocks[block] - 1
                marks, cells[word] = cells[word], 0
                while marks:
                    column = word * np.uint64(64) + np.uint64(trailing_zeros(marks))
                    marks &= marks - 1
                    if column != n_terms:
                        columns[n_cells], values[n_cells] = column, sums[column]
                        n_cells += 1
                    sums[column] = 0
        starts[row + 1] = n_cells


@njit(inline="always")
def _add(sums: np.ndarray, cells: np.ndarray, blocks: np.ndarray, term: int, value: float) -> None:
    column = np.uint32(term)
    sums[column] += value
    cells[column >> 6] |= 1 << (column & 63)
    blocks[column >> 12] |= 1 << ((column >> 6) & 63)
