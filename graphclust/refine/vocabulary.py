"""Moving documents to the cluster whose vocabulary explains them best.

A document's few neighbors share only a small part of its words; a whole cluster shares most.
"""

from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.algorithms import vectors
from graphclust.algorithms.simd import LANES, trailing_zeros
from graphclust.algorithms.vectors import aligned
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import NOISE, Adjacency, Graph
from graphclust.model.call import records_call
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.leaves import has_all_neighbors
from graphclust.prepare.text.documents import has_vocabulary
from graphclust.refine.walks import Result
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, frozen, group_by, keeping_clusters

Rows = tuple[Ints, Ints, Floats]  # the offsets, terms and weights of sparse rows

N_PASSES = 4
SETTLED = 1e-3  # the share of documents whose moves call for no further pass
TOPIC_ODDS = 0.3  # that a word comes from its cluster and not from the collection


@records_call
def reassign_documents(clustering: Result) -> Result:
    """Move each document to the cluster, among its neighbors', whose terms explain it best.

    A cluster's terms are mixed with those of the whole collection. Each document is left out of its
    own cluster, or its rare words would pin it there. Noise stays noise. A result whose rows are
    not documents, or whose graph was edited, is returned as it is.

    Examples
    --------
    >>> words = "cat", "tax"
    >>> texts = [f"{word} {word}{i % 60} {word}{i % 7}" for word in words for i in range(120)]
    >>> graph = gcl.affinity_graph(gcl.knn_graph(texts, 9))
    >>> reassign_documents(gcl.Clustering(graph, np.arange(240) // 130)).sizes
    array([120, 120])
    """
    graph, nodes = clustering.graph, distinct_nodes(clustering.graph)
    if not 1 < clustering.n_clusters < graph.n_groups or (found := _documents(graph)) is None:
        return clustering
    labels, scorer = clustering.node_labels[nodes.firsts], _Scorer.of(*found)
    for _ in range(N_PASSES):
        labels, before = keeping_clusters(labels, scorer.best_clusters(nodes.edges, labels)), labels
        if np.count_nonzero(labels != before) <= SETTLED * len(labels):
            break
    return clustering.replace(node_labels=labels[nodes.groups])


_known: WeakKeyDictionary[Graph, tuple[Rows, Floats] | None] = WeakKeyDictionary()


def _documents(graph: Graph) -> tuple[Rows, Floats] | None:
    """Return the distinct rows at unit length, and the odds of each term that one of them uses."""
    if graph not in _known:
        found = None
        if has_all_neighbors(graph) and has_vocabulary(source := graph.require_source()):
            assert isinstance(source.measure, EmbeddedMeasure)
            rows = source.measure.embed(sparse.csr_array(source.data[distinct_nodes(graph).firsts]))
            rows.eliminate_zeros()
            totals = rows.sum(axis=0)
            is_used = totals > 0
            terms = (np.cumsum(is_used, dtype=np.uint32) - 1).take(rows.indices)
            odds = TOPIC_ODDS * totals.sum() / np.maximum(totals[is_used], 1e-20)
            parts = rows.indptr.astype(np.uint64), terms, rows.data.astype(np.float32)
            found = parts, odds.astype(np.float32)
        _known[graph] = found
    return _known[graph]


