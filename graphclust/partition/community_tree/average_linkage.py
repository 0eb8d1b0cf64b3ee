"""Merging leaves by the weight between them, relative to chance."""

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.linkage.greedy import Rule, merge_greedily
from graphclust.runtime.arrays import Floats, Ints

FEW_LEAVES = 200


def link_merges(links: Adjacency, volumes: Floats, exponent: float | None) -> tuple[Ints, Floats]:
    """Return `merge_greedily` of the volumes by "goodness" or, without an exponent, by "average".

    A few leaves are merged in a dense matrix, which spares a first call the slowest kernel to
    compile.
    """
    n_leaves, volumes = links.n_nodes, np.maximum(volumes, 1e-150)
    if not 0 < n_leaves <= FEW_LEAVES:
        rule: Rule = "average" if exponent is None else "goodness"
        return merge_greedily(links, volumes, rule, exponent=exponent or 2)
    weights = links.to_scipy().toarray()
    np.fill_diagonal(weights, 0)

    def scores_of(rows: int | slice) -> Floats:
        a, b, e = volumes[rows, None], volumes, exponent
        chance = a * b if e is None else (a + b) ** e - a**e - b**e
        return np.asarray(weights[rows] / np.maximum(chance, 1e-300))

    scores, ids = scores_of(slice(None)), np.arange(n_leaves)
    merges, heights = np.empty((n_leaves, 2), np.int64), np.empty(n_leaves)
    for step in range(n_leaves):
        a, b = divmod(int(scores.argmax()), n_leaves)
        if scores[a, b] == 0:
            break
        a, b = (b, a) if volumes[b] > volumes[a] else (a, b)
        merges[step], heights[step], ids[a] = ids[[a, b]], scores[a, b], n_leaves + step
        volumes[a] += volumes[b]
        weights[a] += weights[b]
        weights[a, [a, b]] = 0
        weights[:, a] = weights[a]
        weights[b] = weights[:, b] = scores[b] = scores[:, b] = 0
        scores[a] = scores[:, a] = scores_of(a)
    heights = heights[:step]
    return merges[:step], np.minimum.accumulate(heights) if exponent is None else heights
