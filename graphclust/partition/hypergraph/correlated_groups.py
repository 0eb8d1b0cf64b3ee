"""Joining groups of items that no hyperedge connects, by how they sell together."""

import numpy as np
from scipy import sparse

from graphclust.runtime.arrays import Floats, Ints, Matrix

MOST_COMPARED = 1024  # each group beyond these joins one of them first, which bounds the matrix


def join_by_sales(baskets: Matrix, item_labels: Ints, n_groups: int) -> Ints:
    """Return a label below ``n_groups`` for each group, by the correlations of their items.

    Groups must be numbered by falling size. Items of label -1 play no part.
    """
    items = np.flatnonzero(item_labels >= 0)
    labels, n_baskets = item_labels[items], baskets.shape[0]
    sizes = np.bincount(labels).astype(np.float64)
    rates = np.bincount(baskets.indices, minlength=baskets.shape[1])[items] / n_baskets
    scales = 1 / np.sqrt(np.maximum(rates * (1 - rates), 0.5 / n_baskets))
    means = np.bincount(labels, rates * scales)
    sums = baskets @ sparse.csr_array((scales, (items, labels)), (baskets.shape[1], len(sizes)))
    n_leaders = min(len(sizes), max(MOST_COMPARED, n_groups))
    # The sum of the correlations between the items of each group and of each leader.
    totals = (sums.T.tocsr() @ sums[:, :n_leaders]).toarray() / n_baskets
    totals -= means[:, None] * means[:n_leaders]
    leaders = np.arange(len(sizes))
    leaders[n_leaders:] = np.argmax(totals[n_leaders:] / _lengths(totals), axis=1)
    return _merge(totals[:n_leaders], n_groups)[leaders]


def _lengths(totals: Floats) -> Floats:
    return np.sqrt(totals.diagonal().clip(min=1e-12))


def _merge(totals: Floats, n_groups: int) -> Ints:
    """Merge so that the groups' sums of standardized items stay longest, as in spherical k-means.

    Ward's rule would keep a few tight groups and pour all the others into one.
    """

    def costs_of(group: int) -> Floats:
        own = _lengths(totals)
        joint = np.sqrt((own**2 + own[group] ** 2 + 2 * totals[group]).clip(min=0))
        costs = np.where(is_root, own + own[group] - joint, np.inf)
        costs[group] = np.inf
        return costs

    roots, is_root = np.arange(len(totals)), np.ones(len(totals), dtype=bool)
    costs = np.array([costs_of(group) for group in range(len(totals))])
    for _ in range(len(totals) - n_groups):
        kept, gone = divmod(int(costs.argmin()), len(totals))
        totals[kept] += totals[gone]
        totals[:, kept] += totals[:, gone]
        roots[roots == gone], is_root[gone] = kept, False
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return np.unique(roots, return_inverse=True)[1]
