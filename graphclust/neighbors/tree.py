"""Search of rows with few columns, in a k-d tree."""

from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.neighbors.index import BATCH, Index, Rows, Visitor
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

LEAF_SIZE = 24
DEEPEST = 128


class Tree(NamedTuple):
    """Node ``i`` holds ``points[starts[i] : stops[i]]``, inside the box from lows to highs.

    Its children are ``children[i]`` and the node after that; a leaf has 0.
    """

    points: Floats
    ids: Ints
    starts: Ints
    stops: Ints
    children: Ints
    lows: Floats
    highs: Floats


class TreeIndex(Index):
    """An exact index for low dimension. Unlike SciPy's tree, it breaks ties by id."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.embedding = cast(EmbeddedMeasure, source.measure)
        self.tree = build_tree(self._points(self.rows))

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        points, origins = self._in_tree_order(queries)
        lists = NeighborLists.empty(queries.size, k)

        def search(start: int, stop: int) -> None:
            found = NeighborLists.empty(stop - start, k)
            _nearest(self.tree, points[start:stop], *found)
            part = origins[start:stop]
            lists.put(part, self.best_of(queries.take(part), *found.as_pairs(), k))

        run_in_chunks(search, queries.size, chunk=2048, label="Neighbors")
        return lists

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        points, origins = self._in_tree_order(queries)
        limit = float(self.embedding.squared_gap(np.array(radius))) * (1 + 1e-12)

        def search(start: int, stop: int) -> None:
            positions, ids = np.empty((2, BATCH + self.rows.size), dtype=np.int32)
            while start < stop:
                start, n_found = _within(
                    self.tree, points, start, stop, limit, queries is self.rows, positions, ids
                )
                found = origins[positions[:n_found]], ids[:n_found]
                self.visit_close(queries, *found, radius, visit)

        run_in_chunks(search, queries.size, chunk=512, label="Neighbors")

    def _points(self, rows: Rows) -> Floats:
        block = rows.load()
        if sparse.issparse(block):  # no larger than the sparse form, with so few columns
            block = block.toarray()
        return np.ascontiguousarray(self.embedding.embed(block), dtype=np.float64)

    def _in_tree_order(self, queries: Rows) -> tuple[Floats, Ints]:
        """Return the points so that consecutive ones visit the same nodes."""
        tree = self.tree if queries is self.rows else build_tree(self._points(queries))
        return tree.points, tree.ids


def build_tree(points: Floats) -> Tree:
    """Build a tree over the points, which it reorders in place."""
    n, n_columns = points.shape
    starts, stops, children = np.zeros((3, 2 * n), dtype=np.int32)
    lows, highs = np.empty((2, 2 * n, n_columns))  # only the part in use is ever touched
    tree = Tree(points, np.arange(n, dtype=np.int32), starts, stops, children, lows, highs)
    n_nodes = _split_nodes(tree, np.zeros(2 * n, dtype=np.int32))
    return Tree(*tree[:2], *(part[:n_nodes].copy() for part in tree[2:]))


@kernel
def _split_nodes(tree: Tree, depths: Ints) -> int:
    points, ids = tree.points, tree.ids
    tree.stops[0], n_nodes, node = len(points), 1, 0
    while node < n_nodes:
        start, stop, widest, extent = tree.starts[node], tree.stops[node], 0, 0.0
        for column in range(points.shape[1]):
            low = high = points[start, column]
            for row in range(np.uint32(start), np.uint32(stop)):
                low, high = min(low, points[row, column]), max(high, points[row, column])
            tree.lows[node, column], tree.highs[node, column] = low, high
            if high - low > extent:
                widest, extent = column, high - low

        if stop - start > LEAF_SIZE and extent > 0 and depths[node] < DEEPEST - 1:
            cut, middle = tree.lows[node, widest] + extent / 2, np.uint32(start)
            if cut == tree.lows[node, widest]:
                cut = tree.highs[node, widest]
            for row in range(np.uint32(start), np.uint32(stop)):
                is_below = points[row, widest] < cut  # always swapping avoids a branch
                for column in range(points.shape[1]):
                    value = points[row, column]
                    points[row, column], points[middle, column] = points[middle, column], value
                ids[row], ids[middle] = ids[middle], ids[row]
                middle = np.uint32(middle + is_below)
            tree.children[node] = n_nodes
            tree.starts[n_nodes], tree.stops[n_nodes] = start, middle
            tree.starts[n_nodes + 1], tree.stops[n_nodes + 1] = middle, stop
            depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
            n_nodes += 2
        node += 1
    return n_nodes


@kernel
def box_gap(lows: Floats, highs: Floats, node: int, points: Floats, row: int) -> float:
    """Return the squared distance from a point to a node's box."""
    total = 0.0
    for column in range(points.shape[1]):
        value = points[row, column]
        gap = max(lows[node, column] - value, value - highs[node, column], 0.0)
        total += gap * gap
    return total


