"""The hierarchy of mutual neighborhood values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.model import Dendrogram, Graph
from graphclust.partition.linkage.agglomerate import agglomerate


def link_mutual(graph: Graph, params: Mapping[str, Any]) -> Dendrogram:
    """Merge along the edges of a `mutual_graph` by rising value, and by gap among equals."""
    gaps = graph.edge_attributes["gap"]
    gaps = gaps - gaps.min(initial=0)
    fractions = gaps / (2 * gaps.max(initial=0) or 1)  # values are whole, so this only breaks ties
    tree = agglomerate(graph.with_weights(graph.weights + fractions, kind="distance"), "single")
    return Dendrogram(graph, tree.merges, np.floor(tree.heights), params=params)
