"""A k-d tree, and the gaps between points and its boxes."""

from typing import NamedTuple

import numpy as np

from graphclust.runtime import in_place, kernel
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


def build_tree(points: Floats) -> Tree:
    """Build a tree over the points, which it reorders in place."""
    n, n_columns = points.shape
    starts, stops, children = np.zeros((3, 2 * n), dtype=np.int32)
    lows, highs = np.empty((2, 2 * n, n_columns))  # only the part in use is ever touched
    tree = Tree(points, np.arange(n, dtype=np.int32), starts, stops, children, lows, highs)
    n_nodes = _split_nodes(tree, np.zeros(2 * n, dtype=np.int32))
    return Tree._make([*tree[:2], *(part[:n_nodes].copy() for part in tree[2:])])


@kernel
@in_place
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
