"""A priority queue for kernels, in which each of a fixed set of items has one changeable score.

It is a binary tree in an array. The items are its leaves, and each inner node holds the better of
its two children.
"""

import numpy as np

from graphclust.runtime import in_place, kernel
from graphclust.runtime.arrays import Floats, Ints


def new_queue(n_items: int) -> tuple[Floats, Ints]:
    """Return the scores, which all start at minus infinity, and the tree."""
    tree = np.append(np.full(n_items, n_items), np.arange(n_items))  # a dummy item fills in
    return np.full(n_items + 1, -np.inf), tree.astype(np.int32)


@kernel
@in_place
def set_priority(item: int, score: float, scores: Floats, tree: Ints) -> None:
    """Change one score, so that ``tree[1]`` is the best item, the lowest among equals."""
    scores[item] = score
    node = (len(scores) - 1 + item) >> 1
    while node:
        a, b = tree[2 * node], tree[2 * node + 1]
        tree[node] = a if scores[a] > scores[b] or (scores[a] == scores[b] and a < b) else b
        node >>= 1
