"""The graph of all pairs within a radius."""

import threading
from typing import Any

import numpy as np

from graphclust.measures import Metric
from graphclust.model import Distances, Graph, Source
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.duplicates import edges_of_rows
from graphclust.prepare import Weighting
from graphclust.prepare.remote import as_searchable
from graphclust.runtime import check_number, configure, require_memory
from graphclust.runtime.arrays import Floats, Ints

BYTES_PER_EDGE = 96  # at the peak, while both directions are sorted
SAMPLE_ROWS = 64

Pairs = tuple[Ints, Ints, Floats]


def radius_graph(
    X: Any,
    radius: float,
    *,
    metric: Metric | None = None,
    weighting: Weighting | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link the rows that are at most ``radius`` apart. The search is exact.

    A radius that would give more edges than fit in the memory limit is refused.

    Parameters
    ----------
    X, metric, weighting
        See `as_source`.
    radius : float
        The largest distance of an edge.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        An undirected distance graph.

    Examples
    --------
    >>> radius_graph([[0], [1], [3], [9]], radius=2).n_edges
    2
    """
    radius = check_number(radius, "radius")
    with configure(n_jobs=n_jobs, progress=progress):
        source = as_searchable(X, metric=metric, weighting=weighting)
        pairs = distinct_pairs(source, radius)
    params = {"builder": "radius_graph", "radius": radius, **source.measure.params}
    edges = edges_of_rows(source, *pairs)
    return Graph.from_edges(
        source.n_rows,
        *edges,
        kind="distance",
        params=params,
        source=source,
        weight_type=Distances.under(source.measure),
        radius=radius,
    )


def distinct_pairs(
    source: Source,
    radius: float,
    *,
    with_copies: bool = True,
    advice: str = "Lower radius or use knn_graph",
) -> Pairs:
    """Return the close pairs of distinct rows.

    With copies, a repeated row is paired with itself, and all pairs of copies must fit in memory.
    """
    index, lock = index_of(source), threading.Lock()
    sizes = np.bincount(source.groups) if with_copies else np.ones(index.rows.size, dtype=np.int64)
    batches: list[Pairs] = []
    n_edges = 0.0

    def require_room(count: float) -> None:
        work = f"A radius graph of some {count:,.0f} edges"
        require_memory(BYTES_PER_EDGE * count, work, advice)

    def collect(tails: Ints, heads: Ints, distances: Floats) -> None:
        nonlocal n_edges
        with lock:
            batches.append((tails, heads, distances))
            n_edges += (sizes[tails] * sizes[heads] / (1 + (tails == heads))).sum()
            require_room(n_edges)

    if len(sizes) > 32 * SAMPLE_ROWS:  # refuse at once what is plainly too large
        counts: list[int] = []
        sample = index.rows.take(slice(SAMPLE_ROWS))
        index.within(sample, radius, lambda tails, *_: counts.append(len(tails)))
        require_room((sum(counts) / SAMPLE_ROWS - 1) * len(sizes) / 2)
    repeated = np.flatnonzero(sizes > 1).astype(np.int32)
    own = index.distances(index.rows, repeated, repeated)
    collect(repeated[own <= radius], repeated[own <= radius], own[own <= radius])
    index.within(index.rows, radius, collect)
    tails, heads, distances = map(np.concatenate, zip(*batches, strict=True))
    return tails, heads, distances
