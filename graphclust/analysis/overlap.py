"""Scores for clusters that overlap, or that live in subspaces."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model import Clustering, Members
from graphclust.runtime.arrays import Floats, Ints


class OverlapF1(NamedTuple):
    """Mean best-match F1, from 0 to 1. The cell scores are NaN unless all clusters have features.

    Attributes
    ----------
    rows_of_truth, cells_of_truth : float
        Averaged over the true clusters: low if some were missed.
    rows_of_found, cells_of_found : float
        Averaged over the found clusters: low if some are spurious.
    """

    rows_of_truth: float
    rows_of_found: float
    cells_of_truth: float
    cells_of_found: float

    def __repr__(self) -> str:
        scores = (f"{name}={round(score, 3)}" for name, score in self._asdict().items())
        return f"OverlapF1({', '.join(scores)})"


def overlap_f1(found: Any, truth: Any) -> OverlapF1:
    """Match each cluster with its best counterpart by F1, in both directions.

    F1 is taken on rows, and on (row, column) cells, which also exposes wrong subspaces.

    Parameters
    ----------
    found, truth
        Each is a `Clustering`, a fitted estimator, one label per row (negative for noise), or a
        list of clusters. A cluster is a collection of row indices, a pair ``(rows, features)``, or
        an object with ``members`` and ``features``, as from `datasets.make_subspaces`.

    Examples
    --------
    >>> overlap_f1([([0, 1], [0])], [([0, 1], [0, 1, 2]), ([2, 3], [1])])
    OverlapF1(rows_of_truth=0.5, rows_of_found=1.0, cells_of_truth=0.25, cells_of_found=0.5)
    """
    (rows, features), (true_rows, true_features) = _parts(found, "found"), _parts(truth, "truth")
    shared, sizes, true_sizes = _overlaps(rows, true_rows)
    on_rows, on_cells = _best_matches(shared, sizes, true_sizes), (np.nan, np.nan)
    if features is not None and true_features is not None:
        shared_columns, widths, true_widths = _overlaps(features, true_features)
        on_cells = _best_matches(shared * shared_columns, sizes * widths, true_sizes * true_widths)
    return OverlapF1(*on_rows, *on_cells)


def _parts(clusters: Any, name: str) -> tuple[list[Ints], list[Ints] | None]:
    """Return the rows of each cluster, and its features if all have them."""
    clusters = getattr(clusters, "clustering_", clusters)
    if not isinstance(clusters, Clustering | Iterable):
        raise TypeError(
            f"{name} must be a Clustering, a fitted estimator, labels or a list of clusters, "
            f"got {type(clusters).__name__}."
        )
    clusters = list(clusters.clusters if isinstance(clusters, Clustering) else clusters)
    if clusters and np.isscalar(clusters[0]):
        classes, labels = np.unique(clusters, return_inverse=True)
        groups = zip(classes, Members.from_labels(labels, len(classes)), strict=True)
        return [rows for label, rows in groups if isinstance(label, str) or label >= 0], None
    pairs = [_rows_and_features(cluster) for cluster in clusters]
    rows = [_indices(members, name) for members, _ in pairs]
    if any(features is None for _, features in pairs):
        return rows, None
    return rows, [_indices(features, name) for _, features in pairs]


def _rows_and_features(cluster: Any) -> tuple[Any, Any]:
    if hasattr(cluster, "members"):
        return cluster.members, getattr(cluster, "features", None)
    if isinstance(cluster, tuple | list) and len(cluster) == 2 and not np.isscalar(cluster[0]):
        return cluster[0], cluster[1]
    return cluster, None


def _indices(values: Any, name: str) -> Ints:
    indices = np.asarray(values if isinstance(values, np.ndarray) else list(values))
    if indices.size and (indices.dtype.kind not in "iu" or indices.min() < 0):
        raise ValueError(
            f"The rows and features of a cluster in {name} must be indices from 0, got "
            f"{indices[:3].tolist()}. For a mask, pass np.flatnonzero(mask)."
        )
    return np.unique(indices).astype(np.int64)


def _overlaps(left: list[Ints], right: list[Ints]) -> tuple[sparse.coo_array, Ints, Ints]:
    """Return the size of each intersection, and those of the sets on each side."""
    n_items = 1 + max((int(items.max(initial=0)) for items in left + right), default=0)
    ours, theirs = Members.from_sets(left, n_items), Members.from_sets(right, n_items)
    return (ours.to_scipy() @ theirs.to_scipy().T).astype(np.float64), ours.sizes, theirs.sizes


def _best_matches(
    shared: Any, sizes: Floats | Ints, true_sizes: Floats | Ints
) -> tuple[float, float]:
    if not len(sizes) or not len(true_sizes):
        score = float(len(sizes) == len(true_sizes))
        return score, score
    f1 = sparse.coo_array(shared)
    f1.data = 2 * f1.data / (sizes[f1.row] + true_sizes[f1.col])
    return float(f1.max(axis=0).toarray().mean()), float(f1.max(axis=1).toarray().mean())
