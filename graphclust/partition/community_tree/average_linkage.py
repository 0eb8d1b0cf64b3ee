"""Merging leaves by the weight between them, relative to chance."""

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.linkage.greedy import Rule, merge_greedily
from graphclust.runtime.arrays import Floats, Ints

FEW_LEAVES = 1500


def link_merges(links: Adjacency, volumes: Floats, exponent: float | None) -> tuple[Ints, Floats]:
    """Return `merge_greedily` of the volumes by "goodness" or, without an exponent, by "average".

    Few or densely linked leaves are merged in a matrix. That is quicker, and spares a first call
    the slowest kernel to compile.
    """
    n_leaves, volumes = links.n_nodes, np.maximum(volumes, 1e-150)
    if n_leaves > max(FEW_LEAVES, (16 * len(links.indices)) ** 0.5):
        rule: Rule = "average" if exponent is None else "goodness"
        return merge_greedily(links, volumes, rule, exponent=exponent or 2)
    weights, is_left = links.to_scipy().toarray(), np.ones(n_leaves)
    np.fill_diagonal(weights, 0)
    powers = volumes ** (exponent or 1)

    def scores_of(a: int) -> Floats:
        if exponent is None:
            return np.asarray(weights[a] * is_left / (volumes[a] * volumes))
        chance = (volumes[a] + volumes) ** exponent - powers[a] - powers
        return np.asarray(weights[a] * is_left / np.maximum(chance, 1e-300))

    # One end of each pair has a bound on its score, which is corrected when it is the highest.
    bounds, ids = np.full(n_leaves, np.inf), list(range(n_leaves))
    merges: list[tuple[int, int]] = []
    heights: list[float] = []
    while n_leaves and bounds[a := int(bounds.argmax())] > 0:
        scores = scores_of(a)
        bounds[a] = scores[b := int(scores.argmax())]
        if bounds[a] == 0 or bounds.argmax() != a:
            continue
        heights.append(scores[b])
        a, b = (b, a) if volumes[b] > volumes[a] else (a, b)
        merges.append((ids[a], ids[b]))
        ids[a], volumes[a] = n_leaves + len(merges) - 1, volumes[a] + volumes[b]
        weights[a] += weights[b]
        weights[a, a] = is_left[b] = bounds[b] = 0
        weights[:, a], powers[a], bounds[a] = weights[a], volumes[a] ** (exponent or 1), np.inf
    pairs = np.array(merges, dtype=np.int64).reshape(-1, 2)
    return pairs, np.minimum.accumulate(heights) if exponent is None else np.array(heights)
