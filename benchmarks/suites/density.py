"""Shared-neighbor and density methods.

``python -m benchmarks.suites.density`` compares their clusters with those of R's dbscan package.
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.case import Case, Timed
from benchmarks.scores import ari, ari_score

R_SCRIPT = """
suppressMessages(library(dbscan))
x <- matrix(readBin("x.bin", "double", {size}), ncol = {n_columns}, byrow = TRUE)
seconds <- system.time(result <- {call})[["elapsed"]]
cat(seconds, as.integer(result$cluster))
"""
JARVIS_PATRICK = {"n_neighbors": 20, "min_shared": 11, "min_cluster_size": 1}
SNN_DENSITY = {"n_neighbors": 20, "eps": 8, "min_samples": 10}
R_JARVIS_PATRICK = "jpclust(x, k = 20, kt = 10)"  # R counts one shared neighbor fewer
R_SNN_DENSITY = "sNNclust(x, k = 20, eps = 7, minPts = 10)"


def ours(name, case, **options):
    import graphclust as gcl

    return getattr(gcl, name)(**options).fit_predict(case.X)


def scikit_learn(name, case, **options):
    from sklearn import cluster

    return getattr(cluster, name)(**options).fit_predict(case.X)


def mean_shift(case, n_seeds=200):
    """Time the climb from some rows and scale it to all. Choosing the bandwidth is not counted."""
    from sklearn.cluster import MeanShift, estimate_bandwidth

    bandwidth = estimate_bandwidth(case.X, n_samples=500, random_state=0)
    start = time.perf_counter()
    labels = MeanShift(bandwidth=bandwidth, seeds=case.X[:n_seeds]).fit_predict(case.X)
    return Timed((time.perf_counter() - start) * len(case.X) / n_seeds, labels)


def in_r(call, case):
    script = R_SCRIPT.format(size=case.X.size, n_columns=case.X.shape[1], call=call)
    with tempfile.TemporaryDirectory() as folder:
        case.X.astype(np.float64).tofile(Path(folder, "x.bin"))
        printed = subprocess.check_output(["Rscript", "-"], input=script, cwd=folder, text=True)
    seconds, *labels = printed.split()
    return Timed(float(seconds), np.array(labels, dtype=int) - 1)


def mushroom():
    lines = (data.DATA / "baskets" / "mushroom.dat").read_text().splitlines()
    rows = [line.split() for line in lines]
    return data.Labelled([row[1:] for row in rows], np.array([int(row[0]) - 1 for row in rows]))


def records(n_rows, n_kinds=20, n_columns=20, n_values=8):
    """One-hot categorical rows: copies of a few kinds, with a fifth of the values random."""
    from sklearn.preprocessing import OneHotEncoder

    rng = np.random.default_rng(0)
    truth, shape = rng.integers(n_kinds, size=n_rows), (n_rows, n_columns)
    kinds = rng.integers(n_values, size=(n_kinds, n_columns))
    values = np.where(rng.random(shape) < 0.2, rng.integers(n_values, size=shape), kinds[truth])
    return data.Labelled(OneHotEncoder().fit_transform(values), truth)


def blobs(n_rows, n_columns):
    return partial(data.manifold_blobs, n_rows, n_columns, 10)


def versus(name, load, method, options, peer, run_peer, target):
    contenders = {"graphclust": partial(ours, method, **options), peer: run_peer}
    return Case(name, load, contenders, ari_score, {peer: target})


def shared_neighbors(name, load):
    return [
        versus(f"{method}, {name}", load, method, options, "R dbscan", partial(in_r, call), 10)
        for method, options, call in (
            ("JarvisPatrick", JARVIS_PATRICK, R_JARVIS_PATRICK),
            ("SNNDensity", SNN_DENSITY, R_SNN_DENSITY),
        )
    ]


def dbscan(name, load, eps):
    options = {"eps": eps, "min_samples": 5}
    peer = partial(scikit_learn, "DBSCAN", **options, n_jobs=-1)
    return versus(f"DBSCAN, {name}", load, "DBSCAN", options, "scikit-learn", peer, 2)


def places(n_rows, n_towns=2000):
    """Latitudes and longitudes: towns some 15 km wide, and a tenth of the rows anywhere."""
    rng = np.random.default_rng(0)
    anywhere = rng.uniform([-55, -179], [65, 179], (n_rows, 2))
    truth = np.where(rng.random(n_rows) < 0.1, -1, rng.integers(n_towns, size=n_rows))
    in_towns = anywhere[truth] + 0.15 * rng.normal(size=(n_rows, 2))
    return data.Labelled(np.where(truth[:, None] < 0, anywhere, in_towns), truth)


def dbscan_of_places(n_rows, kilometres=5):
    options = {"min_samples": 10, "metric": "haversine"}

    def peer(case):
        radians = case._replace(X=np.radians(case.X))
        return scikit_learn("DBSCAN", radians, eps=kilometres / 6371.0088, **options, n_jobs=-1)

    name, load = f"DBSCAN, {n_rows} places", partial(places, n_rows)
    return versus(name, load, "DBSCAN", {"eps": kilometres, **options}, "scikit-learn", peer, 2)


def denclue(n_rows):
    peer = partial(scikit_learn, "MeanShift", bandwidth=2.0, bin_seeding=True)
    options = {"sigma": 1.0, "shape": "centered"}  # the flat kernel of radius 2 has this spread
    load, name = blobs(n_rows, 2), f"DENCLUE, {n_rows} x 2"
    return versus(name, load, "DENCLUE", options, "MeanShift, binned seeds", peer, 2)


def beside_cluster(method, name, load, **options):
    peer = partial(ours, "GraphClustering")
    return versus(f"{method}, {name}", load, method, options, "cluster", peer, 0.1)


def alone(name, load, run):
    return Case(name, load, {"graphclust": run})


def fitted_with_new_rows(n_rows):
    import graphclust as gcl

    X = data.manifold_blobs(n_rows + n_rows // 100, 50, 10).X
    return gcl.SNNDensity().fit(X[:n_rows]), X[n_rows:]


def assign_noise(case):
    import graphclust as gcl

    return gcl.assign_noise(case[0].clustering_)


def merge_small(case):
    import graphclust as gcl

    return gcl.merge_small(case[0].clustering_, 50)


CASES = [
    *shared_neighbors("20000 of F50", partial(data.fashion_50, 20_000)),
    *shared_neighbors("2000 x 30", blobs(2000, 30)),
    *shared_neighbors("200000 x 2", blobs(200_000, 2)),
    dbscan("30000 of F50", partial(data.fashion_50, 30_000), 700),
    dbscan("3000 x 20", blobs(3000, 20), 3.0),
    dbscan("30000 x 20", blobs(30_000, 20), 3.0),
    dbscan("20000 x 2", blobs(20_000, 2), 0.1),
    dbscan("200000 x 2", blobs(200_000, 2), 0.1),
    dbscan_of_places(1_000_000),
    alone("DBSCAN, 50000 x 2 within eps", blobs(50_000, 2), partial(ours, "DBSCAN", eps=1e3)),
    alone("DBSCAN, 50000 x 50 within eps", blobs(50_000, 50), partial(ours, "DBSCAN", eps=1e3)),
    versus(
        "DENCLUE, defaults, 20000 x 2", blobs(20_000, 2), "DENCLUE", {},
        "MeanShift, scaled from 200 seeds", mean_shift, 10,
    ),
    denclue(20_000),
    denclue(200_000),
    *(beside_cluster("DENCLUE", f"{n} x 30", blobs(n, 30)) for n in (3000, 30_000)),
    *(beside_cluster("MutualNeighbors", f"{n} x 30", blobs(n, 30)) for n in (10_000, 100_000)),
    *(
        beside_cluster("Chameleon", f"{n} x {d}", blobs(n, d), n_clusters=10)
        for n, d in ((10_000, 2), (100_000, 2), (100_000, 50))
    ),
    beside_cluster("ROCK", "10000 records", partial(records, 10_000), n_clusters=20),
    beside_cluster("ROCK", "100000 records", partial(records, 100_000), n_clusters=20),
    alone("ROCK, mushroom", mushroom, partial(ours, "ROCK", n_clusters=20)),
    *(
        alone(f"{name}, {n} x 50", partial(fitted_with_new_rows, n), run)
        for n in (10_000, 100_000)
        for name, run in {
            "predict 1% new rows": lambda case: case[0].predict(case[1]),
            "assign_noise": assign_noise,
            "merge_small": merge_small,
        }.items()
    ),
]  # fmt: skip


def compare_with_r(name, case):
    """Print whether exact search gives R's components, and its cores, their clusters and noise."""
    import graphclust as gcl

    components = ours("JarvisPatrick", case, **JARVIS_PATRICK, exact=True)
    fitted = gcl.SNNDensity(**SNN_DENSITY, exact=True).fit(case.X)
    labels, cores = fitted.labels_, fitted.core_sample_indices_
    theirs = in_r(R_SNN_DENSITY, case).output
    their_cores = in_r(R_SNN_DENSITY[:-1] + ", borderPoints = FALSE)", case).output >= 0
    checks = (
        ari(in_r(R_JARVIS_PATRICK, case).output, components) == 1,
        np.array_equal(np.flatnonzero(their_cores), cores),
        ari(theirs[cores], labels[cores]) == 1,
        np.array_equal(theirs < 0, labels < 0),
    )
    print(f"| {name} |", *(f"{'same' if check else 'DIFFERENT'} |" for check in checks))


if __name__ == "__main__":
    print("| Data | jpclust | sNNclust cores | Their clusters | Noise |\n|---|---|---|---|---|")
    compare_with_r("5000 of F50", data.fashion_50(5000))
    compare_with_r("2000 x 30", blobs(2000, 30)())
    compare_with_r("pbmc", data.dense("pbmc"))
