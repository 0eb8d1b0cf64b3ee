import numpy as np
import pytest

from graphclust import as_source, scale
from graphclust.prepare.appending import appended
from graphclust.prepare.steps import Project, followed_by

X = np.random.default_rng(0).normal(size=(20, 4))


@pytest.fixture
def projected():
    source = as_source(X)
    return followed_by(source, Project(X.mean(axis=0), np.eye(4)[:, :2]), base=source)


def test_the_columns_stay_with_a_subset_and_with_more_rows(projected):
    assert np.array_equal(projected.subset(np.array([3, 1])).in_columns.data, X[[3, 1]])
    longer = appended(projected, -X, projected.transform(-X))
    assert longer.data.shape == (40, 2)
    assert np.array_equal(longer.in_columns.data, np.vstack([X, -X]))


def test_a_named_metric_and_scaling_start_from_the_columns(projected):
    assert as_source(projected) is projected
    for metric in ("euclidean", "cityblock"):
        assert np.array_equal(as_source(projected, metric=metric).data, X)
    assert np.array_equal(scale(projected).data, scale(X).data)


def test_rows_far_from_zero_survive_a_projection_in_float32():
    step = Project(np.full(4, 1e9), np.eye(4, dtype=np.float32))
    assert np.allclose(step(X + 1e9), X, atol=1e-5)


def test_counts_and_original_columns_stay_with_the_rows():
    counts = np.random.default_rng(0).poisson(0.5, size=(9, 6))
    source = as_source(counts, weighting="tfidf")
    longer = appended(source, counts[:2], source.transform(counts[:2]))
    assert np.array_equal(longer.subset(np.array([10, 3])).counts.toarray(), counts[[1, 3]])
    scaled = scale(X)
    longer = appended(scaled, -X, scaled.transform(-X))
    assert np.array_equal(longer.original["2"], np.append(X[:, 2], -X[:, 2]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_is_projected_to_the_same_bits_alone_and_among_others(dtype):
    r = np.random.default_rng(0)
    rows, origin, axes = r.normal(size=(50, 77)), r.normal(size=77), r.normal(size=(77, 13))
    step = Project(origin, axes.astype(dtype))
    assert np.allclose(step(rows), (rows - origin) @ axes, atol=1e-4)
    assert np.array_equal(np.vstack([step(row[None]) for row in rows]), step(rows))
