import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.neighbors import search as searching
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.registry import build_index


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("n_columns", "store"), [(3, np.array), (30, np.array), (30, sparse.csr_array)]
)
def test_queries_for_new_rows(n_columns, store, metric):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(1200, n_columns)), rng.normal(size=(90, n_columns))
    new[0] *= 1e6
    source = gcl.as_source(store(X), metric=metric)
    index, queries = build_index(source), Rows.all_of(source.transform(new))
    expected = cdist(new, X[source.distinct], metric)
    assert_allclose(index.nearest(queries, 5).distances, np.sort(expected)[:, :5], atol=1e-14)

    radius, pairs = np.quantile(expected, 0.02), []
    index.within(queries, radius, lambda rows, ids, _: pairs.extend(zip(rows, ids, strict=True)))
    assert sorted(pairs) == list(zip(*np.nonzero(expected <= radius), strict=True))


def test_search_stops_past_its_cost_limit(monkeypatch):
    monkeypatch.setattr(searching, "TOO_COSTLY", 1e6)
    X = np.random.default_rng(0).normal(size=(2000, 30))
    with pytest.raises(searching.RecallError, match=r"min_recall=0\.95.*exact=True"):
        gcl.knn_graph(X, exact=False)


def test_a_shortcut_that_falls_short_is_given_up(monkeypatch):
    monkeypatch.setattr(searching, "_misses_allowed", lambda min_recall: 0.9)
    X = np.random.default_rng(0).normal(size=(5000, 8))
    graph = gcl.knn_graph(X, exact=False)
    assert graph.params["exact"]
    assert_allclose(graph.weights, gcl.knn_graph(X, exact=True).weights)
