"""Spreading known labels along the graph (Zhou et al. 2004), with room for new clusters."""

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Graph
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.refine.placement import winners_of
from graphclust.runtime.arrays import Bools, Floats, Ints, owners_of, sums_by

DAMPING, N_STEPS = 0.95, 14
NEGLIGIBLE = 0.05  # of a node's best score: dropping the rest keeps the time low for many classes
CLASS_BALANCE = 0.3  # scores are divided by this power of a class's number of known rows
FAINT_SEED, PURE_SHARE = 0.005, 0.9
LEAST_SEED = 0.03
SCARCE_SHARE, LEAST_EXPECTED, LEAST_POOLED = 0.25, 6.0, 7.0
LEAST_COVERED = 2 / 3


class Spreading:
    """Labels the `distinct_nodes` of a graph, from a class or -1 for each of its nodes.

    Ids below ``n_classes`` are the classes, and higher ones are new clusters.
    """

    def __init__(self, graph: Graph, classes: Ints, n_classes: int) -> None:
        self.nodes, self.n_classes = distinct_nodes(graph), n_classes
        self.size, is_known = self.nodes.edges.n_nodes, classes != NOISE
        self.seeds = _counts(self.nodes.groups[is_known], classes[is_known], self.size, n_classes)
        self.seeds.data /= self.seeds.sum(axis=1)[owners_of(self.seeds.indptr)]
        self.is_known: Bools = np.diff(self.seeds.indptr) > 0

    def spread(self, clusters: Ints, new: Ints) -> Ints:
        """Return the labels, or -1 where no path leads to one.

        ``clusters`` is a cut that ignores the classes. ``new`` numbers the nodes of the new
        clusters from 0, and has -1 for the others.
        """
        n_new, edges = int(new.max()) + 1, self.nodes.edges
        strangers = np.flatnonzero((new != NOISE) & ~self.is_known)
        rate = max(LEAST_SEED, self.is_known.sum() / max(1, self.size - len(strangers)))
        fresh = rate * _counts(strangers, new[strangers], self.size, n_new)
        seeds = sparse.hstack([self.seeds + self._hints(clusters, new), fresh], format="csr")
        scale = sparse.diags_array(np.maximum(edges.strengths, 1e-300) ** -0.5)
        step, scores = DAMPING * scale @ edges.to_scipy() @ scale, seeds
        for _ in range(N_STEPS):
            scores = _pruned(step @ scores + seeds)
        scores = scores @ sparse.diags_array(np.maximum(seeds.sum(axis=0), 1) ** -CLASS_BALANCE)
        # Two plain steps smooth the borders. In them, a known node counts by its label alone.
        own = sparse.hstack([self.seeds, sparse.csr_array(fresh.shape)], format="csr")
        shares = sparse.diags_array(1.0 * ~self.is_known) @ _shares(_shares(scores) ** 2) + own
        walk = _shares(edges.to_scipy())
        labels = winners_of(_pruned(walk @ _pruned(walk @ shares) + 1e-6 * shares))[0]
        labels[self.is_known] = winners_of(self.seeds)[0][self.is_known]
        return self._filled(labels)

    def new_clusters(self, clusters: Ints, pieces: Ints) -> tuple[Ints, Ints]:
        """Find the clusters, and the finer pieces of others, that the known rows have missed.

        Returns them as `spread` takes them, and the labels that it gives.
        """
        n_known = sums_by(clusters + 1, self.is_known)[clusters + 1]
        is_new = (n_known == 0) & (clusters != NOISE)
        labels = self.spread(clusters, _numbered(clusters, is_new))
        is_missed = self._is_missed(clusters, labels)
        in_pieces = self._is_missed(pieces, labels, least_expected=0)
        # If the known rows crowd into a few pieces, their absence from others says nothing.
        if np.mean(in_pieces[~is_new & ~is_missed]) < 1 - LEAST_COVERED:
            # A class may fill several small pieces, so those of one cluster also count as one.
            pooled = np.where(in_pieces, pieces.max() + 2 + clusters, pieces)
            is_missed |= self._is_missed(pieces, labels)
            is_missed |= self._is_missed(pooled, labels, LEAST_POOLED) & in_pieces
        is_missed &= clusters != NOISE
        new = _numbered(clusters, is_new | is_missed)
        return new, self.spread(clusters, new) if (is_missed & ~is_new).any() else labels

    def least_known(self, clusters: Ints, count: int) -> Ints:
        """Choose up to ``count`` clusters that lack the most known rows, as `spread` takes them."""
        ids = clusters + 1
        rate = np.mean(self.is_known)
        lacking = rate * np.bincount(ids) - sums_by(ids, self.is_known)
        has_room = sums_by(ids, ~self.is_known) > 0
        has_room[0] = False
        order = np.lexsort((-lacking, self._is_home(ids), ~has_room))
        chosen = order[has_room[order]][:count]
        return _numbered(clusters, np.isin(ids, chosen))

    def _is_missed(
        self, parts: Ints, labels: Ints, least_expected: float = LEAST_EXPECTED
    ) -> Bools:
        """Mark the nodes of parts with far fewer known rows than their classes have elsewhere."""
        keys, cells = np.unique((parts + 1) * (self.size + 1) + labels + 1, return_inverse=True)
        owners, ids = np.divmod(keys, self.size + 1)
        sizes, known = np.bincount(cells), sums_by(cells, self.is_known)
        others = [sums_by(ids, values)[ids] - values for values in (known, sizes)]
        rates = (others[0] + 1) / (others[1] + 1 / self.is_known.mean())
        expected = sums_by(owners, sizes * rates * (ids <= self.n_classes))
        is_scarce = sums_by(parts + 1, self.is_known) <= SCARCE_SHARE * expected
        return (is_scarce & (expected >= least_expected) & ~self._is_home(parts + 1))[parts + 1]

    def _is_home(self, ids: Ints) -> Bools:
        """Mark the parts that hold more of some class's known rows than any other part."""
        held = _counts(ids, np.arange(self.size), int(ids.max()) + 1, self.size) @ self.seeds
        return np.isin(np.arange(held.shape[0]), winners_of(held.T.tocsr())[0])

    def _hints(self, clusters: Ints, new: Ints) -> sparse.csr_array:
        """Give a faint seed to all of a cluster whose known rows agree, since walks are short."""
        inside = np.flatnonzero((clusters != NOISE) & (new == NOISE))
        members = _counts(inside, clusters[inside], self.size, int(clusters.max(initial=0)) + 1)
        shares = _shares(members.T @ self.seeds)
        return FAINT_SEED * members @ (shares >= PURE_SHARE).astype(np.float64)

    def _filled(self, labels: Ints) -> Ints:
        """Give the nodes that no walk has reached the label at the end of the shortest path."""
        from scipy.sparse.csgraph import dijkstra

        edges = self.nodes.edges
        if not ((labels == NOISE) & (np.diff(edges.indptr) > 0)).any():
            return labels
        lengths = edges._replace(weights=edges.weights**-0.5).to_scipy()
        starts = np.flatnonzero(labels != NOISE)
        nearest = dijkstra(lengths, indices=starts, min_only=True, return_predecessors=True)[2]
        return np.where(nearest >= 0, labels[np.maximum(nearest, 0)], NOISE)


def _numbered(clusters: Ints, is_chosen: Bools) -> Ints:
    numbers = np.full(len(clusters), NOISE)
    numbers[is_chosen] = np.unique(clusters[is_chosen], return_inverse=True)[1]
    return numbers


def _counts(rows: Ints, columns: Ints, *shape: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _shares(matrix: sparse.csr_array) -> sparse.csr_array:
    return (sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-300)) @ matrix).tocsr()


def _pruned(scores: sparse.csr_array) -> sparse.csr_array:
    counts = np.diff(scores.indptr)
    best: Floats = np.maximum.reduceat(scores.data, scores.indptr[:-1][counts > 0])
    scores.data[scores.data < NEGLIGIBLE * np.repeat(best, counts[counts > 0])] = 0
    scores.eliminate_zeros()
    return scores
