import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import graphclust as gcl
from graphclust.refine import vocabulary


def best_by_definition(rows, links, labels):
    common, best = rows.sum(axis=0) / rows.sum(), labels.copy()
    for row in np.flatnonzero(labels >= 0):
        scores = {}
        for label in {labels[row], *labels[links[row] > 0]} - {-1}:
            terms = rows[(labels == label) & (np.arange(len(rows)) != row)].sum(axis=0)
            odds = vocabulary.TOPIC_ODDS * terms / max(terms.sum(), 1e-9) / common
            scores[label] = rows[row] @ np.log1p(odds)
        best[row] = max(scores, key=scores.get)
    return best


@pytest.mark.parametrize("n_clusters", [2, 32, 75])
def test_documents_go_to_the_likeliest_cluster_of_a_neighbor(n_clusters):
    rng = np.random.default_rng(n_clusters)
    rows = rng.random((400, 60)) * (rng.random((400, 60)) < 0.3)
    labels = rng.integers(-1, n_clusters, 400)
    edges = gcl.knn_graph(rows, 5).to_undirected().adjacency
    matrix = sparse.csr_array(rows, dtype=np.float32)
    documents = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
    odds = vocabulary.TOPIC_ODDS * rows.sum() / rows.sum(axis=0)
    found = vocabulary._Scorer.of(documents, odds.astype(np.float32)).best_clusters(edges, labels)
    assert_array_equal(found, best_by_definition(rows, edges.to_scipy().toarray(), labels))
