"""Distances between sets, from the sizes of their overlaps.

Each common item keeps one bit per row. Adding up these bits for a query's items, as a circuit
would, counts its overlap with 64 rows in each word, and costs nothing for the items that it lacks.
Rare items, whose bits would mostly be 0, keep a list of their rows instead.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.measures.columnwise import Hamming, PackedJaccard
from graphclust.model.source import Distance
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.brute_force.bounds import Bounds, Filler
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, frozen

COMMON_SHARE = 0.005  # of the rows, from which on an item is quicker to count by bits
WORDS = 32
BYTES = 8 * WORDS
PANEL = 8 * BYTES  # rows that are counted together; row r is bit r // BYTES of byte r % BYTES
ROUND = 248  # items whose count fits in a byte


class Items(NamedTuple):
    """Lists of numbers, end to end."""

    offsets: Ints
    indices: Ints

    @classmethod
    def of(cls, matrix: Matrix) -> "Items":
        return cls(frozen(matrix.indptr, np.int64), frozen(matrix.indices, np.uint32))


class OverlapBounds(Bounds):
    """Exact Jaccard distances, or Hamming distances of sparse or dense rows of 0 and 1."""

    height, width = 128, PANEL

    def __init__(self, measure: Distance, rows: Rows) -> None:
        super().__init__(measure, rows)
        self.divisor = float(rows.data.shape[1]) if isinstance(measure, Hamming) else 0.0
        sample = self._sets(rows.take(slice(PANEL)))
        is_common = sample.sum(axis=0) > COMMON_SHARE * sample.shape[0]
        self.slots = np.where(is_common, np.cumsum(is_common), 0).astype(np.uint32)
        # Slot 0 stays empty, to fill up a query's items to a multiple of eight.
        self.panels = np.zeros((-(-rows.size // PANEL), is_common.sum() + 1, WORDS), np.uint64)
        self.sizes = np.empty(rows.size)

        def index(start: int, stop: int) -> Matrix:
            sets = self._sets(rows.take(slice(start, stop)))
            self.sizes[start:stop] = np.diff(sets.indptr)
            _set_bits(Items.of(sets), self.slots, self.panels[start // PANEL].view(np.uint8))
            is_rare = ~is_common[sets.indices]
            return sparse.csr_array((is_rare, sets.indices, sets.indptr), sets.shape) > 0

        rare = run_in_chunks(index, rows.size, chunk=PANEL, label="Indexing")
        self.postings = Items.of(sparse.vstack(rare, format="csr").tocsc())

    def filler(self, queries: Rows) -> Filler:
        if self.divisor and not is_binary(queries):
            return super().filler(queries)
        sets = self._sets(queries)
        slots = self.slots[sets.indices]
        is_common = slots > 0
        n_common = np.append(0, np.cumsum(is_common))[sets.indptr]
        common, rare = Items(n_common, slots[is_common]), sets.indices[~is_common]
        cursors, ends = self.postings.offsets[rare], self.postings.offsets[rare + 1]
        return partial(
            _fill, common, self.panels, sets.indptr - n_common, cursors, ends,
            self.postings.indices, self.sizes, self.divisor,
        )  # fmt: skip

    def _sets(self, rows: Rows) -> Matrix:
        """Return a sparse matrix with an entry for each item."""
        block = rows.load()
        if isinstance(self.measure, PackedJaccard):
            block = block.toarray() if sparse.issparse(block) else block
            block = np.unpackbits(block.astype(np.uint8), axis=1)
        if sparse.issparse(block):
            return block.astype(bool)
        entries = np.flatnonzero(block != 0)  # several times quicker than SciPy's conversion
        offsets = np.searchsorted(entries, np.arange(rows.size + 1) * block.shape[1])
        columns = entries % block.shape[1]
        return sparse.csr_array((np.ones(len(entries), bool), columns, offsets), block.shape)


def is_binary(rows: Rows) -> bool:
    """Tell whether the rows hold nothing but 0 and 1."""
    for start in range(0, rows.size, PANEL):
        block = rows.take(slice(start, start + PANEL)).load()
        values = block.data if sparse.issparse(block) else block
        if ((values != 0) & (values != 1)).any():
            return False
    return True


@kernel
def _set_bits(sets: Items, slots: Ints, panel: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for entry in range(sets.offsets[row], sets.offsets[row + 1]):
            slot = slots[sets.indices[entry]]
            panel[slot, row % BYTES] |= (slot > 0) << (row // BYTES)


@kernel
def _add(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the low and the high bit of ``a + b + c`` in each of 64 places."""
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)


