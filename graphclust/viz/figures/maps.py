"""Pictures of graphs and hypergraphs."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes

from graphclust.analysis.description.columns import columns_of_source
from graphclust.builders.grid.boxes import column_labels
from graphclust.model import NOISE, Clustering, Graph
from graphclust.model.hypergraph import Hypergraph
from graphclust.model.views import counted
from graphclust.runtime.arrays import Array, Floats, Ints, evenly
from graphclust.viz.captions import (
    given_titles,
    headline,
    line_names,
    numbered_titles,
    short_titles,
    shortened,
    shown_of,
)
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas
from graphclust.viz.figures.coloring import Coloring, draw_colored
from graphclust.viz.figures.labeling import Labels
from graphclust.viz.figures.planes import label_plane
from graphclust.viz.layout import (
    MOST_EDGES,
    cluster_anchors,
    is_planar,
    map_rows,
    node_positions,
    nodes_among_rows,
    sample_rows,
    turns_of,
)

MOST_NAMED, MOST_HUBS = 200, 24  # nodes; of more than the first, only the hubs are named
NETWORK_EDGES = 30_000
TITLE = 32  # characters
COUNTED_EDGES = 500_000
MOST_LINKED = 15  # clusters; the lines between more would hide them
LEAST_LINK = 0.02  # share of the smaller cluster's edges
MOST_ITEMS, HYPEREDGES_PER_ITEM = 150, 3


def draw_graph(ax: Axes, result: Clustering, coloring: Coloring | None = None) -> None:
    """Draw the rows with their edges or, if there are many, with links between their clusters."""
    graph, (rows, points) = result.graph, _placed(ax, result)
    labels, areas = result.labels[rows], canvas.dot_areas(ax, len(rows))
    is_of_cells = result.about is not None and result.about.matrix is not None
    is_network = graph.source is None and _has_row_edges(graph) and not is_of_cells
    degrees = graph.to_undirected().degrees[rows] if _has_row_edges(graph) else np.ones(len(rows))
    if is_network and degrees.any():
        areas *= 0.8 * np.clip(degrees / degrees.mean(), 0.4, 12) ** 0.8
    if coloring is None:
        canvas.draw_dots(ax, points, labels, areas)
    else:
        draw_colored(ax, points, coloring, rows, areas)

    note = ""
    if is_network:
        ax.collections[-1].set(edgecolor="white", linewidth=0.3)
        note = _draw_edges(ax, result, rows, points, is_tinted=coloring is None)
    # An edge of a tree of merges joins any one row of each side, so it would show nothing.
    elif coloring is None and not graph.is_implicit and "merge" not in graph.edge_attributes:
        if max(graph.n_nodes, graph.n_edges) <= MOST_EDGES and len(rows) == len(result.labels):
            _draw_edges(ax, result, rows, points, is_tinted=True)
        elif result.n_clusters <= MOST_LINKED:
            note = _draw_cluster_links(ax, result, points, labels)
    noun, sizes = ("node", "larger nodes have more edges") if is_network else ("row", "")
    left_out = shown_of(len(rows), len(result.labels), f"{noun}s")
    canvas.set_heading(ax, headline(result, noun), sizes, left_out, note)
    _write_names(ax, result, rows, points, degrees, has_cluster_colors=coloring is None)


def _write_names(
    ax: Axes,
    result: Clustering,
    rows: Ints,
    points: Floats,
    degrees: Array,
    *,
    has_cluster_colors: bool,
) -> None:
    """Name the clusters, and then as many rows as fit: all of a few, or the hubs of a network."""
    labels, names, is_network = result.labels[rows], result.row_names, result.graph.source is None
    is_small = len(rows) <= MOST_NAMED and names is not None
    has_legend = is_small and has_cluster_colors and result.n_clusters <= canvas.MOST_LISTED
    if has_legend and result.n_clusters > 1:
        canvas.draw_legend(ax, labels, numbered_titles(result, TITLE))
    writer = Labels(ax, points)
    if result.n_clusters > 1 and not has_legend:
        width = TITLE if result.n_clusters <= canvas.MOST_LISTED else 2 * TITLE // 3
        has_hubs = is_network and result.about is None  # they are named where they stand
        titles = given_titles(result, TITLE) if has_hubs else short_titles(result, width)
        writer.clusters(labels, titles, has_colors=has_cluster_colors)
    if names is not None and (is_small or (is_network and result.about is None)):
        order = np.argsort(-degrees, kind="stable")
        if not is_small:  # the hub of each large cluster, and then the others
            is_first = (turns_of(labels[order]) == 0) & (degrees[order] > degrees.mean())
            order = np.append(order[is_first][: MOST_HUBS // 2], order[~is_first])[:MOST_HUBS]
        writer.names(points[order], [shortened(name, 22) for name in names[rows[order]]])


def _placed(ax: Axes, result: Clustering) -> tuple[Ints, Floats]:
    """Place rows by their two columns in the user's units, by a map of theirs, or by a layout."""
    source, about = result.graph.source, result.about
    if source is not None and is_planar(source.in_columns):
        parts, rows = columns_of_source(source), sample_rows(result, canvas.MOST_ROWS)
        names, points = column_labels(source.in_columns), source.in_columns.data[rows]
        if parts and parts[-1].n_columns == 2 and not (parts[-1].levels or parts[-1].times):
            given = parts[-1].values(np.arange(2), rows)
            points = points if np.isnan(given).any() else given
        label_plane(ax, names, points)
        return rows, points.astype(np.float64)
    _hide_axes(ax)
    if about is not None and about.coordinates is not None:
        rows = sample_rows(result, canvas.MOST_ROWS)
        return rows, about.coordinates[rows].astype(np.float64)
    return map_rows(result, canvas.MOST_ROWS)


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
    if any(result.names):
        canvas.draw_legend(ax, labels[is_item], line_names(result))
    canvas.set_heading(
        ax,
        f"{counted(result.n_clusters, 'cluster')} of {counted(whole.n_items, 'item')}",
        "squares are hyperedges",
        shown_of(part.n_items, whole.n_items, "items"),
        shown_of(part.n_hyperedges, whole.n_hyperedges, "hyperedges"),
    )
    Labels(ax, points[is_item]).names(
        points[is_item], [shortened(name, 22) for name in part.item_names]
    )


