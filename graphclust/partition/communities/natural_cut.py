"""The cut of a merge tree that the data supports, with no number of clusters given.

Every split of the tree gets a score of evidence, on a log scale where 0 is undecided. It has two
ways to earn it. In few dimensions, clusters meet at a *neck* or in a *valley* of density. In many
dimensions neither can be seen, and what counts is a *bottleneck*: fewer links than data without
structure would have. The cut keeps the splits of the highest total.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.communities.tree import MergeTree
from graphclust.runtime.arrays import Floats, Ints, sums_by

VALLEY_WEIGHT = 1.75
VALLEY_DIMENSIONS = 2.5  # beyond which spacing says less and less about density
NECK_COST = 1.6
NECK_NOISE = 6.0  # over the root of the smaller side's size
LEAF_WAIST = 0.0625  # the share of its inner weight that halving a leaf would cut
BOTTLENECK_COST = 0.6
BOTTLENECK_MARGIN = 1.8
CLOUD_FIT = 4.3, 0.8, 0.15  # fitted to Gaussian and uniform samples of 2 to 300 columns
LEAST_EVIDENCE = 0.5  # in all, to call the data anything but one cluster
EVIDENT = 1.5
CHANCES_COST = 0.1  # per log of the size: more rows have more chances to show a false split
USUAL_SIZE = 75  # in neighborhoods
OVERWHELMING = 1e3
TINY = 1e-300


class NaturalCut(NamedTuple):
    labels: Ints  # of each leaf
    is_evident: bool  # whether gaps, necks or valleys alone clearly divide the data


def natural_cut(
    tree: MergeTree, edges: Adjacency, spacing: Floats | None, dimension: float
) -> NaturalCut:
    """Cut the tree over ``edges``. A graph without ``spacing`` has infinite ``dimension``."""
    splits = _Splits(tree)
    degree = max(len(edges.indices) / edges.n_nodes, 1)
    chances = CHANCES_COST * np.log(edges.n_nodes / degree / USUAL_SIZE)
    shape = splits.necks() - chances
    if spacing is not None:
        valleys = splits.valleys(edges, np.log(spacing))
        shape += VALLEY_WEIGHT * min(dimension, VALLEY_DIMENSIONS) * valleys
    shape[splits.link == 0] = OVERWHELMING
    bottlenecks = splits.bottlenecks(dimension, degree)
    merges = tree.dendrogram.merges
    labels = _best_cut(merges, _gains(merges, np.maximum(shape, bottlenecks)))
    return NaturalCut(labels, bool(_gains(merges, shape)[-1] > EVIDENT))


class _Splits:
    """What is known of each merge of a tree, seen from above as a split."""

    def __init__(self, tree: MergeTree) -> None:
        self.tree, self.merges, totals = tree, tree.dendrogram.merges, tree.dendrogram.totals
        self.volumes = np.maximum(totals(tree.volumes), 1e-100)
        self.sizes = totals(np.bincount(tree.leaves))
        self.meetings = _meetings(self.merges, tree.links.tails, tree.links.indices)
        own = self._by_meeting(tree.links.weights)
        self.inside_leaves, self.link = own[: tree.n_leaves], own[tree.n_leaves :] / 2
        self.inside = _from_below(self.merges, own, lambda a, b, mine: a + b + mine)
        self.height = np.maximum(self.link / self.volumes[self.merges].prod(axis=1), TINY)

    def _by_meeting(self, weights: Floats) -> Floats:
        return sums_by(self.meetings, weights, len(self.sizes))

    def necks(self) -> Floats:
        """Compare each link with the weight that halving the thinner side would cut."""
        halved = self.height * self.volumes[self.tree.n_leaves :] ** 2 / 4
        waists = np.append(LEAF_WAIST * self.inside_leaves, halved)[self.merges].min(axis=1)
        noise = NECK_NOISE / np.sqrt(self.sizes[self.merges].min(axis=1))
        return _log(waists) - _log(self.link) - NECK_COST - noise

    def valleys(self, edges: Adjacency, log_spacing: Floats) -> Floats:
        """Compare the spacing along each border with that at the lower of the two peaks."""
        tree = self.tree
        weighted = edges._replace(weights=edges.weights * log_spacing[edges.indices])
        sums = weighted.contracted(tree.leaves, tree.n_leaves).weights / edges.weights.sum()
        borders = self._by_meeting(sums)[tree.n_leaves :] / np.maximum(2 * self.link, TINY)
        peaks = np.full(len(self.sizes), np.inf)
        peaks[: tree.n_leaves] = np.bincount(tree.leaves, log_spacing) / np.bincount(tree.leaves)
        return borders - _from_below(self.merges, peaks, min)[self.merges].max(axis=1)

    def bottlenecks(self, dimension: float, degree: float) -> Floats:
        """Compare each link with chance in the whole graph, and with a cloud of equal dimension.

        Halving m evenly spread rows cuts a share of about (m / degree) ** (-1 / dimension).
        """
        made = slice(self.tree.n_leaves, None)
        local = _log(self.height) + 2 * _log(self.volumes[made]) - _log(self.inside[made])
        base, slope, floor = CLOUD_FIT
        cloud = -(base + slope * _log(2 * self.sizes[made] / degree)) / dimension - floor
        against_cloud = BOTTLENECK_MARGIN * cloud - local
        return np.minimum(-_log(self.height) - BOTTLENECK_COST, against_cloud)


def _log(values: Floats) -> Floats:
    return np.log(np.maximum(values, TINY))


def _from_below(merges: Ints, own: Floats, combine: Callable[..., float]) -> Floats:
    """Give each cluster ``combine`` of its two children's results and its ``own`` value."""
    values = own.tolist()
    for node, (a, b) in enumerate(merges.tolist(), len(merges) + 1):
        values[node] = combine(values[a], values[b], values[node])
    return np.array(values)


