"""Leaving out the groups and the items that hold together poorly."""

import numpy as np

from graphclust.itemsets.groups import clustering_of_items, connectivity, fitness
from graphclust.model import NOISE, Clustering
from graphclust.model.hypergraph import Hypergraph

UNFIT = 0.1


def filter_items(hypergraph: Hypergraph, cut: Clustering, min_connectivity: float) -> Clustering:
    """Drop unfit groups, unless their number was asked for, and then weakly connected items.

    An item stays if it has ``min_connectivity`` times its group's mean connectivity, so no group
    empties. The result's ``params`` count the items that each stage left out.
    """
    labels = cut.node_labels[hypergraph.item_nodes]
    n_left_out = {"items_in_no_hyperedge": int(np.sum(labels == NOISE))}
    is_unfit = np.append(fitness(hypergraph, labels) < UNFIT, False)[labels]
    is_unfit &= cut.params["n_clusters"] is None
    labels[is_unfit] = NOISE
    shares = connectivity(hypergraph, labels)
    means = np.bincount(labels + 1, shares) / np.maximum(np.bincount(labels + 1), 1)
    is_weak = shares < min_connectivity * means[labels + 1] * (1 - 1e-12)
    labels[is_weak] = NOISE
    n_left_out["items_in_unfit_groups"] = int(is_unfit.sum())
    n_left_out["items_weakly_connected"] = int(is_weak.sum())
    params = {**cut.params, "min_connectivity": min_connectivity, **n_left_out}
    return clustering_of_items(hypergraph, labels, params)
