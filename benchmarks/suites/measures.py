"""Exact search under every measure but Euclidean and cosine, complete graphs, and the gate."""

import time
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.case import Case, Timed

PEER = "scikit-learn, scaled from part of the queries"


def ours(X, k=15, **options):
    import graphclust as gcl

    return gcl.knn_graph(X, k, exact=True, **options).weights.reshape(-1, k)


def scikit_learn(X, k=15, n_queries=1024, **options):
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=k + 1, n_jobs=-1, **options)
    times = [time.perf_counter()]
    index.fit(X)
    for queries in X[:2], X[:2], X[: n_queries + 2]:  # what any call costs must not be scaled up
        times.append(time.perf_counter())
        distances = index.kneighbors(queries)[0][:, 1:]
    fitting, _, any_call, searching = np.diff([*times, time.perf_counter()])
    per_query = (searching - any_call) / (len(distances) - 2)
    return Timed(fitting + any_call + per_query * X.shape[0], distances)


def last_distance(_, distances):
    return f"k-th distance {distances[:32, -1].mean():.6g}"


def search(name, load, metric, peer_options=None):
    contenders = {
        "graphclust": partial(ours, metric=metric),
        PEER: partial(scikit_learn, **(peer_options or {"metric": metric})),
    }
    return Case(name, load, contenders, last_distance, {PEER: 2})


def amounts(n_rows=20_000, n_columns=50):
    return np.abs(data.manifold_blobs(n_rows, n_columns, 10).X, dtype=np.float64)


def fingerprints(n_rows, n_bits=48):
    """Families of 2,048-bit rows with about ``n_bits`` set, a few of which most rows share."""
    rng = np.random.default_rng(0)
    shares = rng.permutation(np.arange(1, 2049) ** -0.7)
    families = rng.choice(2048, (n_rows // 50, 2 * n_bits // 3), p=shares / shares.sum())
    own = rng.choice(2048, (n_rows, n_bits // 2), p=shares / shares.sum())
    X, rows = np.zeros((n_rows, 2048), dtype=bool), np.arange(n_rows)[:, None]
    X[rows, families[rng.integers(len(families), size=n_rows)]] = X[rows, own] = True
    return X


def tanimoto(n_rows, n_bits, form):
    convert, metric = {
        "dense": (np.asarray, "jaccard"),
        "sparse": (sparse.csr_array, "jaccard"),
        "packed": (partial(np.packbits, axis=1), "packed_jaccard"),
    }[form]

    def load():
        X = fingerprints(n_rows, n_bits)
        return X, convert(X)

    contenders = {
        "graphclust": lambda both: ours(both[1], 20, metric=metric),
        PEER: lambda both: scikit_learn(both[0], 20, n_queries=32, metric="jaccard"),
    }
    name = f"Tanimoto {n_rows} x 2048, {n_bits} draws, {form}"
    return Case(name, load, contenders, last_distance, {PEER: 10})


def mixed_frame(n_rows):
    import pandas as pd

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(amounts(n_rows, 20))
    frame[list(range(10))] = frame[list(range(10))].round().clip(0, 4).astype(str)
    return frame.mask(rng.random(frame.shape) < 0.05)


def all_pairs(X, metric):
    import graphclust as gcl

    return gcl.proximity_graph(X, metric=metric).weights


def pairwise_distances(X, metric):
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(X, metric=metric, n_jobs=-1)


def gate(X):
    import graphclust as gcl

    return gcl.as_source(X)


def check_array(X):
    from sklearn.utils import check_array

    return check_array(X, accept_sparse="csr", order="C")


def wide_frame():
    import pandas as pd

    return pd.DataFrame(amounts(200_000, 100))


CASES = [
    *(
        search(f"{metric} 20000 x 50", amounts, metric)
        for metric in ("cityblock", "chebyshev", "canberra", "braycurtis", "correlation")
    ),
    search("l3 20000 x 50", amounts, "l3", {"p": 3, "n_queries": 64}),
    search("l1.5 20000 x 50", amounts, "l1.5", {"p": 1.5, "n_queries": 64}),
    search("hamming 20000 x 50", lambda: amounts().round(), "hamming"),
    search("jaccard 20000 x 50", lambda: amounts() > 1, "jaccard"),
    *(
        search(
            f"cityblock {n} x {d}",
            partial(amounts, n, d),
            "cityblock",
            {"p": 1, "n_queries": 30_000 // d},
        )
        for n, d in (
            (2_000, 50),
            (20_000, 3),
            (200_000, 3),
            (5_000, 10),
            (50_000, 10),
            (5_000, 784),
        )
    ),
    search("cityblock, sparse counts of la1", lambda: data.counts("la1").X, "cityblock"),
    *(
        Case(
            f"gower {n} x 20",
            partial(mixed_frame, n),
            {"graphclust": partial(ours, metric="gower")},
        )
        for n in (2_000, 20_000)
    ),
    *(tanimoto(100_000, 48, form) for form in ("dense", "packed", "sparse")),
    *(tanimoto(n, 600, "packed") for n in (10_000, 100_000)),
    tanimoto(10_000, 48, "packed"),
    *(
        Case(
            f"all pairs, {metric} 5000 x 50",
            partial(amounts, 5_000),
            {
                "graphclust": partial(all_pairs, metric=metric),
                "scikit-learn": partial(pairwise_distances, metric=metric),
            },
        )
        for metric in ("euclidean", "cosine", "correlation", "cityblock", "canberra")
    ),
    Case(
        "all pairs, jaccard 1000 x 2048",
        partial(fingerprints, 1_000),
        {
            "graphclust": partial(all_pairs, metric="jaccard"),
            "scikit-learn": partial(pairwise_distances, metric="jaccard"),
        },
    ),
    *(
        Case(f"gate, {name}", load, {"graphclust": gate, "scikit-learn": check_array})
        for name, load in (("Fashion-MNIST", lambda: data.fashion().X), ("frame", wide_frame))
    ),
]
