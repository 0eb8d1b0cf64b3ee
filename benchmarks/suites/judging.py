"""Diagnosing data, and scoring, describing, sweeping and comparing results.

No library does any of these in one call, so each peer is the script that a user would write
with scikit-learn, igraph and pandas.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from benchmarks import data, labelled
from benchmarks.case import Case

SAMPLE = 2000
RESOLUTIONS = [0.1, 0.3, 1, 3]
EPS = [0.05, 0.1, 0.2, 0.3]


class Clustered(NamedTuple):
    X: Any
    truth: np.ndarray
    result: Any


def clustered(load):
    import graphclust as gcl

    X, truth = load()
    return Clustered(X, truth, gcl.cluster(X, truth.max() + 1))


def diagnose(job):
    import graphclust as gcl

    return gcl.diagnose(job.X, job.truth).hubness


def diagnose_by_hand(job):
    """The histogram, contrasts, hubness and impurity only: it has no test of structure."""
    from scipy.stats import skew
    from sklearn.metrics import pairwise_distances
    from sklearn.neighbors import NearestNeighbors

    rows = np.random.default_rng(0).permutation(job.X.shape[0])[:SAMPLE]
    X, truth = job.X[rows], job.truth[rows]
    metric = "cosine" if sparse.issparse(X) else "euclidean"
    np.histogram(pairwise_distances(X[:200], X, metric=metric), 50)
    for norm in ("l1", "l2"):
        np.ptp(pairwise_distances(X[:200], X, metric=norm), axis=1)
    neighbors = NearestNeighbors(n_neighbors=10, metric=metric).fit(X).kneighbors()[1]
    np.mean(truth[neighbors] != truth[:, None])
    return skew(np.bincount(neighbors.ravel(), minlength=len(rows)))


def evaluate(job):
    import graphclust as gcl

    return gcl.evaluate(job.result, job.truth, stability=False).silhouette


def evaluate_by_hand(job):
    from sklearn import metrics

    labels, graph = job.result.labels, job.result.graph
    graph.to_igraph().modularity(labels.tolist(), "weight")
    metrics.adjusted_rand_score(job.truth, labels)
    metrics.normalized_mutual_info_score(job.truth, labels)
    options = {"metric": graph.params["metric"], "sample_size": SAMPLE, "random_state": 0}
    return metrics.silhouette_score(job.X, labels, **options)


def describe(job):
    import graphclust as gcl

    return gcl.describe(job.result).summary()


def describe_by_hand(job):
    import pandas as pd
    from sklearn.metrics import pairwise_distances_argmin

    X, labels = job.X, job.result.labels
    if sparse.issparse(X):
        means = np.vstack([X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        scores = means - X.mean(axis=0)
    else:
        means = pd.DataFrame(X).groupby(labels).mean().to_numpy()
        scores = np.abs(means - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)
    hot = sparse.eye_array(len(means), format="csr")[labels]
    between = hot.T @ job.result.graph.to_scipy() @ hot
    return np.argsort(-scores)[:, :6], pairwise_distances_argmin(np.asarray(means), X), between


def cells(name):
    """Logged counts in an AnnData, with the known cell types."""
    import anndata

    counts = sparse.load_npz(data.DATA / "suite" / "cells" / f"{name}.counts.npz")
    logged = sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1).reshape(-1, 1)).log1p())
    adata = anndata.AnnData(logged.astype(np.float32))
    adata.obs["type"] = labelled.load("cells", name).truth.astype(str)
    adata.obs["type"] = adata.obs["type"].astype("category")
    return adata


def markers(adata):
    import graphclust as gcl

    return gcl.describe(adata.obs["type"], adata).markers["score"].max()


def rank_genes_groups(adata):
    import scanpy as sc

    sc.tl.rank_genes_groups(adata, "type", method="wilcoxon", pts=True)
    return sc.get.rank_genes_groups_df(adata, None)["scores"].max()


def sweep_resolution(job):
    import graphclust as gcl

    return gcl.sweep(gcl.leiden, job.result.graph, resolution=RESOLUTIONS, n_resamples=0)


def loop_over_igraph(job):
    network = job.result.graph.to_igraph()
    return [network.community_leiden("modularity", "weight", r).sizes() for r in RESOLUTIONS]


def sweep_eps(job):
    import graphclust as gcl

    return gcl.sweep(gcl.DBSCAN(min_samples=5), job.X, eps=EPS, n_resamples=0)


def loop_over_scikit_learn(job):
    from sklearn.cluster import DBSCAN

    return [DBSCAN(eps, n_jobs=-1).fit_predict(job.X) for eps in EPS]


def stability(job):
    import graphclust as gcl

    return gcl.stability(gcl.KMeans(10), job.X, n_resamples=3).mean


def refit_by_hand(job):
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score

    estimator, rng = KMeans(10, n_init=10, random_state=0), np.random.default_rng(0)
    labels = estimator.fit_predict(job.X)
    parts = [rng.permutation(len(labels))[: int(0.8 * len(labels))] for _ in range(3)]
    return np.mean([adjusted_rand_score(labels[p], estimator.fit_predict(job.X[p])) for p in parts])


def compare(job):
    import graphclust as gcl

    methods = [gcl.KMeans(10), gcl.DBSCAN(0.2, min_samples=5)]
    return gcl.compare(job.X, methods, truth=job.truth, n_resamples=0)


def compare_by_hand(job):
    from sklearn import cluster, metrics

    for method in (cluster.KMeans(10, n_init=10, random_state=0), cluster.DBSCAN(0.2, n_jobs=-1)):
        labels = method.fit_predict(job.X)
        metrics.adjusted_rand_score(job.truth, labels)
        metrics.normalized_mutual_info_score(job.truth, labels)
        metrics.silhouette_score(job.X, labels, sample_size=SAMPLE, random_state=0)


def case(name, load, ours, theirs, figure=None):
    score = figure and (lambda _, value: f"{figure} {value:.3f}")
    return Case(name, load, {"graphclust": ours, "script": theirs}, score, {"script": 2})


def blobs(n_rows, n_columns):
    return partial(data.manifold_blobs, n_rows, n_columns, 10)


INPUTS = {
    "5000 x 50": blobs(5_000, 50),
    "50000 x 50": blobs(50_000, 50),
    "Fashion-MNIST": data.fashion,
    "la1": partial(data.documents, "la1"),
}


def on_input(name, load):
    fitted = partial(clustered, load)
    yield case(f"diagnose, {name}", load, diagnose, diagnose_by_hand, "hubness")
    yield case(f"evaluate, {name}", fitted, evaluate, evaluate_by_hand, "silhouette")
    yield case(f"describe, {name}", fitted, describe, describe_by_hand)


def with_refits(n):
    wide, flat = blobs(n, 50), blobs(n, 2)
    fitted = partial(clustered, wide)
    yield case(f"sweep of resolution, {n} x 50", fitted, sweep_resolution, loop_over_igraph)
    yield case(f"sweep of eps, {n} x 2", flat, sweep_eps, loop_over_scikit_learn)
    yield case(f"stability, {n} x 50", wide, stability, refit_by_hand, "ARI")
    yield case(f"compare, {n} x 2", flat, compare, compare_by_hand)


CASES = [found for name, load in INPUTS.items() for found in on_input(name, load)]
CASES += [*with_refits(5_000), *with_refits(50_000)]
CASES += [
    Case(
        "markers, mouse_bladder",
        partial(cells, "mouse_bladder"),
        {"graphclust": markers, "scanpy": rank_genes_groups},
        lambda _, value: f"highest score {value:.3f}",
        {"scanpy": 2},
    )
]
