"""CHAMELEON: cut a graph into small parts, then merge those that are as tight between as within."""

import heapq
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.model import Adjacency, Dendrogram, Graph, records_call
from graphclust.partition.balanced.metis import bisect, cuttable
from graphclust.partition.components import component_labels
from graphclust.partition.linkage.disconnected import joined_dendrogram, joins_by_data
from graphclust.partition.n_clusters import check_n_clusters
from graphclust.runtime import Seed, check_integer, check_number, check_seed, progress_bar
from graphclust.runtime.arrays import Floats, Ints, group_by, inverse_of, starts_of_runs

UNEVEN = 0.5  # each side keeps at least a quarter
FEWEST_NODES = 4  # of a part that can be bisected to any purpose
SOFTENING = 0.1  # of the median distance; keeps the closeness of near copies finite
PART_SHARE, SMALLEST_LIMIT = 0.01, 10  # the default max_part_size, as a share of the rows
PARTS_PER_CLUSTER = 3
STRAY_SHARE = 0.15  # of an even cluster's rows
MOST_RUNS, ROWS_OF_ALL_RUNS = 5, 50_000

Candidate = tuple[float, int, int]  # the negated score of two clusters, and their ids


class Cut(NamedTuple):
    """The edges between two sets of nodes."""

    weight: float = 0.0
    n_edges: int = 0

    @property
    def mean(self) -> float:
        return self.weight / max(self.n_edges, 1)

    def plus(self, other: "Cut") -> "Cut":
        return Cut(self.weight + other.weight, self.n_edges + other.n_edges)


class Part(NamedTuple):
    """A part or a cluster: its rows, the weight at its nodes, and its parts' even bisections."""

    size: float
    volume: float
    inner: Cut

    def plus(self, other: "Part") -> "Part":
        volume = self.volume + other.volume
        return Part(self.size + other.size, volume, self.inner.plus(other.inner))


class Plan(NamedTuple):
    """The options of `chameleon_tree`, with every default settled."""

    n_clusters: int
    min_counted_size: int
    max_part_size: int
    alpha: float
    n_init: int
    random_state: int


def as_closeness(graph: Graph) -> Graph:
    """Return an undirected similarity graph, in which an unbounded distance is inverted."""
    graph = graph.to_undirected()
    if graph.kind == "similarity" or graph.bounded or not graph.weights.any():
        return graph.to_similarity()
    typical = np.median(graph.weights[graph.weights > 0])
    return graph.with_weights(1 / (SOFTENING + graph.weights / typical), kind="similarity")


