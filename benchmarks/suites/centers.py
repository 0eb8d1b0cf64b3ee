"""Methods with centers, and the preparation of columns."""

from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import Case
from benchmarks.scores import ari_score


def ours(rows, method="KMeans", n_clusters=10, **options):
    import graphclust as gcl

    return getattr(gcl, method)(n_clusters, **options).fit(rows.X).labels_


def scikit_learn(rows, method="KMeans", n_init=10):
    from sklearn import cluster

    return getattr(cluster, method)(10, n_init=n_init, random_state=0).fit(rows.X).labels_


def fasterpam(rows):
    import kmedoids
    from sklearn.metrics import pairwise_distances

    return kmedoids.fasterpam(pairwise_distances(rows.X), 10, random_state=0).labels.astype(int)


def cost_score(rows, labels):
    parts = (rows.X[labels == label] for label in range(labels.max() + 1))
    cost = sum(len(part) * part.var(axis=0, dtype=float).sum() for part in parts)
    return f"cost {cost:.5g}, {ari_score(rows, labels)}"


def means(name, load, n_init, target):
    contenders = {
        "graphclust": partial(ours, n_init=n_init),
        "scikit-learn": partial(scikit_learn, n_init=n_init),
    }
    name = f"KMeans, n_init={n_init}, {name}"
    return Case(name, load, contenders, cost_score, {"scikit-learn": target})


def planted(n_rows):
    rng = np.random.default_rng(0)
    X, truth = rng.random((n_rows, 40)), rng.integers(10, size=n_rows)
    for label in range(10):
        cell = np.ix_(truth == label, rng.choice(40, 8, replace=False))
        X[cell] = rng.normal(rng.random(8), 0.03, X[cell].shape)
    return data.Labelled(X, truth)


def our_step(rows, name, *arguments):
    import graphclust as gcl

    return getattr(gcl, name)(rows.X, *arguments).data


def scaler(rows, name):
    from sklearn import preprocessing

    return getattr(preprocessing, name)().fit_transform(rows.X)


def pca(rows, n_components):
    from sklearn.decomposition import PCA

    return PCA(n_components, random_state=0).fit_transform(rows.X)


def pandas_filter(rows):
    import pandas as pd

    repeats = np.triu(pd.DataFrame(rows.X).corr().abs() >= 0.95, 1)
    return rows.X[:, ~repeats.any(axis=0)]


def step(name, load, arguments, peer_name, peer):
    contenders = {"graphclust": lambda rows: our_step(rows, *arguments), peer_name: peer}
    return Case(f"{' '.join(map(str, arguments))}, {name}", load, contenders)


def by_size(n_rows):
    name, load = f"{n_rows} x 64", partial(data.manifold_blobs, n_rows, 64, 30)
    bisecting = partial(scikit_learn, method="BisectingKMeans")
    variants = {
        "bisecting": {"scikit-learn": bisecting},
        "median": {},
        "spherical": {},
        "medoid": {"FasterPAM": fasterpam} if n_rows < 20_000 else {},
    }
    return [
        means(name, load, 10, 1 / 1.25),
        *(
            Case(
                f"{v}, {name}", load, {"graphclust": partial(ours, variant=v), **peers}, cost_score
            )
            for v, peers in variants.items()
        ),
        Case(f"PDDP, {name}", load, {"graphclust": partial(ours, method="PDDP")}, cost_score),
        Case(
            f"PROCLUS, {n_rows} x 40",
            partial(planted, n_rows),
            {"graphclust": partial(ours, method="PROCLUS", subspace_size=8)},
            ari_score,
        ),
        step(name, load, ["scale"], "scikit-learn", partial(scaler, name="StandardScaler")),
        step(name, load, ["scale", "robust"], "scikit-learn", partial(scaler, name="RobustScaler")),
        step(name, load, ["drop_redundant"], "pandas", pandas_filter),
        step(name, load, ["reduce_dimension", 10], "scikit-learn", partial(pca, n_components=10)),
    ]


la1 = partial(data.documents, "la1")
pca_50 = partial(pca, n_components=50)

CASES = [
    means("Fashion-MNIST", data.fashion, 1, 1 / 1.25),
    means("Fashion-MNIST", data.fashion, 10, 1 / 1.25),
    Case("spherical, la1", la1, {"graphclust": ours, "scikit-learn": scikit_learn}, ari_score),
    Case("PDDP, la1", la1, {"graphclust": partial(ours, method="PDDP")}, ari_score),
    step("Fashion-MNIST", data.fashion, ["reduce_dimension", 50], "scikit-learn", pca_50),
    step("la1", la1, ["reduce_dimension", 50], "scikit-learn", pca_50),
    *by_size(500),
    *by_size(10_000),
    *by_size(100_000),
]
