"""Search of a k-d tree under any formula that grows as two values move apart.

The formula applied to the nearest corners of two boxes bounds all pairs in them, so the triangle
inequality is not needed. The queries of one leaf walk the tree together.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.measures.columnwise import ColumnwiseMeasure
from graphclust.measures.folding import fold_block
from graphclust.measures.formulas import Formula, SquaredGaps, finish, fold
from graphclust.model import Source
from graphclust.neighbors.indexes.base import BATCH, Index, Rows, Visitor
from graphclust.neighbors.indexes.brute_force.bounds import formula_limits
from graphclust.neighbors.indexes.kd_tree.tree import DEEPEST, Tree, build_tree
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

MIXED = -1
ROUNDING = 1 - 1e-13  # keeps a bound below its pairs where a formula divides


class Components(NamedTuple):
    """Makes a search of the tree's own points skip their own component."""

    labels: Ints
    node_labels: Ints  # the one component in each node, or MIXED
    caps: Floats  # the shortest way out of each component so far; the search lowers them


NO_COMPONENTS = Components(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))


class BoxIndex(Index):
    """An exact index for rows with few columns, under an embedded or a columnwise measure."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.formula: Formula = SquaredGaps()
        if isinstance(self.measure, ColumnwiseMeasure):
            self.formula = self.measure.formula(source.n_columns)
        self.tree = build_tree(self._points(self.rows))

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        asking = self._tree_of(queries)
        found, lists = NeighborLists.empty(queries.size, k), NeighborLists.empty(queries.size, k)
        search_tree(self.formula, self.tree, asking, found)

        def measure(start: int, stop: int) -> None:
            part, ids = asking.ids[start:stop], self.tree.ids[found.ids[start:stop]]
            distances = self.distances(queries, part.repeat(k), ids.ravel()).reshape(-1, k)
            # The measure may round otherwise than the tree, so lists with ties are sorted anew.
            steps = np.flatnonzero(distances[:, 1:] <= distances[:, :-1])
            unsure = np.unique(steps // max(k - 1, 1))
            order = unsure[:, None], np.lexsort((ids[unsure], distances[unsure]))
            ids[unsure], distances[unsure] = ids[order], distances[order]
            lists.put(part, NeighborLists(ids, distances))

        run_in_chunks(measure, queries.size, chunk=min(max(queries.size // 2 + 1, 1024), 4096))
        return lists

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        asking, limit = (
            self._tree_of(queries),
            float(formula_limits(self.measure, np.array(radius))),
        )

        def search(start: int, stop: int) -> None:
            positions, ids = np.empty((2, BATCH + self.rows.size), dtype=np.int32)
            while start < stop:
                start, n_found = _within(
                    self.formula, self.tree, asking, start, stop, limit, queries is self.rows,
                    positions, ids,
                )  # fmt: skip
                self.visit_close(queries, positions[:n_found], ids[:n_found], radius, visit)

        run_in_chunks(search, queries.size, chunk=512, label="Neighbors")

    def share_in_reach(self, queries: Rows, radii: Floats) -> float:
        """Return the share of the rows whose leaves a search as far as ``radii`` would open."""
        is_leaf, n_rows = self.tree.children == 0, 0
        sizes = (self.tree.stops - self.tree.starts)[is_leaf]
        lows, highs = self.tree.lows[is_leaf], self.tree.highs[is_leaf]
        limits = formula_limits(self.measure, radii)
        for point, limit in zip(self._points(queries), limits, strict=True):
            gaps = fold_block(self.formula, point[None], point.clip(lows, highs))[0]
            n_rows += sizes[gaps <= limit].sum()
        return n_rows / (queries.size * self.rows.size)

    def _tree_of(self, queries: Rows) -> Tree:
        return self.tree if queries is self.rows else build_tree(self._points(queries))

    def _points(self, rows: Rows) -> Floats:
        block = rows.load()
        if sparse.issparse(block):  # no larger than the sparse form, with so few columns
            block = block.toarray()
        if isinstance(self.measure, EmbeddedMeasure):
            block = self.measure.embed(block)
        return np.ascontiguousarray(block, np.float64)


def search_tree(
    formula: Formula,
    tree: Tree,
    asking: Tree,
    lists: NeighborLists,
    components: Components = NO_COMPONENTS,
) -> None:
    """Fill the lists of the points of ``asking``, but for those whose distances are negative.

    Queries and their neighbors go by their place in the tree. Ties go to the lowest id.
    """
    leaves = np.flatnonzero(asking.children == 0)
    leaves = leaves[np.argsort(asking.starts[leaves])]

    def fill(start: int, stop: int) -> None:
        stack = np.empty(DEEPEST + 1, np.uint32), np.empty(DEEPEST + 1)
        _nearest(formula, tree, asking, leaves[start:stop], components, *lists, *stack)

    chunk = max(16, min(8192 >> tree.points.shape[1], len(leaves) // 8))
    run_in_chunks(fill, len(leaves), chunk=chunk, label="Neighbors")


@kernel
def label_nodes(tree: Tree, labels: Ints) -> Ints:
    """Return the label that all points of each node have, or MIXED."""
    node_labels = np.empty(len(tree.children), np.int32)
    for node in range(len(node_labels) - 1, -1, -1):
        child, is_mixed = tree.children[node], False
        if child:
            label, is_mixed = node_labels[child], node_labels[child] != node_labels[child + 1]
        else:
            label = labels[tree.starts[node]]
            for row in range(np.uint32(tree.starts[node]), np.uint32(tree.stops[node])):
                is_mixed |= labels[row] != label
        node_labels[node] = MIXED if is_mixed else label
    return node_labels


@register_jitable(forceinline=True, _nrt=False)
def _gap(formula: Formula, points: Floats, row: int, others: Floats, other: int) -> float:
    top = bottom = 0.0
    for column in range(points.shape[1]):
        top, bottom = fold(formula, top, bottom, points[row, column], others[other, column], column)
    return finish(formula, top, bottom)


@register_jitable(forceinline=True, _nrt=False)
def _box_gap(
    formula: Formula, own_lows: Floats, own_highs: Floats, own: int | np.uint32,
    lows: Floats, highs: Floats, node: int | np.uint32,
) -> float:  # fmt: skip
    top = bottom = 0.0
    for column in range(lows.shape[1]):
        # Where the boxes overlap, the highest common value makes a ratio least.
        x = max(min(highs[node, column], own_highs[own, column]), own_lows[own, column])
        y = max(min(x, highs[node, column]), lows[node, column])
        top, bottom = fold(formula, top, bottom, x, y, column)
    return finish(formula, top, bottom) * ROUNDING


@kernel
@in_place
def _nearest(
    formula: Formula, tree: Tree, asking: Tree, leaves: Ints, components: Components,
    found: Ints, gaps: Floats, nodes: Ints, node_gaps: Floats,
) -> None:  # fmt: skip
    points, ids, starts, stops, children, lows, highs = tree
    queries, own_lows, own_highs = asking.points, asking.lows, asking.highs
    labels, node_labels, caps = components
    last, is_labeled = found.shape[1] - 1, len(caps) > 0
    for leaf in leaves:
        first, end = np.uint32(asking.starts[leaf]), np.uint32(asking.stops[leaf])
        reach = -1.0
        for query in range(first, end):
            reach = max(
                reach, min(gaps[query, last], caps[labels[query]] if is_labeled else np.inf)
            )
        is_pure = is_labeled and node_labels[leaf] != MIXED
        nodes[0], node_gaps[0], top = 0, 0.0, 0
        while top >= 0:
            node, top = nodes[top], top - 1
            if node_gaps[top + 1] > reach or (is_pure and node_labels[node] == node_labels[leaf]):
                continue
            child = np.uint32(children[node])
            if child:
                own, sibling = np.uint32(leaf), np.uint32(child + 1)  # one type, one compilation
                left = _box_gap(formula, own_lows, own_highs, own, lows, highs, child)
                right = _box_gap(formula, own_lows, own_highs, own, lows, highs, sibling)
                nodes[top + 1], node_gaps[top + 1] = child + (left <= right), max(left, right)
                nodes[top + 2], node_gaps[top + 2] = child + (left > right), min(left, right)
                top += 2
                continue

            reach = -1.0
            for query in range(first, end):
                label = labels[query] if is_labeled else 0
                limit = min(gaps[query, last], caps[label] if is_labeled else np.inf)
                is_own = is_labeled and node_labels[node] == label
                if is_own or _box_gap(formula, queries, queries, query, lows, highs, node) > limit:
                    reach = max(reach, limit)
                    continue
                for row in range(np.uint32(starts[node]), np.uint32(stops[node])):
                    gap = _gap(formula, queries, query, points, row)
                    if gap > limit or (is_labeled and labels[row] == label):
                        continue
                    if gap == gaps[query, last] and ids[row] > ids[found[query, last]]:
                        continue
                    slot = np.uint32(last)
                    while slot > 0:
                        before = np.uint32(slot - 1)
                        if gaps[query, before] < gap or (
                            gaps[query, before] == gap and ids[found[query, before]] < ids[row]
                        ):
                            break
                        found[query, slot] = found[query, before]
                        gaps[query, slot] = gaps[query, before]
                        slot = before
                    found[query, slot], gaps[query, slot] = row, gap
                    limit = gaps[query, last]
                if is_labeled and limit < caps[label]:
                    caps[label] = limit  # a race can only leave a cap looser, never wrong
                reach = max(reach, limit)


@kernel
def _within(
    formula: Formula, tree: Tree, asking: Tree, first: int, stop: int, limit: float,
    is_paired: bool, found_queries: Ints, found_ids: Ints,
) -> tuple[int, int]:  # fmt: skip
    points, ids, starts, stops, children, lows, highs = tree
    queries, nodes, n_found = asking.points, np.empty(DEEPEST + 1, np.uint32), 0
    for query in range(first, stop):
        nodes[0], top, lowest = 0, 0, query + 1 if is_paired else 0
        while top >= 0:
            node, top = nodes[top], top - 1
            gap = _box_gap(formula, queries, queries, query, lows, highs, node)
            if gap > limit or stops[node] <= lowest:
                continue
            if children[node]:
                nodes[top + 1], nodes[top + 2] = children[node], children[node] + 1
                top += 2
                continue
            for row in range(np.uint32(max(starts[node], lowest)), np.uint32(stops[node])):
                found_queries[n_found], found_ids[n_found] = asking.ids[query], ids[row]
                n_found += _gap(formula, queries, query, points, row) <= limit
        if n_found >= BATCH:
            return query + 1, n_found
    return stop, n_found
