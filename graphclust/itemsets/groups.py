"""Groups of a hypergraph's items: how well they hold together, and which one a basket joins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.itemsets.significance import association
from graphclust.model import NOISE, Clustering, Members
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, frozen

ITEMS_IN_A_NAME = 3


def enclosing_groups(hypergraph: Hypergraph, item_labels: Ints) -> Ints:
    """Return the group that holds all items of each hyperedge, or -1."""
    pins = hypergraph.hyperedges
    groups = np.full(pins.n_sets, NOISE)
    groups[pins.owners] = item_labels[pins.rows]
    groups[pins.owners[item_labels[pins.rows] != groups[pins.owners]]] = NOISE
    return groups


def fitness(hypergraph: Hypergraph, item_labels: Ints) -> Floats:
    """Return, per group, the weight of the hyperedges inside it over that of those touching it."""
    n_groups, weights = int(item_labels.max(initial=NOISE)) + 1, hypergraph.hyperedge_weights
    pins = hypergraph.hyperedges
    touched = pins.transposed().merged(item_labels, n_groups)
    touching = np.bincount(touched.owners, weights[touched.rows], minlength=n_groups)
    inside = np.bincount(enclosing_groups(hypergraph, item_labels) + 1, weights, n_groups + 1)[1:]
    return np.divide(inside, touching, out=np.zeros(n_groups), where=touching > 0)


def connectivity(hypergraph: Hypergraph, item_labels: Ints) -> Floats:
    """Return, per item, the share of the hyperedges inside its group that hold it."""
    pins, groups = hypergraph.hyperedges, enclosing_groups(hypergraph, item_labels)
    holding = np.bincount(pins.rows[groups[pins.owners] != NOISE], minlength=pins.n_rows)
    inside = np.bincount(groups + 1, minlength=item_labels.max(initial=NOISE) + 2)
    return holding / np.maximum(inside[item_labels + 1], 1)


def clustering_of_items(
    hypergraph: Hypergraph, item_labels: Ints, params: Mapping[str, Any]
) -> Clustering:
    """Name and score the groups, and label the hyperedges inside them and the baskets."""
    item_labels = _by_lowest_item(item_labels)
    node_labels = np.empty(hypergraph.n_nodes, dtype=np.int64)
    node_labels[hypergraph.item_nodes] = item_labels
    node_labels[hypergraph.hyperedge_nodes] = enclosing_groups(hypergraph, item_labels)
    if hypergraph.source is None:
        rows = hypergraph.members.to_scipy()[hypergraph.item_nodes].T.tocsr()
    else:
        rows = hypergraph.source.data
    popularity = hypergraph.members.sizes[hypergraph.item_nodes]
    shares, scores = connectivity(hypergraph, item_labels), fitness(hypergraph, item_labels)
    models = []
    for items, score in zip(Members.from_labels(item_labels, len(scores)), scores, strict=True):
        items = items[np.lexsort((-shares[items], -popularity[items]))]
        names = hypergraph.item_names[items]
        models.append(
            {
                "name": " + ".join(map(str, names[:ITEMS_IN_A_NAME].tolist())),
                "n_items": len(items),
                "items": names,
                "fitness": float(score),
                "connectivity": shares[items],
            }
        )
    if hypergraph.source is not None:
        for model, count, lift, _ in zip(models, *association(rows, item_labels), strict=True):
            model |= {"lift": float(lift), "joint_count": int(count)}
    weights = hypergraph.hyperedge_weights
    is_cut = (node_labels[hypergraph.hyperedge_nodes] == NOISE) & (hypergraph.hyperedges.sizes > 1)
    return Clustering(
        hypergraph,
        node_labels,
        labels=vote(rows, item_labels),
        models=models,
        params={**params, "cut": float(weights[is_cut].sum())},
        min_cluster_size=0,  # a group of items stays even if no basket joins it
    ).with_rule(label_by_items)


def label_by_items(result: Clustering, baskets: Matrix) -> Ints:
    """Give each basket a group by `vote`, where the result's graph is a hypergraph of items."""
    assert isinstance(result.graph, Hypergraph)
    return vote(baskets, result.node_labels[result.graph.item_nodes])


def vote(baskets: Matrix, item_labels: Ints) -> Ints:
    """Give each basket the group of which it holds the largest share, or -1 if it holds none.

    Among equal shares the larger group wins, then the one with the lowest item.
    """
    groups = _by_lowest_item(item_labels)
    sizes = np.bincount(groups + 1)[1:]
    winners = np.empty(baskets.shape[0], dtype=np.int64)
    matrix = frozen(baskets.indptr, np.int64), frozen(baskets.indices, np.int32)
    run_in_chunks(_vote, len(winners), *matrix, groups, sizes, winners, chunk=2**16)
    label_of = np.full(len(sizes) + 1, NOISE)  # the extra entry maps noise to noise
    label_of[groups] = item_labels
    return label_of[winners]


def _by_lowest_item(labels: Ints) -> Ints:
    """Number the groups without gaps, in an order that the order of the baskets cannot change."""
    ids, lowest = np.unique(labels, return_index=True)
    ids = ids[np.argsort(lowest)]
    number = np.full(labels.max(initial=NOISE) + 2, NOISE)
    number[ids[ids != NOISE]] = np.arange(np.count_nonzero(ids != NOISE))
    return number[labels]


@kernel
def _vote(
    start: int, stop: int, offsets: Ints, items: Ints, groups: Ints, sizes: Ints, winners: Ints
) -> None:
    held = np.zeros(len(sizes), np.int64)
    for row in range(start, stop):
        for at in range(offsets[row], offsets[row + 1]):
            if groups[items[at]] != NOISE:
                held[groups[items[at]]] += 1
        best = (0.0, 0, -NOISE)
        for at in range(offsets[row], offsets[row + 1]):
            group = groups[items[at]]
            if group != NOISE and held[group]:
                claim, held[group] = (held[group] / sizes[group], held[group], -group), 0
                if claim > best:
                    best = claim
        winners[row] = -best[2]
