"""The peers of the quality table. Each runs in a process of its own, which may be another Python.

`python -m benchmarks.quality_peers PEER FILE...` saves the peer's labels beside each input file.
"""

import sys
import warnings
from pathlib import Path

import numpy as np

NOT_INSTALLED = 3  # the exit code


def scanpy(X, _):
    import scanpy as sc

    cells = sc.AnnData(X.astype(np.float32))
    sc.pp.neighbors(cells, use_rep="X")
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    return cells.obs["leiden"].cat.codes.to_numpy()


def hdbscan(X, _):
    from sklearn.cluster import HDBSCAN

    return HDBSCAN(min_cluster_size=int(np.clip(len(X) // 100, 5, 50))).fit_predict(X)


def evoc(X, _):
    from evoc import EVoC

    return EVoC(random_state=0).fit_predict(X.astype(np.float32))


def k_means(X, n_clusters):
    from sklearn.cluster import KMeans

    return KMeans(n_clusters, n_init=10, random_state=0).fit_predict(X)


def ward(X, n_clusters):
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(n_clusters).fit_predict(X)


def genie(X, n_clusters):
    from genieclust import Genie

    return Genie(n_clusters=n_clusters).fit_predict(X)


def spectral(X, n_clusters):
    from sklearn.cluster import SpectralClustering

    options = {"affinity": "nearest_neighbors", "random_state": 0}
    return SpectralClustering(n_clusters, **options).fit_predict(X)


NOT_TOLD = {"scanpy": scanpy, "HDBSCAN": hdbscan, "EVoC": evoc}
TOLD = {"k-means": k_means, "Ward": ward, "Genie": genie, "Spectral": spectral}
PEERS = NOT_TOLD | TOLD


def labels_path(problem: Path, peer: str) -> Path:
    return problem.with_suffix(f".{peer}.npy")


def main(peer: str, *files: str) -> None:
    warnings.simplefilter("ignore")
    for path in map(Path, files):
        with np.load(path) as problem:
            try:
                labels = PEERS[peer](problem["X"], int(problem["n_clusters"]))
            except ModuleNotFoundError:
                sys.exit(NOT_INSTALLED)
        np.save(labels_path(path, peer), labels)


if __name__ == "__main__":
    main(*sys.argv[1:])