@kernel
def point_gap(points: Floats, row: int, others: Floats, other: int) -> float:
    """Return the squared distance between two points."""
    total = 0.0
    for column in range(points.shape[1]):
        gap = points[row, column] - others[other, column]
        total += gap * gap
    return total


@kernel
def _nearest(tree: Tree, queries: Floats, ids: Ints, gaps: Floats) -> None:
    points, point_ids, starts, stops, children, lows, highs = tree
    nodes, node_gaps = np.empty(DEEPEST + 1, np.uint32), np.empty(DEEPEST + 1)
    last = ids.shape[1] - 1
    for query in range(len(queries)):
        nodes[0], node_gaps[0], top, limit = 0, 0.0, 0, np.inf
        while top >= 0:
            node, top = nodes[top], top - 1
            if node_gaps[top + 1] > limit:
                continue
            child = np.uint32(children[node])
            if child:
                left = box_gap(lows, highs, child, queries, query)
                right = box_gap(lows, highs, np.uint32(child + 1), queries, query)
                nodes[top + 1], node_gaps[top + 1] = child + (left <= right), max(left, right)
                nodes[top + 2], node_gaps[top + 2] = child + (left > right), min(left, right)
                top += 2
                continue
            for row in range(np.uint32(starts[node]), np.uint32(stops[node])):
                gap, id_ = point_gap(queries, query, points, row), point_ids[row]
                if gap > limit or (gap == limit and id_ > ids[query, last]):
                    continue
                slot = np.uint32(last)
                while slot > 0:
                    before = np.uint32(slot - 1)
                    if gaps[query, before] < gap or (
                        gaps[query, before] == gap and ids[query, before] < id_
                    ):
                        break
                    ids[query, slot], gaps[query, slot] = ids[query, before], gaps[query, before]
                    slot = before
                ids[query, slot], gaps[query, slot] = id_, gap
                limit = gaps[query, last]


@kernel
def _within(
    tree: Tree, queries: Floats, first: int, stop: int, limit: float, is_paired: bool,
    found_queries: Ints, found_ids: Ints,
) -> tuple[int, int]:  # fmt: skip
    points, point_ids, starts, stops, children, lows, highs = tree
    nodes, n_found = np.empty(DEEPEST + 1, np.uint32), 0
    for query in range(first, stop):
        nodes[0], top, lowest = 0, 0, query + 1 if is_paired else 0
        while top >= 0:
            node, top = nodes[top], top - 1
            if stops[node] <= lowest or box_gap(lows, highs, node, queries, query) > limit:
                continue
            if children[node]:
                nodes[top + 1], nodes[top + 2] = children[node], children[node] + 1
                top += 2
                continue
            for row in range(np.uint32(max(starts[node], lowest)), np.uint32(stops[node])):
                found_queries[n_found], found_ids[n_found] = query, point_ids[row]
                n_found += point_gap(queries, query, points, row) <= limit
        if n_found >= BATCH:
            return query + 1, n_found
    return stop, n_found
