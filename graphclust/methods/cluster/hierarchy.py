"""The steps from an affinity graph to the clusters of `cluster`, each done once and kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.builders.affinity import is_affinity_graph
from graphclust.methods.cluster.gaussian_test import beats_one_gaussian, convincing_count
from graphclust.model import NOISE, Adjacency, Clustering, Dendrogram, Graph
from graphclust.model.leveled import LeveledClustering
from graphclust.partition.communities.counted_cut import counted_cut, cut_quality, stable_levels
from graphclust.partition.communities.natural_cut import NaturalCut, natural_cut
from graphclust.partition.communities.node_order import local_groups
from graphclust.partition.communities.similarities import affinities
from graphclust.partition.communities.tree import MergeTree, merge_tree
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.refine.vocabulary import by_vocabulary, has_vocabulary, unit_documents
from graphclust.refine.walks import membership_shares, smoothed, transitions
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Ints

LEAVES_PER_CLUSTER = 1.5
N_TREES = 3
MOST_ROWS_FOR_RIVALS = 200_000
MOST_PATTERNS = 20  # so few distinct rows, each repeated often, are the clusters themselves


@dataclass(frozen=True, eq=False)
class CommunityHierarchy:
    """The merge tree of a similarity graph, and its cuts. Labels here are per distinct row."""

    graph: Graph
    min_cluster_size: int = 1
    seed: int = 0

    @property
    def dendrogram(self) -> Dendrogram:
        return self._tree.dendrogram

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return stable_levels(self.dendrogram, int(self._supported.max()) + 1)

    def cut(self, n_clusters: int | None) -> LeveledClustering:
        params: dict[str, Any] = {
            "method": "cluster",
            "min_cluster_size": self.min_cluster_size,
            "random_state": self.seed,
        }
        if n_clusters is None:
            labels = self._supported
            params["has_structure"] = bool(labels.any())
        else:
            params["n_clusters"] = check_n_clusters(
                n_clusters, self.graph.n_nodes, self.graph.n_groups
            )
            labels = self._counted(params["n_clusters"])
        if 0 < labels.max() < len(labels) - 1:
            labels = smoothed(transitions(self._edges), labels)
            if self._documents is not None:
                labels = by_vocabulary(self._documents, labels)
        return LeveledClustering(
            self, labels[self._groups], params=params, min_cluster_size=self.min_cluster_size
        )

    def memberships(self, clustering: Clustering) -> sparse.csr_array:
        labels = clustering.node_labels[self._firsts]
        labels[labels == NOISE] = clustering.n_ids
        shares = membership_shares(transitions(self._edges), labels)[self._groups]
        shares.resize(self.graph.n_nodes, clustering.n_ids)
        if self.graph.node_rows is None:
            return shares
        holders = self.graph.members.to_scipy().T.tocsr()
        return sparse.diags_array(1 / np.maximum(holders.sum(axis=1), 1)) @ holders @ shares

    def _counted(self, n_clusters: int) -> Ints:
        if n_clusters in (1, self.graph.n_groups):  # only one cut has so many, so no tree is needed
            return np.arange(self.graph.n_groups) % n_clusters
        if self._natural.labels.max() + 1 == n_clusters:
            return self._natural.labels[self._tree.leaves]
        least_leaves = int(LEAVES_PER_CLUSTER * n_clusters)
        trees = [tree for tree in self._trees if tree.n_leaves >= least_leaves]
        cuts = [
            (tree, counted_cut(tree, n_clusters))
            for tree in trees or [self._grown(self.seed, least_leaves)]
        ]
        tree, labels = max(cuts, key=lambda cut: cut_quality(*cut))
        return labels[tree.leaves]

    @cached_property
    def _supported(self) -> Ints:
        """The natural cut. Where that is in doubt, a comparison with one Gaussian decides."""
        graph, (labels, is_evident) = self.graph, self._natural
        if graph.n_groups <= min(MOST_PATTERNS, (1.5 * graph.n_nodes) ** 0.5):
            return np.arange(graph.n_groups)
        is_testable = graph.is_of_points and is_affinity_graph(graph) and self._documents is None
        if is_evident or not is_testable:
            return labels[self._tree.leaves]
        source = graph.require_source()
        if labels.any():
            return labels[self._tree.leaves] * beats_one_gaussian(source, self.seed)
        return self._counted(convincing_count(source, graph.params["dimension"], self.seed))

    @cached_property
    def _natural(self) -> NaturalCut:
        if not is_affinity_graph(self.graph):
            return natural_cut(self._tree, self._edges, None, np.inf)
        spacing = self.graph.node_attributes["spacing"][self._firsts]
        return natural_cut(self._tree, self._edges, spacing, max(1, self.graph.params["dimension"]))

    @cached_property
    def _tree(self) -> MergeTree:
        return self._grown(self.seed)

    @cached_property
    def _trees(self) -> list[MergeTree]:
        """The tree and its rivals from other seeds, since one early merge can spoil a count."""
        n_trees = N_TREES if self.graph.n_groups <= MOST_ROWS_FOR_RIVALS else 1
        return [self._tree, *run_tasks(self._grown, range(self.seed + 1, self.seed + n_trees))]

    def _grown(self, seed: int, least_leaves: int = 1) -> MergeTree:
        return merge_tree(self.graph, self._groups, self._edges, least_leaves, seed)

    @cached_property
    def _edges(self) -> Adjacency:
        edges = affinities(self.graph, self._groups)
        if self.graph.n_groups == self.graph.n_nodes:
            return edges
        # Links among copies would make every repeated row look like a cluster.
        return Adjacency.of(*edges[:2], edges.weights * (edges.tails != edges.indices))

    @cached_property
    def _documents(self) -> sparse.csr_array | None:
        if self.graph.is_of_points and has_vocabulary(source := self.graph.require_source()):
            return unit_documents(source.data[self._firsts])
        return None

    @cached_property
    def _groups(self) -> Ints:
        return local_groups(self.graph)

    @cached_property
    def _firsts(self) -> Ints:
        """The first node of each group."""
        firsts = np.full(self.graph.n_groups, self.graph.n_nodes)
        np.minimum.at(firsts, self._groups, np.arange(self.graph.n_nodes))
        return firsts
