"""Edits by hand, after which the clusters that were not touched keep their ids and names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Clustering, Members
from graphclust.refine.guidance.constraints import Constraints, is_guided
from graphclust.refine.placement import winners_of
from graphclust.runtime.arrays import Bools, Ints

Result = TypeVar("Result", bound=Clustering)

SAME_CLUSTER = 0.8  # the share of their rows that two clusters have in common to share a name


def renamed(result: Result, names: Mapping[Any, str | None] | Sequence[str | None]) -> Result:
    """See `Clustering.rename`."""
    if hasattr(names, "items"):
        pairs = ((c, None if name != name else name) for c, name in names.items())  # NaN is None
        given = {result.id_of(cluster): name for cluster, name in pairs}
    elif isinstance(names, str) or not isinstance(names, Iterable):
        raise TypeError(f'names must be a dict such as {{0: "sport"}}, or a list, got {names!r}.')
    elif len(names := list(names)) != result.n_clusters:
        raise ValueError(
            f"names needs one name per cluster ({result.n_clusters}), got {len(names)}."
        )
    else:
        given = dict(zip(result.ids.tolist(), names, strict=True))
    return result.with_names([given.get(id_, name) for id_, name in enumerate(result.names)])


def merged(result: Result, clusters: Iterable[Any], name: str | None) -> Result:
    """See `Clustering.merge`."""
    ids = _ids_of(result, clusters)
    if len(ids) < 2:
        raise ValueError(f"merge needs at least two different clusters, got {clusters!r}.")
    new_id = np.append(np.arange(result.n_ids), NOISE)
    new_id[ids] = ids[0]
    if name is None:
        name = " + ".join(filter(None, (result.names[id_] for id_ in ids))) or None
    names = [None if id_ in ids else old for id_, old in enumerate(result.names)]
    names[ids[0]] = name
    return _edited(
        result,
        f"merge {', '.join(map(str, ids))}",
        node_labels=new_id[result.node_labels],
        labels=new_id[result.labels],
        members=result.members.merged(new_id[:-1], result.n_ids),
        models=_models_without(result, ids, result.n_ids),
        names=names,
    )


def divided(result: Result, id_: int, parts: Ints) -> Result:
    """Give the members of a cluster the labels ``parts``, which count from 0, largest first."""
    rows, old = result.members[id_], result.members
    new_ids = np.concatenate([[id_], result.n_ids + np.arange(parts.max()), [NOISE]])
    n_ids, owners = result.n_ids + int(parts.max()), old.owners.copy()
    owners[owners == id_] = new_ids[parts]
    members = Members(owners[owners != NOISE], old.rows[owners != NOISE], n_ids, old.n_rows)
    labels = result.labels.copy()
    labels[rows] = np.where(labels[rows] == id_, new_ids[parts], labels[rows])
    names = [*result.names, *[None] * (n_ids - result.n_ids)]
    if (name := names[id_]) is not None:
        free = (f"{name} {n}" for n in range(1, 2 * n_ids) if f"{name} {n}" not in result.names)
        for new_id in new_ids[:-1]:
            names[new_id] = next(free)
    node_labels = labels
    if result.graph.node_rows is not None:
        of_parts = Members(new_ids[parts][parts != NOISE], rows[parts != NOISE], n_ids, old.n_rows)
        winners = most_held(result.graph.members, of_parts)[0]
        moves = (result.node_labels == id_) & (winners != NOISE)
        node_labels = np.where(moves, winners, result.node_labels)
    return _edited(
        result,
        f"split {id_} into {', '.join(map(str, new_ids[:-1]))}",
        node_labels=node_labels,
        labels=labels,
        members=members,
        models=_models_without(result, [id_], n_ids),
        names=names,
        row_attributes=with_roles(result, labels),
    )


def merged_like(result: Result, coarse: Clustering) -> Result:
    """Merge the clusters that lie mostly in one cluster of ``coarse``.

    Rows with a known label or a link decide for their cluster, which stays if they disagree.
    """
    homes = most_held(result.members, coarse.members)[0]
    if is_guided(result.graph):
        is_bound = Constraints.of(result.graph).is_mentioned & (result.node_labels != NOISE)
        own, theirs = result.node_labels[is_bound], coarse.node_labels[is_bound]
        homes[own] = theirs
        homes[own[homes[own] != theirs]] = NOISE
    for ids in Members.from_labels(np.where(result.sizes > 0, homes, NOISE), coarse.n_ids):
        result = merged(result, ids.tolist(), None) if len(ids) > 1 else result
    return result


def divided_like(result: Result, fine: Clustering) -> Result:
    """Split the clusters that hold most of several clusters of ``fine``.

    Rows that ``fine`` puts with those of another cluster stay in the largest part.
    """
    homes = np.append(most_held(fine.members, result.members)[0], NOISE)
    for id_ in result.ids.tolist():
        labels = fine.labels[result.members[id_]]
        own, sizes = np.unique(labels[homes[labels] == id_], return_counts=True)
        if len(own) > 1:
            part_of = np.zeros(len(homes), dtype=np.int64)
            part_of[own[np.argsort(-sizes, kind="stable")]] = np.arange(len(own))
            result = divided(result, id_, part_of[labels])
    return result


def without_rows(result: Result, is_dropped: Bools, edit: str) -> Result:
    """Make noise of some rows. A cluster that loses all of its rows frees its id."""
    labels = np.where(is_dropped, NOISE, result.labels)
    members = result.members.without_rows(is_dropped)
    is_gone = np.append((members.sizes == 0) & (result.sizes > 0), False)
    node_labels = np.where(is_gone[result.node_labels], NOISE, result.node_labels)
    return _edited(
        result,
        edit,
        node_labels=labels if result.graph.node_rows is None else node_labels,
        labels=labels,
        members=members,
        row_attributes=with_roles(result, labels),
    )


def dropped(result: Result, clusters: Any) -> Result:
    """See `Clustering.drop`."""
    ids = _ids_of(result, clusters)
    new_id = np.append(np.arange(result.n_ids), NOISE)
    new_id[ids] = NOISE
    members, labels = result.members.merged(new_id[:-1], result.n_ids), new_id[result.labels]
    if result.members.overlaps:  # a row that is in another cluster too stays in that one
        labels = np.where(labels != result.labels, members.to_labels(), labels)
    return _edited(
        result,
        f"drop {', '.join(map(str, ids))}",
        node_labels=new_id[result.node_labels],
        labels=labels,
        members=members,
        models=_models_without(result, ids, result.n_ids),
        row_attributes=with_roles(result, labels),
    )


def inherited(result: Result, earlier: Clustering) -> Result:
    """See `Clustering.inherit`."""
    result = result.with_about(earlier.about)
    if not any(earlier.names):
        return result
    matches, shared = most_held(result.members, earlier.members)
    is_same = shared >= SAME_CLUSTER * (result.sizes + earlier.sizes[matches] - shared)
    names = {id_: name for id_, name in enumerate(result.names) if name}  # from known labels
    for id_ in np.flatnonzero(is_same & (shared > 0)).tolist():
        if (name := earlier.names[matches[id_]]) and name not in names.values():
            names[id_] = name
    own = (None if name in names.values() else name for name in result.names)
    return result.with_names([names.get(id_) or name for id_, name in enumerate(own)])


def most_held(sets: Members, clusters: Members) -> tuple[Ints, Any]:
    """Return the cluster that has the most rows of each set, or noise, and how many it has."""
    return winners_of(sparse.csr_array(sets.to_scipy() @ clusters.to_scipy().T))


def with_roles(result: Clustering, labels: Ints) -> dict[str, Any]:
    """Return the row attributes, with each row's role changed if it enters or leaves the noise."""
    attributes = dict(result.row_attributes)
    if "role" in attributes:
        moved = np.where(labels == NOISE, "unassigned", "assigned")
        has_moved = (labels == NOISE) != (result.labels == NOISE)
        attributes["role"] = np.where(has_moved, moved, attributes["role"])
    return attributes


def _ids_of(result: Clustering, clusters: Any) -> list[int]:
    is_one = isinstance(clusters, str) or not isinstance(clusters, Iterable)
    return sorted({result.id_of(cluster) for cluster in ([clusters] if is_one else clusters)})


def _models_without(result: Clustering, ids: list[int], n_ids: int) -> list[Mapping[str, Any]]:
    """Clear the models of some clusters, since a center or a rule no longer describes them."""
    kept = {id_: model for id_, model in enumerate(result.models) if id_ not in ids}
    return [kept.get(id_, {}) for id_ in range(n_ids)] if result.models else []


def _edited(result: Result, edit: str, **changes: Any) -> Result:
    return result.replace(verbatim=True, **changes)._copy(
        edits=(*result.edits, edit), origin=result.origin or result
    )
