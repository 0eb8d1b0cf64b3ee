"""Counting the tokens of many texts, without a Python object for each occurrence.

A token is a run of bytes between ASCII spaces and punctuation. Everything that needs Unicode is
done later, once for each distinct token.
"""

import numpy as np
from scipy import sparse

from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Ints, Matrix, frozen, offsets_of

CHUNK_TEXTS = 4096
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
    is_first = np.zeros(len(hashes), dtype=bool)
    is_first[firsts] = True
    tokens = np.empty(len(firsts), dtype=object)
    blocks, starts = [], offsets_of(np.array([len(part[1]) for part in parts]))
    for (counts, _, spelled), start, stop in zip(parts, starts, starts[1:], strict=False):
        own, is_new = places[start:stop].astype(np.int32), is_first[start:stop]
        tokens[own[is_new]] = np.array(spelled.split(" ")[:-1], dtype=object)[is_new]
        entries = counts.data, own[counts.indices], counts.indptr
        blocks.append(sparse.csr_array(entries, shape=(counts.shape[0], len(tokens))))
    return tokens.tolist(), blocks


def _count_chunk(start: int, stop: int, texts: Array) -> tuple[Matrix, Array, str]:
    """Return the counts, each column's hash, and the tokens with a space after each."""
    encoded = [text.encode(errors="ignore") for text in texts[start:stop]]
    ends = np.cumsum([len(text) + 1 for text in encoded])
    content = np.frombuffer(b" ".join([*encoded, b""]), np.uint8)
    most = len(content) // 2 + 1  # memory that is never touched costs nothing
    indptr, hashes = np.zeros(len(ends) + 1, np.int64), np.empty(most, np.uint64)
    columns, counts, spelled = (
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty_like(content),
    )
    slots = np.zeros(2 ** (most + most // 8).bit_length(), np.int32)
    n_tokens, n_bytes = _count(
        content,
        ends,
        _FOLDED,
        slots,
        np.empty(most, np.int64),
        hashes,
        spelled,
        indptr,
        columns,
        counts,
    )
    entries = counts[: indptr[-1]].copy(), columns[: indptr[-1]].copy(), indptr
    matrix = sparse.csr_array(entries, shape=(len(ends), n_tokens))
    return matrix, hashes[:n_tokens].copy(), spelled[:n_bytes].tobytes().decode()


@kernel
def _count(
    content: Array,
    ends: Ints,
    folded: Array,
    slots: Ints,
    last_entry: Ints,
    hashes: Array,
    spelled: Array,
    indptr: Ints,
    columns: Ints,
    counts: Ints,
) -> tuple[int, int]:
    # The slots are a hash table of token numbers plus 1. Tokens with equal 64-bit hashes are equal.
    n_tokens = n_bytes = n_entries = place = 0
    for text in range(len(ends)):
        while place < ends[text]:
            first, code = place, np.uint64(0xCBF29CE484222325)
            while folded[content[place]]:
                code = (code ^ np.uint64(folded[content[place]])) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(32)
                place += 1
            place += 1
            if place == first + 1:
                continue
            slot = np.int64(code >> np.uint64(1)) & (len(slots) - 1)
            while slots[slot] and hashes[slots[slot] - 1] != code:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                hashes[n_tokens], last_entry[n_tokens] = code, -1
                n_tokens += 1
                slots[slot] = n_tokens
                for byte in range(first, place):
                    spelled[n_bytes] = max(folded[content[byte]], 32)
                    n_bytes += 1
            token = slots[slot] - 1
            if last_entry[token] < indptr[text]:
                last_entry[token], columns[n_entries], counts[n_entries] = n_entries, token, 0
                n_entries += 1
            counts[last_entry[token]] += 1
        indptr[text + 1] = n_entries
    return n_tokens, n_bytes
