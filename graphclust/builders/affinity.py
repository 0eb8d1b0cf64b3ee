"""The similarity graph that `cluster` cuts."""

import numpy as np

from graphclust.model import Adjacency, Distances, Graph, Source, as_graph
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, offsets_of

SPACING_NEIGHBORS = 10
CONTRAST = 0.5
FAINT = 1e-9  # the least weight, so that an outlier stays attached
MOST_PULL = 2  # the most that copies at one end alone can multiply a weight by
PAST_A_LEAP = 0.02
SAMPLE_ROWS = 5000
MOST_DIMENSIONS = 1000.0


def affinity_graph(knn: Graph) -> Graph:
    """Turn neighbor lists into similarities that adapt to the local scale of the data.

    A row's *spacing* is its mean distance to its ten nearest neighbors. An edge is strong if it is
    short against the spacing at its ends (Zelnik-Manor and Perona 2004), short among the edges of
    its row, which restores contrast in high dimension, and lies in a dense region. An edge that
    both ends list counts twice.

    Parameters
    ----------
    knn : Graph
        Directed distance graph, best from ``knn_graph(X, duplicates="once")``.

    Returns
    -------
    Graph
        Undirected similarity graph, built in O(n k) time. It has each node's ``spacing``, and its
        ``dimension`` estimates the intrinsic dimension (Levina and Bickel 2004).
        The first of equal rows carries the edges of them all, and the others hang on it.

    Examples
    --------
    >>> affinity_graph(knn_graph([[0], [1], [3], [9]], n_neighbors=2))
    Graph(4 nodes, 5 edges, undirected, similarity)
    """
    knn = as_graph(knn, "knn")
    if not knn.directed or knn.kind != "distance":
        raise ValueError(f"knn must be a directed distance graph, got {knn!r}. Use knn_graph(X).")
    incoming, spacing, dimension = _incoming_weights(knn)
    return knn.replace(
        edges=_summed(incoming, incoming.transposed()),
        kind="similarity",
        directed=False,
        node_attributes={**knn.node_attributes, "spacing": spacing},
        edge_attributes={},
        params={**knn.params, "builder": "affinity_graph", "dimension": dimension},
        spacing=spacing,
        dimension=dimension,
    )


def intrinsic_dimension(knn: Graph) -> float:
    """Estimate it from how the distance grows along a row's list (Levina and Bickel 2004)."""
    _, lengths, is_edge = _padded_lists(knn, _firsts(knn)[:SAMPLE_ROWS])
    is_step = is_edge[:, 1:] & (lengths[:, :-1] > 0)
    ratios = np.divide(lengths[:, 1:], lengths[:, :-1], out=np.ones(is_step.shape), where=is_step)
    steps = np.log(ratios) * np.arange(1.0, lengths.shape[1])  # each has the mean 1 / dimension
    # One leap, past a near copy or out of a tiny cluster, says nothing about the dimension.
    is_leap = (ratios > 2) & (steps > 0.75 * steps.sum(axis=1, keepdims=True))
    growth = _row_means(steps, is_step & ~is_leap)
    return 1 / max(float(np.median(growth)), 1 / MOST_DIMENSIONS)


def is_line(dimension: float) -> bool:
    """Tell whether rows lie along a curve, where chance gaps are wide against ten neighbors."""
    return abs(dimension - 1) < 0.15


def with_new_rows(graph: Graph, source: Source, near: NeighborLists) -> Graph:
    """Extend an affinity graph to a longer source, whose last rows have the neighbors ``near``."""
    assert graph.spacing is not None
    assert graph.dimension is not None
    known, is_edge = graph.spacing, np.ones(near.ids.shape, dtype=bool)
    lengths = as_lengths(near.distances, source)
    spacing = np.maximum(_spacing(lengths, is_edge, graph.dimension), known.min())
    weights = _weights(lengths, is_edge, spacing, near.ids, known, known)
    tails = np.repeat(np.arange(graph.n_nodes, source.n_rows), near.ids.shape[1])
    added = Adjacency.from_pairs(tails, near.ids.ravel(), weights.ravel(), source.n_rows)
    padded = graph.adjacency._replace(indptr=np.pad(graph.indptr, (0, len(spacing)), "edge"))
    spacing = np.append(known, spacing)
    return Graph(
        _summed(padded, added),
        kind="similarity",
        node_attributes={"spacing": spacing},
        params=graph.params,
        source=source,
        search=graph.search,
        spacing=spacing,
        dimension=graph.dimension,
    )


def weigh_lists(heads: Ints, lengths: Floats, dimension: float) -> tuple[Floats, Floats]:
    """Return the one-way weights of full lists of distinct rows, and each row's spacing."""
    is_edge = np.ones(heads.shape, dtype=bool)
    spacing = np.maximum(_spacing(lengths, is_edge, dimension), 1e-100)
    return _weights(lengths, is_edge, spacing, heads, spacing, spacing), spacing


def as_lengths(distances: Floats, source: Source) -> Floats:
    """Return distances that grow in step with a straight line."""
    return np.sqrt(distances) if Distances.under(source.measure).squared else distances


