import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import graphclust as gcl
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.indexes.registry import build_index

METRICS = [
    "cityblock", "chebyshev", "l3", "l0.5", "canberra", "braycurtis", "hamming", "jaccard",
    "packed_jaccard", "gower", "correlation", "abs_correlation", "sqeuclidean",
]  # fmt: skip


def sample(kind, n_rows, seed):
    rng = np.random.default_rng(seed)
    if kind == "narrow":
        return rng.integers(40, size=(n_rows, 2)).astype(np.float32)
    if kind == "real":
        return rng.random((n_rows, 11)) * (rng.random((n_rows, 11)) < 0.7)
    is_present = rng.random((n_rows, 150)) < 0.5 / np.arange(1, 151) ** 0.9
    if kind == "binary":
        return is_present
    values = rng.integers(1, 4, is_present.shape) if kind == "counts" else rng.random(150)
    return sparse.csr_array(is_present * values)


def pairs_within(index, queries, radius):
    found = []
    index.within(queries, radius, lambda *batch: found.append(np.column_stack(batch)))
    return np.vstack(found)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["narrow", "real", "binary", "counts", "sparse"])
def test_search_equals_sorting_all_distances(kind, metric):
    if metric == "packed_jaccard" and kind in ("real", "sparse"):
        pytest.skip("these are not bytes")
    source = gcl.as_source(sample(kind, 600, 0), metric=metric)
    index = build_index(source, 6)
    for queries in index.rows, Rows.all_of(source.transform(sample(kind, 70, 1))):
        expected = source.measure.block(queries.load(), index.rows.load())
        ids, distances = index.nearest(queries, 6)
        assert_allclose(distances, np.sort(expected)[:, :6], atol=1e-14)
        if "correlation" not in metric and metric not in ("sqeuclidean", "l3", "l0.5"):
            assert_array_equal(ids, np.argsort(expected, kind="stable")[:, :6])

        radius = np.median(distances[:, -1]) * 1.000001 + 1e-9
        positions, ids, distances = pairs_within(index, queries, radius).T
        positions, ids = positions.astype(int), ids.astype(int)
        visits = np.zeros(expected.shape, dtype=int)
        np.add.at(visits, (positions, ids), 1)
        if queries is index.rows:
            visits += visits.T
            np.fill_diagonal(expected, np.inf)
        assert_array_equal(visits, expected <= radius)
        assert_allclose(distances, expected[positions, ids], atol=1e-14)
