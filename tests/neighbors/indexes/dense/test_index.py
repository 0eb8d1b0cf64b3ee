import numpy as np
import pytest
from scipy.spatial.distance import cdist

import graphclust as gcl
from graphclust.neighbors.indexes.base import Index


def recall_and_work(X, monkeypatch, k=15):
    """The recall of every 40th row, and how many pairs were measured for each row."""
    measure, counts = Index.distances, []

    def counted(index, queries, positions, ids):
        counts.append(len(ids))
        return measure(index, queries, positions, ids)

    monkeypatch.setattr(Index, "distances", counted)
    found = gcl.knn_graph(X, k, exact=False).weights.reshape(-1, k)[::40]
    last = np.partition(cdist(X[::40], X), k)[:, k : k + 1]
    return (found <= last * (1 + 1e-9)).mean(), sum(counts) / len(X)


@pytest.mark.parametrize("scale", [1, 1e-2, 1e-5])
@pytest.mark.parametrize(("n_columns", "n_directions"), [(40, 40), (400, 10)])
def test_a_tight_group_costs_no_more_than_a_loose_one(scale, n_columns, n_directions, monkeypatch):
    rng = np.random.default_rng(0)
    loose = rng.normal(size=(3000, n_directions)) @ rng.normal(size=(n_directions, n_columns))
    tight = 30 * rng.normal(size=n_columns) + scale * rng.normal(size=(3000, n_columns))
    recall, work = recall_and_work(np.vstack([loose, tight]), monkeypatch)
    assert recall >= 0.95
    assert work < (150 if scale < 1 else 3000)


@pytest.mark.parametrize("k", [1, 31, 70])
def test_lists_of_any_length_among_many_ties(k, monkeypatch):
    X = np.random.default_rng(0).random((3000, 60)) < 0.04
    assert recall_and_work(X.astype(float), monkeypatch, k)[0] >= 0.95
