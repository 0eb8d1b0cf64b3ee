"""The hot loop of exact sparse search: sum a query's columns, then scan for low scores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.simd import LANES, lanes_at_most, trailing_zeros
from graphclust.neighbors.indexes.base import BATCH, empty_pairs
from graphclust.runtime import kernel, summing_kernel
from graphclust.runtime.arrays import Floats, Ints, Matrix

COMMON_SHARE = 0.12  # a column this full is quicker to add as a vector than entry by entry


class Postings(NamedTuple):
    """Sparse rows by column, in float32."""

    starts: Ints
    ids: Ints
    values: Floats
    slots: Ints  # where each column is in `common`, or -1
    common: Floats  # its last row is zeros

    @classmethod
    def of(cls, points: Matrix) -> "Postings":
        columns = points.tocsc()
        is_common = np.diff(columns.indptr) > COMMON_SHARE * points.shape[0]
        common = np.zeros((is_common.sum() + 1, points.shape[0]), dtype=np.float32)
        columns[:, is_common].T.toarray(out=common[:-1])
        return cls(
            columns.indptr.astype(np.uint64),
            columns.indices.astype(np.uint32),
            columns.data,
            np.where(is_common, np.cumsum(is_common) - 1, -1),
            common,
        )


class Side(NamedTuple):
    """The queries' or the rows' part in ``score = base + base' - product``.

    A true value lies between the score and the score plus both slacks.
    """

    bases: Floats
    slacks: Floats
    limits: Floats  # a pair is of interest if its score is within either limit


def scan(
    postings: Postings, points: Matrix, queries: Side, rows: Side, k: int, own_start: int = -1
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield batches of (query, row, score), lowering each query's limit to fit its ``k`` best.

    If the queries are the rows from ``own_start`` on, each meets no row after itself.
    """
    columns, n_rows = points.indices, len(rows.bases)
    firsts, ends = postings.starts[columns], postings.starts[columns + 1]
    slots = postings.slots[columns]
    found = empty_pairs(BATCH + n_rows, np.float32)
    scores, heap = np.empty(n_rows + LANES, np.float32), np.empty(k, np.float32)
    first = 0
    while first < points.shape[0]:
        first, n_found = _scan(
            postings, points.indptr, firsts, ends, slots, points.data, queries, rows,
            first, own_start, scores, heap, *found,
        )  # fmt: skip
        yield found[0][:n_found].copy(), found[1][:n_found].copy(), found[2][:n_found].copy()


@summing_kernel
def _subtract_products(
    postings: Postings, firsts: Ints, ends: Ints, slots: Ints, weights: Floats, scores: Floats
) -> None:
    ids, values, common = postings.ids, postings.values, postings.common
    # Common columns go four to a pass, which saves most of the traffic to the scores.
    a = b = c = d = len(common) - 1
    wa = wb = wc = wd = np.float32(0)
    n_waiting = 0
    for entry in range(len(slots)):
        if slots[entry] >= 0:
            a, b, c, d, wa, wb, wc, wd = slots[entry], a, b, c, weights[entry], wa, wb, wc
            n_waiting += 1
        else:
            weight, n_rows = weights[entry], np.uint32(len(scores))
            for posting in range(firsts[entry], ends[entry]):
                row = ids[posting]
                if row >= n_rows:
                    break
                scores[row] -= weight * values[posting]
        if n_waiting == 4 or (n_waiting and entry == len(slots) - 1):
            xa, xb, xc, xd = common[a], common[b], common[c], common[d]
            for at in range(len(scores)):
                scores[at] -= wa * xa[at] + wb * xb[at] + wc * xc[at] + wd * xd[at]
            a = b = c = d = len(common) - 1
            n_waiting = 0


@kernel
def _replace_largest(heap: Floats, value: float) -> None:
    parent, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] > heap[child]
        if heap[child] <= value:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = value


@kernel
def _scan(
    postings: Postings, starts: Ints, firsts: Ints, ends: Ints, slots: Ints, weights: Floats,
    queries: Side, rows: Side, first: int, own_start: int, scores: Floats, heap: Floats,
    found_queries: Ints, found_ids: Ints, found_scores: Floats,
) -> tuple[int, int]:  # fmt: skip
    n_found, (bases, slacks, limits) = 0, rows
    for query in range(first, len(starts) - 1):
        n_rows = len(bases) if own_start < 0 else own_start + query + 1
        base, limit, end = queries.bases[query], queries.limits[query], n_found
        for row in range(n_rows):
            scores[row] = bases[row] + base
        a, b = starts[query], starts[query + 1]
        _subtract_products(
            postings, firsts[a:b], ends[a:b], slots[a:b], weights[a:b], scores[:n_rows]
        )

        heap[:] = np.inf  # the lowest upper bounds so far
        for at in range(0, n_rows, LANES):
            hits = lanes_at_most(scores, at, limits, at, limit) & (
                (1 << min(LANES, n_rows - at)) - 1
            )
            while hits:
                row = at + trailing_zeros(hits)
                hits &= hits - 1
                found_ids[end] = row
                end += 1
                upper = scores[row] + slacks[row] + queries.slacks[query]
                if len(heap) and upper < heap[0]:
                    _replace_largest(heap, upper)
                    limit = min(limit, heap[0])
        queries.limits[query] = limit

        for place in range(n_found, end):
            row = found_ids[place]
            found_queries[n_found], found_ids[n_found] = query, row
            found_scores[n_found] = scores[row]
            n_found += scores[row] <= max(limit, limits[row])
        if n_found >= BATCH:
            return query + 1, n_found
    return len(starts) - 1, n_found
