"""A forest with the clusters of DBSCAN, found without holding all close pairs."""

import threading

import numpy as np

from graphclust.algorithms.union_find import roots_of, unite
from graphclust.model import Distances, Graph, Source
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.base import Index, Rows
from graphclust.neighbors.subset import index_among, nearest_among
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array, Bools, Floats, Ints

# Past so many pairs per row, listing the nearest few is quicker. A tree lists them cheaply.
PAIRS_PER_ROW = 128
PAIRS_PER_ROW_IN_A_TREE = 16
SHORTEST_LIST, LONGEST_LIST = 8, 128
SEARCH_COST = 64  # of one query, in measured pairs

Pairs = tuple[Ints, Ints, Floats]


class _TooManyPairs(Exception):
    """Ends a search whose pairs will not be kept."""


def core_forest(
    source: Source, eps: float, min_samples: int, weights: Floats | None = None
) -> Graph:
    """Span each cluster of DBSCAN with a tree, in which a border row hangs on its nearest core.

    The node attribute ``core`` marks the rows with ``min_samples`` rows within ``eps``, themselves
    included, where a row counts by its weight. Noise has no edges. Memory is linear in the rows,
    whatever ``eps``.
    """
    require_memory(200 * source.n_rows, f"DBSCAN on {source.n_rows:,} rows", "Use fewer rows")
    index, sizes = index_of(source), np.bincount(source.groups, weights)
    copies = np.bincount(source.groups)
    repeated = np.flatnonzero(copies > 1)
    own = sizes.astype(np.float64)
    # Under cosine, rows of zeros are unlike each other.
    unlike = repeated[index.distances(index.rows, repeated, repeated) > eps]
    own[unlike] /= copies[unlike]
    forest = _Forest(len(sizes))
    try:
        pairs = _all_pairs(index, eps)
        counts = own.copy()
        for tails, heads in (pairs[:2], pairs[1::-1]):
            counts += np.bincount(tails, sizes[heads], len(sizes))
        is_core = counts >= min_samples
        forest.link_cores(pairs, is_core)
    except _TooManyPairs:
        pairs, is_core = _nearest_pairs(source, index, eps, min_samples, own, sizes)
        forest.link_cores(pairs, is_core)
        _link_components(source, forest, np.flatnonzero(is_core), eps)
    forest.link_borders(pairs, is_core)
    params = {"builder": "core_forest", "eps": eps, "min_samples": min_samples}
    return graph_of_forest(source, forest.edges(), {"core": is_core}, params)


def graph_of_forest(
    source: Source, edges: Pairs, attributes: dict[str, Array], params: dict[str, object]
) -> Graph:
    """Lift a forest of distinct rows and its attributes to all rows. Copies hang on the first."""
    tails, heads, distances = edges
    is_linked = attributes["core"].copy()
    is_linked[tails] = is_linked[heads] = True
    firsts = source.distinct[source.groups]
    copies = np.flatnonzero((firsts != np.arange(source.n_rows)) & is_linked[source.groups])
    return Graph.from_edges(
        source.n_rows,
        np.append(source.distinct[tails], firsts[copies]),
        np.append(source.distinct[heads], copies),
        np.append(distances, np.zeros(len(copies))),
        kind="distance",
        weight_type=Distances.under(source.measure),
        node_attributes={name: values[source.groups] for name, values in attributes.items()},
        params={**params, **source.measure.params},
        source=source,
    )


class _Forest:
    """Keeps the edges that join two of its trees."""

    def __init__(self, n_nodes: int) -> None:
        self.parents = np.arange(n_nodes, dtype=np.int32)
        self.batches: list[Pairs] = []

    def link(self, pairs: Pairs) -> None:
        self.batches.append(_take(pairs, np.flatnonzero(unite(self.parents, *pairs[:2]))))

    def link_cores(self, pairs: Pairs, is_core: Bools) -> None:
        self.link(_take(pairs, is_core[pairs[0]] & is_core[pairs[1]]))

    def link_borders(self, pairs: Pairs, is_core: Bools) -> None:
        tails, heads, distances = _take(
            pairs, np.flatnonzero(is_core[pairs[0]] ^ is_core[pairs[1]])
        )
        cores = np.where(is_core[tails], tails, heads)
        borders = tails + heads - cores
        self.batches.append(_shortest((borders, cores, distances), borders))

    def roots(self) -> Ints:
        return roots_of(self.parents)

    def edges(self) -> Pairs:
        return _joined(self.batches)