@records_call
def chameleon_tree(
    graph: Graph,
    n_clusters: int | None = None,
    *,
    max_part_size: int | None = None,
    min_counted_size: int | None = None,
    n_init: int | None = None,
    alpha: float = 2.0,
    join_nearest: bool | None = None,
    random_state: Seed = 0,
) -> Dendrogram:
    """Cut a graph into small parts, and merge them as CHAMELEON does (Karypis, Han and Kumar 1999).

    The two clusters with the highest RI · RC^α merge first. RI is the total and RC the mean weight
    of the edges between them, each relative to that of the edges cut by bisecting them. Unlike in
    the paper, a merged cluster is not bisected afresh but sums the bisections of its parts, since
    one with a thin neck would otherwise swallow all others. A run takes the time of some ten
    bisections of the whole graph.

    Parameters
    ----------
    graph : Graph
        Similarities, or distances, which are inverted. Directions are ignored.
    n_clusters : int, optional
        The number at which the tree will be cut, if known. It sets the next three defaults.
    max_part_size : int, optional
        The most rows of a part. By default 1% of the rows, and less for many clusters.
    min_counted_size : int, optional
        A smaller cluster with an edge to another does not count toward ``n_clusters`` and is merged
        before the cut. By default 15% of the mean cluster size. The paper has 1.
    n_init : int, optional
        The number of runs, of which the one with the lowest normalized cut is kept. With
        ``n_clusters``, by default 5 up to 10,000 rows, falling to 1 above 25,000.
    alpha : float, default=2
        The weight of closeness against interconnectivity.
    join_nearest : bool, optional
        See `agglomerate`.
    random_state : int, default=0

    Returns
    -------
    Dendrogram
        Its leaves are the parts, and its heights the scores, which are not monotone.

    Examples
    --------
    >>> chameleon_tree(knn_graph([[0], [1], [3], [20], [21], [23]], 2), 2).cut(2).labels
    array([0, 0, 0, 1, 1, 1])
    """
    by_data, graph = joins_by_data(graph, join_nearest), as_closeness(graph)
    n_rows, is_told = int(graph.members.sizes.sum()), n_clusters is not None
    count = check_n_clusters(n_clusters, graph.n_nodes) if is_told else 1
    if min_counted_size is None:
        min_counted_size = max(1, int(STRAY_SHARE * n_rows / count)) if is_told else 1
    if max_part_size is None:
        share = min(PART_SHARE, 1 / (PARTS_PER_CLUSTER * count))
        max_part_size = max(SMALLEST_LIMIT, int(share * n_rows))
    if n_init is None:
        n_init = min(max(ROWS_OF_ALL_RUNS // max(n_rows, 1), 1), MOST_RUNS) if is_told else 1
    plan = Plan(
        count,
        check_integer(min_counted_size, "min_counted_size"),
        check_integer(max_part_size, "max_part_size"),
        check_number(alpha, "alpha"),
        check_integer(n_init, "n_init"),
        check_seed(random_state),
    )
    adjacency, sizes = cuttable(graph)
    seeds = range(plan.n_init * plan.random_state, plan.n_init * (plan.random_state + 1))
    runs = (_run(adjacency, sizes, plan, seed) for seed in seeds)
    parts, merger = min(runs, key=lambda run: run[1].normalized_cut())
    merger.merge_down_to(0)
    merges, scores = np.array(merger.merges, dtype=np.int64).reshape(-1, 2), np.array(merger.scores)
    leaves, params = parts[graph.groups], {"method": "chameleon_tree", **plan._asdict()}
    return joined_dendrogram(
        graph, merges, scores, kind="similarity", leaves=leaves, params=params, by_data=by_data
    )


def merge_score(between: Cut, a: Part, b: Part, alpha: float) -> float:
    """Return relative interconnectivity times relative closeness to the power ``alpha``."""
    inner_weight = a.inner.weight + b.inner.weight or between.weight
    inner_mean = sum(part.size * part.inner.mean for part in (a, b)) / (a.size + b.size)
    closeness = between.mean / inner_mean if inner_mean else 1.0
    return max(2 * between.weight / (inner_weight or 1) * closeness**alpha, 1e-300)


def _run(adjacency: Adjacency, sizes: Floats, plan: Plan, seed: int) -> tuple[Ints, "_Merger"]:
    """Return each node's part, and the parts merged down to the clusters that are asked for."""
    limit = plan.max_part_size
    while True:
        labels = _connected_parts(adjacency, _split(adjacency, sizes, limit, seed), limit)
        if labels.max() + 1 >= plan.n_clusters or limit == 1:
            break
        limit //= 2
    strengths = adjacency.strengths
    parts = [
        Part(
            float(sizes[nodes].sum()),
            float(strengths[nodes].sum()),
            _inner_cut(inner, sizes[nodes], seed),
        )
        for nodes, inner in _subgraphs(adjacency, labels)
    ]
    merger = _Merger(parts, _borders(adjacency, labels, len(parts)), plan)
    merger.merge_down_to(plan.n_clusters)
    return labels, merger


def _subgraphs(adjacency: Adjacency, labels: Ints) -> Iterator[tuple[Ints, Adjacency]]:
    """Yield the nodes of each label, and the graph among them."""
    offsets, order = group_by(labels, int(labels.max()) + 1)
    links = adjacency.to_scipy()[order]
    links.indices = inverse_of(order).astype(links.indices.dtype)[links.indices]
    for start, stop in pairwise(offsets):
        block = links[start:stop, start:stop]
        yield order[start:stop], Adjacency.of(block.indptr, block.indices, block.data)


def _split(adjacency: Adjacency, sizes: Floats, max_size: int, seed: int) -> Ints:
    """Bisect each component until no part is larger than ``max_size``."""
    labels = component_labels(adjacency)
    pending, n_parts = list(_subgraphs(adjacency, labels)), int(labels.max()) + 1
    with progress_bar("Cutting", None) as advance:
        while pending:
            nodes, inner = pending.pop()
            if len(nodes) > 1 and sizes[nodes].sum() > max_size:
                side = bisect(inner, sizes[nodes], imbalance=UNEVEN, seed=seed)
                labels[nodes[side]] = n_parts
                n_parts += 1
                pending += [(nodes[half], inner.induced(half)) for half in (side, ~side)]
                advance()
    return labels


def _connected_parts(adjacency: Adjacency, labels: Ints, max_size: int) -> Ints:
    """Split the parts into their components, and fold tiny ones into their best neighbor."""
    tails, heads, weights = adjacency.tails, adjacency.indices, adjacency.weights
    inside = labels[tails] == labels[heads]
    labels = components_of_pairs(tails[inside], heads[inside], len(labels))
    is_tiny = np.bincount(labels) < min(FEWEST_NODES, max_size / 4)
    between = Adjacency.from_sorted(tails[~inside], heads[~inside], weights[~inside], len(labels))
    between = between.contracted(labels, len(is_tiny))
    guests, hosts = between.tails, between.indices
    order = np.lexsort((-between.weights, guests))
    best = order[starts_of_runs(guests[order]) & is_tiny[guests[order]]]
    return components_of_pairs(guests[best], hosts[best], len(is_tiny))[labels]


class _Merger:
    """The second phase. A cluster is major if it is large enough or is a whole component."""

    def __init__(self, parts: list[Part], borders: list[dict[int, Cut]], plan: Plan) -> None:
        self.borders, self.plan = borders, plan
        self.clusters: dict[int, Part] = {}
        self.major: set[int] = set()
        self.queues: tuple[list[Candidate], ...] = [], []  # the second has the pairs of two majors
        self.merges: list[tuple[int, int]] = []
        self.scores: list[float] = []
        for id_, part in enumerate(parts):
            self._add(id_, part)

    def merge_down_to(self, n_major: int) -> None:
        """Merge the best adjacent pair again and again, but leave ``n_major`` major clusters."""
        while queues := [q for q in self.queues[: 1 + (len(self.major) > n_major)] if q]:
            cost, a, b = heapq.heappop(min(queues, key=lambda queue: queue[0]))
            if a in self.clusters and b in self.clusters:
                self.merges.append((a, b))
                self.scores.append(-cost)
                self.major -= {a, b}
                _unite_borders(self.borders, a, b)
                self._add(len(self.borders) - 1, self.clusters.pop(a).plus(self.clusters.pop(b)))

    def normalized_cut(self) -> float:
        """Return the sum, over the clusters, of the share of their weight that leaves them."""
        return sum(
            cut.weight / (cluster.volume or 1)
            for id_, cluster in self.clusters.items()
            for cut in self.borders[id_].values()
        )

    def _add(self, id_: int, cluster: Part) -> None:
        self.clusters[id_] = cluster
        if cluster.size >= self.plan.min_counted_size or not self.borders[id_]:
            self.major.add(id_)
        for other, cut in self.borders[id_].items():
            if other < id_:
                score = merge_score(cut, self.clusters[other], cluster, self.plan.alpha)
                heapq.heappush(self.queues[{other, id_} <= self.major], (-score, other, id_))


def _inner_cut(inner: Adjacency, sizes: Floats, seed: int) -> Cut:
    if inner.n_nodes < 2:
        return Cut()
    side = bisect(inner, sizes, seed=seed)
    weights = inner.weights[side[inner.tails] & ~side[inner.indices]]
    return Cut(float(weights.sum()), len(weights))


def _borders(adjacency: Adjacency, labels: Ints, n_parts: int) -> list[dict[int, Cut]]:
    """Return, for each part, its cut to each adjacent one."""
    tails, heads = labels[adjacency.tails], labels[adjacency.indices]
    crosses = tails < heads
    keys = tails[crosses].astype(np.int64) * n_parts + heads[crosses]
    pairs, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    borders: list[dict[int, Cut]] = [{} for _ in range(n_parts)]
    weights = np.bincount(places, adjacency.weights[crosses])
    for pair, weight, count in zip(pairs.tolist(), weights.tolist(), counts.tolist(), strict=True):
        a, b = divmod(pair, n_parts)
        borders[a][b] = borders[b][a] = Cut(weight, count)
    return borders


def _unite_borders(borders: list[dict[int, Cut]], a: int, b: int) -> None:
    """Append the borders of the union of two parts, and take the two out of all others."""
    united = {}
    for other in (borders[a].keys() | borders[b].keys()) - {a, b}:
        cut = borders[other].pop(a, Cut()).plus(borders[other].pop(b, Cut()))
        united[other] = borders[other][len(borders)] = cut
    borders.append(united)
