import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

import graphclust as gcl
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.sparse.index import InvertedIndex
from graphclust.neighbors.search import planned_search

K = 15


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(InvertedIndex, "exact_cost", lambda index: 3e6)


def documents(seed):
    """Topics of 20 to 400 rows, which mix their own words with those of a shared vocabulary."""
    rng = np.random.default_rng(seed)
    sizes, zipf = rng.choice([20, 20, 60, 400], 24), 1 / np.arange(1, 3001)
    topics = np.repeat(np.arange(len(sizes)), sizes)
    vocabularies, shape = rng.integers(3000, size=(len(sizes), 150)), (len(topics), 40)
    own = vocabularies[topics[:, None], rng.integers(150, size=shape)]
    is_own = rng.random(shape) < rng.uniform(0.3, 0.9, len(sizes))[topics, None]
    words = np.where(is_own, own, rng.choice(3000, shape, p=zipf / zipf.sum()))
    counts = sparse.coo_array((np.ones(words.size), (np.arange(words.size) // 40, words.ravel())))
    counts = counts.tocsr()
    return normalize(counts.sqrt() * np.log(len(topics) / (1 + counts.sign().sum(axis=0)))), topics


def recalls(found, queries, X, metric, k):
    last = np.partition(pairwise_distances(queries, X, metric=metric), k)[:, k : k + 1]
    return (found <= last + 1e-9).mean(axis=1)


@pytest.mark.parametrize("seed", range(4))
def test_every_topic_keeps_its_recall(seed):
    (X, topics), metric = documents(seed), "cosine" if seed % 2 else "euclidean"
    graph = gcl.knn_graph(X, K, metric=metric, exact=False)
    found = recalls(graph.weights.reshape(-1, K), X, X, metric, K)
    assert not graph.params["exact"]
    assert found.mean() >= 0.95
    assert (np.bincount(topics, found) / np.bincount(topics)).min() >= 0.9


def test_new_rows_keep_their_recall_and_an_empty_one_gets_a_list():
    X = sparse.csr_array(documents(0)[0])
    source = gcl.as_source(X[::2], metric="cosine")
    new = sparse.vstack([X[1::4], sparse.csr_array((1, X.shape[1]))], format="csr")
    lists = planned_search(index_of(source), K, 0.03)(Rows.all_of(source.transform(new)))
    assert recalls(lists.distances, new, X[::2], "cosine", K - 1).mean() >= 0.95
    assert (lists.distances[-1] == 1).all()


@pytest.mark.parametrize("k", [1, 15, 200])
def test_short_texts_with_many_ties_get_their_exact_neighbors(k):
    X = np.unique(np.random.default_rng(0).random((1500, 300)) < 0.01, axis=0).astype(float)
    graph = gcl.knn_graph(sparse.csr_array(X), k, metric="cosine", exact=True)
    dense = gcl.knn_graph(X, k, metric="cosine", exact=True)
    distances = pairwise_distances(X, metric="cosine") + 2 * np.eye(len(X))
    assert np.allclose(graph.weights.reshape(-1, k), np.sort(distances)[:, :k])
    assert np.array_equal(graph.indices, dense.indices)