def _all_pairs(index: Index, eps: float) -> Pairs:
    """Return the close pairs, unless there are too many."""
    room = index.rows.size * (PAIRS_PER_ROW if index.exact_cost() else PAIRS_PER_ROW_IN_A_TREE)
    batches: list[Pairs] = []
    lock = threading.Lock()

    def collect(tails: Ints, heads: Ints, distances: Floats) -> None:
        nonlocal room
        with lock:
            room -= len(tails)
            if room < 0:
                raise _TooManyPairs
            if len(tails):
                batches.append((tails, heads, distances))

    index.within(index.rows, eps, collect)
    return _joined(sorted(batches, key=lambda pairs: (pairs[0][0], pairs[1][0])))  # as one thread


def _nearest_pairs(
    source: Source, index: Index, eps: float, min_samples: int, own: Floats, sizes: Array
) -> tuple[Pairs, Bools]:
    """Return close pairs that include each border row's nearest core, and mark the cores."""
    is_listable = min_samples <= LONGEST_LIST and sizes.min() >= 1
    length = max(min_samples, SHORTEST_LIST) if is_listable else SHORTEST_LIST
    ids, distances = index.nearest(index.rows, min(length, len(sizes)))
    is_close = (distances <= eps) & (ids != np.arange(len(sizes))[:, None])
    pairs: Pairs = np.nonzero(is_close)[0], ids[is_close], distances[is_close]
    if is_listable:
        return pairs, own + np.bincount(pairs[0], sizes[pairs[1]], len(sizes)) >= min_samples

    is_core = _count_cores(source, eps, min_samples, sizes)
    if is_core.any() and not is_core.all():
        borders = _close_to(source, np.flatnonzero(~is_core), np.flatnonzero(is_core), eps)
        pairs = _joined([pairs, borders])
    return pairs, is_core


def _count_cores(source: Source, eps: float, min_samples: int, sizes: Array) -> Bools:
    """Count neighbors in ever larger parts of the rows, and only until there are enough."""
    lock, masses = threading.Lock(), sizes.astype(np.float64)
    counts, pending = np.zeros(len(sizes)), np.arange(len(sizes))
    start, stop = 0, min_samples

    def count(queries: Ints, ids: Ints, _: Floats) -> None:
        with lock:
            np.add.at(counts, pending[queries], masses[start + ids])

    while len(pending) and start < len(sizes):
        index = index_among(source, source.distinct[start:stop])
        index.within(Rows(source.data, source.distinct[pending]), eps, count)
        pending, start, stop = pending[counts[pending] < min_samples], stop, 2 * stop
    return counts >= min_samples


def _link_components(source: Source, forest: _Forest, cores: Ints, eps: float) -> None:
    """Add the links between trees of cores that the short lists missed."""
    while len(cores):  # a large tree is quicker to search from outside than to sweep
        roots = forest.roots()[cores]
        is_inside = roots == np.bincount(roots).argmax()
        if is_inside.all():
            return
        if np.count_nonzero(is_inside) ** 2 < SEARCH_COST * len(cores):
            break
        forest.link(_close_to(source, cores[~is_inside], cores[is_inside], eps))
        cores = cores[~is_inside]
    if len(cores) == 0:
        return

    roots, found = forest.roots().astype(np.int64), []

    def shortest_between_trees(pairs: Pairs) -> Pairs:
        return _shortest(pairs, roots[pairs[0]] * len(roots) + roots[pairs[1]])

    def collect(tails: Ints, heads: Ints, distances: Floats) -> None:
        pairs = cores[tails], cores[heads], distances
        found.append(shortest_between_trees(_take(pairs, roots[pairs[0]] != roots[pairs[1]])))

    index = index_among(source, source.distinct[cores])
    index.within(index.rows, eps, collect)
    forest.link(shortest_between_trees(_joined(found)))


def _close_to(source: Source, queries: Ints, targets: Ints, eps: float) -> Pairs:
    """Pair each query with its nearest target, if that is within ``eps``."""
    rows, distances = nearest_among(source, source.distinct[queries], source.distinct[targets], 1)
    return _take((queries, source.groups[rows[:, 0]], distances[:, 0]), distances[:, 0] <= eps)


def _shortest(pairs: Pairs, keys: Ints) -> Pairs:
    """Keep the shortest pair of each key."""
    order = np.lexsort(pairs)
    return _take(pairs, order[np.unique(keys[order], return_index=True)[1]])


def _take(pairs: Pairs, kept: Bools | Ints) -> Pairs:
    return pairs[0][kept], pairs[1][kept], pairs[2][kept]


def _joined(batches: list[Pairs]) -> Pairs:
    nothing = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    tails, heads, distances = map(np.concatenate, zip(nothing, *batches, strict=True))
    return tails, heads, distances
