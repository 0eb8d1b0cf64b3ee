"""CHAMELEON: cut a graph into small parts, then merge those that are as tight between as within."""

import heapq
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model import Adjacency, Dendrogram, Graph, Members
from graphclust.partition.components import component_labels
from graphclust.partition.forests import joined_dendrogram
from graphclust.partition.metis import bisect, cuttable
from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Floats, Ints, starts_of_runs

UNEVEN = 0.5  # each side keeps at least a quarter
FEWEST_NODES = 4  # of a part that can be bisected to any purpose


class Cut(NamedTuple):
    """The edges between two sets of nodes."""

    weight: float
    n_edges: float


class Part(NamedTuple):
    nodes: Ints
    size: float
    inner: Cut  # its lightest even bisection


def chameleon_tree(
    graph: Graph, max_part_size: int, alpha: float, seed: int, params: Mapping[str, Any]
) -> Dendrogram:
    """Return the merges of CHAMELEON, whose leaves are the parts of its first phase."""
    adjacency, sizes = cuttable(graph)
    links = adjacency.to_scipy()
    parts = _without_crumbs(adjacency, _split(links, sizes, max_part_size, seed), max_part_size)
    merges, scores = _merge(links, sizes, parts, alpha, seed)
    leaves = parts[graph.groups]
    return joined_dendrogram(graph, merges, scores, kind="similarity", leaves=leaves, params=params)


def merge_score(between: Cut, a: Part, b: Part, alpha: float) -> float:
    """Return relative interconnectivity times relative closeness to the power ``alpha``."""
    inner_weight = a.inner.weight + b.inner.weight or between.weight
    inner_mean = sum(part.size * _mean(part.inner) for part in (a, b)) / (a.size + b.size)
    closeness = _mean(between) / inner_mean if inner_mean else 1.0
    return max(2 * between.weight / (inner_weight or 1) * closeness**alpha, 1e-300)


def _mean(cut: Cut) -> float:
    return cut.weight / max(cut.n_edges, 1)


def _among(links: sparse.csr_array, nodes: Ints) -> Adjacency:
    inner = links[nodes][:, nodes]
    return Adjacency.of(inner.indptr, inner.indices, inner.data)


def _split(links: sparse.csr_array, sizes: Floats, max_size: int, seed: int) -> Ints:
    """Bisect each component until no part is larger than ``max_size``."""
    labels = component_labels(Adjacency(links.indptr, links.indices, links.data))
    n_parts = int(labels.max()) + 1
    components = Members.from_labels(labels, n_parts)
    pending = [components[part] for part in np.flatnonzero(np.bincount(labels, sizes) > max_size)]
    with progress_bar("Cutting", None) as advance:
        while pending:
            nodes = pending.pop()
            if len(nodes) > 1 and sizes[nodes].sum() > max_size:
                side = bisect(_among(links, nodes), sizes[nodes], imbalance=UNEVEN, seed=seed)
                labels[nodes[side]] = n_parts
                n_parts += 1
                pending += [nodes[side], nodes[~side]]
                advance()
    return labels


def _without_crumbs(adjacency: Adjacency, labels: Ints, max_size: int) -> Ints:
    """Split the parts into their components, and fold tiny ones into their best neighbor."""
    tails, heads, weights = adjacency.tails, adjacency.indices, adjacency.weights
    inside = labels[tails] == labels[heads]
    kept = tails[inside], heads[inside], weights[inside]
    labels = component_labels(Adjacency.from_sorted(*kept, len(labels)))
    is_tiny = np.bincount(labels) < min(FEWEST_NODES, max_size / 4)
    between = Adjacency.from_sorted(tails[~inside], heads[~inside], weights[~inside], len(labels))
    between = between.contracted(labels, len(is_tiny))
    guests, hosts = between.tails, between.indices
    order = np.lexsort((-between.weights, guests))
    best = order[starts_of_runs(guests[order]) & is_tiny[guests[order]]]
    folds = Adjacency.from_pairs(guests[best], hosts[best], np.ones(len(best)), len(is_tiny))
    return component_labels(folds)[labels]


def _merge(
    links: sparse.csr_array, sizes: Floats, labels: Ints, alpha: float, seed: int
) -> tuple[Ints, Floats]:
    """Merge the best adjacent pair, and bisect the result afresh, while one is left."""
    n_parts = int(labels.max()) + 1
    borders, parts = _borders(links, labels, n_parts), {}
    queue: list[tuple[float, int, int]] = []

    def add(part: int, nodes: Ints) -> None:
        if borders[part]:
            parts[part] = Part(nodes, sizes[nodes].sum(), _inner_cut(links, sizes, nodes, seed))
        for other, cut in borders[part].items():
            if other < part:
                score = merge_score(cut, parts[other], parts[part], alpha)
                heapq.heappush(queue, (-score, other, part))

    merges, scores = [], []
    with progress_bar("Merging", 2 * n_parts) as advance:
        for part, nodes in enumerate(Members.from_labels(labels, n_parts)):
            add(part, nodes)
            advance()
        while queue:
            cost, a, b = heapq.heappop(queue)
            if a in parts and b in parts:
                merges.append((a, b))
                scores.append(-cost)
                _unite_borders(borders, a, b)
                add(len(borders) - 1, np.sort(np.append(parts.pop(a).nodes, parts.pop(b).nodes)))
                advance()
    return np.array(merges, dtype=np.int64).reshape(-1, 2), np.array(scores)


def _inner_cut(links: sparse.csr_array, sizes: Floats, nodes: Ints, seed: int) -> Cut:
    if len(nodes) < 2:
        return Cut(0, 0)
    inner = _among(links, nodes)
    side = bisect(inner, sizes[nodes], seed=seed)
    weights = inner.weights[side[inner.tails] & ~side[inner.indices]]
    return Cut(float(weights.sum()), len(weights))


def _borders(links: sparse.csr_array, labels: Ints, n_parts: int) -> list[dict[int, Cut]]:
    """Return, for each part, its cut to each adjacent one."""
    edges = links.tocoo()
    crosses = labels[edges.row] < labels[edges.col]
    keys = labels[edges.row[crosses]].astype(np.int64) * n_parts + labels[edges.col[crosses]]
    pairs, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    borders: list[dict[int, Cut]] = [{} for _ in range(n_parts)]
    weights = np.bincount(places, edges.data[crosses])
    for pair, weight, count in zip(pairs.tolist(), weights.tolist(), counts.tolist(), strict=True):
        a, b = divmod(pair, n_parts)
        borders[a][b] = borders[b][a] = Cut(weight, count)
    return borders


def _unite_borders(borders: list[dict[int, Cut]], a: int, b: int) -> None:
    """Append the borders of the union of two parts, and take the two out of all others."""
    united, nothing = {}, Cut(0, 0)
    for other in (borders[a].keys() | borders[b].keys()) - {a, b}:
        first, second = borders[other].pop(a, nothing), borders[other].pop(b, nothing)
        cut = Cut(first.weight + second.weight, first.n_edges + second.n_edges)
        united[other] = borders[other][len(borders)] = cut
    borders.append(united)
