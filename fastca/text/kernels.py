"""The two compiled loops of text: numbering words, and counting their neighbours."""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

from fastca.backends.cpu.kernels import kernel

trailing_zeros: Any = numbers.trailing_zeros

_SPACE = ord(" ")
# A slot holds a word's first 16 bytes, so that nearly every comparison is of two numbers.
_SLOT = np.dtype([("head", "u8"), ("tail", "u8"), ("number", "i4"), ("length", "i4")])
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 128
PADDING = b" " * 16
_LONGEST_TEXT = 2**31 - 1


def factorise_bytes(
    text: bytes, offsets: np.ndarray, translation: bytes
) -> tuple[list[bytes], np.ndarray, np.ndarray]:
    """Return the distinct words, the number of every word, and each document's first word.

    Bytes that `translation` makes spaces separate words. Documents start at `offsets`, with a
    space between them, and `text` ends in `PADDING`.
    """
    if len(text) > _LONGEST_TEXT:
        raise ValueError("A single text cannot be longer than 2 GB. Split it into documents.")
    characters = np.frombuffer(text, np.uint8)
    octets = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))  # eight bytes from every place
    edges = np.empty(len(text) + 1, np.uint32)
    is_letter = (np.frombuffer(translation, np.uint8) != _SPACE).view(np.uint8)
    spans = edges[: _find_edges(characters, is_letter, edges)].reshape(-1, 2)
    ids, spellings = np.empty(len(spans), np.int32), np.empty(len(text), np.uint8)
    bits, end = 15, -1
    while end < 0:
        bits += 2
        end = _number_words(characters, octets, spans, np.zeros(1 << bits, _SLOT), ids, spellings)
    starts = np.searchsorted(spans[:, 0], offsets.astype(np.uint32))
    return spellings[:end].tobytes().split(), ids, starts


@kernel
def _find_edges(text: np.ndarray, is_letter: np.ndarray, edges: np.ndarray) -> Any:
    """List where words start and end. No branch, since none could be predicted."""
    n_edges, previous = np.uint64(0), np.uint8(0)
    for position in range(len(text)):
        edges[n_edges] = position
        current = is_letter[text[position]]
        n_edges += np.uint64(current ^ previous)
        previous = current
    return n_edges


@kernel
def _number_words(
    text: np.ndarray,
    octets: np.ndarray,
    spans: np.ndarray,
    slots: np.ndarray,
    ids: np.ndarray,
    spellings: np.ndarray,
) -> int:
    """Fill `ids` and `spellings`. Return the latter's length, or -1 if the slots ran out."""
    first_at = np.empty(len(slots) // 2, np.int64)
    shift = np.uint64(64 - trailing_zeros(len(slots)))
    n_words = n_spelled = 0
    for token in range(len(spans)):
        start: Any = np.int64(spans[token, 0])
        length: Any = np.int64(spans[token, 1]) - start
        head = octets[start] & _FIRST_BYTES[min(length, 8)]
        tail = octets[start + 8] & _FIRST_BYTES[min(max(length - 8, 0), 8)]
        key = head * _GOLDEN_RATIO + tail
        for i in range(16, length):
            key = key * _GOLDEN_RATIO + np.uint64(text[start + i])
        position = np.int64(((key ^ (key >> np.uint64(32))) * _GOLDEN_RATIO) >> shift)
        slot = slots[position]
        while slot.length != 0:
            if (slot.head == head) & (slot.tail == tail) & (slot.length == length):
                differences = 0
                for i in range(16, length):
                    differences |= text[start + i] ^ text[first_at[slot.number] + i]
                if differences == 0:
                    break
            position = (position + 1) & (len(slots) - 1)
            slot = slots[position]
        if slot.length == 0:
            if n_words == len(first_at):
                return -1
            slot.head, slot.tail, slot.number, slot.length = head, tail, n_words, length
            first_at[n_words] = start
            for i in range(length):
                spellings[n_spelled + i] = text[start + i]
            spellings[n_spelled + length] = _SPACE
            n_words += 1
            n_spelled += length + 1
        ids[token] = slot.number
    return n_spelled


@kernel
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
    near = np.empty((2, _CHUNK), np.int32)
    n_cells = 0
    for row in range(len(starts) - 1):
        for k in range(np.uint64(old_starts[row]), np.uint64(old_starts[row + 1])):
            _add(sums, cells, blocks, old_columns[k], old_values[k])
        for chunk in range(first_occurrence[row], first_occurrence[row + 1], _CHUNK):
            size = min(_CHUNK, first_occurrence[row + 1] - chunk)
            # Windows lie all over memory. Copied in a loop of their own, many load at once.
            for i in range(len(weights)):
                for k in range(size):
                    centre = positions[np.uint64(chunk + k)]
                    near[0, k] = padded[np.uint64(centre - i - 1)]
                    near[1, k] = padded[np.uint64(centre + i + 1)]
                for k in range(size):
                    _add(sums, cells, blocks, near[0, k], weights[i])
                    _add(sums, cells, blocks, near[1, k], weights[i])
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
