"""What a mixture of Gaussians says of each split, for rows in up to three dimensions.

A mixture finds round groups that touch, but also cuts every curve into pieces. So its word counts
only as far as the pieces that it wants have gaps between them.
"""

import numpy as np

from graphclust.algorithms.principal_axes import principal_axes
from graphclust.model import Dendrogram
from graphclust.partition.community_tree.graph_features import from_below, parents_of
from graphclust.partition.community_tree.leaves import Leaves
from graphclust.runtime.arrays import Floats, evenly


def mixture_features(leaves: Leaves, tree: Dendrogram, gains: Floats) -> dict[str, Floats]:
    """Return the named features, given the feature "gain" of each merge."""
    merges, made = tree.merges, slice(len(leaves), None)
    sizes, evidence, _ = _evidence(leaves, tree)
    is_wanted = evidence > 0
    is_wanted[: len(leaves)] = False
    is_last = is_wanted[made] & ~is_wanted[merges].any(axis=1)
    weights = sizes[merges].min(axis=1) * is_last
    roundness = weights @ np.clip(gains / 0.25, 0, 1) / max(weights.sum(), 1)
    vote = np.tanh(evidence[made] / 5)
    return {"mixture": vote, "mixture_if_round": vote * (roundness if is_last.any() else 1) ** 2}


def best_mixture(leaves: Leaves, tree: Dendrogram) -> tuple[float, int]:
    """Return the score of the tree's best cut as a mixture, and its number of clusters."""
    _, evidence, score = _evidence(leaves, tree)
    return score, 1 + int(np.count_nonzero(evidence[len(leaves) :] > 0))


def _evidence(leaves: Leaves, tree: Dendrogram) -> tuple[Floats, Floats, float]:
    """Return each cluster's size, what the best mixture gains by splitting it, and its score."""
    merges, (sizes, scores) = tree.merges, _information(leaves, tree)
    own = np.append(np.zeros(len(leaves)), scores[merges].sum(axis=1) - scores[len(leaves) :])
    evidence = from_below(merges, own, lambda a, b, gain: max(a, 0) + max(b, 0) + gain)
    for node, parent in reversed(list(enumerate(parents_of(merges).tolist()))):
        evidence[node] = min(evidence[node], evidence[parent])
    return sizes, evidence, float(scores[-1] + max(evidence[-1], 0))


def _information(leaves: Leaves, tree: Dendrogram) -> tuple[Floats, Floats]:
    """Return each cluster's size, and its log likelihood as one component less a penalty."""
    assert leaves.points is not None
    points = leaves.points @ principal_axes(evenly(leaves.points, 2000), 3)[0]
    rows = np.column_stack([np.ones(len(points)), points])
    places = range(rows.shape[1])
    totals = [[tree.totals(leaves.sums(rows[:, i] * rows[:, j])) for i in places] for j in places]
    moments, n_columns = np.transpose(totals), points.shape[1]
    sizes, sums = moments[:, 0, 0], moments[:, 0, 1:]
    scatter = moments[:, 1:, 1:] - sums[:, :, None] * sums[:, None] / sizes[:, None, None]
    # Two more rows of round scatter keep a few rows in a line from looking certain.
    spread = np.trace(scatter, axis1=1, axis2=2) / sizes / n_columns
    spread = np.maximum(spread, np.median(spread[: len(leaves)]) / 4 + 1e-12)
    scatter += 2 * spread[:, None, None] * np.eye(n_columns)
    volumes = np.linalg.slogdet(scatter / (sizes + 2)[:, None, None])[1] / 2
    # Half of BIC's penalty suits hard borders, but few rows need more than that.
    penalty = (n_columns + 1) * (n_columns + 2) / 8 * max(np.log(sizes[-1]), 6)
    return sizes, sizes * (np.log(sizes / sizes[-1]) - volumes) - penalty