def _incoming_weights(knn: Graph) -> tuple[Adjacency, Floats, float]:
    """Return the weighted lists reversed, the spacing and the dimension."""
    if knn.weights.min(initial=0) < 0:
        raise ValueError(f"Distances must be at least 0, got {knn.weights.min():g}.")
    firsts, dimension = _firsts(knn), intrinsic_dimension(knn)
    heads, lengths, is_edge = _padded_lists(knn)
    spacing = _spacing(lengths, is_edge, dimension)
    spacing[spacing == 0] = spacing.min(where=spacing > 0, initial=spacing.max()) or 1
    weights = _weights(lengths, is_edge, spacing, heads, spacing, spacing[firsts])
    if _leaps(lengths[firsts[:SAMPLE_ROWS]], dimension).any(axis=1).mean() > 0.5:
        # Most rows lie in groups too small to fill their lists.
        weights[:, 1:] *= np.where(np.cumsum(_leaps(lengths, dimension), axis=1), PAST_A_LEAP, 1)
    copies = np.bincount(knn.groups, knn.sample_weight)[knn.groups]
    if knn.n_groups < knn.n_nodes or (copies != 1).any():  # copies make a region denser
        own, theirs = copies[:, None], copies[heads]
        # The cap keeps a repeated filler, such as a row of zeros, from tying all rows together.
        weights *= np.minimum(np.sqrt(own * theirs), MOST_PULL * np.minimum(own, theirs))
        around = (copies + (theirs * is_edge).sum(axis=1)) / (1 + is_edge.sum(axis=1))
        spacing = spacing / around ** (1 / max(dimension, 1))
        first = firsts[knn.groups]
        is_copy = first != np.arange(knn.n_nodes)
        heads = heads.copy()
        heads[is_copy, 0], weights[is_copy, 0] = first[is_copy], 1
        is_edge[is_copy] = np.arange(heads.shape[1]) == 0
    if not is_edge.all():
        heads, weights = heads[is_edge], weights[is_edge]
    listed = Adjacency.of(offsets_of(is_edge.sum(axis=1)), heads.ravel(), weights.ravel())
    return listed.transposed(), spacing, dimension


def _firsts(knn: Graph) -> Ints:
    return knn.require_source().distinct if knn.is_of_points else np.arange(knn.n_nodes)


def _padded_lists(knn: Graph, nodes: Ints | slice = slice(None)) -> tuple[Ints, Floats, Bools]:
    """Return one line per node: its neighbors, their distances, and which places are filled."""
    places = np.arange(knn.degrees.max(initial=1))
    is_edge = places < knn.degrees[:, None]
    heads, lengths = (_padded(values, is_edge)[nodes] for values in knn.adjacency[1:])
    return heads, np.sqrt(lengths) if knn.squared else lengths, is_edge[nodes]


def _padded(values: Array, is_edge: Bools) -> Array:
    if len(values) == is_edge.size:
        return values.reshape(is_edge.shape)
    lines = np.zeros(is_edge.shape, values.dtype)
    lines[is_edge] = values
    return lines


def _row_means(values: Floats, is_edge: Bools) -> Floats:
    return (values * is_edge).sum(axis=1) / np.maximum(is_edge.sum(axis=1), 1)


def _spacing(lengths: Floats, is_edge: Bools, dimension: float) -> Floats:
    used = slice(None if is_line(dimension) else SPACING_NEIGHBORS)
    return _row_means(lengths[:, used], is_edge[:, used])


def _weights(
    lengths: Floats, is_edge: Bools, own: Floats, heads: Ints, spacing: Floats, usual: Floats
) -> Floats:
    """Weigh the lists of rows with spacing ``own``, which lead to ``spacing[heads]``."""
    dense, typical = np.quantile(usual, [0.25, 0.5])
    weights = np.empty(lengths.shape)

    def weigh(start: int, stop: int) -> None:
        mine, theirs = own[start:stop, None], spacing[heads[start:stop]]
        scaled, filled = lengths[start:stop] / np.sqrt(mine) / np.sqrt(theirs), is_edge[start:stop]
        excess = scaled - np.where(filled, scaled, scaled[:, :1]).min(axis=1, keepdims=True)
        # Equal distances differ by rounding alone, which must not be magnified.
        excess *= filled * CONTRAST / np.maximum(_row_means(excess, filled), 1e-6)[:, None]
        density = typical / np.maximum(np.maximum(mine, dense), theirs)
        weights[start:stop] = density * np.exp(-scaled * scaled - excess) + FAINT

    run_in_chunks(weigh, len(lengths))
    return weights


def _leaps(lengths: Floats, dimension: float) -> Bools:
    """Mark each distance that is over 3 times the one before, and more so than chance explains."""
    least = np.exp(7 / max(dimension, 1) / np.arange(1, lengths.shape[1])).clip(min=3)
    return (lengths[:, 1:] > least * lengths[:, :-1]) & (lengths[:, :-1] > 0)


def _summed(first: Adjacency, second: Adjacency) -> Adjacency:
    total = first.to_scipy() + second.to_scipy()
    return Adjacency.of(total.indptr, total.indices, total.data)
