"""Where nodes and rows go in a picture. No position depends on the labels."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.builders.knn import knn_graph
from graphclust.model import NOISE, Adjacency, Clustering, Graph, Source, as_graph
from graphclust.partition.communities.similarities import affinities
from graphclust.runtime.arrays import Floats, Ints, inverse_of
from graphclust.viz.forces import force_layout

NEIGHBORS = 10
LEAST_MEAN_DEGREE = 4  # of a graph that is more than a forest or a set of stars
MOST_LOOSE_SHARE = 0.01  # of nodes without an edge
CODED_MEASURES = ("gower", "hamming", "packed_jaccard")
MOST_EDGES = 5_000  # that are drawn one by one; more would hide the nodes
MOST_ANCHORS = 60
MOST_STRETCH = 3
LEAST_SAMPLED = 5  # rows of each cluster
MOST_NODES_PER_DRAWN = 3  # beyond this, searching a sample is quicker than laying out every node


class RowMap(NamedTuple):
    """The rows that a picture shows, and the point of each."""

    rows: Ints
    points: Floats


def node_positions(graph: Graph | Clustering) -> Floats:
    """Return a point in the plane for each node, as an array of shape (n_nodes, 2).

    Over data of two columns, a node lies at the mean of its rows. Otherwise linked nodes attract
    each other, in time linear in the graph. Equal rows get the same point.

    Examples
    --------
    >>> node_positions(knn_graph([[0, 0], [0, 1], [5, 5]], 1)).tolist()
    [[0.0, 0.0], [0.0, 1.0], [5.0, 5.0]]
    """
    graph = graph.graph if isinstance(graph, Clustering) else as_graph(graph)
    if is_planar(graph.source):
        points = nodes_among_rows(graph, graph.require_source().data.astype(np.float64))
        if points is not None:
            return points
    return _graph_layout(_neighbor_graph(graph.require_source()) if graph.is_implicit else graph)


class RowLayout:
    """The rows of a result, or a sample of ``most`` of them, with their points and neighbors."""

    def __init__(self, result: Clustering, most: int) -> None:
        self.graph, self.rows = result.graph, sample_rows(result, most)
        if self.graph.source is None:
            self.rows = self.rows[np.isin(self.rows, self.graph.members.rows)]

    @property
    def points(self) -> Floats:
        """The data itself if it has two columns, and otherwise `graph_points`."""
        if is_planar(source := self.graph.source) and source is not None:
            return source.data[self.rows].astype(np.float64)
        return self.graph_points

    @cached_property
    def graph_points(self) -> Floats:
        """Points that follow from the links between the rows alone."""
        graph, rows = self.graph, self.rows
        if graph.source is None:
            return _averaging(graph.members.to_scipy().T)[rows] @ node_positions(graph)
        if graph.n_nodes <= MOST_NODES_PER_DRAWN * len(rows) and links_neighbors(graph):
            return _graph_layout(graph)[rows]
        return _graph_layout(self._searched)

    @property
    def neighbors(self) -> tuple[Graph, Ints] | None:
        """A graph that links near rows, and the row of each of its nodes."""
        graph = self.graph
        if graph.source is not None and not links_neighbors(graph):
            return self._searched, self.rows
        return (graph, np.arange(graph.n_nodes)) if graph.node_rows is None else None

    @cached_property
    def _searched(self) -> Graph:
        source = self.graph.require_source()
        return _neighbor_graph(
            source.subset(self.rows) if len(self.rows) < source.n_rows else source
        )


def map_rows(result: Clustering, most: int) -> RowMap:
    """Place the rows of a result, or a sample of ``most`` of them."""
    layout = RowLayout(result, most)
    return RowMap(layout.rows, layout.points)


def sample_rows(result: Clustering, most: int) -> Ints:
    """Return up to ``most`` rows in rising order: a fair sample, with some of each cluster."""
    n_rows, source = len(result.labels), result.graph.source
    if n_rows <= most:
        return np.arange(n_rows)
    order = np.random.default_rng(0).permutation(n_rows) if source is None else source.order
    sampled = np.bincount(result.labels[order[:most]] + 1, minlength=result.n_clusters + 1)
    is_short = sampled < LEAST_SAMPLED
    is_short[1 + most // (4 * LEAST_SAMPLED) :] = False  # so that they fill a quarter at most
    rare = order[is_short[result.labels[order] + 1]]
    extra = rare[turns_of(result.labels[rare]) < LEAST_SAMPLED][:most]
    others = order[:most][~np.isin(order[:most], extra)]
    return np.sort(np.append(extra, others[: most - len(extra)]))


def cluster_anchors(points: Floats, labels: Ints) -> Ints:
    """Return the most central of the points in each of the largest clusters."""
    anchors = []
    for cluster in np.unique(labels[labels != NOISE])[:MOST_ANCHORS]:
        own = np.flatnonzero(labels == cluster)
        anchors.append(own[np.abs(points[own] - np.median(points[own], axis=0)).sum(1).argmin()])
    return np.array(anchors, dtype=np.int64)


def wants_one_scale(points: Floats) -> bool:
    """Tell whether two columns have ranges so alike that they probably share a unit."""
    short, long = np.sort(np.ptp(points, axis=0))
    return bool(long < MOST_STRETCH * short)


def turns_of(keys: Ints) -> Ints:
    """Count, for each entry, the earlier ones with the same key."""
    order = np.argsort(keys, kind="stable")
    return (np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]))[inverse_of(order)]


def nodes_among_rows(graph: Graph, row_points: Floats) -> Floats | None:
    """Put each node at the mean of its rows or, like a center, of its neighbors that have rows.

    Returns None if some node has neither.
    """
    if graph.node_rows is None:
        return row_points
    points, has_rows = _averaging(graph.members.to_scipy()) @ row_points, graph.members.sizes > 0
    links = graph.adjacency._replace(weights=has_rows[graph.indices] * 1.0).to_scipy()[~has_rows]
    if not links.sum(axis=1).all():
        return None
    points[~has_rows] = _averaging(links) @ points
    return points


def is_planar(source: Source | None) -> bool:
    """Tell whether the rows are points in a plane as they stand."""
    return source is not None and source.n_columns == 2 and has_coordinates(source)


def has_coordinates(source: Source) -> bool:
    """Tell whether the columns are dense quantities, with no categories or gaps."""
    return not source.is_sparse and source.measure.name not in CODED_MEASURES


def links_neighbors(graph: Graph) -> bool:
    """Tell whether the nodes are rows, with enough edges to show which lie near each other."""
    if graph.is_implicit or graph.node_rows is not None or graph.n_nodes == 0:
        return False
    is_loose = graph.degrees == 0
    return bool(graph.degrees.mean() >= LEAST_MEAN_DEGREE and is_loose.mean() <= MOST_LOOSE_SHARE)


def _graph_layout(graph: Graph) -> Floats:
    if graph.weights.min(initial=0) < 0:
        graph = graph.select_edges(graph.weights >= 0)
    if graph.directed:  # ranks tell near from far better than distances, which concentrate
        ranks = 1 + np.arange(len(graph.indices)) - graph.indptr[graph.tails]
        pulls = graph.adjacency._replace(weights=1 / ranks).to_scipy()
        both = sparse.csr_array(pulls + pulls.T)
        edges = Adjacency.of(both.indptr, both.indices, both.data)
        return force_layout(edges.contracted(graph.groups, graph.n_groups))[graph.groups]
    return force_layout(affinities(graph))[graph.groups]


def _neighbor_graph(source: Source) -> Graph:
    n_neighbors = min(NEIGHBORS, len(source.distinct) // 3)
    if n_neighbors == 0:
        return Graph.from_edges(source.n_rows, [], [], kind="similarity", source=source)
    return knn_graph(source, n_neighbors, duplicates="once", min_recall=0.8)


def _averaging(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1)) @ matrix)
