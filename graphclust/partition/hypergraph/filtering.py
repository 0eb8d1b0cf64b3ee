"""Leaving out the groups and the items that hold together poorly."""

import numpy as np

from graphclust.itemsets.groups import connectivity, fitness
from graphclust.itemsets.significance import association
from graphclust.model import NOISE
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime.arrays import Ints

UNFIT = 0.1


def without_unfit_groups(hypergraph: Hypergraph, labels: Ints) -> Ints:
    """Drop the groups whose fitness is below `UNFIT`."""
    return np.where(np.append(fitness(hypergraph, labels) < UNFIT, True)[labels], NOISE, labels)


def without_chance_groups(hypergraph: Hypergraph, labels: Ints) -> Ints:
    """Drop the groups that independent items could have formed, if the baskets are known."""
    if hypergraph.source is None:
        return labels
    is_real = association(hypergraph.source.data, labels).beats_chance
    return np.where(np.append(is_real, False)[labels], labels, NOISE)


def without_weak_items(hypergraph: Hypergraph, labels: Ints, min_connectivity: float) -> Ints:
    """Keep the items with this share of their group's mean connectivity, so no group empties."""
    shares = connectivity(hypergraph, labels)
    means = np.bincount(labels + 1, shares) / np.maximum(np.bincount(labels + 1), 1)
    return np.where(shares < min_connectivity * means[labels + 1] * (1 - 1e-12), NOISE, labels)
