"""Checks of the edges, weights and nodes that a user gives to a graph."""

from collections.abc import Set
from typing import Any

import numpy as np

from graphclust.model.adjacency import Adjacency
from graphclust.runtime.arrays import Array, Floats, Ints


def checked_edges(n_nodes: int, tails: Any, heads: Any, weights: Any) -> tuple[Ints, Ints, Floats]:
    """Return an edge list as arrays that kernels can trust."""
    tails, heads = np.asarray(tails), np.asarray(heads)
    if tails.ndim != 1 or tails.shape != heads.shape:
        raise ValueError(
            f"tails and heads must be lists of one length, got shapes {tails.shape} and "
            f"{heads.shape}."
        )
    for ends in (tails, heads):
        if len(ends) and (ends.dtype.kind not in "iu" or ends.min() < 0 or ends.max() >= n_nodes):
            raise ValueError(f"The ends of edges must be integers from 0 to {n_nodes - 1}.")
    weights = checked_weights(np.ones(len(tails)) if weights is None else weights, len(tails))
    return tails.astype(np.int32, copy=False), heads.astype(np.int32, copy=False), weights


def checked_weights(weights: Any, n_edges: int) -> Floats:
    """Return a copy of the weights, which must be one finite number per edge."""
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Edge weights must be numbers: {error}.") from None
    if values.shape != (n_edges,):
        raise ValueError(f"Expected {n_edges} edge weights, got shape {values.shape}.")
    if not np.isfinite(values).all():
        edge = np.flatnonzero(~np.isfinite(values))[0]
        raise ValueError(
            f"Edge {edge} has weight {values[edge]}; weights cannot be NaN or infinite. "
            "Leave such edges out."
        )
    return values


def checked_nodes(nodes: Any, n_nodes: int, names: Array | None) -> Ints:
    """Return the positions of nodes that are given by a mask, by position or by name."""
    given = np.asarray(sorted(nodes) if isinstance(nodes, Set) else nodes)
    if given.ndim != 1 or (given.dtype == bool and len(given) != n_nodes):
        raise ValueError(
            "nodes must be a list of positions or names, or one True or False per node "
            f"({n_nodes:,}); got shape {given.shape}."
        )
    if given.dtype == bool or not len(given):
        return np.flatnonzero(given)
    if given.dtype.kind not in "iu":
        place = {} if names is None else {name: node for node, name in enumerate(names.tolist())}
        if unknown := [name for name in given.tolist() if name not in place]:
            raise ValueError(f"The graph has no node named {unknown[0]!r}.")
        if names is not None and len(place) < len(names):
            raise ValueError("Several nodes have the same name. Choose nodes by position.")
        given = np.array([place[name] for name in given.tolist()])
    if given.min() < 0 or given.max() >= n_nodes or len(np.unique(given)) < len(given):
        raise ValueError(f"nodes must be distinct positions from 0 to {n_nodes - 1}.")
    return given


def checked_groups(labels: Any, n_nodes: int) -> tuple[Ints, Array]:
    """Return each node's place among the sorted labels, or -1 for noise, and those labels."""
    import pandas as pd

    if np.shape(labels) != (n_nodes,):
        raise ValueError(f"labels needs one per node ({n_nodes:,}), got shape {np.shape(labels)}.")
    values = pd.Series(labels)
    is_kept = (values.notna() & ~values.isin([-1])).to_numpy()
    groups = np.full(n_nodes, -1)
    groups[is_kept], names = pd.factorize(values[is_kept], sort=True)
    return groups, np.asarray(names)


def checked_symmetric(edges: Adjacency) -> Adjacency:
    """Refuse asymmetric edges, but make an edge and its reverse equal if rounding parts them."""
    if edges.is_symmetric:
        return edges
    mirrored = edges.mirror_weights()
    if mirrored is None or not np.allclose(edges.weights, mirrored, rtol=1e-6, atol=1e-12):
        fault = "is kept in one direction only" if mirrored is None else "has two different weights"
        raise ValueError(
            f"An undirected graph must be symmetric, but some edge {fault}. Treat tails and "
            "indices alike, or work on graph.to_directed() and then call to_undirected()."
        )
    return Adjacency.of(edges.indptr, edges.indices, np.minimum(edges.weights, mirrored))
