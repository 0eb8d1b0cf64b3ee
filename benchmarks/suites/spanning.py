"""Exact minimum spanning trees."""

from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import Case


def ours(X, **options):
    import graphclust as gcl

    return gcl.mst_graph(X, **options).weights.sum() / 2


def quitefastmst(X):
    from quitefastmst import mst_euclid

    return mst_euclid(X)[0].sum(dtype=np.float64)


def fastcluster(X, metric):
    from fastcluster import linkage_vector

    return linkage_vector(X, "single", metric)[:, 2].sum()


def length(_, total):
    return f"length {total:.7g}"


def euclidean(name, load, target=2):
    contenders = {"graphclust": ours, "quitefastmst": quitefastmst}
    return Case(name, load, contenders, length, {"quitefastmst": target})


def blobs(n_rows, n_columns):
    return data.manifold_blobs(n_rows, n_columns, 30).X


def under(metric, n_rows):
    return Case(
        f"{metric}, {n_rows} x 20",
        lambda: np.abs(blobs(n_rows, 20)),
        {
            "graphclust": partial(ours, metric=metric),
            "fastcluster": partial(fastcluster, metric=metric),
        },
        length,
        {"fastcluster": 2},
    )


CASES = [
    euclidean("Fashion-MNIST 10000 x 784", lambda: data.fashion(("t10k",)).X, 10),
    euclidean("Fashion-MNIST 30000 x 50", lambda: data.fashion_50(30_000).X, 4),
    euclidean(
        "Gaussian 1000000 x 2", lambda: np.random.default_rng(0).normal(size=(10**6, 2)), 0.5
    ),
    *(euclidean(f"blobs {n} x 3", partial(blobs, n, 3), 0.5) for n in (20_000, 200_000)),
    *(euclidean(f"blobs {n} x 10", partial(blobs, n, 10)) for n in (10_000, 100_000)),
    *(euclidean(f"blobs {n} x 100", partial(blobs, n, 100)) for n in (2_000, 20_000)),
    *(under(metric, n) for metric in ("cityblock", "cosine") for n in (2_000, 20_000)),
]
