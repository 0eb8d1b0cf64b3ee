"""Scores that do not depend on graphclust."""

from typing import Any

import numpy as np

from benchmarks.data import Labelled


def ari(truth: np.ndarray, labels: np.ndarray) -> float:
    """Adjusted Rand index without true noise; a row called noise is a cluster of its own."""
    from sklearn.metrics import adjusted_rand_score

    labels = np.asarray(labels)
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    return float(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]))


def ari_score(data: Labelled, labels: np.ndarray) -> str:
    return f"ARI {ari(data.truth, labels):.3f}, {np.max(labels) + 1} clusters"


def recall_score(X: Any, neighbors: np.ndarray, metric: str = "euclidean") -> str:
    """The share of listed neighbors that are as near as the true k-th, on 500 random rows."""
    from sklearn.metrics import pairwise_distances

    n_rows, k = neighbors.shape
    rows = np.random.default_rng(0).choice(n_rows, min(500, n_rows), replace=False)
    found = []
    for part in np.array_split(rows, 10):
        distances = pairwise_distances(X[part], X, metric=metric)
        distances[np.arange(len(part)), part] = np.inf
        kth = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        found.append(np.take_along_axis(distances, neighbors[part], axis=1) <= kth * (1 + 1e-6))
    return f"recall {np.concatenate(found).mean():.3f}"
