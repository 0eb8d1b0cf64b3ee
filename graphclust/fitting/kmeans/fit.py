"""A whole k-means fit: from a source and its weights to centers, labels and costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphclust.fitting.kmeans.centers import (
    Centers,
    Directions,
    Means,
    Medians,
    Medoids,
    require_room_for_centers,
)
from graphclust.fitting.kmeans.lloyd import alternate, assign, best_start
from graphclust.fitting.split_tree import (
    PlaneTree,
    mean_and_costs,
    split_by_planes,
    two_means_plane,
)
from graphclust.model import Clustering, Members, Source
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix

KINDS: dict[str, type[Centers]] = {
    "mean": Means,
    "median": Medians,
    "spherical": Directions,
    "medoid": Medoids,
}


class Fit(NamedTuple):
    """The centers, and the center and unweighted cost of each row."""

    centers: Array
    labels: Ints
    costs: Floats
    n_iter: int


@dataclass(frozen=True, eq=False)
class NearestCenter:
    """Gives each new row the cluster in ``labels`` of its nearest center."""

    variant: str
    source: Source
    centers: Array
    labels: Ints

    def __call__(self, result: Clustering, rows: Matrix) -> Ints:
        return self.labels[assign(self._kind, rows, np.arange(rows.shape[0]), self.centers).labels]

    @cached_property
    def _kind(self) -> Centers:
        return KINDS[self.variant](self.source, np.ones(self.source.n_rows))


def fit_centers(
    kind_type: type[Centers],
    source: Source,
    weights: Floats,
    n_clusters: int,
    start: Array | None,
    **options: int,
) -> Fit:
    """Run k-means from ``start``, or else from `best_start` with its ``options``."""
    require_room_for_centers(source, n_clusters)
    kind, rows = _on_distinct_rows(kind_type, source, weights)
    if start is None:
        start = best_start(kind, rows, min(n_clusters, len(rows)), **options)
    centers, _, n_iter = alternate(kind, rows, start, options["max_iter"])
    labels, distances, _ = assign(kind, source.data, source.distinct, centers)
    return Fit(centers, labels[source.groups], kind.costs(distances)[source.groups], n_iter)


def bisect_by_means(source: Source, weights: Floats, n_clusters: int, **options: int) -> PlaneTree:
    """Split the leaf of greatest scatter by two-means, with the ``options`` of `best_start`."""
    kind, rows = _on_distinct_rows(Means, source, weights)
    return split_by_planes(
        kind, rows, n_clusters, lambda own: two_means_plane(kind, own, **options)
    )


def means_of_leaves(source: Source, weights: Floats, tree: PlaneTree) -> Fit:
    """Take each leaf of a tree as a cluster around its mean."""
    kind, labels = _on_distinct_rows(Means, source, weights)[0], tree.splits.leaves
    centers, costs = np.empty((len(tree.planes) + 1, source.n_columns)), np.empty(source.n_rows)
    for leaf, places in enumerate(Members.from_labels(labels[source.distinct], len(centers))):
        centers[leaf], costs[places] = mean_and_costs(kind, source.distinct[places])
    return Fit(centers, labels, costs[source.groups], len(tree.planes))


def _on_distinct_rows(
    kind_type: type[Centers], source: Source, weights: Floats
) -> tuple[Centers, Ints]:
    """Let one row stand for its copies, so that a weight and a repeated row are the same thing."""
    totals: Array = np.bincount(source.groups, weights)
    return kind_type(source, totals[source.groups]), source.distinct[totals > 0]
