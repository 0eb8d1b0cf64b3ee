"""Small results that together hold every type that a saved file can, and new rows for each.

``python -m tests.io.saved.cases tests/io/saved/NAME.tar.xz`` saves them all, with what they give.
Add such an archive when a release can save something new, and never replace an old one. Old
archives are checked with these very rows, so add cases and do not change them.
"""

import io
import json
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

import anndata
import dask.array
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import graphclust as gcl
from graphclust.methods.cluster.sharded import sharded_hierarchy
from graphclust.prepare.remote import as_searchable

N, N_FITTED = 132, 120
RANDOM = np.random.RandomState(0)  # whose stream NumPy never changes
TRUTH = np.arange(N) % 3
POINTS = (20 + 12 * ((TRUTH[:, None] + np.arange(5)) % 3) + RANDOM.normal(size=(N, 5))).round(2)
WIDE = np.tile(POINTS, 4) + RANDOM.normal(size=(N, 20)).round(2)
SETS = RANDOM.rand(N, 24) < np.where(np.arange(24) // 8 == TRUTH[:, None], 0.8, 0.02)
BASKETS = [[f"item {item}" for item in np.flatnonzero(row)] for row in SETS]
TEXTS = [" ".join(f"word{item}" for item in np.flatnonzero(row)) for row in SETS]
COUNTS = sparse.csr_array(SETS * RANDOM.randint(1, 4, SETS.shape))
FRAME = pd.DataFrame(
    {
        "income": np.where(np.arange(N) % 17 == 0, np.nan, np.exp(POINTS[:, 0] / 6)),
        "age": POINTS[:, 1],
        "region": np.array(["north", "süd", "東"])[TRUTH],
        "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(POINTS[:, 2].round(), "D"),
        "note": [f"{text} and more words" for text in TEXTS],
    },
    index=[f"customer {row}" for row in range(N)],
)


def fit(estimator):
    return lambda X: estimator.fit(X).clustering_


def measured(metric):
    return lambda X: gcl.leiden(gcl.knn_graph(X, 8, metric=metric), resolution=0.3)


def edited(X):
    result = gcl.KMeans(4).fit(X).clustering_.with_about(FRAME[:N_FITTED])
    return result.merge([1, 3], name="merged").split(0, 2).drop_outliers(0.1)


def prepared_by_hand(X):
    source = gcl.reduce_dimension(gcl.scale(gcl.drop_redundant(X)), 3)
    return gcl.agglomerate(gcl.knn_graph(source, 8), "average").cut(3)


def of_long_baskets(X):
    lines = [(order, item) for order, basket in enumerate(X) for item in basket]
    frame = pd.DataFrame(lines, columns=["order", "item"])
    return gcl.HypergraphClustering().fit(gcl.as_baskets(frame)).clustering_


def of_network(_):
    return gcl.cluster(nx.karate_club_graph(), 2).rename(["Mr. Hi", "Officer"])


def guided(X):
    known = np.where(np.arange(N_FITTED) < 9, np.array(["a", "b", "c"])[TRUTH[:N_FITTED]], None)
    return gcl.cluster(X, known=known, must_link=[(9, 12)], batches=np.arange(N_FITTED) // 60)


def through_graphml(X):
    with tempfile.TemporaryDirectory() as folder:
        gcl.write_graphml(gcl.cluster(POINTS), Path(folder, "result.graphml"))
        return gcl.read_graphml(Path(folder, "result.graphml"))


def of_anndata(X):
    cells = anndata.AnnData(COUNTS[:N_FITTED].astype(float), obsm={"X_pca": X})
    return gcl.cluster(cells).drop_outliers(0.05)


def of_shards(X):
    """Take the path of `cluster` for large Dask arrays."""
    source = as_searchable(dask.array.from_array(X, chunks=(40, -1)))
    return sharded_hierarchy(source, 5, None, 1, 0).cut(3)


METRICS = "sqeuclidean l3 cosine correlation abs_correlation canberra mean_canberra braycurtis"
CASES = {
    "cluster of numbers": (lambda X: gcl.cluster(X, about=SETS[:N_FITTED].reshape(-1, 4, 6)), WIDE),
    "cluster of a table": (gcl.cluster, FRAME),
    "cluster of texts": (lambda X: gcl.cluster(X).rename({0: "sport"}), TEXTS),
    "cluster of a text column": (gcl.cluster, FRAME[["note"]].assign(year=2020)),
    "cluster of counts": (lambda X: gcl.cluster(X, weighting="tfidf", about=X), COUNTS),
    "cluster of a network": (of_network, None),
    "read from GraphML": (through_graphml, None),
    "guided": (guided, POINTS),
    "cluster of cells": (of_anndata, WIDE),
    "cluster of shards": (of_shards, POINTS),
    "edited": (edited, POINTS),
    "prepared by hand": (prepared_by_hand, POINTS),
    "reduced texts": (lambda X: gcl.cluster(gcl.reduce_dimension(X, 4), 3), TEXTS),
    "gower": (measured("gower"), FRAME[["income", "age", "region", "since"]]),
    "hamming": (measured("hamming"), SETS),
    "packed_jaccard": (measured("packed_jaccard"), np.packbits(SETS, axis=1)),
    "haversine": (measured("haversine"), POINTS[:, :2]),
    **{metric: (measured(metric), POINTS) for metric in METRICS.split()},
    "DBSCAN": (fit(gcl.DBSCAN(2.5)), POINTS),
    "JarvisPatrick": (fit(gcl.JarvisPatrick()), POINTS),
    "ROCK": (fit(gcl.ROCK(3)), 1.0 * SETS),
    "medoids": (fit(gcl.KMeans(3, variant="medoid")), POINTS),
    "PDDP": (fit(gcl.PDDP(3)), POINTS),
    "PROCLUS": (fit(gcl.PROCLUS(3)), POINTS),
    "GridClustering": (fit(gcl.GridClustering()), POINTS[:, :2]),
    "MAFIA": (fit(gcl.MAFIA()), POINTS),
    "baskets": (of_long_baskets, BASKETS),
}


def made(name):
    make, X = CASES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gcl.DegenerateClusteringWarning)
        return make(None if X is None else X[:N_FITTED])


def outcome(name, result):
    """Return what a user can see of a result, as plain values."""
    X = CASES[name][1]
    return {
        "labels": result.labels.tolist(),
        "names": list(result.names),
        "edits": list(result.edits),
        "about": repr(result.about),
        "n_edges": result.graph.n_edges,
        "predicted": None if X is None else result.predict(X[N_FITTED - 6 :]).tolist(),
    }


def write_archive(path):
    results = {name: made(name) for name in CASES}
    outcomes = {name: outcome(name, result) for name, result in results.items()}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path, "x:xz") as archive:
        Path(folder, "outcomes.json").write_text(json.dumps(outcomes))
        for name, result in results.items():
            gcl.save(result, Path(folder, f"{name}.gcl"))
        for file in sorted(Path(folder).iterdir()):
            entry = tarfile.TarInfo(file.name)
            entry.size = file.stat().st_size
            archive.addfile(entry, io.BytesIO(file.read_bytes()))


if __name__ == "__main__":
    write_archive(sys.argv[1])
