"""The steps from a similarity graph to the clusters of `cluster`, each done once and kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.analysis.structure.verdict import find_structure
from graphclust.model import Clustering, Dendrogram, Graph
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.model.leveled import LeveledClustering
from graphclust.partition.community_tree.counted_cut import counted_cut
from graphclust.partition.community_tree.natural_cut import (
    likely_counts,
    natural_count,
    natural_cut,
)
from graphclust.partition.community_tree.tree import CommunityTree, community_tree
from graphclust.refine.vocabulary import reassign_documents
from graphclust.refine.walks import memberships_of, smooth_borders


@dataclass(frozen=True, eq=False)
class CommunityHierarchy:
    """The community tree of a similarity graph, and its refined cuts."""

    graph: Graph
    min_cluster_size: int = 1
    seed: int = 0

    @property
    def dendrogram(self) -> Dendrogram:
        return self._tree

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return likely_counts(self._tree, natural_count(self._tree) if self._has_structure else 1)

    def cut(self, n_clusters: int | None) -> LeveledClustering:
        with no_degenerate_warnings():
            if n_clusters is not None:
                cut = counted_cut(self._tree, n_clusters)
            elif self._has_structure:
                cut = natural_cut(self._tree)
            else:
                cut = Clustering(self.graph, np.zeros(self.graph.n_nodes, dtype=int))
        labels = reassign_documents(smooth_borders(cut)).node_labels
        params: dict[str, Any] = {
            "method": "cluster",
            "min_cluster_size": self.min_cluster_size,
            "random_state": self.seed,
            **({"n_clusters": n_clusters} if n_clusters else {"has_structure": cut.n_clusters > 1}),
        }
        return LeveledClustering(
            self, labels, params=params, min_cluster_size=self.min_cluster_size
        )

    def memberships(self, clustering: Clustering) -> sparse.csr_array:
        return memberships_of(clustering)

    @cached_property
    def _tree(self) -> CommunityTree:
        return community_tree(self.graph)

    @cached_property
    def _has_structure(self) -> bool:
        return find_structure(self._tree, random_state=self.seed).verdict != "none"
