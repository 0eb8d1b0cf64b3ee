"""Whether the items of a group sell together more often than independent items would."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import gammaln

from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix, owners_of, starts_of_runs

FALSE_ALARM = 0.001  # at most this share of data sets of independent items give any group
FALSE_DISCOVERIES = 0.05  # once one group is real: the expected share of chance groups, at most
FEWEST_BASKETS = 20  # with fewer, not even a perfect group could pass, so none is tested


class Association(NamedTuple):
    """Per group: how its items sell together."""

    joint_counts: Ints  # baskets that hold at least two of its items
    lifts: Floats  # pairs of its items in the baskets, over the number that independence predicts
    beats_chance: Bools


def association(baskets: Matrix, item_labels: Ints) -> Association:
    """Measure and test the groups of items.

    Each pair of items has the p-value of Fisher's exact test, and a group's evidence is the sum of
    ``-log p`` along its strongest spanning tree. For independent items the tests along one tree are
    independent, so the sum is at most gamma distributed. The groups were chosen from the same data,
    so the p-value is multiplied by the number of all trees on any k of the m items.
    """
    n_baskets, sizes = baskets.shape[0], np.bincount(item_labels + 1)[1:]
    totals = np.bincount(baskets.indices, minlength=len(item_labels))
    items = np.argsort(item_labels, kind="stable")[np.count_nonzero(item_labels < 0) :]
    labels, sales = item_labels[items], totals[items]
    pairs, joint_counts = _pairs_within_groups(baskets[:, items], labels, len(sizes))

    def by_group(members: Ints, values: Array) -> Array:
        return np.bincount(labels[members], values, len(sizes))

    everyone = np.arange(len(items))
    expected = (by_group(everyone, sales) ** 2 - by_group(everyone, sales**2.0)) / (2 * n_baskets)
    lifts = by_group(pairs.row, pairs.data) / np.where(expected > 0, expected, np.nan)
    evidence = pair_evidence(pairs.data, sales[pairs.row], sales[pairs.col], n_baskets)
    # csr_matrix narrows the indices to 32 bits, which SciPy 1.16 needs here.
    tree = csgraph.minimum_spanning_tree(sparse.csr_matrix((-evidence, pairs.coords), pairs.shape))
    sums, k = -by_group(owners_of(tree.indptr), tree.data), np.maximum(sizes, 2)
    n_sold = np.maximum(np.count_nonzero(totals), k)
    # Cayley: k items have k^(k - 2) trees. The shares 1 / (k (k - 1)) of all sizes add up to 1.
    log_tries = _log_choose(n_sold, k) + (k - 2) * np.log(k) + np.log(k * (k - 1.0))
    is_real = _discoveries(_log_gamma_tail(k - 1, sums) + log_tries)
    return Association(joint_counts, lifts, is_real | (n_baskets < FEWEST_BASKETS))


def _discoveries(log_p: Floats) -> Bools:
    """Apply Benjamini and Hochberg's rule to corrected p-values, if the best is beyond doubt."""
    if log_p.min(initial=0) > np.log(FALSE_ALARM):
        return np.zeros(len(log_p), dtype=bool)
    ranked = np.sort(log_p)
    passes = ranked <= np.log(FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1))
    return log_p <= ranked[passes][-1]


def pair_evidence(joint: Array, left: Array, right: Array, n_baskets: int) -> Floats:
    """Return ``-log p`` of Fisher's one-sided test, or a little less, from the counts of baskets.

    The terms of the hypergeometric tail fall ever faster, so a geometric series bounds their sum.
    SciPy's exact tail underflows for strong pairs, and is far slower.
    """
    joint, left, right = (np.asarray(counts, dtype=np.float64) for counts in (joint, left, right))
    log_first = _log_choose(left, joint) + _log_choose(n_baskets - left, right - joint)
    log_first -= _log_choose(n_baskets, right)
    ratio = (left - joint) * (right - joint) / (joint + 1) / (n_baskets - left - right + joint + 1)
    return np.maximum(np.log(np.maximum(1 - ratio, 1e-300)) - log_first, 0) * (ratio < 1)


def _pairs_within_groups(
    baskets: Matrix, labels: Ints, n_groups: int
) -> tuple[sparse.coo_array, Ints]:
    """Count the baskets of each pair in one group, and those with any pair of each group.

    The columns must come group by group.
    """
    baskets.sort_indices()
    groups = labels[baskets.indices]
    starts = np.flatnonzero(starts_of_runs(owners_of(baskets.indptr), groups))
    # A row for each basket's part in each group, so that no pair across groups is ever counted.
    offsets, ones = np.append(starts, len(groups)), np.ones(len(groups), dtype=np.int32)
    parts = sparse.csr_array((ones, baskets.indices, offsets), (len(starts), len(labels)))
    has_pair = np.diff(offsets) > 1
    parts = parts[has_pair]
    pairs = sparse.triu(parts.T.tocsr() @ parts, 1, format="coo")
    return pairs, np.bincount(groups[starts[has_pair]], minlength=n_groups)


def _log_choose(n: Array | int, k: Array) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _log_gamma_tail(shape: Ints, sums: Floats) -> Floats:
    """Bound the log of the chance that ``shape`` standard exponentials add up to ``sums``."""
    sums = np.maximum(sums, shape)
    return shape * np.log(sums) - sums - gammaln(shape) - np.log(sums - shape + 1)
