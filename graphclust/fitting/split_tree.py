"""Trees of splitting planes, as PDDP and bisecting k-means fit them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from graphclust.fitting.center_graph import graph_with_hubs
from graphclust.fitting.kmeans.centers import Centers, dense, require_room_for_centers
from graphclust.fitting.kmeans.lloyd import alternate, assign, best_start
from graphclust.fitting.kmeans.row_products import mean_of
from graphclust.model import Clustering, Dendrogram, Source
from graphclust.partition.divisive import Splits, labels_of, split_repeatedly
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix

WIDEST_GRAM = 128  # columns up to which the scatter matrix is cheaper than Lanczos steps


class Plane(NamedTuple):
    """A row goes right if ``(row - point) @ normal`` is positive."""

    point: Floats
    normal: Floats

    def is_right(self, data: Matrix, rows: Ints) -> Bools:
        def side(start: int, stop: int) -> Bools:
            part = data[rows[start:stop]]
            if sparse.issparse(part):
                return part @ self.normal > self.point @ self.normal
            return np.einsum("ij,j->i", part - self.point, self.normal) > 0

        return np.concatenate([np.empty(0, bool), *run_in_chunks(side, len(rows), chunk=512)])


@dataclass(frozen=True, eq=False)
class PlaneTree:
    """Splits of the rows of a source by planes, which can also place new rows."""

    splits: Splits
    planes: list[Plane]

    def __call__(self, result: Clustering, data: Matrix) -> Ints:
        """Give each row the label that the fitted rows of its leaf have."""
        leaf_labels = np.full(len(self.planes) + 1, -1)
        np.maximum.at(leaf_labels, self.splits.leaves, result.labels)  # blank rows are noise
        return leaf_labels[self.leaves_of(data, np.arange(data.shape[0]))]

    def leaves_of(self, data: Matrix, rows: Ints) -> Ints:
        """Return the leaf that each of these rows falls into."""
        parts = [np.arange(len(rows))]
        for parent, plane in zip(self.splits.parents, self.planes, strict=True):
            is_right = plane.is_right(data, rows[parts[parent]])
            parts.append(parts[parent][is_right])
            parts[parent] = parts[parent][~is_right]
        return labels_of(parts)

    def dendrogram(self, source: Source, params: Mapping[str, Any]) -> Dendrogram:
        """Return the tree over a graph in which each row hangs from its leaf at length 0.

        Each leaf hangs from the one that it left, by an edge as long as the height of that split.
        """
        leaves, parents, scores = self.splits
        n_rows, n_leaves = source.n_rows, len(parents) + 1
        tails = np.append(np.arange(n_rows), n_rows + np.arange(1, n_leaves))
        heads = n_rows + np.append(leaves, parents).astype(np.int64)
        edges = tails, heads, np.append(np.zeros(n_rows), scores)
        graph = graph_with_hubs(source, edges, "leaf", n_leaves, builder="splits")
        node_leaves = np.append(leaves, np.arange(n_leaves))
        return Dendrogram(
            graph, self.splits.merges(), scores[::-1], leaves=node_leaves, params=params
        )


def split_by_planes(
    kind: Centers, rows: Ints, n_clusters: int, find_plane: Callable[[Ints], Plane]
) -> PlaneTree:
    """Keep splitting the leaf of greatest scatter. Rows are given, and passed on, in hash order."""
    source, planes = kind.source, []
    require_room_for_centers(source, n_clusters)

    def scatter(places: Ints) -> float | None:
        own = rows[places]
        is_uniform = source.groups[own[0]] == source.groups[own[-1]]
        return None if is_uniform else (kind.weights[own] * mean_and_costs(kind, own)[1]).sum()

    def split(places: Ints) -> Bools:
        planes.append(find_plane(rows[places]))
        is_right = planes[-1].is_right(source.data, rows[places])
        if is_right.all() or not is_right.any():  # the rows differ by no more than rounding
            planes.pop()
        return is_right

    splits = split_repeatedly(len(rows), n_clusters, scatter, split)
    leaves = np.full(len(source.distinct), -1)
    leaves[source.groups[rows]] = splits.leaves
    tree = PlaneTree(splits, planes)
    leaves[leaves < 0] = tree.leaves_of(source.data, source.distinct[leaves < 0])  # of weight 0
    scores = np.minimum.accumulate(splits.scores).tolist()
    return PlaneTree(Splits(leaves[source.groups], splits.parents, scores), planes)


def two_means_plane(kind: Centers, rows: Ints, *, n_init: int, max_iter: int, seed: int) -> Plane:
    """Return the plane halfway between the centers of the best two-means."""
    start = best_start(kind, rows, 2, n_init=n_init, max_iter=max_iter, seed=seed)
    left, right = alternate(kind, rows, start, max_iter).centers
    return Plane((left + right) / 2, right - left)


def principal_plane(source: Source, rows: Ints) -> Plane:
    """Return the plane through the mean that is normal to the leading principal axis."""
    part, n_columns = source.data[rows].astype(np.float64, copy=False), source.n_columns
    mean = offset = np.asarray(part.mean(axis=0))
    if not sparse.issparse(part):
        part -= mean
        offset = np.zeros(n_columns)

    def scatter_times(vector: Floats) -> Floats:
        return part.T @ (part @ vector) - len(rows) * (offset @ vector) * offset

    if n_columns <= WIDEST_GRAM:
        scatter = dense(part.T @ part) - len(rows) * np.outer(offset, offset)
        axis = np.linalg.eigh(scatter)[1][:, -1]
    else:
        operator = LinearOperator((n_columns, n_columns), scatter_times, dtype=np.float64)
        start = np.random.default_rng(0).normal(size=n_columns)
        axis = eigsh(operator, 1, which="LA", v0=start, ncv=10, tol=1e-9)[1][:, 0]
    return Plane(mean, axis * np.sign(axis[np.abs(axis).argmax()]))


def mean_and_costs(kind: Centers, rows: Ints) -> tuple[Floats, Floats]:
    """Return the weighted mean of some rows, and the squared distance of each from it."""
    mean = mean_of(kind.data, rows, kind.weights[rows])
    return mean, assign(kind, kind.data, rows, mean[None]).distances ** 2
