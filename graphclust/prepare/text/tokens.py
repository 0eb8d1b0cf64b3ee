"""Counting the tokens of many texts, without a Python object for each occurrence.

A token is a run of bytes between ASCII spaces and punctuation. Everything that needs Unicode is
done later, once for each distinct token.
"""

import numpy as np
from scipy import sparse

from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Ints, Matrix, frozen, offsets_of

CHUNK_TEXTS = 4096
FEWEST_SLOTS = 2**17
# Each byte in lower case, or 0 if it ends a token.
_FOLDED = frozen(
    [
        ord(chr(b).lower()) * (chr(b).isalnum() or chr(b) == "_") if b < 128 else b
        for b in range(256)
    ],
    np.uint8,
)


def count_tokens(texts: Array) -> tuple[list[str], list[Matrix]]:
    """Return the distinct tokens, and their counts in blocks of consecutive texts."""
    parts = run_in_chunks(_count_chunk, len(texts), texts, chunk=CHUNK_TEXTS, label="Reading texts")
    hashes = np.concatenate([part[1] for part in parts])
    _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    starts = offsets_of(np.array([len(part[1]) for part in parts]))
    spellings = np.frombuffer(b"".join(part[2] for part in parts), np.uint8)
    is_first = np.zeros(len(hashes), dtype=bool)
    is_first[firsts] = True
    lengths = np.diff(np.flatnonzero(spellings == ord(" ")), prepend=-1)
    tokens = spellings[np.repeat(is_first, lengths)].tobytes().decode().split(" ")[:-1]
    columns, blocks = (np.cumsum(is_first, dtype=np.int32) - 1)[firsts][places], []
    for (counts, _, _), start in zip(parts, starts, strict=False):
        entries = counts.data, columns[start:][counts.indices], counts.indptr
        blocks.append(sparse.csr_array(entries, shape=(counts.shape[0], len(tokens))))
    return tokens, blocks


def _count_chunk(start: int, stop: int, texts: Array) -> tuple[Matrix, Array, bytes]:
    """Return the counts, each column's hash, and the tokens with a space after each."""
    encoded = [text.encode(errors="ignore") for text in texts[start:stop]]
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64) + 1)
    content = np.frombuffer(b" ".join([*encoded, b""]), np.uint8)
    most = len(content) // 2 + 1  # memory that is never touched costs nothing
    indptr, entries = np.zeros(len(ends) + 1, np.int32), np.empty((2, most), np.int32)
    tokens, spelled = np.empty((most, 2), np.int64), np.empty_like(content)
    n_tokens, n_slots = -1, FEWEST_SLOTS
    while n_tokens < 0:  # a small table stays in the cache
        slots, n_slots = np.zeros(n_slots, np.int32), 8 * n_slots
        n_tokens, n_bytes = _count(content, ends, _FOLDED, slots, tokens, spelled, indptr, entries)
    columns, counts = entries[:, : indptr[-1]].copy()
    matrix = sparse.csr_array((counts, columns, indptr), shape=(len(ends), n_tokens))
    return matrix, tokens[:n_tokens, 0].copy(), spelled[:n_bytes].tobytes()


@kernel
@in_place
def _count(
    content: Array,
    ends: Ints,
    folded: Array,
    slots: Ints,
    tokens: Ints,
    spelled: Array,
    indptr: Ints,
    entries: Ints,
) -> tuple[int, int]:
    """Return the numbers of tokens and of spelled bytes, or -1 if there are too few slots.

    ``slots`` is a hash table of token numbers plus 1. A line of ``tokens`` has the 64-bit hash that
    stands for the token, and its latest entry. ``entries`` has a line of columns and one of counts.
    """
    n_tokens = n_bytes = n_entries = place = 0
    for text in range(len(ends)):
        while place < ends[text]:
            first, code = place, 0x3243F6A8885A308D
            while folded[content[np.uint64(place)]]:
                byte = folded[content[np.uint64(place)]]
                code = (code ^ ((code >> 32) & 0xFFFFFFFF) ^ byte) * 0x1E3779B97F4A7C15
                place += 1
            place += 1
            if place == first + 1:
                continue
            slot = (code >> 32) & (len(slots) - 1)
            while slots[slot] and tokens[slots[slot] - 1, 0] != code:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                if 2 * n_tokens > len(slots):
                    return -1, -1
                tokens[n_tokens, 0], tokens[n_tokens, 1] = code, -1
                n_tokens += 1
                slots[slot] = n_tokens
                for inner in range(first, place):
                    spelled[n_bytes] = max(folded[content[inner]], 32)
                    n_bytes += 1
            token = slots[slot] - 1
            if tokens[token, 1] < indptr[text]:
                tokens[token, 1], entries[0, n_entries], entries[1, n_entries] = n_entries, token, 0
                n_entries += 1
            entries[1, tokens[token, 1]] += 1
        indptr[text + 1] = n_entries
    return n_tokens, n_bytes
