"""Comparing a tree with its data, or with another tree."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from graphclust.measures import Measure, Metric
from graphclust.measures.blocks import Tiles
from graphclust.model import Dendrogram, Graph, Source, as_graph, is_graph
from graphclust.partition.linkage.all_pairs import row_starts
from graphclust.prepare import as_source
from graphclust.runtime import configure, kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

TILE_VALUES = 2**18

Pairs = Callable[[int, int], Floats]  # a new array of the distances from some rows to later ones


def cophenetic_distances(tree: Any) -> Floats:
    """Return, for each pair of rows, the height at which they first share a cluster.

    Parameters
    ----------
    tree : Dendrogram or a fitted hierarchical estimator
        Heights are those of `Dendrogram.to_linkage`. Rows of one leaf are at 0, and a row in no
        leaf is infinitely far from all others.

    Returns
    -------
    ndarray
        The n (n - 1) / 2 values, in the order of SciPy's ``pdist``.

    Examples
    --------
    >>> from graphclust import agglomerate, proximity_graph
    >>> cophenetic_distances(agglomerate(proximity_graph([[0], [1], [5]])))
    array([1. , 4.5, 4.5])
    """
    heights = _Heights(tree)
    n_rows = heights.n_rows
    n_pairs, starts = n_rows * (n_rows - 1) // 2, row_starts(n_rows)
    work = f"Listing the cophenetic distances of {n_rows:,} rows"
    require_memory(8 * n_pairs, work, "Use cophenetic_correlation, which stores none")
    distances = np.empty(n_pairs)

    def fill(start: int, stop: int) -> None:
        heights.fill(start, stop, distances[starts[start] + start + 1 :])

    run_in_chunks(fill, n_rows, chunk=_tile_rows(n_rows), label="Cophenetic distances")
    return distances


def cophenetic_correlation(
    tree: Any,
    other: Any = None,
    *,
    metric: Metric | None = None,
    absolute: bool = False,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> float:
    """Correlate a tree's cophenetic distances with the data's distances or with another tree's.

    This is Pearson's coefficient over all pairs of rows (Sokal and Rohlf 1962). It takes n² time
    and memory linear in n.

    Parameters
    ----------
    tree : Dendrogram or a fitted hierarchical estimator
    other : a tree, data, a complete Graph or condensed distances, optional
        By default the data behind ``tree``, or its graph if it has no data.
    metric : str, optional
        The distance between rows of data; by default the one that the tree was built with.
    absolute : bool, default=False
        Drop the sign, as Bouguettaya and Yu (2009) do.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    float
        NaN if either side is constant.

    Examples
    --------
    >>> from graphclust import agglomerate, proximity_graph
    >>> round(cophenetic_correlation(agglomerate(proximity_graph([[0], [1], [5]]))), 3)
    0.971
    """
    heights = _Heights(tree)
    n_rows, sides = heights.n_rows, (heights, _reference(heights, other, metric))

    def moments(start: int, stop: int) -> Floats:
        x, y = (side(start, stop) for side in sides)
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            raise ValueError(
                "Some rows never share a cluster, so their cophenetic distance is infinite. "
                "Build the tree on a connected graph, for example with more n_neighbors."
            )
        origins = x[0], y[0]  # so that a constant side has a variance of exactly 0
        x -= origins[0]
        y -= origins[1]
        means = x.mean(), y.mean()
        x -= means[0]
        y -= means[1]
        return np.array([len(x), *np.add(origins, means), x @ x, y @ y, x @ y])

    with configure(n_jobs=n_jobs, progress=progress):
        tiles = run_in_chunks(moments, n_rows - 1, chunk=_tile_rows(n_rows), label="Correlating")
    counts, x_means, y_means, xx, yy, xy = np.reshape(tiles, (-1, 6)).T
    if n_rows < 3:
        return float("nan")
    x, y = (m - m[0] - np.average(m - m[0], weights=counts) for m in (x_means, y_means))
    spread = np.sqrt((xx + counts * x * x).sum()) * np.sqrt((yy + counts * y * y).sum())
    correlation = np.clip((xy + counts * x * y).sum() / spread, -1, 1) if spread else np.nan
    return float(abs(correlation) if absolute else correlation)


class _Heights:
    """The cophenetic distances from a range of rows to all later rows, in condensed order.

    With the leaves laid out in a line, two of them meet in the last of the merges between them.
    """

    def __init__(self, tree: Any) -> None:
        tree = getattr(tree, "dendrogram_", tree)
        if not isinstance(tree, Dendrogram):
            raise TypeError(
                f"Expected a Dendrogram or a fitted hierarchical estimator, got "
                f"{type(tree).__name__}. Build one with agglomerate(graph)."
            )
        self.graph, n_leaves = tree.graph, tree.n_leaves
        leaves = tree.graph.members.merged(tree.leaves, n_leaves).to_labels()
        lefts = np.zeros(2 * n_leaves - 1, dtype=np.int64)
        self.seams = np.empty(n_leaves - 1, dtype=np.int64)
        _lay_out(tree.merges, tree.totals(np.ones(n_leaves)), lefts, self.seams)
        self.places = np.append(lefts[:n_leaves], n_leaves)[leaves]
        self.heights, self.n_rows = np.ascontiguousarray(tree.to_linkage()[:, 2]), len(leaves)

    def __call__(self, start: int, stop: int) -> Floats:
        values = np.empty((stop - start) * (2 * self.n_rows - start - stop - 1) // 2)
        self.fill(start, stop, values)
        return values

    def fill(self, start: int, stop: int, out: Floats) -> None:
        _fill_heights(start, stop, self.places, self.seams, self.heights, out)


def _reference(heights: _Heights, other: Any, metric: Metric | None) -> Pairs:
    """Return the distances that a tree is compared with."""
    own, n_rows = heights.graph.source, heights.n_rows
    if other is None:
        other = heights.graph if own is None else own
    if isinstance(other, Dendrogram) or hasattr(other, "dendrogram_"):
        others = _Heights(other)
        _check_same_rows(others.n_rows, n_rows)
        return others
    other = as_graph(other) if is_graph(other) else other
    if isinstance(other, Graph) and other.source is None:
        _check_same_rows(other.n_nodes, n_rows)
        graph = other.to_undirected()
        if graph.kind == "similarity":  # an absent edge is 0, and a shift changes no correlation
            matrix = graph.to_scipy()
            return lambda start, stop: -_later_pairs(matrix[start:stop, start:].toarray())
        other = graph.weights[graph.once]
    if isinstance(other, np.ndarray) and other.ndim == 1 and other.dtype.kind in "fiu":
        return _condensed_pairs(other, n_rows)
    if metric is None and own is not None and not isinstance(other, Graph | Source):
        metric = cast(Measure, own.measure)
    source = as_source(other, metric=metric)
    _check_same_rows(source.n_rows, n_rows)
    tiles = Tiles(source.measure, source.data)
    return lambda start, stop: _later_pairs(tiles(slice(start, stop), slice(start, None)))


def _condensed_pairs(distances: Floats, n_rows: int) -> Pairs:
    if len(distances) != n_rows * (n_rows - 1) // 2:
        raise ValueError(
            f"A cophenetic correlation needs the distance of every pair of the {n_rows:,} rows, "
            f"got {len(distances):,} distances. Pass the data, a complete graph or another tree."
        )
    firsts = row_starts(n_rows) + np.arange(n_rows) + 1
    return lambda start, stop: distances[firsts[start] : firsts[stop]].astype(np.float64)


def _check_same_rows(n_given: int, n_rows: int) -> None:
    if n_given != n_rows:
        raise ValueError(
            f"The tree has {n_rows:,} rows and `other` has {n_given:,}; they must match."
        )


def _tile_rows(n_rows: int) -> int:
    return max(16, TILE_VALUES // n_rows)


def _later_pairs(tile: Floats) -> Floats:
    return np.concatenate([values[row + 1 :] for row, values in enumerate(tile)])


@kernel
def _lay_out(merges: Ints, sizes: Floats, lefts: Ints, seams: Ints) -> None:
    """Find where each cluster begins in the line of leaves, and the merge at each gap."""
    for step in range(len(merges) - 1, -1, -1):
        a, b = merges[step, 0], merges[step, 1]
        lefts[a] = lefts[len(merges) + 1 + step]
        lefts[b] = lefts[a] + int(sizes[a])
        seams[lefts[b] - 1] = step


@kernel
def _fill_heights(
    start: int, stop: int, places: Ints, seams: Ints, heights: Floats, out: Floats
) -> None:
    n_leaves, n_done = len(seams) + 1, 0
    line = np.empty(n_leaves + 1)  # the last place is for rows in no leaf
    for row in range(start, stop):
        own, later = places[row], places[row + 1 :]
        if own == n_leaves:
            line[:] = np.inf
        else:
            line[own], line[n_leaves], left, right = 0.0, np.inf, 0, 0
            for place in range(np.uint64(own), np.uint64(n_leaves - 1)):
                right = seams[place] if seams[place] > right else right
                line[place + np.uint64(1)] = heights[np.uint64(right)]
            for place in range(own - 1, -1, -1):
                left = seams[np.uint64(place)] if seams[np.uint64(place)] > left else left
                line[np.uint64(place)] = heights[np.uint64(left)]
        values = out[n_done:]
        for other in range(len(later)):
            values[other] = line[np.uint64(later[other])]
        n_done += len(later)
