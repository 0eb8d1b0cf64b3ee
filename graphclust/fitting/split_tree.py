"""Hierarchies from the top: split the most promising leaf until there are enough."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from graphclust.fitting.center_graph import graph_with_hubs
from graphclust.fitting.kmeans.centers import Means, dense
from graphclust.fitting.kmeans.lloyd import alternate, assign, best_start
from graphclust.fitting.kmeans.row_products import mean_of
from graphclust.model import Dendrogram, Graph, Source
from graphclust.partition.balanced.metis import cut_weight, cuttable, metis_labels
from graphclust.runtime import one_blas_thread, progress_bar, run_in_chunks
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


class Splits(NamedTuple):
    """Split i moves part of the leaf ``parents[i]`` to the new leaf i + 1."""

    leaves: Ints
    parents: list[int]
    scores: list[float]

    def merges(self) -> Ints:
        """Return the splits in reverse, as `Dendrogram` takes them."""
        ids, merges = list(range(len(self.parents) + 1)), []
        for leaf, parent in reversed(list(enumerate(self.parents, 1))):
            merges.append((ids[parent], ids[leaf]))
            ids[parent] = len(ids) + len(merges) - 1
        return np.array(merges, dtype=np.int64).reshape(-1, 2)


class PlaneTree(NamedTuple):
    """Splits of the rows of a source by planes, which can also place new rows."""

    splits: Splits
    planes: list[Plane]

    def predict(self, data: Matrix, fitted_labels: Ints) -> Ints:
        """Give each row the label that the fitted rows of its leaf have."""
        leaf_labels = np.empty(len(self.planes) + 1, dtype=np.int64)
        leaf_labels[self.splits.leaves] = fitted_labels
        parts = [np.arange(data.shape[0])]
        for parent, plane in zip(self.splits.parents, self.planes, strict=True):
            is_right = plane.is_right(data, parts[parent])
            parts.append(parts[parent][is_right])
            parts[parent] = parts[parent][~is_right]
        return leaf_labels[_labels_of(parts)]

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
    source: Source, n_clusters: int, find_plane: Callable[[Ints], Plane]
) -> PlaneTree:
    """Keep splitting the leaf of greatest scatter. ``find_plane`` gets its rows in hash order."""
    planes = []

    def scatter(places: Ints) -> float | None:
        rows = source.order[places]
        is_uniform = source.groups[rows[0]] == source.groups[rows[-1]]
        return None if is_uniform else mean_and_costs(source, rows)[1].sum()

    def split(places: Ints) -> Bools:
        planes.append(find_plane(source.order[places]))
        is_right = planes[-1].is_right(source.data, source.order[places])
        if is_right.all() or not is_right.any():  # the rows differ by no more than rounding
            planes.pop()
        return is_right

    splits = _split_repeatedly(source.n_rows, n_clusters, scatter, split)
    scores = np.minimum.accumulate(splits.scores).tolist()
    return PlaneTree(Splits(splits.leaves[source.rank], splits.parents, scores), planes)


def two_means_plane(source: Source, rows: Ints, *, n_init: int, max_iter: int, seed: int) -> Plane:
    """Return the plane halfway between the centers of the best two-means."""
    kind = Means(source)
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


def split_by_cuts(
    graph: Graph, n_clusters: int, seed: int, params: Mapping[str, Any]
) -> Dendrogram:
    """Bisect every leaf with METIS, and keep taking the bisection of least normalized cut."""
    adjacency, sizes = cuttable(graph)
    strengths = adjacency.strengths
    parts, sides = {0: adjacency}, {}  # by the first node of each leaf

    def sparsity(nodes: Ints) -> float | None:
        if len(nodes) == 1:
            return None
        part = parts[nodes[0]]
        side = metis_labels(part, 2, sizes[nodes], imbalance=None, seed=seed) == 1
        sides[nodes[0]], cut = side, cut_weight(part, side)
        return -sum(cut / strengths[nodes[half]].sum() for half in (side, ~side) if cut)

    def split(nodes: Ints) -> Bools:
        part, side = parts[nodes[0]], sides.pop(nodes[0])
        parts.update({nodes[half][0]: part.induced(half) for half in (side, ~side)})
        return side

    splits = _split_repeatedly(graph.n_groups, n_clusters, sparsity, split)
    heights, leaves = np.abs(splits.scores[::-1]), splits.leaves[graph.groups]
    return Dendrogram(
        graph, splits.merges(), heights, kind="similarity", leaves=leaves, params=params
    )


def mean_and_costs(source: Source, rows: Ints) -> tuple[Floats, Floats]:
    """Return the mean of some rows, and the squared distance of each from it."""
    mean = mean_of(source.data, rows)
    return mean, assign(Means(source), source.data, rows, mean[None]).distances ** 2


def _split_repeatedly(
    n_items: int,
    n_leaves: int,
    score: Callable[[Ints], float | None],
    split: Callable[[Ints], Bools],
) -> Splits:
    """Split the leaf of highest score. One that scores None, or will not split, stays whole."""
    parts, parents, scores, unscored = [np.arange(n_items)], [], [], [0]
    queue: list[tuple[float, int]] = []
    with one_blas_thread(), progress_bar("Splitting", n_leaves - 1) as advance:
        while len(parts) < n_leaves:
            for leaf in unscored:
                if (value := score(parts[leaf])) is not None:
                    heapq.heappush(queue, (-float(value), leaf))
            if not queue:
                break
            cost, leaf = heapq.heappop(queue)
            items, unscored = parts[leaf], []
            moves = split(items)
            if moves.any() and not moves.all():
                parts[leaf], unscored = items[~moves], [leaf, len(parts)]
                parts.append(items[moves])
                parents.append(leaf)
                scores.append(-cost)
                advance()
    return Splits(_labels_of(parts), parents, scores)


def _labels_of(parts: Sequence[Ints]) -> Ints:
    labels = np.empty(sum(map(len, parts)), dtype=np.int64)
    for label, items in enumerate(parts):
        labels[items] = label
    return labels
