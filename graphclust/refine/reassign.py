"""Giving noise, or the rows of small clusters, to the clusters near them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Clustering, Graph, Members, Source, records_call
from graphclust.neighbors.subset import nearest_among
from graphclust.prepare import as_source
from graphclust.refine.edits import most_held, with_roles
from graphclust.refine.placement import N_VOTERS, remoteness, vote, winners_of
from graphclust.runtime import check_integer, check_number, configure
from graphclust.runtime.arrays import Bools, Floats, Ints


@records_call
def assign_noise(
    result: Clustering,
    *,
    min_confidence: float = 0.0,
    X: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Clustering:
    """Give noise rows to the clusters of their nearest clustered rows.

    The ten nearest vote. Without data, labels spread along the graph's edges instead, and a node
    with no path to a cluster stays noise.

    Parameters
    ----------
    result : Clustering
    min_confidence : float, default=0
        Rows of less confidence stay noise. Confidence is the winner's share of the vote, reduced
        in proportion if the row lies outside the neighborhood of its nearest clustered row.
    X : array, sparse matrix, DataFrame or list of texts, optional
        The rows, for a graph that has no data.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Clustering
        A new result, numbered by the new sizes unless it has names or edits. Its row attribute
        ``confidence`` is 1 for rows that had a cluster. Clusters keep their models.

    Examples
    --------
    >>> result = gcl.DBSCAN(1, min_samples=2).fit([[0], [1], [4], [20], [21], [22]]).clustering_
    >>> result.labels, assign_noise(result).labels
    (array([ 1,  1, -1,  0,  0,  0]), array([0, 0, 0, 1, 1, 1]))
    """
    least = check_number(min_confidence, "min_confidence", maximum=1)
    source, is_noise = _source_of(result, X), result.labels == NOISE
    is_guest = is_noise & ~result.graph.blank_rows
    with configure(n_jobs=n_jobs, progress=progress):
        winners, confidence = _choices(result, source, ~is_noise, is_guest, least)
    labels = np.where(is_noise & (confidence >= least), winners, result.labels)
    attributes = {"confidence": np.where(is_noise, confidence, 1.0)}
    return _relabeled(result, labels, attributes, {"assign_noise": least})


@records_call
def merge_small(
    result: Clustering,
    min_cluster_size: int,
    *,
    min_confidence: float = 0.0,
    X: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Clustering:
    """Give each cluster of fewer than ``min_cluster_size`` rows, whole, to a larger one near it.

    Its rows vote as in `assign_noise`, which has the other parameters. A small cluster becomes
    noise if the mean confidence of its rows in the winner is under ``min_confidence``, or if no
    path leads from it to a large one in a graph without data. Noise stays noise.

    Examples
    --------
    >>> graph = gcl.radius_graph([[0], [1], [2], [5], [6], [20], [21], [22]], radius=1)
    >>> merge_small(gcl.connected_components(graph), 3).labels
    array([0, 0, 0, 0, 0, 1, 1, 1])
    """
    min_cluster_size = check_integer(min_cluster_size, "min_cluster_size")
    least = check_number(min_confidence, "min_confidence", maximum=1)
    source, labels, n_ids = _source_of(result, X), result.labels, result.n_ids
    is_large = result.sizes >= min_cluster_size
    if n_ids and not is_large.any():
        raise ValueError(
            f"No cluster has min_cluster_size={min_cluster_size} rows to take the smaller ones; "
            f"the largest has {result.sizes.max()}. Lower min_cluster_size."
        )
    is_moved = np.append(~is_large, False)[labels]
    with configure(n_jobs=n_jobs, progress=progress):
        winners, confidence = _choices(result, source, (labels != NOISE) & ~is_moved, is_moved, 0)
    voters = np.flatnonzero(is_moved & (winners != NOISE))
    ballots = confidence[voters] + 1e-9, (labels[voters], winners[voters])
    hosts, support = winners_of(sparse.csr_array(ballots, shape=(n_ids, n_ids)))
    hosts[support < least * result.sizes] = NOISE
    new_id = np.append(np.where(is_large, np.arange(n_ids), hosts), NOISE)
    return result.replace(
        node_labels=new_id[result.node_labels],
        labels=new_id[labels],
        members=result.members.merged(new_id[:-1], n_ids),
        row_attributes=with_roles(result, new_id[labels]),
        params={**result.params, "merge_small": min_cluster_size},
    )


def _source_of(result: Clustering, X: Any) -> Source | None:
    if not isinstance(result, Clustering):
        raise TypeError(
            f"result must be a Clustering, got {type(result).__name__}. Pass the clustering_ of a "
            "fitted estimator."
        )
    graph = result.graph
    source = as_source(X) if X is not None else None if graph.has_other_views else graph.source
    if source is not None and source.n_rows != len(result.labels):
        raise ValueError(f"X needs one row per label ({len(result.labels)}), got {source.n_rows}.")
    return source


def _choices(
    result: Clustering, source: Source | None, is_host: Bools, is_guest: Bools, least: float
) -> tuple[Ints, Floats]:
    """Return the cluster that the hosts vote each guest row into, and the confidence."""
    labels = np.where(is_host, result.labels, NOISE)
    if not (is_host.any() and is_guest.any()):
        return labels, np.zeros(len(labels))
    if source is None:
        return _spread(result.graph, labels, result.n_ids, least)
    hosts = np.unique(source.groups[is_host])
    guests, places = np.unique(source.groups[is_guest], return_inverse=True)
    labels[source.distinct[source.groups[is_host]]] = labels[is_host]  # copies vote by their first
    rows = source.distinct[guests], source.distinct[hosts]
    near = nearest_among(source, *rows, N_VOTERS, exact=None)
    winners, won = winners_of(vote(source, near, labels, result.n_ids))
    winners = np.where(winners == NOISE, labels[near.ids[:, 0]], winners)
    confidence = np.zeros(len(labels))
    labels[is_guest] = winners[places]
    confidence[is_guest] = (won / np.maximum(remoteness(source, near), 1))[places]
    return labels, confidence


def _spread(graph: Graph, labels: Ints, n_ids: int, least: float) -> tuple[Ints, Floats]:
    """Label the other rows in waves, each by the weight of its edges to rows that have a label."""
    links = graph.to_undirected().to_similarity().to_scipy()
    links.data = np.maximum(links.data, 1e-12)
    if graph.node_rows is not None:  # rows are linked through the nodes that stand for them
        holders = graph.members.to_scipy()
        links = sparse.csr_array(holders.T @ (links + links @ links) @ holders)
    confidence, can_join = np.where(labels == NOISE, 0.0, 1.0), labels == NOISE
    waiting = np.flatnonzero(can_join)
    while len(waiting):
        edges = links[waiting].tocoo()
        votes = labels[edges.col] != NOISE
        guests, hosts, weights = edges.row[votes], edges.col[votes], edges.data[votes]
        weights = weights * confidence[hosts] / np.bincount(guests, weights, len(waiting))[guests]
        shares = sparse.csr_array((weights, (guests, labels[hosts])), (len(waiting), n_ids))
        winners, confidence[waiting] = winners_of(shares)
        joins = (winners != NOISE) & (confidence[waiting] >= least)
        labels[waiting[joins]], can_join[waiting[joins]] = winners[joins], False
        reached = np.unique(links[waiting[joins]].indices)
        waiting = reached[can_join[reached]]
    return labels, confidence


def _relabeled(
    result: Clustering, labels: Ints, attributes: Mapping[str, Any], params: Mapping[str, Any]
) -> Clustering:
    """Return the result with some noise rows labeled, and with the nodes that stand for them."""
    graph, old = result.graph, result.members
    added = np.flatnonzero(labels != result.labels)
    pairs = np.append(old.owners, labels[added]), np.append(old.rows, added)
    members = Members(*pairs, old.n_sets, old.n_rows).merged(np.arange(old.n_sets), old.n_sets)
    node_labels = labels
    if graph.node_rows is not None:  # a node of noise follows most of its rows
        held = graph.members
        winners, won = most_held(held, Members.from_labels(labels, old.n_sets))
        follows = (result.node_labels == NOISE) & (2 * won > held.sizes)
        node_labels = np.where(follows, winners, result.node_labels)
    return result.replace(
        node_labels=node_labels,
        labels=labels,
        members=members,
        row_attributes={**with_roles(result, labels), **attributes},
        params={**result.params, **params},
    )
