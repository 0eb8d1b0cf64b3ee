"""The graph of common neighbors that ROCK merges along."""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.builders.knn import knn_graph
from graphclust.builders.radius import BYTES_PER_EDGE, distinct_pairs
from graphclust.measures import Metric, get_measure
from graphclust.model import Graph, Links, Source
from graphclust.neighbors.duplicates import edges_of_rows
from graphclust.prepare import as_source
from graphclust.prepare.baskets import as_baskets
from graphclust.runtime import check_number, configure, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

ROUNDING = 1e-12  # so that a similarity of 3/10 passes 0.3
TYPICAL_NEIGHBORS = 20
FIRST_SAMPLE = 2500
SAMPLE_FOR_DEFAULT = 10_000
MOST_PATHS, MOST_LINKS = 1e9, 5e6  # that a sample may grow to
DENSE_SPEEDUP = 100  # of a matrix product over following each path
ADVICE = "Raise min_similarity or use fewer rows"

Pairs = tuple[Ints, Ints, Floats]


def link_graph(
    X: Any,
    min_similarity: float | None = None,
    *,
    include_self: bool = False,
    metric: Metric = "jaccard",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Link rows by the number of their common neighbors (Guha, Rastogi and Shim 1999).

    The two need not be neighbors themselves. Time grows with the squared numbers of neighbors.

    Parameters
    ----------
    X : lists of items, matrix or DataFrame
        See `as_baskets`; under any metric but Jaccard, see `as_source`.
    min_similarity : float, optional
        The paper's θ: rows at least this similar are neighbors. By default the median similarity
        of a row to its 20th neighbor (a nearer one for few rows), kept within 0.05 and 0.95.
    include_self : bool, default=False
        Count each row as its own neighbor, which adds 2 to the link of two neighbors.
    metric : str, default="jaccard"
        A measure that is bounded by 1.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        An undirected similarity graph.

    Examples
    --------
    >>> link_graph([["a", "b"], ["b", "c"], ["c", "d"]], 0.3).to_scipy().toarray()
    array([[0., 0., 1.],
           [0., 0., 0.],
           [1., 0., 0.]])
    """
    with configure(n_jobs=n_jobs, progress=progress):
        source = as_bounded_source(X, metric)
        theta = _threshold(source, min_similarity)
        sizes = np.bincount(source.groups)
        tails, heads, links = _count_links(_neighbors(source, theta), sizes, include_self)
    _require_room(float(sizes[tails] @ sizes[heads]))
    return _as_graph(source, edges_of_rows(source, tails, heads, links), theta, include_self)


def sampled_link_graph(
    source: Source, min_similarity: float | None, include_self: bool, sample_size: int | None
) -> Graph:
    """Build the `link_graph` of a sample of the distinct rows, by default as large as is quick.

    All links between two sets of equal rows are summed on the edge between the first of each.
    """
    n_distinct, can_grow = len(source.distinct), sample_size is None and min_similarity is not None
    size = min(n_distinct, sample_size or (FIRST_SAMPLE if can_grow else SAMPLE_FOR_DEFAULT))
    while True:
        sample = source if size == source.n_rows else source.subset(source.distinct[:size])
        theta, sizes = _threshold(sample, min_similarity), np.bincount(source.groups)[:size]
        neighbors = _neighbors(sample, theta)
        tails, heads, links = _count_links(neighbors, sizes, include_self)
        growth = min(2, n_distinct / size)
        is_full = (
            _n_paths(neighbors) * growth**3 > MOST_PATHS or len(links) * growth**2.5 > MOST_LINKS
        )
        if size == n_distinct or is_full or not can_grow:
            break
        size = min(2 * size, n_distinct)
    apart = tails != heads
    tails, heads, links = tails[apart], heads[apart], links[apart]
    edges = source.distinct[tails], source.distinct[heads], links * sizes[tails] * sizes[heads]
    return _as_graph(source, edges, theta, include_self, size).with_params(sample_size=size)


def as_bounded_source(X: Any, metric: Metric) -> Source:
    """Prepare rows for a measure whose distance is 1 minus a similarity."""
    measure = get_measure(metric)
    if not measure.bounded:
        raise ValueError(
            f'Links need a similarity between 0 and 1, such as metric="jaccard" or "cosine", got '
            f"{metric!r}."
        )
    return as_source(as_baskets(X) if measure.name == "jaccard" else X, metric=measure)


def _threshold(source: Source, min_similarity: float | None) -> float:
    if min_similarity is not None:
        if check_number(min_similarity, "min_similarity", maximum=1) == 1:
            raise ValueError("min_similarity must be below 1, at which no links are expected.")
        return float(min_similarity)
    k = min(TYPICAL_NEIGHBORS, round(len(source.distinct) ** 0.5), len(source.distinct) - 1)
    if k == 0:
        return 0.95
    last = knn_graph(source, k, duplicates="once").weights[k - 1 :: k][source.distinct]
    return float(np.clip(1 - np.quantile(last, 0.5, method="higher"), 0.05, 0.95))


def _neighbors(source: Source, theta: float) -> sparse.csr_array:
    """Return which distinct rows are neighbors, with each its own."""
    tails, heads, _ = distinct_pairs(source, 1 - theta + ROUNDING, with_copies=False, advice=ADVICE)
    own = np.arange(len(source.distinct))
    ends = np.concatenate([tails, heads, own]), np.concatenate([heads, tails, own])
    return sparse.csr_array((np.ones(len(ends[0])), ends))


def _n_paths(neighbors: sparse.csr_array) -> float:
    return float((np.diff(neighbors.indptr).astype(np.float64) ** 2).sum())


def _count_links(neighbors: sparse.csr_array, sizes: Ints, include_self: bool) -> Pairs:
    """Count the common neighbors of one copy each of two distinct rows, or of two copies."""
    n, weighted = len(sizes), sparse.csr_array(sparse.diags_array(1.0 * sizes) @ neighbors)
    is_dense = DENSE_SPEEDUP * _n_paths(neighbors) > n**3
    if is_dense:
        _require_room(n * n / 2)
        weighted = weighted.toarray()
    counts: list[int] = []

    def count(start: int, stop: int) -> Pairs:
        block = neighbors[start:stop]
        paths = sparse.csr_array((block.toarray() if is_dense else block) @ weighted)
        paths = (paths if include_self else paths - 2 * block).tocoo()
        tails = paths.row + start
        kept = (paths.col > tails - (sizes[tails] > 1)) & (paths.data > 0)
        counts.append(int(kept.sum()))
        _require_room(sum(counts))
        return tails[kept], paths.col[kept], paths.data[kept]

    blocks = run_in_chunks(count, n, chunk=256, label="Links")
    tails, heads, links = map(np.concatenate, zip(*blocks, strict=True))
    return tails, heads, links


def _require_room(n_links: float) -> None:
    work = f"A link graph of some {n_links:,.0f} edges"
    require_memory(BYTES_PER_EDGE * n_links, work, ADVICE)


def _as_graph(
    source: Source, edges: Pairs, theta: float, include_self: bool, sample_size: int | None = None
) -> Graph:
    params = {
        "builder": "link_graph",
        "metric": source.measure.name,
        "min_similarity": theta,
        "include_self": bool(include_self),
    }
    return Graph.from_edges(
        source.n_rows,
        *edges,
        kind="similarity",
        weight_type=Links(theta, sample_size),
        params=params,
        source=source,
    )