class _Scorer(NamedTuple):
    """Scores documents under a block of clusters at a time, one in each lane of a vector.

    Each term of the block has a slot, which is its row in the two tables. Slot 0 stays empty.
    """

    documents: Rows
    odds: Floats
    slots: Ints
    slot_odds: Floats
    totals: Floats
    gains: Floats  # the log of how much likelier a cluster makes a term
    masses: Floats
    rivals: Ints  # for each document, a bit for each lane that holds it or a neighbor

    @classmethod
    def of(cls, documents: Rows, odds: Floats) -> Self:
        slots, rivals = np.empty(len(odds), np.uint32), np.empty(len(documents[0]) - 1, np.uint32)
        totals, gains = aligned((2, len(odds) + 1, LANES), np.float32, np.zeros)
        slot_odds = np.zeros(len(totals), np.float32)
        return cls(documents, odds, slots, slot_odds, totals, gains, np.empty(LANES), rivals)

    def best_clusters(self, edges: Adjacency, labels: Ints) -> Ints:
        """Return each document's best cluster, among its own and those of its neighbors."""
        labels, n_blocks = frozen(labels, np.int32), int(labels.max()) // LANES + 1
        best, scores = labels.copy(), np.where(labels == NOISE, np.inf, -1).astype(np.float32)
        offsets, order = group_by(labels // LANES + 1, n_blocks + 1)
        for block in range(n_blocks):
            self.slots[:], self.masses[:], self.rivals[:] = 0, 1e-9, 0
            members = order[offsets[block + 1] : offsets[block + 2]]
            run_in_chunks(self._fill, _add_up(self, *edges[:2], labels, members))
            rows = np.flatnonzero(self.rivals)
            given = rows, labels, block * LANES, best, scores
            run_in_chunks(self._offer, len(rows), *given, chunk=max(1024, len(rows) // 16))
        return best

    def _fill(self, start: int, stop: int) -> None:
        gains, totals, odds = (
            part[start:stop] for part in (self.gains, self.totals, self.slot_odds)
        )
        np.multiply(totals, odds[:, None], out=gains)
        gains /= self.masses.astype(np.float32)
        gains += 1
        np.log(gains, out=gains)

    def _offer(
        self,
        start: int,
        stop: int,
        rows: Ints,
        labels: Ints,
        first: int,
        best: Ints,
        scores: Floats,
    ) -> None:
        rows, starts = rows[start:stop], self.documents[0]
        own = np.empty((starts[rows + 1] - starts[rows]).sum(), np.float32)
        own = own[: _leave_out(self, labels, rows, first, own)]
        lanes = np.empty(LANES, np.float32)
        _choose(self, labels, rows, first, np.log(own, out=own), lanes, best, scores)


@kernel
@in_place
def _add_up(scorer: _Scorer, indptr: Ints, indices: Ints, labels: Ints, members: Ints) -> int:
    """Sum the terms of a block's members, mark their neighbors, and count the slots in use."""
    (starts, terms, weights), odds, slots, slot_odds, totals, _, masses, rivals = scorer
    n_slots = 1
    for place in range(len(members)):
        row = members[place]
        lane, mass = np.uint32(labels[row] % LANES), 0.0
        for entry in range(starts[row], starts[row + 1]):
            term = terms[entry]
            if not slots[term]:
                vectors.store(totals, LANES * n_slots, vectors.filled(0))
                slots[term], slot_odds[n_slots], n_slots = n_slots, odds[term], n_slots + 1
            totals[slots[term], lane] += weights[entry]
            mass += weights[entry]
        masses[lane] += mass
        rivals[row] |= 1 << lane
        for edge in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            rivals[np.uint32(indices[edge])] |= 1 << lane
    return n_slots


@kernel
@in_place
def _leave_out(scorer: _Scorer, labels: Ints, rows: Ints, first: int, ratios: Floats) -> int:
    """List how much likelier the rest of its cluster makes each term of a member."""
    (starts, terms, weights), odds, slots, _, totals, _, masses, _ = scorer
    n_listed = np.uint64(0)
    for place in range(len(rows)):
        row, lane = rows[place], np.uint32(labels[rows[place]] - first)
        if lane < LANES:
            rest = masses[lane]
            for entry in range(starts[row], starts[row + 1]):
                rest -= weights[entry]
            scale = np.float32(1 / max(rest, 1e-6))
            for entry in range(starts[row], starts[row + 1]):
                others = max(totals[slots[terms[entry]], lane] - weights[entry], np.float32(0))
                ratios[n_listed] = np.float32(1) + others * odds[terms[entry]] * scale
                n_listed += np.uint64(1)
    return np.int64(n_listed)  # type: ignore[return-value]


@kernel
@in_place
def _choose(
    scorer: _Scorer, labels: Ints, rows: Ints, first: int, own_gains: Floats, lanes: Floats,
    best: Ints, scores: Floats,
) -> None:  # fmt: skip
    (starts, terms, weights), _, slots, _, _, gains, _, rivals = scorer
    n_read = np.uint64(0)
    for place in range(len(rows)):
        row, sums = rows[place], vectors.filled(0)
        for entry in range(starts[row], starts[row + 1]):
            sums = sums + vectors.load(gains, LANES * slots[terms[entry]]) * weights[entry]
        vectors.store(lanes, 0, sums)
        lane = np.uint32(labels[row] - first)
        if lane < LANES:
            score = np.float32(1e-12)  # so that a document with no shared term stays
            for entry in range(starts[row], starts[row + 1]):
                score += weights[entry] * own_gains[n_read]
                n_read += np.uint64(1)
            lanes[lane] = score
        left = np.int64(rivals[row])
        while left:
            rival, left = trailing_zeros(left), left & (left - 1)
            if lanes[rival] > scores[row]:
                best[row], scores[row] = first + rival, lanes[rival]
