"""The typed facts of a graph, which a file of version 1 holds only in its parameters."""

from collections.abc import Mapping
from typing import Any

from graphclust.io.graphml.document import Document
from graphclust.model import Kind
from graphclust.model.facts import Distances, Links, NeighborSearch, SharedNeighbors
from graphclust.runtime.arrays import Array


def facts_of(
    params: Mapping[str, Any], kind: Kind, attributes: Mapping[str, Array], document: Document
) -> dict[str, Any]:
    """Return keywords of `Graph`."""
    builder = params.get("builder")
    facts: dict[str, Any] = {}
    if isinstance(k := params.get("n_neighbors"), int):
        options = params.get("exact", True), params.get("duplicates", "each"), "n_ties" in params
        facts["search"] = NeighborSearch(k, *options)
        is_whole = len(document.tails) == k * len(document.node_ids) + params.get("n_ties", 0)
        is_knn = builder == "knn_graph" and document.directed and kind == "distance"
        facts["has_whole_lists"] = is_knn and is_whole
    if kind == "distance":
        if isinstance(params.get("metric"), str) and builder != "mutual_graph":
            facts["weight_type"] = Distances(params["metric"], bool(params.get("bounded")))
        if builder == "radius_graph":
            facts["radius"] = params.get("radius")
    elif builder == "snn_graph" and {"weight", "min_shared"} <= params.keys():
        facts["weight_type"] = SharedNeighbors(params["weight"], params["min_shared"])
    elif builder == "link_graph" and "min_similarity" in params:
        facts["weight_type"] = Links(params["min_similarity"], params.get("sample_size"))
    elif builder == "affinity_graph":
        facts |= {"dimension": params.get("dimension"), "spacing": attributes.get("spacing")}
    return facts
