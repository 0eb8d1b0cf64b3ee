"""Ward's linkage of weighted points, in rounds that each merge all mutual nearest neighbors."""

import numpy as np

from graphclust.runtime.arrays import Floats, Ints, inverse_of

BLOCK = 2**16  # costs computed at a time


def ward_merges(centers: Floats, sizes: Floats) -> Ints:
    """Return the merges that add least to the sum of squares, cheapest first.

    No merge brings a cluster nearer to a third, so the order in which mutual pairs merge is free.
    """
    n_points = len(sizes)
    centers, sizes, ids = centers - centers.mean(axis=0), sizes.copy(), np.arange(n_points)
    merges, heights = np.empty((n_points - 1, 2), np.int64), np.zeros(2 * n_points - 1)
    nearest, costs = np.zeros(n_points, np.int64), np.empty(n_points)
    is_stale = np.ones(n_points, dtype=bool)
    while (n_left := len(ids)) > 1:
        stale, places = np.flatnonzero(is_stale), np.arange(n_left)
        nearest[stale], costs[stale] = _cheapest_partners(centers, sizes, stale)
        a = np.flatnonzero((nearest[nearest] == places) & (places < nearest))
        a = a if len(a) else places[[costs.argmin()]]  # ties and rounding can hide all pairs
        b, new = nearest[a], 2 * n_points - n_left + np.arange(len(a))
        merges[new - n_points] = np.column_stack([ids[a], ids[b]])
        heights[new] = np.maximum(costs[a], heights[merges[new - n_points]].max(axis=1))
        centers[a] += (centers[b] - centers[a]) * (sizes[b] / (sizes[a] + sizes[b]))[:, None]
        sizes[a], ids[a] = sizes[a] + sizes[b], new
        stays = np.ones(n_left, dtype=bool)
        stays[b] = False
        is_stale = (~stays | (ids >= new[0]))[nearest][stays]
        nearest = (np.cumsum(stays) - 1)[nearest[stays]]
        centers, sizes, ids, costs = centers[stays], sizes[stays], ids[stays], costs[stays]
    return reordered(merges, np.argsort(heights[n_points:], kind="stable"))


def _cheapest_partners(centers: Floats, sizes: Floats, rows: Ints) -> tuple[Ints, Floats]:
    squares, inverses = np.einsum("ij,ij->i", centers, centers), 1 / sizes
    partners, least = np.empty(len(rows), np.int64), np.empty(len(rows))
    step = 1 + BLOCK // len(sizes)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        own = rows[part]
        costs = -2 * centers[own] @ centers.T
        costs += squares + squares[own, None]
        costs /= inverses + inverses[own, None]
        costs[np.arange(len(own)), own] = np.inf
        partners[part], least[part] = costs.argmin(axis=1), costs.min(axis=1)
    return partners, least


def reordered(merges: Ints, order: Ints) -> Ints:
    """Return the same tree with its merges in another order, in which children still come first."""
    n_leaves = len(merges) + 1
    return np.append(np.arange(n_leaves), n_leaves + inverse_of(order))[merges[order]]
