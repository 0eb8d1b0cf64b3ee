"""Several ways to put the leaves of a tree into a given number of clusters, and their scores."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from graphclust.model import Adjacency
from graphclust.partition.community_tree.evenness import (
    absorbed,
    evened,
    evenness,
    weights_of,
    worth,
)
from graphclust.partition.community_tree.graph_features import spans_of
from graphclust.partition.community_tree.natural_cut import expected_ari, level, natural_depth
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime.arrays import Floats, Ints, inverse_of, keeping_clusters, sums_by

N_DEPTHS = 6
MOST_ROUNDS = 30
FAINT = 1e-100  # the weight of a link that counts only where there is no other


@dataclass(frozen=True, eq=False)
class Candidates:
    """The cuts that compete. Labels here have one entry for each leaf."""

    tree: CommunityTree

    def of_size(self, n_clusters: int) -> list[Ints]:
        """List the different candidates.

        In a plain cut, a small tight group can take a place while two large classes stay fused. So
        deeper cuts are tried too, with their smallest clusters absorbed.
        """
        tree, links = self.tree, self._connected_links
        deepest = min(2 * n_clusters + 6, len(self._shares))
        depths = np.unique(np.linspace(n_clusters, deepest, N_DEPTHS).round().astype(int))
        by_links = [absorbed(links, level(tree.by_links, depth), n_clusters) for depth in depths]
        natural = int(np.clip(natural_depth(tree), n_clusters, deepest))
        cuts = [
            level(tree, n_clusters),
            absorbed(links, level(tree, natural), n_clusters),
            by_links[0],
            evened(links, max(by_links, key=partial(evenness, links))),
        ]
        if self._centers is not None:
            cuts.append(self._k_means(level(tree.by_centers, n_clusters)))
        return list({_canonical(cut).tobytes(): cut for cut in cuts}.values())

    def features(self, cuts: list[Ints]) -> dict[str, Floats]:
        """Return named scores of the cuts, each less the best among them."""
        scores = [self._scores(cut) for cut in cuts]
        table = {name: np.array([line[name] for line in scores]) for name in scores[0]}
        return {name: values - values.max() for name, values in table.items()}

    def _scores(self, labels: Ints) -> dict[str, float]:
        shares, own = sums_by(labels, self._shares), (labels, np.arange(len(labels)))
        volumes, inside = weights_of(self.tree.communities.links, labels)
        right, true = self._alike(labels), self._all_alike
        scores = {
            "expected_ari": float(expected_ari(right, shares @ shares, true, 1)),
            "modularity": (inside.sum() - volumes @ volumes) / (1.001 - volumes @ volumes),
            "tightness": worth(volumes, inside, 0).sum(),
            "entropy": -shares @ np.log(shares),
        }
        if self._centers is None:
            return scores
        means = self._means(labels)
        distances = means @ self._distances
        within = distances[own]
        distances[own] = np.inf
        nearest = distances.min(axis=0)
        between = shares @ np.square(means @ self._centers).sum(axis=1)
        return scores | {
            "silhouette": self._shares @ ((nearest - within) / np.maximum(nearest, within)),
            "variance_explained": between / (self._shares @ np.square(self._centers).sum(axis=1)),
        }

    def _k_means(self, labels: Ints) -> Ints:
        assert self._centers is not None
        for _ in range(MOST_ROUNDS):
            means = self._means(labels) @ self._centers
            costs = np.square(means).sum(axis=1) - 2 * self._centers @ means.T
            labels, before = keeping_clusters(labels, costs.argmin(axis=1)), labels
            if np.array_equal(labels, before):
                break
        return labels

    def _means(self, labels: Ints) -> sparse.csc_array:
        """Return the matrix that averages values of the leaves over each cluster's rows."""
        weights = self._shares / sums_by(labels, self._shares)[labels]
        return sparse.csc_array((weights, labels, np.arange(len(labels) + 1)))

    def _alike(self, labels: Ints) -> float:
        """Return the expected share of all pairs of rows that lie in one cluster and one class."""
        (starts, stops), (left, right) = self._spans, self.tree.merges.T
        sums = np.zeros((len(labels) + 1, labels.max() + 1))
        sums[stops[: len(labels)], labels] = self._shares
        np.cumsum(sums, axis=0, out=sums)
        middles = sums[stops[left]]
        across = np.einsum("ij,ij->i", middles - sums[starts[left]], sums[stops[right]] - middles)
        return float(self._shares @ self._shares + 2 * self.tree.heights @ across)

    @cached_property
    def _all_alike(self) -> float:
        return self._alike(np.zeros(len(self._shares), np.int64))

    @cached_property
    def _connected_links(self) -> Adjacency:
        """Add a faint link for each merge, so that a cluster with no other joins its relatives."""
        links, n_leaves, starts = self.tree.communities.links, len(self._shares), self._spans[0]
        order, borders = inverse_of(starts[:n_leaves]), starts[self.tree.merges[:, 1]]
        weights, ends = FAINT * np.arange(n_leaves - 1, 0, -1), (order[borders - 1], order[borders])
        faint = sparse.csr_array((weights, ends), shape=(n_leaves, n_leaves))
        total = links.to_scipy() + (faint + faint.T)
        return Adjacency.of(total.indptr, total.indices, total.data)

    @cached_property
    def _spans(self) -> tuple[Ints, Ints]:
        return spans_of(self.tree, np.ones(self.tree.n_leaves))

    @cached_property
    def _shares(self) -> Floats:
        sizes = self.tree.communities.sizes
        return sizes / sizes.sum()

    @cached_property
    def _centers(self) -> Floats | None:
        leaves = self.tree.communities
        if leaves.points is None:
            return None
        return leaves.centers - self._shares @ leaves.centers

    @cached_property
    def _distances(self) -> Floats:
        """The root mean square distance between the rows of each two leaves."""
        assert self._centers is not None
        squares = np.square(self._centers).sum(axis=1)
        squares += self.tree.communities.variances
        gaps = -2 * self._centers @ self._centers.T
        gaps += squares
        gaps += squares[:, None]
        return np.sqrt(np.maximum(gaps, 1e-30, out=gaps), out=gaps)


def _canonical(labels: Ints) -> Ints:
    """Name each cluster by its first leaf."""
    return np.unique(labels, return_index=True)[1][labels]
