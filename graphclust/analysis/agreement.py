"""How well two labelings of the same rows agree. All scores come from one table of counts."""

import numpy as np
from scipy import sparse

from graphclust.model import NOISE
from graphclust.runtime.arrays import Floats, Ints


def contingency(labels: Ints, others: Ints) -> sparse.coo_array:
    """Count the rows with each pair of labels, leaving out those that either side calls noise."""
    shape = int(labels.max(initial=NOISE)) + 2, int(others.max(initial=NOISE)) + 2
    if shape[0] * shape[1] <= len(labels):
        cells = (labels.astype(np.int64) + 1) * shape[1] + others + 1
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        return sparse.coo_array(counts[1:, 1:].astype(np.float64))
    counts = sparse.csr_array((np.ones(len(labels)), (labels + 1, others + 1)), shape)
    return counts[1:, 1:].tocoo()


def adjusted_rand(labels: Ints, others: Ints) -> float:
    """Return the adjusted Rand index, where each noise row is a cluster of its own."""
    both = _n_pairs(contingency(labels, others).data)
    first, second = (_n_pairs(np.bincount(side + 1)[1:]) for side in (labels, others))
    if first == second == both:
        return 1.0
    expected = first * second / _n_pairs(np.array([len(labels)]))
    return (both - expected) / ((first + second) / 2 - expected)


def best_jaccards(labels: Ints, others: Ints, n_clusters: int) -> Floats:
    """Return each cluster's Jaccard similarity to its best match, or NaN if it has no rows."""
    table, sizes = (
        contingency(labels, others),
        np.bincount(labels + 1, minlength=n_clusters + 1)[1:],
    )
    unions = sizes[table.row] + np.bincount(others + 1)[1:][table.col] - table.data
    best = np.zeros(n_clusters)
    np.maximum.at(best, table.row, table.data / unions)
    return np.where(sizes > 0, best, np.nan)


def scores_against(labels: Ints, truth: Ints) -> dict[str, float]:
    """Score labels against true classes, as `evaluate` documents."""
    is_known = truth != NOISE
    table = contingency(labels, truth)
    scores = dict.fromkeys(("ari", "nmi", "purity", "entropy"), np.nan)
    if is_known.any():
        scores["ari"] = adjusted_rand(labels[is_known], truth[is_known])
    if table.nnz:
        of_clusters, of_classes = _bits(table.sum(axis=1)), _bits(table.sum(axis=0))
        unexplained = max(0.0, _bits(table.data) - of_clusters)
        mean = (of_clusters + of_classes) / 2
        scores["nmi"] = max(0.0, of_classes - unexplained) / mean if mean else 1.0
        scores["purity"] = float(table.max(axis=1).sum() / table.data.sum())
        scores["entropy"] = unexplained
    if not is_known.all():
        scores["noise_found"] = float(np.mean(labels[~is_known] == NOISE))
    return scores


def main_classes(labels: Ints, truth: Ints, n_clusters: int) -> tuple[Ints, Floats]:
    """Return each cluster's commonest class and its share, or -1 and NaN if it has none."""
    table = contingency(labels, truth)
    classes, counts = np.full(n_clusters, NOISE), np.full(n_clusters, np.nan)
    rising = np.lexsort((-table.col, table.data))  # so that the last write to a cluster wins
    classes[table.row[rising]], counts[table.row[rising]] = table.col[rising], table.data[rising]
    return classes, counts / np.maximum(np.bincount(table.row, table.data, n_clusters), 1)


def _n_pairs(counts: Floats | Ints) -> float:
    return float((counts * (counts - 1.0)).sum() / 2)


def _bits(counts: Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(np.abs((shares * np.log2(shares)).sum()))
