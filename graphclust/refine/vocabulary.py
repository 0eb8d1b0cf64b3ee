"""Moving documents to the cluster whose vocabulary explains them best.

A document's few neighbors share only a small part of its words; a whole cluster shares most.
"""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Adjacency, Graph, Members
from graphclust.model.call import records_call
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.leaves import has_all_neighbors
from graphclust.prepare.text.documents import has_vocabulary
from graphclust.refine.placement import winners_of
from graphclust.refine.walks import Result
from graphclust.runtime import in_place, kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, csr_parts, frozen, keeping_clusters

N_PASSES = 4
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
    if not 1 < clustering.n_clusters < graph.n_groups or (documents := _documents(graph)) is None:
        return clustering
    labels = clustering.node_labels[nodes.firsts]
    odds = TOPIC_ODDS * documents.sum() / np.maximum(documents.sum(axis=0), 1e-300)
    for _ in range(N_PASSES):
        best = _best_clusters(documents, nodes.edges, labels, odds)
        labels, before = keeping_clusters(labels, best), labels
        if np.array_equal(labels, before):
            break
    return clustering.replace(node_labels=labels[nodes.groups])


_known: WeakKeyDictionary[Graph, sparse.csr_array | None] = WeakKeyDictionary()


def _documents(graph: Graph) -> sparse.csr_array | None:
    """Return the distinct rows at unit length, without the terms that none of them uses."""
    if graph not in _known:
        rows = None
        if has_all_neighbors(graph) and has_vocabulary(source := graph.require_source()):
            rows = sparse.csr_array(source.data[distinct_nodes(graph).firsts], dtype=np.float64)
            rows.eliminate_zeros()
            rows.data /= np.repeat(np.sqrt((rows * rows).sum(axis=1)), np.diff(rows.indptr))
            rows = rows[:, np.flatnonzero(rows.sum(axis=0))]
        _known[graph] = rows
    return _known[graph]


def _best_clusters(
    documents: sparse.csr_array, edges: Adjacency, labels: Ints, odds: Floats
) -> Ints:
    """Score each document under its own cluster and under those of its neighbors."""
    members = Members.from_labels(labels, int(labels.max()) + 1).to_scipy().astype(np.float64)
    scores, totals = members @ edges.to_scipy() + members, members @ documents
    parts = *csr_parts(documents), *csr_parts(totals), *csr_parts(scores)[:2]
    values = np.empty(scores.nnz)

    def score(start: int, stop: int) -> None:
        _score(
            *parts, frozen(labels, np.int32), odds, np.zeros((len(odds), 2)), values, start, stop
        )

    run_in_chunks(score, members.shape[0], chunk=1 + members.shape[0] // 32)
    scores.data = values + 1e-300  # so that a document without a shared term keeps an entry
    return np.where(labels == NOISE, NOISE, winners_of(scores.T.tocsr())[0])


@kernel
@in_place
def _score(
    starts: Ints, terms: Ints, weights: Floats, total_starts: Ints, total_terms: Ints,
    totals: Floats, candidate_starts: Ints, candidates: Ints, labels: Ints, odds: Floats,
    table: Floats, scores: Floats, start: int, stop: int,
) -> None:  # fmt: skip
    for label in range(start, stop):
        mass = 0.0
        for entry in range(total_starts[label], total_starts[label + 1]):
            mass += totals[entry]
        for entry in range(total_starts[label], total_starts[label + 1]):
            term = total_terms[entry]
            table[term, 0], table[term, 1] = (
                totals[entry],
                np.log(1 + totals[entry] * odds[term] / mass),
            )
        for place in range(candidate_starts[label], candidate_starts[label + 1]):
            row, score, rest = candidates[place], 0.0, mass
            for entry in range(starts[row], starts[row + 1]):
                score += weights[entry] * table[np.uint32(terms[entry]), 1]
                rest -= weights[entry]
            if labels[row] == label:
                score, rest = 1e-12, max(rest, 1e-9)
                for entry in range(starts[row], starts[row + 1]):
                    others = max(table[terms[entry], 0] - weights[entry], 0)
                    score += weights[entry] * np.log(1 + others * odds[terms[entry]] / rest)
            scores[place] = score
        for entry in range(total_starts[label], total_starts[label + 1]):
            table[total_terms[entry], 0] = table[total_terms[entry], 1] = 0
