"""Distances between sets, from the sizes of their overlaps.

Common items are packed 64 to a word and counted by the processor. Rare ones, for which that would
mostly compare zeros, are looked up in an inverted index.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.measures.columnwise import Hamming, PackedJaccard
from graphclust.model.source import Distance
from graphclust.neighbors.bounds import Bounds, Filler
from graphclust.neighbors.index import Rows
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix, frozen, owners_of
from graphclust.runtime.bits import count_bits

COMMON_SHARE = 0.02  # of the rows, from which on an item is quicker to count as a bit
SAMPLE_ROWS = 2048
PANEL = 256  # rows whose words stay in the cache while all queries pass


class Sets(NamedTuple):
    words: Array
    sizes: Floats
    rare: Matrix


class OverlapBounds(Bounds):
    """Exact Jaccard distances, or Hamming distances of sparse or dense rows of 0 and 1."""

    height, width = 128, 2048

    def __init__(self, measure: Distance, rows: Rows) -> None:
        super().__init__(measure, rows)
        self.is_common = self._common_items()
        parts = run_in_chunks(lambda a, b: self._split(rows.take(slice(a, b))), rows.size)
        words, sizes, rare = zip(*parts, strict=True)
        padding = np.zeros((-rows.size % PANEL, words[0].shape[1]), np.uint64)
        panels = np.vstack([*words, padding]).reshape(-(-rows.size // PANEL), PANEL, -1)
        self.panels, self.sizes = panels.transpose(0, 2, 1).copy(), np.concatenate(sizes)
        postings = sparse.vstack(rare, format="csr").tocsc()
        self.starts, self.ids = (
            frozen(postings.indptr, np.int64),
            frozen(postings.indices, np.uint32),
        )
        self.divisor = float(rows.data.shape[1]) if isinstance(measure, Hamming) else 0.0

    def filler(self, queries: Rows) -> Filler:
        if self.divisor and not is_binary(queries):
            return super().filler(queries)
        words, sizes, rare = self._split(queries)
        cursors, ends = self.starts[rare.indices], self.starts[rare.indices + 1]
        return partial(
            _fill, words, sizes, frozen(rare.indptr, np.int64), cursors, ends,
            self.panels, self.sizes, self.ids, self.divisor,
        )  # fmt: skip

    def _common_items(self) -> Bools:
        """Choose whole words of items, the most frequent first."""
        sample = self.rows.take(slice(SAMPLE_ROWS))
        counts = (sample.load() != 0).sum(axis=0)
        n_words = -(-np.count_nonzero(counts >= COMMON_SHARE * sample.size) // 64)
        is_common = np.zeros(len(counts), dtype=bool)
        is_common[np.argsort(-counts)[: 64 * max(n_words, 1)]] = True
        return is_common

    def _split(self, rows: Rows) -> Sets:
        block = rows.load()
        if isinstance(self.measure, PackedJaccard):
            packed = (block.toarray() if sparse.issparse(block) else block).astype(np.uint8)
            rare = sparse.csr_array((rows.size, 1), dtype=bool)
        elif sparse.issparse(block):
            common, rare = block[:, self.is_common], block[:, ~self.is_common]
            packed = np.zeros((rows.size, -(-common.shape[1] // 8)), dtype=np.uint8)
            bits = (128 >> common.indices % 8).astype(np.uint8)
            np.add.at(packed, (owners_of(common.indptr), common.indices // 8), bits)
        else:
            present = block != 0
            packed = np.packbits(present.compress(self.is_common, axis=1), axis=1)
            rare = sparse.csr_array(present.compress(~self.is_common, axis=1))
        words = np.zeros((rows.size, -(-packed.shape[1] // 8)), dtype=np.uint64)
        words.view(np.uint8)[:, : packed.shape[1]] = packed
        sizes = np.bitwise_count(words).sum(axis=1, dtype=np.float64) + np.diff(rare.indptr)
        return Sets(words, sizes, rare)


def is_binary(rows: Rows) -> bool:
    """Tell whether the rows hold nothing but 0 and 1."""
    for start in range(0, rows.size, SAMPLE_ROWS):
        block = rows.take(slice(start, start + SAMPLE_ROWS)).load()
        values = block.data if sparse.issparse(block) else block
        if ((values != 0) & (values != 1)).any():
            return False
    return True


@kernel
def _fill(
    words: Array, sizes: Floats, offsets: Ints, cursors: Ints, ends: Ints,
    panels: Array, row_sizes: Floats, ids: Ints, divisor: float, start: int, tile: Floats,
) -> None:  # fmt: skip
    stop = start + tile.shape[1]
    counts = np.empty(PANEL, np.uint64)
    for panel in range(start // PANEL, (stop + PANEL - 1) // PANEL):
        low, high = max(start, panel * PANEL), min(stop, (panel + 1) * PANEL)
        for query in range(len(words)):
            for lane in range(PANEL):
                counts[lane] = 0
            for place in range(words.shape[1]):
                word = words[query, place]
                if word:
                    for lane in range(PANEL):
                        counts[lane] += count_bits(word & panels[panel, place, lane])
            for row in range(low, high):
                tile[query, np.uint64(row - start)] = counts[np.uint64(row - panel * PANEL)]

    for query in range(len(words)):
        overlaps, size = tile[query], sizes[query]
        for entry in range(offsets[query], offsets[query + 1]):
            cursor = cursors[entry]
            while cursor < ends[entry] and ids[np.uint64(cursor)] < stop:
                overlaps[np.uint64(ids[np.uint64(cursor)] - start)] += 1
                cursor += 1
            cursors[entry] = cursor
        for lane in range(len(overlaps)):
            union = size + row_sizes[np.uint64(start + lane)] - overlaps[lane]
            whole = divisor if divisor else union if union > 1 else 1.0
            overlaps[lane] = (union - overlaps[lane]) / whole
