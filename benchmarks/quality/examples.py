"""What the rules learn from: the splits of trees whose rows have known classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import graphclust as gcl
from benchmarks import labelled
from benchmarks.quality import generated
from graphclust.builders.adaptive import compared_rows, similarity_graph
from graphclust.partition.community_tree.leaf_search import find_leaves
from graphclust.partition.community_tree.leaves import Leaves
from graphclust.partition.community_tree.tree import merge_leaves, split_features

N_SUBSETS = 5
SUBSET_ROWS, MOST_ROWS = 4000, 12_000
SPLIT_WEIGHT = 0.7  # the power of the share of pairs that a split decides


class Example(NamedTuple):
    """One tree, with the true likeness of the two sides of each merge and how much that matters."""

    family: str
    name: str
    leaves: Leaves
    tree: gcl.Dendrogram
    features: dict[str, np.ndarray]
    counts: np.ndarray  # of each class in each leaf
    likeness: np.ndarray
    weights: np.ndarray


def real_examples(family: str, name: str) -> Iterator[Example]:
    """Yield a labelled set, and subsets of its rows and of its classes."""
    X, truth = labelled.load(family, name)
    rng, rows = np.random.default_rng(0), compared_rows(X, None, None)
    yield from _examples(family, name, rows, truth)
    if family == "networks":
        yield from _examples(family, name, generated.with_weights(rng, rows), truth)
    elif len(truth) <= MOST_ROWS:  # neighbor graphs from other libraries come as bare networks
        knn = gcl.knn_graph(rows.in_columns, 15)
        for graph in (gcl.affinity_graph(knn), gcl.snn_graph(knn)):
            bare = gcl.Graph(graph.adjacency, kind="similarity")
            yield from _examples("neighbor graphs", name, bare, truth)
    classes = np.unique(truth[truth >= 0])
    for number in range(N_SUBSETS):
        n_kept = rng.integers(max(2, len(classes) // 4), len(classes) + 1)
        kept = np.flatnonzero(np.isin(truth, [-1, *rng.choice(classes, n_kept, replace=False)]))
        is_thinned = family not in ("networks", "shapes")
        share = rng.uniform(0.3, 0.9) if is_thinned else rng.uniform(0.75, 1)
        size = min(int(share * len(kept)), SUBSET_ROWS if is_thinned else len(kept))
        kept = np.sort(rng.choice(kept, size, replace=False))
        if size >= 30 and len(np.unique(truth[kept])) > 1:
            part = rows.subgraph(kept) if family == "networks" else rows.in_columns.subset(kept)
            # A named metric turns whitening off, so the rules must know rows without it too.
            part = compared_rows(part, None, None) if number else part
            yield from _examples(family, name, part, truth[kept])


def generated_examples(generator, count: int) -> Iterator[Example]:
    for seed in range(count):
        X, truth = generator(np.random.default_rng([seed, 1000]))
        rows = compared_rows(X, None, None)
        rows = rows.in_columns if seed % 4 == 0 and isinstance(rows, gcl.Source) else rows
        yield from _examples(f"generated {generator.__name__}", str(seed), rows, truth)


def all_examples() -> Iterator[Example]:
    for family, name in labelled.all_sets():
        yield from real_examples(family, name)
    for generator, count in generated.COUNTS.items():
        yield from generated_examples(generator, count)


def _examples(family: str, name: str, rows, truth: np.ndarray) -> Iterator[Example]:
    """Yield the graph of the rows, and the same as a graph that came without them."""
    graph = similarity_graph(rows)
    leaves = find_leaves(graph)
    if len(leaves) < 3 or np.all(truth < 0):
        return
    yield _example(family, name, leaves, truth)
    if leaves.kind in ("shapes", "points"):
        bare = Leaves(graph, leaves.labels, leaves.broad)
        vars(bare)["points"] = None
        yield _example(family, name, bare, truth)


def _example(family: str, name: str, leaves: Leaves, truth: np.ndarray) -> Example:
    tree = merge_leaves(leaves)
    counts = np.zeros((len(leaves) + 1, truth.max() + 2))
    np.add.at(counts, (tree.leaves, truth), 1)
    totals, inside = list(counts[:-1, :-1]), list(counts[:-1, :-1].sum(axis=1) ** 2)
    across, bounds = np.zeros((2, len(tree.merges)))
    pairs = tree.totals(counts[:-1, :-1].sum(axis=1))[tree.merges].prod(axis=1)
    for step, (a, b) in enumerate(tree.merges):
        across[step], bounds[step] = totals[a] @ totals[b], np.sqrt(inside[a] * inside[b])
        totals.append(totals[a] + totals[b])
        inside.append(inside[a] + inside[b] + 2 * across[step])
    likeness = np.minimum(across / np.maximum(bounds, 1e-9), 1)
    purity = (bounds / np.maximum(pairs, 1)) ** 2
    weights = purity * np.minimum(bounds / inside[-1], 0.5) ** SPLIT_WEIGHT + 1e-12
    features = split_features(leaves, tree)
    return Example(family, name, leaves, tree, features, counts[:-1, :-1], likeness, weights)
