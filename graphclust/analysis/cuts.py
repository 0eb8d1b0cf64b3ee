"""How clusters sit in a graph: the weight inside each, and the weight between them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.builders.knn import knn_graph
from graphclust.model import NOISE, Adjacency, Clustering, Graph, Source
from graphclust.runtime.arrays import Ints, evenly

NEIGHBORS = 10
LEAST_SAMPLE, MOST_SAMPLE = 5_000, 50_000
ROWS_PER_CLUSTER = 100  # with fewer in the sample, neighbors would have to cross between clusters


class ScoringGraph(NamedTuple):
    """A graph to judge clusters in, as undirected similarities."""

    edges: Adjacency
    rows: Ints | None  # the row of each node, or None for the nodes of the result's own graph
    name: str

    def labels_of(self, result: Clustering) -> Ints:
        return result.node_labels if self.rows is None else result.labels[self.rows]


def is_telling(graph: Graph) -> bool:
    """Tell whether a graph shows how clusters of rows touch. Stars, forests and cells do not."""
    if graph.node_rows is not None or graph.is_implicit:
        return False
    return len(graph.indices) >= 2 * graph.n_nodes


def judge_for(result: Clustering, source: Source | None) -> ScoringGraph:
    """Choose the result's own graph if it is telling or there is no data, else a neighbor graph."""
    if source is None or is_telling(result.graph):
        return ScoringGraph(_similarities(result.graph), None, "its own graph")
    return neighbor_judge(source, result.n_clusters)


def given_judge(graph: Graph, n_rows: int) -> ScoringGraph:
    """Judge in a graph of the user's choice."""
    if graph.node_rows is not None or graph.n_nodes != n_rows:
        raise ValueError(f"graph needs one node per row ({n_rows:,}), got {graph!r}.")
    return ScoringGraph(_similarities(graph), np.arange(n_rows), "the given graph")


def neighbor_judge(source: Source, n_clusters: int) -> ScoringGraph:
    """Link each of a sample of the rows to its nearest, with weight 1."""
    size = int(np.clip(ROWS_PER_CLUSTER * n_clusters, LEAST_SAMPLE, MOST_SAMPLE))
    rows = evenly(source.order, size)
    k = min(NEIGHBORS, len(rows) // max(2, n_clusters) - 1, len(rows) - 1)
    k = max(k, min(1, len(rows) - 1))
    name = f"the graph of {k} nearest neighbors"
    if len(rows) < source.n_rows:
        name += f" among {len(rows):,} rows"
    if k == 0:
        return ScoringGraph(Adjacency.from_pairs(rows[:0], rows[:0], np.empty(0), 1), rows, name)
    return ScoringGraph(union_of(knn_graph(source.subset(rows), k)), rows, name)


def union_of(knn: Graph) -> Adjacency:
    """Link two rows with weight 1 if either lists the other and they have anything in common."""
    is_related = knn.weights != 1 if knn.bounded else np.ones(len(knn.weights))
    lists = knn.adjacency._replace(weights=is_related.astype(np.float64)).to_scipy()
    either = lists.maximum(lists.T).sorted_indices()
    return Adjacency.of(either.indptr, either.indices, either.data)


def _similarities(graph: Graph) -> Adjacency:
    edges = graph.to_undirected().to_similarity().adjacency
    if edges.weights.min(initial=0) < 0:
        return Adjacency.of(edges.indptr, edges.indices, np.maximum(edges.weights, 0))
    return edges


def weights_between(edges: Adjacency, labels: Ints, n_clusters: int) -> sparse.coo_array:
    """Return the total weight between each pair of clusters that touch, lower label first."""
    tails, heads = np.repeat(labels, np.diff(edges.indptr)), labels[edges.indices]
    crossing = np.flatnonzero((tails < heads) & (tails != NOISE) & (edges.weights > 0))
    entries = edges.weights[crossing], (tails[crossing], heads[crossing])
    return sparse.csr_array(entries, (n_clusters, n_clusters)).tocoo()
