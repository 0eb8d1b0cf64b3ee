"""Comparing a tree with its data, or with another tree."""

from typing import Any, cast

import numpy as np

from graphclust.measures import Measure, Metric
from graphclust.model import Dendrogram, Graph, Source
from graphclust.partition.condensed import row_starts
from graphclust.prepare import as_source
from graphclust.runtime import configure, kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

TILE_VALUES = 2**20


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
    work = f"The cophenetic distances of {n_rows:,} rows"
    require_memory(8 * n_pairs, work, "Use cophenetic_correlation, which stores none")
    distances = np.empty(n_pairs)

    def fill(start: int, stop: int) -> None:
        values, first = _later_pairs(heights(start, stop)), starts[start] + start + 1
        distances[first : first + len(values)] = values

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
        x, y = (_later_pairs(side(start, stop)) for side in sides)
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            raise ValueError(
                "Some rows never share a cluster, so their cophenetic distance is infinite. "
                "Build the tree on a connected graph, for example with more n_neighbors."
            )
        origins = x[0], y[0]  # so that a constant side has a variance of exactly 0
        x, y = x - origins[0], y - origins[1]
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
    """Cophenetic distances, from some rows to those from the first of them on.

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
        tile = np.empty((stop - start, self.n_rows - start))
        _fill_heights(self.places[start:], self.seams, self.heights, tile)
        return tile


def _reference(heights: _Heights, other: Any, metric: Metric | None) -> Any:
    """Return the tiles of what a tree is compared with."""
    own, n_rows = heights.graph.source, heights.n_rows
    if other is None:
        other = heights.graph if own is None else own
    if isinstance(other, Dendrogram) or hasattr(other, "dendrogram_"):
        tiles: Any = _Heights(other)
        _check_same_rows(tiles.n_rows, n_rows)
        return tiles
    if isinstance(other, Graph) and other.source is None:
        _check_same_rows(other.n_nodes, n_rows)
        graph = other.to_undirected()
        if graph.kind == "similarity":  # an absent edge is 0, and a shift changes no correlation
            matrix = graph.to_scipy()
            return lambda start, stop: -matrix[start:stop, start:].toarray()
        other = graph.weights[graph.once]
    if isinstance(other, np.ndarray) and other.ndim == 1 and other.dtype.kind in "fiu":
        return _condensed_tiles(other.astype(np.float64, copy=False), n_rows)
    if metric is None and own is not None and not isinstance(other, Graph | Source):
        metric = cast(Measure, own.measure)
    source = as_source(other, metric=metric)
    _check_same_rows(source.n_rows, n_rows)
    return lambda start, stop: source.measure.block(source.data[start:stop], source.data[start:])


def _condensed_tiles(distances: Floats, n_rows: int) -> Any:
    if len(distances) != n_rows * (n_rows - 1) // 2:
        raise ValueError(
            f"A cophenetic correlation needs the distance of every pair of the {n_rows:,} rows, got "
            f"{len(distances):,} distances. Pass the data, a complete graph or another tree."
        )
    starts = row_starts(n_rows)
    return lambda start, stop: distances[starts[start:stop, None] + np.arange(start, n_rows)]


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
def _fill_heights(places: Ints, seams: Ints, heights: Floats, tile: Floats) -> None:
    n_leaves = len(seams) + 1
    line = np.empty(n_leaves + 1)
    for row in range(len(tile)):
        own, last = places[row], 0
        line[own], line[n_leaves] = 0.0, np.inf
        for place in range(own + 1, n_leaves):
            last = max(last, seams[place - 1])
            line[place] = heights[last]
        last = 0
        for place in range(own - 1, -1, -1):
            if own < n_leaves:
                last = max(last, seams[place])
            line[place] = heights[last] if own < n_leaves else np.inf
        for other in range(len(places)):
            tile[row, other] = line[places[other]]
