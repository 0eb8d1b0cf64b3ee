"""Pictures of graphs and hypergraphs."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes

from graphclust.model import NOISE, Clustering, Graph
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.views import counted
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz import canvas
from graphclust.viz.captions import headline, leading_terms, shortened, shown_of
from graphclust.viz.colors import plot_colors
from graphclust.viz.layout import (
    MOST_EDGES,
    cluster_anchors,
    is_planar,
    map_rows,
    node_positions,
    nodes_among_rows,
    turns_of,
)
from graphclust.viz.planes import label_plane

MOST_NAMED = 200  # nodes; with more, clusters get numbers instead
COUNTED_EDGES = 500_000
LEAST_LINK = 0.02  # share of the smaller cluster's edges
MOST_ITEMS, HYPEREDGES_PER_ITEM = 150, 3


def draw_graph(ax: Axes, result: Clustering) -> None:
    """Draw the rows with their edges or, if there are many, with links between their clusters."""
    graph, (rows, points) = result.graph, map_rows(result, canvas.MOST_ROWS)
    labels = result.labels[rows]
    canvas.draw_dots(ax, points, labels)
    if is_planar(graph.source):
        label_plane(ax, graph.require_source(), np.arange(2), points)
    else:
        _hide_axes(ax)

    central = cluster_anchors(points, labels)
    clusters, anchors = labels[central], points[central]
    has_links = False
    # An edge of a merge graph joins any one row of each side, so it would show nothing.
    has_edges = not graph.is_implicit and "merge" not in graph.edge_attributes
    if has_edges and not _draw_edges(ax, result, rows, points):
        has_links = _draw_cluster_links(ax, result, clusters, anchors)
    if len(rows) > MOST_NAMED and result.n_clusters > 1:
        canvas.draw_badges(ax, clusters, anchors)
        if len(clusters) and graph.source is not None and graph.source.texts is not None:
            terms = leading_terms(result, clusters[-1] + 1, 2)
            names = [shortened(", ".join(terms[cluster]), 24) for cluster in clusters]
            canvas.draw_names(ax, anchors, names, over_badges=True)
    elif result.n_clusters > 1:
        canvas.draw_legend(ax, labels)
    if len(rows) <= MOST_NAMED and result.row_names is not None:
        order = np.argsort(-graph.degrees[rows]) if _has_row_edges(graph) else np.arange(len(rows))
        names = [shortened(name, 20) for name in result.row_names[rows[order]]]
        canvas.draw_names(ax, points[order], names)
    links = "lines sum the edges between clusters" if has_links else ""
    canvas.set_heading(ax, headline(result), shown_of(len(rows), len(result.labels), "rows"), links)


def draw_hypergraph(ax: Axes, result: Clustering) -> None:
    """Draw items as named dots, and hyperedges as small squares joined to their items."""
    whole = cast(Hypergraph, result.graph)
    part, nodes = _strongest_part(whole, result.node_labels)
    points, labels, is_item = node_positions(part), result.node_labels[nodes], ~part.is_hyperedge
    tails, heads = part.tails[part.once], part.indices[part.once]
    _draw_tinted(ax, points, labels, tails, heads)
    x, y = points[~is_item].T
    squares: canvas.Style = {
        "marker": "s",
        "s": 7,
        "linewidths": 0,
        "alpha": 0.7,
        "gid": "hyperedges",
    }
    ax.scatter(x, y, c=plot_colors(labels[~is_item]), **squares)
    canvas.draw_dots(ax, points[is_item], labels[is_item])
    _hide_axes(ax)
    if result.n_clusters > 1:
        canvas.draw_legend(ax, labels[is_item])
    canvas.draw_names(ax, points[is_item], [shortened(name, 22) for name in part.item_names])
    canvas.set_heading(
        ax,
        f"{counted(result.n_clusters, 'cluster')} of {counted(whole.n_items, 'item')}",
        "squares are hyperedges",
        shown_of(part.n_items, whole.n_items, "items"),
        shown_of(part.n_hyperedges, whole.n_hyperedges, "hyperedges"),
    )


def _hide_axes(ax: Axes) -> None:
    ax.set_axis_off()
    ax.margins(0.04)


def _has_row_edges(graph: Graph) -> bool:
    return graph.node_rows is None and not graph.is_implicit


def _draw_edges(ax: Axes, result: Clustering, rows: Ints, points: Floats) -> bool:
    """Draw every edge, unless there are too many."""
    graph, row_points = result.graph, np.zeros((len(result.labels), 2))
    if max(graph.n_nodes, graph.n_edges) > MOST_EDGES:
        return False
    row_points[rows] = points
    if not np.isin(graph.members.rows, rows).all():
        return False
    if (nodes := nodes_among_rows(graph, row_points)) is None:
        return False
    _draw_tinted(ax, nodes, result.node_labels, graph.tails[graph.once], graph.indices[graph.once])
    return True


def _draw_tinted(ax: Axes, points: Floats, labels: Ints, tails: Ints, heads: Ints) -> None:
    """An edge within a cluster takes its color, and one that was cut is gray."""
    colors = plot_colors(np.where(labels[tails] == labels[heads], labels[tails], NOISE))
    alpha = float(np.clip(12 / np.sqrt(max(1, len(tails))), 0.12, 0.5))
    style = {"colors": colors, "alpha": alpha, "linewidths": 0.6, "zorder": 0.5, "gid": "edges"}
    canvas.draw_lines(ax, points, tails, heads, **style)


def _draw_cluster_links(ax: Axes, result: Clustering, clusters: Ints, anchors: Floats) -> bool:
    graph, n = result.graph, len(clusters)
    places = np.full(result.n_clusters + 1, n)  # the rest, and noise
    places[clusters] = np.arange(n)
    edges = np.random.default_rng(0).integers(max(1, len(graph.indices)), size=COUNTED_EDGES)
    edges = np.sort(edges) if len(graph.indices) > COUNTED_EDGES else np.arange(len(graph.indices))
    ends = np.searchsorted(graph.indptr, edges, side="right") - 1, graph.indices[edges]
    tails, heads = (places[result.node_labels[nodes]] for nodes in ends)
    counts = np.bincount(tails * (n + 1) + heads, minlength=(n + 1) ** 2).reshape(n + 1, n + 1)
    counts = (counts + counts.T)[:n]
    volumes = np.maximum(counts.sum(axis=1), 1)
    shares = np.triu(counts[:, :n] / np.minimum.outer(volumes, volumes), 1)
    strongest = np.argsort(-shares, axis=None)[: min(2 * n, np.count_nonzero(shares >= LEAST_LINK))]
    widths = np.minimum(0.4 + 25 * shares.flat[strongest], 5)
    style = {"colors": canvas.INK, "alpha": 0.45, "linewidths": widths, "zorder": 3, "gid": "links"}
    canvas.draw_lines(ax, anchors, *np.divmod(strongest, max(1, n)), **style)
    return len(strongest) > 0


def _strongest_part(whole: Hypergraph, node_labels: Ints) -> tuple[Hypergraph, Ints]:
    """Keep the best connected items of each cluster, and the heaviest hyperedges of each item."""
    pins, weights = whole.hyperedges.to_scipy(), whole.hyperedge_weights
    strengths, labels = pins.T @ weights, node_labels[whole.item_nodes]
    items = np.argsort(-strengths, kind="stable")
    if whole.n_items > MOST_ITEMS:
        items = items[strengths[items] > 0]
    turns = turns_of(labels[items]) + (labels[items] == NOISE) * whole.n_items
    items = items[np.argsort(turns, kind="stable")[:MOST_ITEMS]]
    pins = pins[:, items]
    is_drawn = pins.sum(axis=1) >= np.minimum(2, whole.hyperedges.sizes)
    hyperedges = np.flatnonzero(is_drawn & (pins.sum(axis=1) > 0))
    if len(hyperedges) > HYPEREDGES_PER_ITEM * len(items):
        hyperedges = hyperedges[np.argsort(-weights[hyperedges], kind="stable")]
        owners, members = pins[hyperedges].nonzero()
        hyperedges = hyperedges[np.unique(owners[turns_of(members) < HYPEREDGES_PER_ITEM])]
    part = Hypergraph.from_incidence(
        pins[hyperedges], weights[hyperedges], item_names=whole.item_names[items]
    )
    return part, np.append(whole.item_nodes[items], whole.hyperedge_nodes[hyperedges])
