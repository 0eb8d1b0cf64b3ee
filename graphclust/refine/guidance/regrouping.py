"""Splitting and merging whole clusters where links say that the cut is wrong.

A link is evidence on the two parts that it joins, and more so if its rows lie deep inside them.
The log odds that parts A and B are one class change by

    weight * (must-links between them - cannot-links between them) - the same expected by chance.

The weight is high if there are few links, since these are corrections. Among many, a lone link is
more likely to come from a stray row.
"""

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.model import NOISE
from graphclust.partition.communities.similarities import distinct_nodes
from graphclust.refine.guidance.constraints import Constraints
from graphclust.runtime.arrays import Bools, Floats, Ints, sums_by

PRIOR_ODDS = 3.0  # the log odds that the cut is right about two parts
LINK_WEIGHT, CORRECTION_WEIGHT = 1.4, 4.0  # the latter is divided among the links
CONTRAST = 0.6  # between the chances that rows share a class, in one class's parts and in two's
MOST_PARTS = 500


def split_by_links(constraints: Constraints, clusters: Ints, pieces: Ints) -> Ints:
    """Take apart the clusters that hold a cannot-link, and rejoin their pieces as links allow."""
    ends = clusters[constraints.cannot]
    is_torn = np.isin(clusters, ends[ends[:, 0] == ends[:, 1]])
    return _merged(constraints, clusters, np.where(is_torn, pieces, NOISE), PRIOR_ODDS, -np.inf)


def merge_by_links(constraints: Constraints, clusters: Ints) -> Ints:
    """Merge the clusters that enough must-links join."""
    return _merged(constraints, np.minimum(clusters, 0), clusters, -PRIOR_ODDS, -np.inf)


def merge_to_count(constraints: Constraints, clusters: Ints, parts: Ints, count: int) -> Ints:
    """Merge parts until ``count`` remain: first as links say, then as ``clusters`` has them."""
    return _merged(constraints, clusters, parts, PRIOR_ODDS / 4, -PRIOR_ODDS / 4, count)


def _merged(
    constraints: Constraints,
    clusters: Ints,
    pieces: Ints,
    within: float,
    across: float,
    count: int | None = None,
) -> Ints:
    """Merge the pieces of clusters, given the prior log odds within a cluster and across two."""
    placed = np.flatnonzero(clusters != NOISE)
    parts = np.full(len(clusters), NOISE)
    keys = np.c_[clusters[placed], pieces[placed]]
    owners, parts[placed] = (x.squeeze() for x in np.unique(keys, axis=0, return_inverse=True))
    if not 1 < (n_parts := int(parts.max()) + 1) <= MOST_PARTS:
        return clusters if within > 0 else pieces
    is_inside = owners[:, :1] == owners[:, 0]
    nodes, sizes = distinct_nodes(constraints.graph), np.bincount(parts[placed]).astype(float)
    ties = nodes.edges.contracted(parts[nodes.firsts], n_parts).to_scipy().toarray()
    evidence = _evidence(constraints, clusters if within > 0 else pieces, parts, sizes)
    shared = is_inside * np.outer(sizes, sizes)  # pairs of rows that the cut put together
    volumes, hosts = ties.sum(axis=1) + 1e-300, np.arange(n_parts)
    for _ in range(n_parts - (count or 1)):
        odds = evidence + np.where(2 * shared > np.outer(sizes, sizes), within, across)
        is_open = np.triu(np.outer(sizes, sizes) > 0, 1) & ((odds > 0) | (count is not None))
        if not is_open.any():
            break
        closeness = ties * volumes.sum() / volumes / volumes[:, None]
        scores = np.where(is_open, odds + np.log(closeness + 0.01) / 4, -np.inf)
        a, b = divmod(int(scores.argmax()), n_parts)
        for table in (evidence, shared, ties):
            table[a] += table[b]
            table[:, a] += table[:, b]
        volumes[a], sizes[a], sizes[b] = volumes[a] + volumes[b], sizes[a] + sizes[b], 0
        hosts[hosts == b] = a
    return np.append(np.unique(hosts, return_inverse=True)[1], NOISE)[parts]


def _evidence(constraints: Constraints, clusters: Ints, parts: Ints, sizes: Floats) -> Floats:
    nodes, n_parts = distinct_nodes(constraints.graph), len(sizes)
    inside = node_weights(nodes.edges, clusters[nodes.firsts])[0]
    depths = (inside / np.maximum(nodes.edges.strengths, 1e-300))[nodes.groups] ** 2
    weight = LINK_WEIGHT + CORRECTION_WEIGHT / (len(constraints.must) + len(constraints.cannot))
    shares, cluster_shares = sizes / sizes.sum(), np.bincount(clusters + 1)[1:] / sizes.sum()
    together = float(np.clip(cluster_shares @ cluster_shares, 0.01, 0.5))
    evidence = np.zeros((n_parts, n_parts))
    for pairs, sign, room in (
        (constraints.must, 1, together),
        (constraints.cannot, -1, 1 - together),
    ):
        is_placed: Bools = (parts[pairs] != NOISE).all(axis=1)
        ends, certainty = parts[pairs[is_placed]], depths[pairs[is_placed]].prod(axis=1)
        keys = ends[:, 0] * n_parts + ends[:, 1]
        found = sums_by(keys, certainty, n_parts**2).reshape(n_parts, n_parts)
        expected = 2 * np.outer(shares, shares) * certainty.sum() / room
        evidence += sign * (weight * (found + found.T) - CONTRAST * expected)
    return evidence