@kernel
def _count(panel: Array, slots: Ints, digits: Array, counts: Array) -> None:
    """Count how many of the slots each row of the panel has, into one byte of ``counts``."""
    for word in range(8 * WORDS):
        digits[word] = 0  # eight binary digits for each row, WORDS apart
    for first in range(0, len(slots), 8):
        s0, s1, s2, s3 = slots[first], slots[first + 1], slots[first + 2], slots[first + 3]
        s4, s5, s6, s7 = slots[first + 4], slots[first + 5], slots[first + 6], slots[first + 7]
        for word in range(WORDS):
            ones, twos_a = _add(digits[word], panel[s0, word], panel[s1, word])
            ones, twos_b = _add(ones, panel[s2, word], panel[s3, word])
            twos, fours_a = _add(digits[WORDS + word], twos_a, twos_b)
            ones, twos_a = _add(ones, panel[s4, word], panel[s5, word])
            digits[word], twos_b = _add(ones, panel[s6, word], panel[s7, word])
            digits[WORDS + word], fours_b = _add(twos, twos_a, twos_b)
            digits[2 * WORDS + word], carry = _add(digits[2 * WORDS + word], fours_a, fours_b)
            for digit in range(3, 8):
                before = digits[digit * WORDS + word]
                digits[digit * WORDS + word], carry = before ^ carry, before & carry
    for bit in range(8):
        for word in range(WORDS):
            total = np.uint64(0)
            for digit in range(8):
                picked = digits[digit * WORDS + word] >> np.uint64(bit)
                total |= (picked & np.uint64(0x0101010101010101)) << np.uint64(digit)
            counts[bit * WORDS + word] = total


@kernel
def _fill(
    common: Items, panels: Array, rare_offsets: Ints, cursors: Ints, ends: Ints, ids: Ints,
    sizes: Floats, divisor: float, start: int, tile: Floats,
) -> None:  # fmt: skip
    """Fill a tile that lies within one panel."""
    width, panel = tile.shape[1], panels[start // PANEL]
    digits, words = np.empty(8 * WORDS, np.uint64), np.empty(8 * WORDS, np.uint64)
    counts, slots = words.view(np.uint8)[start % PANEL :], np.empty(ROUND, np.uint32)
    overlaps, row_sizes = np.zeros(width, np.int32), sizes[start:]
    for query in range(len(tile)):
        first, end = common.offsets[query], common.offsets[query + 1]
        size = end - first + rare_offsets[query + 1] - rare_offsets[query]
        for done in range(first, end, ROUND):
            n_slots = min(ROUND, (end - done + 7) // 8 * 8)
            for place in range(n_slots):
                slots[place] = common.indices[np.uint64(done + place)] if done + place < end else 0
            _count(panel, slots[:n_slots], digits, words)
            for lane in range(width):
                overlaps[lane] += counts[lane]
        for entry in range(rare_offsets[query], rare_offsets[query + 1]):
            cursor = cursors[entry]
            while cursor < ends[entry] and ids[np.uint64(cursor)] < start + width:
                overlaps[np.uint64(ids[np.uint64(cursor)] - start)] += 1
                cursor += 1
            cursors[entry] = cursor
        for lane in range(width):
            union = size + row_sizes[lane] - overlaps[lane]
            whole = divisor if divisor else union if union > 1 else 1.0
            tile[query, lane], overlaps[lane] = (union - overlaps[lane]) / whole, 0
