"""The steps from a similarity graph to the clusters of `cluster`, each done once and kept."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.analysis.structure.verdict import find_structure
from graphclust.model import NOISE, Clustering, Dendrogram, Graph
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.model.leveled import LeveledClustering
from graphclust.partition.community_tree.counted_cut import counted_cut
from graphclust.partition.community_tree.natural_cut import (
    likely_counts,
    natural_count,
    natural_cut,
)
from graphclust.partition.community_tree.tree import CommunityTree, community_tree
from graphclust.refine.guidance.constraints import Constraints, is_guided
from graphclust.refine.guidance.following import guided_labels, possible_counts
from graphclust.refine.vocabulary import reassign_documents
from graphclust.refine.walks import memberships_of, smooth_borders
from graphclust.runtime.arrays import Ints, sums_by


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
        levels = likely_counts(self._tree, natural_count(self._tree) if self._has_structure else 1)
        if self._constraints is None:
            return levels
        fewest, most = self.possible_counts
        return tuple(
            sorted({self.cut(None).n_clusters, *(n for n in levels if fewest <= n <= most)})
        )

    @cached_property
    def possible_counts(self) -> tuple[int, int]:
        constraints = self._constraints
        return (1, self.graph.n_groups) if constraints is None else possible_counts(constraints)

    def cut(self, n_clusters: int | None) -> LeveledClustering:
        options: dict[str, Any] = {}
        if self._constraints is not None:
            given = self._constraints, cache(self._labels), n_clusters, self.min_cluster_size
            labels, names = guided_labels(*given)
            options = {"names": names, "verbatim": True}
        else:
            labels = self._labels(n_clusters)
        params: dict[str, Any] = {
            "method": "cluster",
            "min_cluster_size": self.min_cluster_size,
            "random_state": self.seed,
            **(
                {"n_clusters": n_clusters}
                if n_clusters
                else {"has_structure": bool(labels.max() > 0)}
            ),
        }
        if self._constraints is None and self.min_cluster_size > 1:
            sizes = sums_by(labels + 1, self.graph.members.sizes * self.graph.sample_weight)
            labels = np.where(sizes[labels + 1] < self.min_cluster_size, NOISE, labels)
        return LeveledClustering(self, labels, params=params, **options)

    def memberships(self, clustering: Clustering) -> sparse.csr_array:
        return memberships_of(clustering)

    def _labels(self, n_clusters: int | None) -> Ints:
        with no_degenerate_warnings():
            if n_clusters is not None:
                cut = counted_cut(self._tree, n_clusters)
            elif self._has_structure:
                cut = natural_cut(self._tree)
            else:
                cut = Clustering(self.graph, np.zeros(self.graph.n_nodes, dtype=int))
        return reassign_documents(smooth_borders(cut)).node_labels

    @cached_property
    def _constraints(self) -> Constraints | None:
        return Constraints.of(self.graph) if is_guided(self.graph) else None

    @cached_property
    def _tree(self) -> CommunityTree:
        return community_tree(self.graph)

    @cached_property
    def _has_structure(self) -> bool:
        return find_structure(self._tree, random_state=self.seed).verdict != "none"
