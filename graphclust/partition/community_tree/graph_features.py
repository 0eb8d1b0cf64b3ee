"""What the graph says of each split of a tree. Most features are natural logarithms.

A cluster's *volume* is its share of all edge weight, and its *leak* the part of that which leaves
it. The *link* of a split is the share of weight between its two sides.
"""

from collections.abc import Callable

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.community_tree.leaves import Leaves
from graphclust.runtime.arrays import Floats, Ints, sums_by


def graph_features(leaves: Leaves, tree: Dendrogram) -> dict[str, Floats]:
    """Return the named features, each with one value per merge."""
    links, merges, edges = leaves.links, tree.merges, leaves.nodes.edges
    made, parents = slice(len(leaves), None), parents_of(merges)
    sizes = tree.totals(leaves.sums(np.ones(edges.n_nodes)))
    volumes = np.maximum(tree.totals(links.strengths), 1e-12)
    meetings = lowest_common_ancestors(tree, links.tails, links.indices)
    own = sums_by(meetings, links.weights, len(sizes))
    faint = 0.1 / max(len(edges.indices), 1)  # a tenth of an edge, so that logarithms stay finite
    link, inside = own[made] / 2 + faint, from_below(merges, own, lambda *parts: sum(parts)) + faint
    leaks = np.maximum(volumes - inside, 0) + faint
    # The link over what chance would give. A leaf's own is that between two random halves of it.
    affinity = np.append(inside[: len(leaves)] / 4, link)
    affinity /= np.append(volumes[: len(leaves)] ** 2, volumes[merges].prod(axis=1))
    leakiness = np.log((leaks + 0.002 * volumes) / volumes / (1.002 - volumes))
    lives = np.log(affinity[merges] / affinity[made, None])
    shares = np.log(link[:, None] / leaks[merges])
    features = {
        "is_linked": own[made] > 0,
        "link_over_chance": np.log(affinity[made]),
        "link_over_local_chance": np.log(affinity[made] * volumes[made] ** 2 / inside[made]),
        "conductance": np.log(link / volumes[merges].min(axis=1)),
        "neck": np.log((affinity * volumes**2 / 4)[merges].min(axis=1) / link),
        "lesser_leak": leakiness[merges].min(axis=1),
        "joint_leak": leakiness[made],
        "lesser_share_of_leak": shares.min(axis=1),
        "greater_share_of_leak": shares.max(axis=1),
        "shorter_life": lives.min(axis=1),
        "longer_life": lives.max(axis=1),
        "joint_life": np.log(affinity[made] / affinity[parents[made]]),
        "smaller_size": np.log(sizes[merges].min(axis=1)),
        "balance": np.log(sizes[merges].min(axis=1) / sizes[merges].max(axis=1)),
        "share_of_rows": np.log(sizes[made] / sizes[-1]),
        "leak_of_leaves": np.full(len(merges), np.log(leaks[: len(leaves)].sum())),
        "degree": np.full(len(merges), np.log(max(len(edges.indices) / sizes[-1], 1))),
    }
    # The best halves of a random graph of degree d have a link about 1.5 / sqrt(d) below chance.
    inner_degree = inside[made] * len(edges.indices) / sizes[made]
    shortfall = 1 - np.exp(np.minimum(features["link_over_local_chance"], 1))
    features["shortfall_z_score"] = np.arcsinh(shortfall * np.sqrt(inner_degree))
    if leaves.graph.spacing is None:
        return features
    dimension = float(np.clip(leaves.graph.dimension or 1, 1, 50))
    valley = min(dimension, 8) ** 0.7 * _valleys(leaves, tree, meetings, sizes)
    n_bordering = np.minimum(link * sizes[-1], 25)
    return features | {
        "dimension": np.full(len(merges), np.log(dimension)),
        "valley": valley,
        "valley_z_score": valley * np.sqrt(n_bordering + 0.3),
    }


def _valleys(leaves: Leaves, tree: Dendrogram, meetings: Ints, sizes: Floats) -> Floats:
    """Return how much wider the log spacing is on each border than at the lower peak beside it."""
    assert leaves.graph.spacing is not None
    edges, made = leaves.nodes.edges, slice(len(leaves), None)
    spacing = np.log(leaves.graph.spacing[leaves.nodes.firsts])
    weighted = edges._replace(weights=edges.weights * spacing[edges.indices])
    sums = weighted.contracted(leaves.labels, len(leaves)).weights / (edges.weights.sum() or 1)
    link = sums_by(meetings, leaves.links.weights, len(sizes))[made]
    borders = sums_by(meetings, sums, len(sizes))[made] / np.maximum(link, 1e-300)
    smooth = weighted.strengths / np.maximum(edges.strengths, 1e-300)
    means, squares = (tree.totals(leaves.sums(values)) / sizes for values in (smooth, smooth**2))
    peaks = means - np.sqrt(np.maximum(squares - means**2, 0))
    return np.where(link > 0, borders - peaks[tree.merges].max(axis=1), 1)


def parents_of(merges: Ints) -> Ints:
    """Return the cluster that each cluster of the tree merges into. The root is its own."""
    n_leaves = len(merges) + 1
    parents = np.full(2 * n_leaves - 1, 2 * n_leaves - 2)
    parents[merges] = np.arange(n_leaves, len(parents))[:, None]
    return parents


def spans_of(tree: Dendrogram, leaf_sizes: Floats) -> tuple[Ints, Ints]:
    """Return where each cluster starts and stops, in an order that keeps all of them together."""
    sizes = tree.totals(leaf_sizes).astype(np.int64)
    starts, lengths = [0] * len(sizes), sizes.tolist()
    for node, (a, b) in reversed(list(enumerate(tree.merges.tolist(), tree.n_leaves))):
        starts[a], starts[b] = starts[node], starts[node] + lengths[a]
    return np.array(starts), starts + sizes


def from_below(merges: Ints, own: Floats, combine: Callable[..., float]) -> Floats:
    """Give each cluster ``combine`` of its two children's results and its ``own`` value."""
    values = own.tolist()
    for node, (a, b) in enumerate(merges.tolist(), len(merges) + 1):
        values[node] = combine(values[a], values[b], values[node])
    return np.array(values)


def lowest_common_ancestors(tree: Dendrogram, tails: Ints, heads: Ints) -> Ints:
    """Return the smallest cluster of the tree that holds both leaves of each pair.

    With the leaves in the order of `spans_of`, that is the latest merge between their places.
    """
    n_leaves = tree.n_leaves
    starts, stops = spans_of(tree, np.ones(n_leaves))
    latest = np.zeros((n_leaves.bit_length(), n_leaves), np.int64)  # in the next 2^row gaps
    latest[0, stops[tree.merges[:, 0]] - 1] = np.arange(n_leaves, len(starts))
    for row in range(1, len(latest)):
        latest[row] = np.maximum(latest[row - 1], np.roll(latest[row - 1], -(2 ** (row - 1))))
    first, second = starts.take(tails), starts.take(heads)
    low, gaps = np.minimum(first, second), np.abs(first - second)
    rows = np.log2(np.maximum(np.arange(n_leaves), 1)).astype(np.int64).take(gaps)
    low += rows * n_leaves
    met = np.maximum(latest.take(low), latest.take(low + gaps - (1 << rows)))
    return np.where(gaps > 0, met, tails)
