"""From the labels of nodes to those of rows, and the numbering and naming of clusters."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphclust.model.graph import Graph
from graphclust.model.members import Members
from graphclust.runtime.arrays import Ints, frozen

NOISE = -1


def checked_names(names: Sequence[str | None], n_ids: int) -> tuple[str | None, ...]:
    """Return one name per id, or None. No two clusters may share a name."""
    if len(names) not in (0, n_ids):
        raise ValueError(f"names needs one name or None per id ({n_ids}), got {len(names)}.")
    if odd := [name for name in names if not isinstance(name, str | None)]:
        raise TypeError(f"A cluster's name must be a text or None, got {odd[0]!r}.")
    for name, count in Counter(name for name in names if name is not None).items():
        if not name.strip():
            raise ValueError("A cluster's name cannot be blank. None takes a name away.")
        if count > 1:
            raise ValueError(
                f"{count} clusters would be named {name!r}. Give them different names, or make "
                f"them one with merge([...], name={name!r})."
            )
    return tuple(name and str(name) for name in names) or (None,) * n_ids


def checked_ids(ids: Any, length: int, name: str) -> Ints:
    ids = np.asarray(ids)
    if ids.shape != (length,) or (length and (ids.dtype.kind not in "iu" or ids.min() < NOISE)):
        raise ValueError(
            f"{name} must be {length} integers, with -1 for noise; got shape {ids.shape} "
            f"and dtype {ids.dtype}."
        )
    return frozen(ids, np.int64)


def lift(
    graph: Graph, node_labels: Ints, labels: Any, members: Members | None, min_size: int
) -> tuple[Ints, Members]:
    """Return the label of each row and the rows of each id, deriving whichever is not given."""
    if graph.node_rows is None and labels is None and members is None:
        labels = node_labels
    n_ids = int(node_labels.max(initial=NOISE)) + 1
    if labels is None:
        members = graph.members.merged(node_labels, n_ids) if members is None else members
        if "priority" in graph.node_attributes and graph.node_rows is not None:
            return _labels_by_priority(graph, node_labels, members, min_size), members
        return members.to_labels(), members
    labels = checked_ids(labels, graph.members.n_rows, "labels")
    if members is None:
        members = Members.from_labels(labels, max(n_ids, int(labels.max(initial=NOISE)) + 1))
    return labels, members


def _labels_by_priority(graph: Graph, node_labels: Ints, members: Members, min_size: int) -> Ints:
    """Give each row the cluster of its node of highest ``priority``, then the largest cluster."""
    sizes = np.append(members.sizes, -1)[node_labels]
    order = np.lexsort((node_labels, -sizes, -graph.node_attributes["priority"]))
    order = order[sizes[order] >= min_size]
    places, best = np.full(graph.n_nodes, len(order)), np.full(members.n_rows, len(order))
    places[order] = np.arange(len(order))
    np.minimum.at(best, graph.members.rows, places[graph.members.owners])
    return np.append(node_labels[order], NOISE)[best]


def by_falling_size(labels: Ints, node_labels: Ints, members: Members, min_size: int) -> Ints:
    """Return the ids that stay, in their new order. With ``min_size`` 0, empty ones stay too."""
    n_ids = len(members)
    counts = np.bincount(labels + 1, minlength=n_ids + 1)[1:]
    lowest_row = np.full(n_ids + 1, len(labels))
    np.minimum.at(lowest_row, labels, np.arange(len(labels)))
    has_nodes = np.bincount(node_labels + 1, minlength=n_ids + 1)[1:] > 0
    stays = (members.sizes >= min_size) & (has_nodes | (members.sizes > 0))
    order = np.lexsort((lowest_row[:-1], -counts))
    return order[stays[order]]
