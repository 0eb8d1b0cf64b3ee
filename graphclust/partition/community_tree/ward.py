"""Ward's linkage of weighted points, by chains of nearest neighbors."""

import numpy as np

from graphclust.runtime.arrays import Floats, Ints, inverse_of


def ward_merges(centers: Floats, sizes: Floats) -> Ints:
    """Return the merges that add least to the sum of squares, cheapest first."""
    n_points = len(sizes)
    centers, sizes, ids = centers - centers.mean(axis=0), sizes.copy(), np.arange(n_points)
    squares = np.einsum("ij,ij->i", centers, centers)
    merges: list[tuple[int, int]] = []
    heights, chain = [0.0] * n_points, [0]
    while len(merges) < n_points - 1:
        a = chain[-1]
        costs = (squares + squares[a] - 2 * centers @ centers[a]) / (1 / sizes + 1 / sizes[a])
        costs[a] = np.inf
        b = int(costs.argmin())
        if b not in chain:
            chain.append(b)
            continue
        b = chain[-2]
        merges.append((ids[a], ids[b]))
        heights.append(max(costs[b], heights[ids[a]], heights[ids[b]]))
        centers[a] += (centers[b] - centers[a]) * sizes[b] / (sizes[a] + sizes[b])
        sizes[a], ids[a] = sizes[a] + sizes[b], len(heights) - 1
        squares[a], squares[b] = centers[a] @ centers[a], np.inf
        chain = chain[:-2] or [a]
    pairs = np.array(merges, dtype=np.int64).reshape(-1, 2)
    return reordered(pairs, np.argsort(heights[n_points:], kind="stable"))


def reordered(merges: Ints, order: Ints) -> Ints:
    """Return the same tree with its merges in another order, in which children still come first."""
    n_leaves = len(merges) + 1
    return np.append(np.arange(n_leaves), n_leaves + inverse_of(order))[merges[order]]
