"""Positions and colors, under the attribute names that Gephi looks for."""

import numpy as np

from graphclust.io.graphml.columns import objects
from graphclust.model import Clustering, Graph
from graphclust.runtime.arrays import Array

SPACING = 50  # the room for a node, if all were spread evenly; viewers draw one 10 to 40 wide


def drawing_of(obj: Graph | Clustering) -> dict[str, Array]:
    """Return a position and a color for each node. The colors are those of `plot`."""
    from graphclust.viz.colors import label_colors
    from graphclust.viz.layout import node_positions

    n_nodes = (obj if isinstance(obj, Graph) else obj.graph).n_nodes
    if n_nodes == 0:
        return {}
    points = node_positions(obj)
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    x, y = (points * (SPACING * np.sqrt(n_nodes) / (np.ptp(points) or 1))).round(2).T
    colors = label_colors(np.zeros(n_nodes, int) if isinstance(obj, Graph) else obj.node_labels)
    codes = objects(f"#{bytes(color).hex()}" for color in colors.tolist())
    return {"x": x, "y": y, **dict(zip("rgb", colors.T, strict=True)), "color": codes}
