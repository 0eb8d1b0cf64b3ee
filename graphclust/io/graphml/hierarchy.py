"""The merge tree and the levels that come with a result of `cluster`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from graphclust.methods.cluster.hierarchy import CommunityHierarchy
from graphclust.model import Dendrogram, Graph
from graphclust.model.leveled import Hierarchy
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedHierarchy(CommunityHierarchy):
    """It has the tree and the levels of the file. New cuts come from the graph alone."""

    saved_tree: Dendrogram
    saved_levels: tuple[int, ...]

    @property
    def dendrogram(self) -> Dendrogram:
        return self.saved_tree

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return self.saved_levels


def record_of(hierarchy: Hierarchy) -> dict[str, Any]:
    """Return all but the leaf of each node, which is stored on the node."""
    tree = hierarchy.dendrogram
    return {
        "n_nodes": hierarchy.graph.n_nodes,
        "levels": hierarchy.levels,
        "min_cluster_size": getattr(hierarchy, "min_cluster_size", 1),
        "seed": getattr(hierarchy, "seed", 0),
        "has_confidence": isinstance(tree, CommunityTree),
        "tree": {name: getattr(tree, name) for name in ("merges", "heights", "kind", "params")},
    }


def restored(record: dict[str, Any], graph: Graph, leaves: Ints) -> SavedHierarchy:
    if leaves.min(initial=0) < -1 or leaves.max(initial=0) > len(record["tree"]["merges"]):
        raise ValueError("a node lies in a leaf that the tree lacks")
    tree_type = CommunityTree if record.get("has_confidence") else Dendrogram
    return SavedHierarchy(
        graph,
        check_integer(record["min_cluster_size"], "min_cluster_size"),
        check_integer(record["seed"], "seed", minimum=0),
        saved_tree=tree_type(graph, leaves=leaves, **record["tree"]),
        saved_levels=tuple(record["levels"]),
    )
