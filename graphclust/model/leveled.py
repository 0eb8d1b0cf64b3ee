"""A result that knows the hierarchy it was cut from."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

from scipy import sparse

from graphclust.model.clustering import Clustering
from graphclust.model.dendrogram import Dendrogram
from graphclust.model.graph import Graph
from graphclust.model.immutable import read_only_matrix


class Hierarchy(Protocol):
    """What a `LeveledClustering` asks of the method that made it."""

    @property
    def graph(self) -> Graph: ...

    @property
    def dendrogram(self) -> Dendrogram: ...

    @property
    def levels(self) -> tuple[int, ...]: ...

    @property
    def possible_counts(self) -> tuple[int, int]: ...

    def cut(self, n_clusters: int | None) -> "LeveledClustering": ...

    def memberships(self, clustering: Clustering) -> sparse.csr_array: ...


class LeveledClustering(Clustering):
    """The `Clustering` that `cluster` returns. Cutting it again needs no new search."""

    hierarchy: Hierarchy

    def __init__(self, hierarchy: Hierarchy, node_labels: Any, **options: Any) -> None:
        super().__init__(hierarchy.graph, node_labels, **options)
        self._set(hierarchy=hierarchy)

    @property
    def dendrogram(self) -> Dendrogram:
        """The tree that merges small communities. Unlike `recut`, its cuts move no single rows."""
        return self.hierarchy.dendrogram

    @property
    def levels(self) -> tuple[int, ...]:
        """Up to five likely numbers of clusters, in rising order."""
        return self.hierarchy.levels

    @cached_property
    def memberships(self) -> sparse.csr_array:
        """Each row's strength in its nearest clusters, as a sparse matrix of rows by clusters.

        A row's strengths sum to 1, less what goes to noise, and its own cluster has the most.
        """
        return read_only_matrix(self.hierarchy.memberships(self))

    def recut(self, n_clusters: int | None) -> "LeveledClustering":
        """Return what `cluster` gives for this ``n_clusters``, from the same graph."""
        call = (self.origin or self).call
        while call is not None and isinstance(call.input, Clustering):  # a refiner's call
            call = (call.input.origin or call.input).call
        if call is not None:
            call = replace(call, options={**call.options, "n_clusters": n_clusters})
        return self.hierarchy.cut(n_clusters).inherit(self).with_call(call)

    def coarser(self) -> "LeveledClustering":
        """Cut at the next level with fewer clusters, or else into half as many.

        An edited result keeps its edits: whole clusters merge, and the others stay as they are.
        """
        fewer = [count for count in self.levels if count < self.n_clusters]
        fewest = min(self.hierarchy.possible_counts[0], max(1, self.n_clusters))
        return self._toward(max(fewer, default=max(fewest, self.n_clusters // 2)))

    def finer(self) -> "LeveledClustering":
        """Cut at the next level with more clusters, or else into twice as many.

        An edited result keeps its edits: some clusters split, and the others stay as they are.
        """
        count = max(self.n_clusters, (self.origin or self).n_clusters)
        most = self.hierarchy.possible_counts[1]
        while True:  # a level may divide only rows that were dropped, or are split already
            count = min((n for n in self.levels if n > count), default=min(most, 2 * max(1, count)))
            result = self._toward(count, finer=True)
            if not self.edits or result.n_clusters > self.n_clusters or count == most:
                return result

    def _toward(self, n_clusters: int, *, finer: bool = False) -> "LeveledClustering":
        from graphclust.refine.edits import divided_like, merged_like

        if not self.edits or not self.n_clusters:
            return self.recut(n_clusters)
        return (divided_like if finer else merged_like)(self, self.hierarchy.cut(n_clusters))

    def __repr__(self) -> str:
        if self.n_clusters > 1 or self.hierarchy.levels[:1] != (1,):
            return super().__repr__()
        return f"{super().__repr__()[:-1]}; no structure found)"