def _meetings(merges: Ints, tails: Ints, heads: Ints) -> Ints:
    """Return the smallest cluster of the tree that holds both leaves of each pair."""
    n_leaves = len(merges) + 1
    # Linking the smaller side's head under the larger side's makes every climb logarithmic.
    head_of, size = list(range(n_leaves)), [1] * n_leaves
    parents, times = np.arange(n_leaves), np.full(n_leaves, 2 * n_leaves)
    for node, pair in enumerate(merges.tolist(), n_leaves):
        small, large = sorted(pair, key=size.__getitem__)
        parents[head_of[small]], times[head_of[small]] = head_of[large], node
        head_of.append(head_of[large])
        size.append(size[small] + size[large])
    met, pending = tails.astype(np.int64), np.arange(len(tails))
    while (apart := tails != heads).any():
        pending, tails, heads = pending[apart], tails[apart], heads[apart]
        met[pending] = np.minimum(times[tails], times[heads])
        is_earlier = times[tails] < times[heads]
        tails, heads = (
            parents[np.where(is_earlier, tails, heads)],
            np.where(is_earlier, heads, tails),
        )
    return met


def _gains(merges: Ints, evidence: Floats) -> Floats:
    """Return the most evidence that each cluster can collect by splitting, then its parts."""
    own = np.append(np.zeros(len(merges) + 1), evidence)
    return _from_below(merges, own, lambda a, b, mine: max(a + b + mine, 0))


def _best_cut(merges: Ints, gains: Floats) -> Ints:
    """Label the leaves, splitting from the root down for as long as that gains."""
    n_leaves = len(merges) + 1
    clusters, is_open = np.arange(len(gains)), (gains > 0) & (gains[-1] > LEAST_EVIDENCE)
    for node in range(len(gains) - 1, n_leaves - 1, -1):
        if not is_open[node]:
            children = merges[node - n_leaves]
            clusters[children], is_open[children] = clusters[node], False
    return np.unique(clusters[:n_leaves], return_inverse=True)[1]
