"""The main calls on kinds of input that no default was tuned to, at n and 10 n rows."""

from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.case import OURS, Case
from benchmarks.embeddings import embedded
from benchmarks.scores import ari_score, recall_score
from benchmarks.suites import cluster, neighbors
from benchmarks.suites.topics import concepts


def float64(n_rows):
    X, truth = data.manifold_blobs(n_rows, 100, 20, seed=1)
    return data.Labelled(X + np.random.default_rng(1).normal(1000, 0.1, X.shape), truth)


def duplicates(n_rows):
    """A tenth as many distinct rows at most, a few of which make up much of the data."""
    X, truth = data.manifold_blobs(n_rows // 10, 100, 8, seed=2)
    chances = 1 / np.arange(1, len(X) + 1)
    rows = np.random.default_rng(2).choice(len(X), n_rows, p=chances / chances.sum())
    return data.Labelled(X[rows], truth[rows])


def skewed(n_rows):
    """Seven clusters, each half as large as the one before."""
    from sklearn.datasets import make_blobs

    sizes = n_rows // 2 ** np.arange(1, 8)
    sizes[0] += n_rows - sizes.sum()
    X, truth = make_blobs(sizes, 100, center_box=(-1, 1), random_state=3)
    return data.Labelled(X.astype(np.float32), truth)


def metric_of(X):
    return "cosine" if sparse.issparse(X) else "euclidean"


def our_neighbors(given):
    return neighbors.ours(given.X)


def exact_neighbors(given):
    return neighbors.scikit_learn(given.X, metric=metric_of(given.X))


def recall(given, found):
    # "sqeuclidean" takes differences; products would lose equal rows to rounding.
    return recall_score(given.X, found, "cosine" if sparse.issparse(given.X) else "sqeuclidean")


def kmeans_told_the_count(given):
    from sklearn.cluster import KMeans

    return KMeans(len(np.unique(given.truth)), n_init=10, random_state=0).fit_predict(given.X)


def both_calls(name, load):
    searches = {OURS: our_neighbors, "scikit-learn": exact_neighbors}
    clusterings = {OURS: cluster.ours, "k-means, told the count": kmeans_told_the_count}
    yield Case(f"knn_graph, {name}", load, searches, recall, {"scikit-learn": 2})
    yield Case(f"cluster, {name}", load, clusterings, ari_score)


KINDS = {"float64": float64, "sparse": concepts, "duplicates": duplicates, "skewed": skewed}
INPUTS = {
    **{f"{kind} {n}": partial(load, n) for kind, load in KINDS.items() for n in (3000, 30_000)},
    **{
        f"{name} embeddings {n}": partial(embedded, name, n)
        for name, most in (("bbc", 2200), ("20news", 3000))
        for n in (most // 10, most)
    },
}
CASES = [case for name, load in INPUTS.items() for case in both_calls(name, load)]
