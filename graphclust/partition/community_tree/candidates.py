"""Several ways to put the leaves of a tree into a given number of clusters, and their scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.community_tree.graph_features import lowest_common_ancestors, spans_of
from graphclust.partition.community_tree.natural_cut import expected_ari, level, natural_depth
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime.arrays import Floats, Ints, keeping_clusters, sums_by

N_DEPTHS = 6
MOST_ROUNDS = 30
BALANCE = 1.2
LEAST_LEAK = 1e-3
WEAKEST_PULL = 0.25  # of a leaf's strongest, for a move to be tried


@dataclass(frozen=True, eq=False)
class Candidates:
    """The cuts that compete. Labels here have one entry for each leaf."""

    tree: CommunityTree

    def of_size(self, n_clusters: int) -> list[Ints]:
        """List the different candidates.

        In a plain cut, a small tight group can take a place while two large classes stay fused. So
        deeper cuts are tried too, with their smallest clusters absorbed.
        """
        deepest = min(2 * n_clusters + 6, len(self._shares))
        depths = np.unique(np.linspace(n_clusters, deepest, N_DEPTHS).round().astype(int))
        by_links = [self._absorbed(self.tree.by_links, depth, n_clusters) for depth in depths]
        natural = int(np.clip(natural_depth(self.tree), n_clusters, deepest))
        cuts = [
            level(self.tree, n_clusters),
            self._absorbed(self.tree, natural, n_clusters),
            by_links[0],
            self._evened(max(by_links, key=self._evenness)),
        ]
        if self._centers is not None:
            cuts.append(self._k_means(level(self.tree.by_centers, n_clusters)))
        return list({_canonical(cut).tobytes(): cut for cut in cuts}.values())

    def features(self, cuts: list[Ints]) -> dict[str, Floats]:
        """Return named scores of the cuts, each less the best among them."""
        scores = [self._scores(cut) for cut in cuts]
        table = {name: np.array([line[name] for line in scores]) for name in scores[0]}
        return {name: values - values.max() for name, values in table.items()}

    def _scores(self, labels: Ints) -> dict[str, float]:
        shares, own = sums_by(labels, self._shares), (np.arange(len(labels)), labels)
        volumes, inside = self._weights(labels)
        members = np.eye(len(shares))[labels] * self._shares[:, None]
        right, true = self._alike(members), self._alike(self._shares[:, None])
        scores = {
            "expected_ari": float(expected_ari(right, shares @ shares, true, 1)),
            "modularity": (inside.sum() - volumes @ volumes) / (1.001 - volumes @ volumes),
            "tightness": _worth(volumes, inside, 0).sum(),
            "entropy": -shares @ np.log(shares),
        }
        if self._centers is None:
            return scores
        weights = members / shares
        distances = self._distances @ weights
        within = distances[own]
        distances[own] = np.inf
        nearest = distances.min(axis=1)
        between = shares @ np.square(weights.T @ self._centers).sum(axis=1)
        return scores | {
            "silhouette": self._shares @ ((nearest - within) / np.maximum(nearest, within)),
            "variance_explained": between / (self._shares @ np.square(self._centers).sum(axis=1)),
        }

    def _absorbed(self, tree: Dendrogram, depth: int, n_clusters: int) -> Ints:
        """Cut into ``depth`` clusters, and give the smallest to the one that they link to most."""
        labels = level(tree, depth)
        links = self._contracted(labels)
        hosts, volumes = np.arange(depth), links.sum(axis=1)
        for _ in range(depth - n_clusters):
            guest = int(np.argmin(volumes))
            pulls = np.where(np.isfinite(volumes), links[guest], 0)
            pulls[guest] = 0
            if pulls.any():
                host = int(np.argmax(pulls))
            else:  # no edge leaves it, so its nearest relative in the tree takes it
                is_guest = hosts[labels] == guest
                others = np.flatnonzero(~is_guest)
                first = np.full_like(others, is_guest.argmax())
                relative = others[lowest_common_ancestors(self.tree, first, others).argmin()]
                host = int(hosts[labels[relative]])
            links[host] += links[guest]
            links[:, host] += links[:, guest]
            volumes[host], volumes[guest] = volumes[host] + volumes[guest], np.inf
            hosts[hosts == guest] = host
        return np.unique(hosts, return_inverse=True)[1][labels]

    def _evened(self, labels: Ints) -> Ints:
        """Move leaves to linked clusters for as long as that raises `_evenness`."""
        links = self.tree.communities.links.to_scipy().toarray()
        labels, leaves = labels.copy(), np.arange(len(labels))
        volume, loop = links.sum(axis=1), links.diagonal()
        pulls = links @ np.eye(labels.max() + 1)[labels]
        for _ in range(MOST_ROUNDS):
            volumes, inside = sums_by(labels, volume), sums_by(labels, pulls[leaves, labels])
            outside = pulls * (np.bincount(labels) > 1)[labels, None]
            outside[leaves, labels] = 0
            least = np.maximum(WEAKEST_PULL * outside.max(axis=1, keepdims=True), 1e-12)
            movers, new = np.divmod(np.flatnonzero(outside > least), len(volumes))
            old, before = labels[movers], _worth(volumes, inside)
            moved, loops = volume[movers], loop[movers]
            gains = _worth(volumes[new] + moved, inside[new] + 2 * pulls[movers, new] + loops)
            gains += _worth(volumes[old] - moved, inside[old] - 2 * pulls[movers, old] + loops)
            gains -= before[new] + before[old]
            good, touched = np.flatnonzero(gains > 1e-6), set[int]()
            for move in good[np.argsort(-gains[good], kind="stable")].tolist():
                if touched.isdisjoint(pair := (old[move], new[move])):  # or the gain is stale
                    touched.update(pair)
                    labels[movers[move]] = new[move]
                    pulls[:, old[move]] -= links[movers[move]]
                    pulls[:, new[move]] += links[movers[move]]
            if not touched:
                break
        return labels

    def _k_means(self, labels: Ints) -> Ints:
        assert self._centers is not None
        for _ in range(MOST_ROUNDS):
            weights = np.eye(labels.max() + 1)[labels] * self._shares[:, None]
            means = (weights / weights.sum(axis=0)).T @ self._centers
            costs = np.square(means).sum(axis=1) - 2 * self._centers @ means.T
            labels, before = keeping_clusters(labels, costs.argmin(axis=1)), labels
            if np.array_equal(labels, before):
                break
        return labels

    def _evenness(self, labels: Ints) -> float:
        return float(_worth(*self._weights(labels)).sum())

    def _weights(self, labels: Ints) -> tuple[Floats, Floats]:
        """Return each cluster's share of all weight, and the share that stays inside it."""
        links = self._contracted(labels)
        return links.sum(axis=1), links.diagonal()

    def _contracted(self, labels: Ints) -> Floats:
        links, side = self.tree.communities.links, int(labels.max()) + 1
        pairs = (side * labels).repeat(np.diff(links.indptr)) + labels.take(links.indices)
        return sums_by(pairs, links.weights, side * side).reshape(side, side)

    def _alike(self, members: Floats) -> float:
        """Return the expected share of all pairs of rows that lie in one cluster and one class.

        ``members`` has the share of all rows that lies in each leaf and cluster.
        """
        (starts, stops), (left, right) = self._spans, self.tree.merges.T
        sums = np.zeros((len(members) + 1, members.shape[1]))
        sums[stops[: len(members)]] = members
        sums = sums.cumsum(axis=0)
        across = (sums[stops[left]] - sums[starts[left]]) * (
            sums[stops[right]] - sums[starts[right]]
        )
        return float(self._shares @ self._shares + 2 * (self.tree.heights @ across).sum())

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


def _worth(volumes: Floats, inside: Floats, balance: float = BALANCE) -> Floats:
    """Reward clusters that leak little and are of similar size, each by its share of the weight."""
    volumes = np.clip(volumes, 1e-12, 1 - 1e-12)
    leaks = np.maximum(volumes - inside, 0) / (volumes * (1 - volumes))
    return -volumes * (np.log(leaks + LEAST_LEAK) + balance * np.log(volumes))
