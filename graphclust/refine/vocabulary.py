"""Moving documents to the cluster whose vocabulary explains them best.

A document's few neighbors share only a small part of its words; a whole cluster shares most.
"""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Graph, Members
from graphclust.model.call import records_call
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.partition.community_tree.leaves import has_all_neighbors
from graphclust.prepare.text.documents import has_vocabulary
from graphclust.refine.walks import Result
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, keeping_clusters, owners_of

N_PASSES = 4
TOPIC_ODDS = 0.3  # that a word comes from its cluster and not from the collection
DENSE_ENTRIES = 2**24


@records_call
def reassign_documents(clustering: Result) -> Result:
    """Move each document to the cluster whose terms explain it best.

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
    if not (is_placed := labels != NOISE).all():
        documents = documents[is_placed]
    odds = TOPIC_ODDS * documents.sum() / np.maximum(documents.sum(axis=0), 1e-300)
    for _ in range(N_PASSES):
        before = labels[is_placed]
        labels[is_placed] = keeping_clusters(before, _best_clusters(documents, before, odds))
        if np.array_equal(labels[is_placed], before):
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


def _best_clusters(documents: sparse.csr_array, labels: Ints, odds: Floats) -> Ints:
    totals = Members.from_labels(labels, int(labels.max()) + 1).to_scipy() @ documents
    masses = np.maximum(totals.sum(axis=1), 1e-300)
    lifts = (sparse.diags_array(1 / masses) @ totals @ sparse.diags_array(odds)).log1p().T.tocsr()
    if np.prod(totals.shape) <= DENSE_ENTRIES:
        totals, lifts = totals.toarray(), lifts.toarray()

    def best(start: int, stop: int) -> Ints:
        rows, own = documents[start:stop], labels[start:stop]
        holders, scores = owners_of(rows.indptr), _dense(rows @ lifts)
        rest = np.maximum(totals[own[holders], rows.indices] - rows.data, 0)
        rest_mass = np.maximum(masses[own] - rows.sum(axis=1), 1e-9)
        terms = rows.data * np.log1p(rest * odds[rows.indices] / rest_mass[holders])
        scores[np.arange(len(own)), own] = np.bincount(holders, terms, len(own)) + 1e-12
        return scores.argmax(axis=1)

    return np.concatenate(run_in_chunks(best, len(labels), chunk=1024))


def _dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