def _hide_axes(ax: Axes) -> None:
    ax.set_axis_off()
    ax.margins(0.04)


def _has_row_edges(graph: Graph) -> bool:
    return graph.node_rows is None and not graph.is_implicit


def _draw_edges(
    ax: Axes, result: Clustering, rows: Ints, points: Floats, *, is_tinted: bool
) -> str:
    """Draw the edges among the rows that are drawn, or an even sample of them, and say so."""
    graph, row_points = result.graph, np.full((len(result.labels), 2), np.nan)
    row_points[rows] = points
    if (nodes := nodes_among_rows(graph, row_points)) is None:
        return ""
    tails, heads = graph.tails[graph.once], graph.indices[graph.once]
    edges = evenly(np.flatnonzero(~np.isnan(nodes[tails, 0] + nodes[heads, 0])), NETWORK_EDGES)
    labels = result.node_labels if is_tinted else np.full(graph.n_nodes, NOISE)
    _draw_tinted(ax, nodes, labels, tails[edges], heads[edges])
    return shown_of(len(edges), len(tails), "edges")


def _draw_tinted(ax: Axes, points: Floats, labels: Ints, tails: Ints, heads: Ints) -> None:
    """An edge within a cluster takes its color, and one that was cut is gray."""
    colors = plot_colors(np.where(labels[tails] == labels[heads], labels[tails], NOISE))
    alpha = float(np.clip(10 / np.sqrt(max(1, len(tails))), 0.05, 0.5))
    style = {"colors": colors, "alpha": alpha, "linewidths": 0.6, "zorder": 0.5, "gid": "edges"}
    canvas.draw_lines(ax, points, tails, heads, **style)


def _draw_cluster_links(ax: Axes, result: Clustering, points: Floats, labels: Ints) -> str:
    central = cluster_anchors(points, labels)
    graph, clusters, anchors, n = result.graph, labels[central], points[central], len(central)
    places = np.full(result.n_ids + 1, n)  # the rest, and noise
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
    style = {"colors": canvas.INK, "alpha": 0.3, "linewidths": widths, "zorder": 1, "gid": "links"}
    tails, heads = np.divmod(strongest, max(1, n))
    canvas.draw_lines(ax, anchors, tails, heads, **style)
    return "lines sum the edges between clusters" if len(strongest) else ""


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
