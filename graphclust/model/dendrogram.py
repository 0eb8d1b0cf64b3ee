"""A hierarchy of clusters."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from graphclust.model.call import Recorded, records_call
from graphclust.model.clustering import NOISE, Clustering
from graphclust.model.graph import Graph, Kind, as_graph
from graphclust.model.views import counted, html_card
from graphclust.runtime import check_integer, check_number, in_place, kernel
from graphclust.runtime.arrays import Floats, Ints, frozen


class Dendrogram(Recorded):
    """A binary tree of merges over a graph's nodes, or over groups of them.

    Parameters
    ----------
    graph : Graph
    merges : array of shape (n_merges, 2)
        The two clusters that each step joins. Leaves are numbered from 0, and step ``i`` makes
        cluster ``n_leaves + i``. If the steps leave several trees, these are joined last,
        smallest first, at infinite distance or at similarity 0.
    heights : array of shape (n_merges,)
        The distance or similarity at which each step merges. It need not rise or fall steadily.
    kind : {"distance", "similarity"}, default="distance"
        What the heights mean.
    leaves : array of int, optional
        The leaf of each node, or -1 for none. By default each node is a leaf.
    params : mapping, optional
        A record of how the tree was built, which its cuts inherit.
    """

    graph: Graph
    merges: Ints
    heights: Floats
    kind: Kind
    leaves: Ints
    params: Mapping[str, Any]

    def __init__(
        self,
        graph: Graph,
        merges: Any,
        heights: Any,
        *,
        kind: Kind = "distance",
        leaves: Any = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        graph = as_graph(graph)
        leaves = np.array(np.arange(graph.n_nodes) if leaves is None else leaves, np.int64)
        merges = np.array(merges, np.int64).reshape(-1, 2)
        n_leaves = int(leaves.max(initial=NOISE)) + 1
        _check_merges(merges, len(heights), n_leaves)
        if len(merges) < n_leaves - 1:
            merges = _joined_into_one_tree(merges, np.bincount(leaves + 1)[1:])
        apart = np.full(len(merges) - len(heights), np.inf if kind == "distance" else 0.0)
        self._set(
            graph=graph,
            merges=merges,
            heights=np.append(heights, apart),
            kind=kind,
            leaves=leaves,
            params=dict(params or {}),
        )

    @property
    def n_leaves(self) -> int:
        return len(self.merges) + 1

    @cached_property
    def is_monotone(self) -> bool:
        """Whether no merge is closer than the one before it."""
        rising = self.heights if self.kind == "distance" else -self.heights
        return bool((rising[1:] >= rising[:-1]).all())

    @records_call
    def cut(
        self,
        n_clusters: int | None = None,
        *,
        height: float | None = None,
        min_cluster_size: int = 1,
    ) -> Clustering:
        """Cut the tree into ``n_clusters``, or keep the merges at least as close as ``height``.

        Clusters of fewer than ``min_cluster_size`` rows then become noise.
        """
        if height is not None and n_clusters is None:
            n_merges, asked = self._merges_within(height), {"height": height}
        elif height is None and n_clusters is not None:
            n_merges, asked = self._merges_leaving(n_clusters), {"n_clusters": n_clusters}
        else:
            raise ValueError("Give either n_clusters or height.")
        return Clustering(
            self.graph,
            np.append(self.roots_after(n_merges), NOISE)[self.leaves],
            params={**self.params, **asked},
            min_cluster_size=min_cluster_size,
        )

    def roots_after(self, n_merges: int) -> Ints:
        """Return the cluster that holds each leaf after the first ``n_merges`` steps."""
        roots = np.arange(self.n_leaves + n_merges)
        _hand_down(self.merges[:n_merges], roots)
        return roots[: self.n_leaves]

    def totals(self, leaf_values: Any) -> Floats:
        """Sum a value per leaf over every cluster of the tree, leaves first."""
        return _totals(self.merges, leaf_values)

    def to_linkage(self) -> Floats:
        """Return SciPy's linkage matrix over the leaves.

        Similarities s become ``top - s``, where top is 1 or the largest s if that is more.
        """
        heights = self.heights
        if self.kind == "similarity":
            heights = heights.max(initial=1) - heights
        sizes = self.totals(np.ones(self.n_leaves))[self.n_leaves :]
        return np.column_stack([np.sort(self.merges, axis=1), heights, sizes])

    def _merges_leaving(self, n_clusters: int) -> int:
        if check_integer(n_clusters, "n_clusters") > self.n_leaves:
            raise ValueError(
                f"n_clusters={n_clusters} is more than the {self.n_leaves} leaves of this tree. "
                "Lower it, or pass n_clusters to the method that built the tree."
            )
        if not (is_blank := self.graph.blank_rows).any():
            return self.n_leaves - n_clusters
        # Blank rows become noise, so undoing a merge that only adds them makes no new cluster.
        leaves = self.leaves[self.graph.members.without_rows(is_blank).owners]
        n_rows = self.totals(np.bincount(leaves + 1, minlength=self.n_leaves + 1)[1:])
        real = np.append(np.flatnonzero(n_rows[self.merges].all(axis=1)), len(self.merges))
        return int(real[max(len(real) - n_clusters, 0)])

    def _merges_within(self, height: float) -> int:
        height = check_number(height, "height", minimum=-np.inf)
        if not self.is_monotone:
            raise ValueError("This tree's heights are not monotone. Cut it by n_clusters instead.")
        is_close = self.heights <= height if self.kind == "distance" else self.heights >= height
        return int(np.count_nonzero(is_close))

    def __repr__(self) -> str:
        leaves = "1 leaf" if self.n_leaves == 1 else f"{self.n_leaves:,} leaves"
        return f"Dendrogram({leaves} over {counted(self.graph.n_nodes, 'node')}, {self.kind})"

    def _repr_html_(self) -> str:
        return html_card(repr(self), {**self.params, "last merges at": self.heights[::-1]})


def _check_merges(merges: Ints, n_heights: int, n_leaves: int) -> None:
    made_so_far = n_leaves + np.arange(len(merges))[:, None]
    if (
        n_heights != len(merges)
        or ((merges < 0) | (merges >= made_so_far)).any()
        or np.bincount(merges.ravel()).max(initial=0) > 1
    ):
        raise ValueError("Each merge needs a height and two existing clusters not merged before.")


def _joined_into_one_tree(merges: Ints, leaf_sizes: Ints) -> Ints:
    sizes = _totals(merges, leaf_sizes)
    is_root = np.ones(len(sizes), dtype=bool)
    is_root[merges] = False
    roots = np.flatnonzero(is_root)
    roots = roots[np.argsort(sizes[roots], kind="stable")]
    so_far = np.append(roots[0], len(sizes) + np.arange(len(roots) - 2))
    return np.vstack([merges, np.column_stack([so_far, roots[1:]])])


def _totals(merges: Ints, leaf_values: Any) -> Floats:
    totals = np.append(leaf_values, np.zeros(len(merges)))
    _add_up(frozen(merges), totals)
    return totals


@kernel
@in_place
def _add_up(merges: Ints, totals: Floats) -> None:
    n_leaves = len(totals) - len(merges)
    for step in range(len(merges)):
        totals[n_leaves + step] = totals[merges[step, 0]] + totals[merges[step, 1]]


@kernel
@in_place
def _hand_down(merges: Ints, roots: Ints) -> None:
    n_leaves = len(roots) - len(merges)
    for step in range(len(merges) - 1, -1, -1):
        roots[merges[step, 0]] = roots[merges[step, 1]] = roots[n_leaves + step]
