"""What Gephi and Cytoscape need in a file, and what they do to one that they save.

Gephi takes ``weight`` for strength, and deletes an edge whose weight is 0 as a float32. Cytoscape
saves every graph as directed, with ids and columns of its own. Both drop attributes of the graph.
"""

import numpy as np

from graphclust.io.graphml.columns import objects, xml_safe
from graphclust.io.graphml.document import Document
from graphclust.model import Clustering, Graph
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime.arrays import Array, Floats

DIRECTED = "graphclust_directed"  # a node column, since Cytoscape keeps those
LEAST_STRENGTH = 1e-30
MOST_ITEMS_SHOWN = 6
NEIGHBORS = 10
SPACING = 50  # the room for a node, if all were spread evenly; viewers draw one 10 to 40 wide

_CYTOSCAPE_COLUMNS = ("SUID", "selected", "shared name", "shared interaction")


def strengths_of(graph: Graph) -> Floats | None:
    """Return a similarity for each stored edge, none of them 0; or None if the weights are that."""
    weights = graph.to_similarity().weights
    is_weak = np.abs(weights) < LEAST_STRENGTH
    if graph.kind == "similarity" and not is_weak.any():
        return None
    return np.where(is_weak, LEAST_STRENGTH, weights)


def labels_of(graph: Graph) -> Array:
    """Return a text to show for each node. A hyperedge with only a number shows its items."""
    names = range(graph.n_nodes) if graph.names is None else graph.names.tolist()
    labels = [None if name is None else str(name) for name in names]
    if isinstance(graph, Hypergraph):
        for node in np.flatnonzero(graph.is_hyperedge).tolist():
            if graph.names is None or str(labels[node]).removeprefix("hyperedge ").isdigit():
                items = graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
                shown = ", ".join(str(labels[item]) for item in items[:MOST_ITEMS_SHOWN])
                labels[node] = f"{{{shown}{', …' * (len(items) > MOST_ITEMS_SHOWN)}}}"
    return objects(label and xml_safe(label) for label in labels)


def drawing_of(obj: Graph | Clustering) -> dict[str, Array]:
    """Return a position and a color for each node. The colors are those of `plot`."""
    from graphclust.viz.colors import label_colors

    graph = obj if isinstance(obj, Graph) else obj.graph
    if graph.n_nodes == 0:
        return {}
    points = _positions(graph)
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    x, y = (points * (SPACING * np.sqrt(graph.n_nodes) / (np.ptp(points) or 1))).round(2).T
    labels = np.zeros(graph.n_nodes, int) if isinstance(obj, Graph) else obj.node_labels
    colors = label_colors(labels)
    codes = objects(f"#{bytes(color).hex()}" for color in colors.tolist())
    return {"x": x, "y": y, **dict(zip("rgb", colors.T, strict=True)), "color": codes}


def _positions(graph: Graph) -> Floats:
    """Lay out the graph. `plot` draws two columns as they are, which would put them in the file."""
    from graphclust.builders.knn import knn_graph
    from graphclust.viz.layout import is_planar, node_positions, nodes_among_rows

    if graph.source is None or not is_planar(graph.source):
        return node_positions(graph)
    if graph.source.n_rows == 1:
        return np.zeros((graph.n_nodes, 2))
    neighbors = knn_graph(graph.source, min(NEIGHBORS, graph.source.n_rows - 1))
    points = nodes_among_rows(graph, node_positions(neighbors.replace(source=None)))
    return node_positions(graph.replace(source=None)) if points is None else points


def undo_cytoscape(document: Document) -> None:
    """If Cytoscape saved the document, restore its direction, and name the nodes as it shows them.

    It is directed if we had marked it so, or if two nodes are linked both ways.
    """
    nodes = document.node_columns
    is_marked = nodes.pop(DIRECTED, None) is not None
    if "name" not in nodes or not {"SUID", "shared name"} & nodes.keys():
        return
    tails, heads, n_nodes = document.tails.astype(np.int64), document.heads, len(document.node_ids)
    forth, back = tails * n_nodes + heads, heads * np.int64(n_nodes) + tails
    document.directed &= is_marked or bool(np.isin(forth[tails != heads], back).any())
    document.node_ids = [f"n{node}" for node in range(n_nodes)]  # such ids yield to the names
    for name in _CYTOSCAPE_COLUMNS:
        nodes.pop(name, None)
        document.edge_columns.pop(name, None)
