"""Hierarchies from the top: split the most promising leaf until there are enough."""

import heapq
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.cut_scores import cut_weight
from graphclust.model import Dendrogram, Graph, as_graph, records_call
from graphclust.partition.balanced.metis import cuttable, metis_labels
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.runtime import Seed, check_seed, one_blas_thread, progress_bar
from graphclust.runtime.arrays import Bools, Ints


class Splits(NamedTuple):
    """Split i moves part of the leaf ``parents[i]`` to the new leaf i + 1."""

    leaves: Ints
    parents: list[int]
    scores: list[float]

    def merges(self) -> Ints:
        """Return the splits in reverse, as `Dendrogram` takes them."""
        ids, merges = list(range(len(self.parents) + 1)), []
        for leaf, parent in reversed(list(enumerate(self.parents, 1))):
            merges.append((ids[parent], ids[leaf]))
            ids[parent] = len(ids) + len(merges) - 1
        return np.array(merges, dtype=np.int64).reshape(-1, 2)


@records_call
def bisection_tree(graph: Graph, n_clusters: int = 2, *, random_state: Seed = 0) -> Dendrogram:
    """Split a graph from the top down, until the tree has ``n_clusters`` leaves.

    METIS bisects every leaf, and the bisection of least normalized cut is taken. For halves A and
    B that is ``cut / vol(A) + cut / vol(B)``, where vol sums the edge weights of a half's nodes.
    It is also the height of the split.

    Parameters
    ----------
    graph : Graph
        Directions are ignored, and distances are converted by `Graph.to_similarity`.
    n_clusters : int, default=2
        There are fewer leaves only if fewer rows are distinct.
    random_state : int, default=0

    Examples
    --------
    >>> path = Graph.from_edges(6, [0, 1, 2, 3, 4], [1, 2, 3, 4, 5], kind="similarity")
    >>> bisection_tree(path, 2).cut(2).labels
    array([0, 0, 0, 1, 1, 1])
    """
    graph, seed = as_graph(graph), check_seed(random_state)
    n_clusters = check_n_clusters(n_clusters, graph.n_nodes)
    params = {"method": "bisection_tree", "random_state": seed}
    adjacency, sizes = cuttable(graph)
    strengths = adjacency.strengths
    parts, sides = {0: adjacency}, {}  # by the first node of each leaf

    def sparsity(nodes: Ints) -> float | None:
        if len(nodes) == 1:
            return None
        part = parts[nodes[0]]
        side = metis_labels(part, 2, sizes[nodes], imbalance=None, seed=seed) == 1
        sides[nodes[0]], cut = side, cut_weight(part, side)
        return -sum(cut / strengths[nodes[half]].sum() for half in (side, ~side) if cut)

    def split(nodes: Ints) -> Bools:
        part, side = parts[nodes[0]], sides.pop(nodes[0])
        parts.update({nodes[half][0]: part.induced(half) for half in (side, ~side)})
        return side

    splits = split_repeatedly(graph.n_groups, n_clusters, sparsity, split)
    heights, leaves = np.abs(splits.scores[::-1]), splits.leaves[graph.groups]
    return Dendrogram(
        graph, splits.merges(), heights, kind="similarity", leaves=leaves, params=params
    )


def split_repeatedly(
    n_items: int,
    n_leaves: int,
    score: Callable[[Ints], float | None],
    split: Callable[[Ints], Bools],
) -> Splits:
    """Split the leaf of highest score. One that scores None, or will not split, stays whole."""
    parts, parents, scores, unscored = [np.arange(n_items)], [], [], [0]
    queue: list[tuple[float, int]] = []
    with one_blas_thread(), progress_bar("Splitting", n_leaves - 1) as advance:
        while len(parts) < n_leaves:
            for leaf in unscored:
                if (value := score(parts[leaf])) is not None:
                    heapq.heappush(queue, (-float(value), leaf))
            if not queue:
                break
            cost, leaf = heapq.heappop(queue)
            items, unscored = parts[leaf], []
            moves = split(items)
            if moves.any() and not moves.all():
                parts[leaf], unscored = items[~moves], [leaf, len(parts)]
                parts.append(items[moves])
                parents.append(leaf)
                scores.append(-cost)
                advance()
    return Splits(labels_of(parts), parents, scores)


def labels_of(parts: Sequence[Ints]) -> Ints:
    labels = np.empty(sum(map(len, parts)), dtype=np.int64)
    for label, items in enumerate(parts):
        labels[items] = label
    return labels
