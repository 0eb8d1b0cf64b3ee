"""The result of cutting a graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.model.call import Recorded
from graphclust.model.graph import Graph, as_graph
from graphclust.model.immutable import FrozenMap, Immutable, as_columns
from graphclust.model.members import Members
from graphclust.model.views import brief, counted, html_card
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Array, Ints, evenly, frozen

if TYPE_CHECKING:
    import pandas as pd

NOISE = -1
N_EXAMPLES, N_CANDIDATES = 3, 100


@dataclass(frozen=True, eq=False, repr=False)
class Cluster(Immutable):
    """One cluster: its rows, its nodes, and what the method knows about it.

    The entries of ``model``, such as ``features``, ``terms`` or ``center``, are also attributes.
    """

    label: int
    members: Ints
    nodes: Ints
    model: Mapping[str, Any]

    @property
    def size(self) -> int:
        return len(self.members)

    def __getattr__(self, name: str) -> Any:
        model = self.__dict__.get("model", {})
        if name not in model:
            raise AttributeError(f"This cluster has no {name!r}; its model holds {list(model)}.")
        return model[name]

    def __repr__(self) -> str:
        model = "".join(f"; {name}: {brief(value)}" for name, value in self.model.items())
        return f"Cluster({self.label}, {counted(self.size, 'row')}{model})"


class Clustering(Recorded):
    """Clusters of a graph's nodes, and so of the rows that they stand for.

    The constructor takes any non-negative ids and renumbers the clusters from 0, largest first;
    of two equally large, the one with the lowest row comes first. It also gives equal rows one
    label, and makes noise of rows with nothing to compare, such as blank texts.

    Parameters
    ----------
    graph : Graph
        The graph that was cut.
    node_labels : array of int
        One id per node, or -1 for noise.
    labels : array of int, optional
        One id per row. By default a row takes the largest cluster that holds it or, if the nodes
        have the attribute ``priority``, the cluster of its node with the highest.
    members : Members, optional
        The rows of each id, where clusters overlap. By default they follow ``labels`` if given,
        else the rows of each cluster's nodes.
    models : sequence of mappings, optional
        What the method knows about each id, such as its ``features``.
    row_attributes : mapping of str to array, optional
        What the method knows about each row, such as its role.
    params : mapping, optional
        How the graph was cut, automatic choices included.
    min_cluster_size : int, default=1
        Clusters with fewer rows become noise; 0 keeps even those that have only nodes.
    verbatim : bool, default=False
        Keep the ids as given, for results that are restored or must keep earlier ids.

    Attributes
    ----------
    labels, node_labels : ndarray of int
        The cluster of each row and of each node; -1 is noise.
    clusters : tuple of Cluster
    n_clusters : int
    call : Call or None
        The function or estimator that made this result, with its options and input.
    original_ids : ndarray of int
        The id under which each cluster was given to the constructor.
    """

    graph: Graph
    labels: Ints
    node_labels: Ints
    members: Members
    models: tuple[Mapping[str, Any], ...]
    row_attributes: Mapping[str, Array]
    params: Mapping[str, Any]
    original_ids: Ints

    def __init__(
        self,
        graph: Graph,
        node_labels: Any,
        *,
        labels: Any = None,
        members: Members | None = None,
        models: Sequence[Mapping[str, Any]] = (),
        row_attributes: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        min_cluster_size: int = 1,
        verbatim: bool = False,
    ) -> None:
        min_cluster_size = check_integer(min_cluster_size, "min_cluster_size", minimum=0)
        graph = as_graph(graph)
        node_labels = _checked_ids(node_labels, graph.n_nodes, "node_labels")
        if graph.is_of_points and not verbatim:
            node_labels = node_labels[graph.require_source().distinct][graph.groups]
        labels, members = _lift(graph, node_labels, labels, members, min_cluster_size)
        if not verbatim and (is_blank := graph.blank_rows).any():
            labels, members = np.where(is_blank, NOISE, labels), members.without_rows(is_blank)
            node_labels = labels if graph.node_rows is None else node_labels

        kept: Ints = np.arange(len(members))
        if not verbatim:
            kept = _by_falling_size(labels, node_labels, members, min_cluster_size)
        new_id = np.full(len(members) + 1, NOISE)  # the extra entry maps noise to noise
        new_id[kept] = np.arange(len(kept))
        self._set(
            graph=graph,
            labels=new_id[labels],
            node_labels=new_id[node_labels],
            members=members.merged(new_id, len(kept)),
            models=tuple(FrozenMap(models[old]) for old in kept.tolist()) if len(models) else (),
            row_attributes=as_columns(row_attributes or {}, len(labels), "row"),
            params=dict(params or {}),
            original_ids=kept,
        )

    @property
    def n_clusters(self) -> int:
        return len(self.members)

    @property
    def sizes(self) -> Ints:
        """The number of rows in each cluster, shared rows included."""
        return self.members.sizes

    @property
    def coverage(self) -> float:
        """The share of rows that are not noise."""
        return np.count_nonzero(self.labels != NOISE) / max(1, len(self.labels))

    @property
    def row_names(self) -> Array | None:
        return self.graph.row_names

    @cached_property
    def clusters(self) -> tuple[Cluster, ...]:
        nodes = Members.from_labels(self.node_labels, self.n_clusters)
        return tuple(
            Cluster(label, rows, nodes[label], self.models[label] if self.models else FrozenMap({}))
            for label, rows in enumerate(self.members)
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed.

        New ``node_labels`` or ``labels`` use this result's ids, and what follows from them is
        derived afresh. The copy has no ``call``. A result of `cluster` keeps its levels.
        """
        arguments = {
            "graph": self.graph,
            "node_labels": self.node_labels,
            "models": self.models,
            "row_attributes": self.row_attributes,
            "params": self.params,
        }
        if not changes.keys() & {"node_labels", "labels"}:
            arguments |= {"labels": self.labels, "members": self.members}
        base = Clustering(**{**arguments, **changes})
        if base.graph is not self.graph:  # levels belong to the graph that they were found in
            return base  # type: ignore[return-value]
        cls, copy = type(self), object.__new__(type(self))
        # What a subclass adds stays, but for what it has cached: that may follow from the labels.
        added = {name: value for name, value in vars(self).items() if not _is_cached(cls, name)}
        copy.__dict__.update({**added, **vars(base), "call": None})
        return copy

    def with_params(self, **params: Any) -> Self:
        """Return the same result with more entries in ``params``."""
        return self._copy(params={**self.params, **params})

    def summary(self) -> "pd.DataFrame":
        """Return one line per cluster: its size, its share, its model and typical rows."""
        import pandas as pd

        table: dict[str, Any] = {"size": self.sizes, "share": self.sizes / max(1, len(self.labels))}
        for name in dict.fromkeys(name for model in self.models for name in model):
            values = [model.get(name) for model in self.models]
            table[name] = [value if np.isscalar(value) else brief(value) for value in values]
        if self.row_names is not None:
            table["examples"] = [brief(self.row_names[rows]) for rows in _typical_rows(self)]
        return pd.DataFrame(table).rename_axis("cluster")

    def to_frame(self) -> "pd.DataFrame":
        """Return one line per row, under its name: its cluster and its attributes."""
        import pandas as pd

        return pd.DataFrame({"cluster": self.labels, **self.row_attributes}, index=self.row_names)

    def __repr__(self) -> str:
        noise = "" if self.coverage == 1 else f", {1 - self.coverage:.1%} noise"
        sizes = f"; sizes {brief(self.sizes)}" if self.n_clusters else ""
        return (
            f"Clustering({counted(self.n_clusters, 'cluster')} of "
            f"{counted(len(self.labels), 'row')}{noise}{sizes})"
        )

    def _repr_html_(self) -> str:
        return html_card(repr(self), {**self.graph.params, **self.params}, self.summary())


def _is_cached(cls: type, name: str) -> bool:
    return isinstance(getattr(cls, name, None), cached_property)


def _typical_rows(result: Clustering) -> Iterator[Ints]:
    """Yield a few rows of each cluster: the most central of a sample, or else the best linked."""
    graph, source = result.graph, result.graph.source
    if source is not None and not source.is_remote:
        for rows in result.members:
            sample = evenly(rows[np.argsort(source.rank[rows])], N_CANDIDATES)
            data = source.data[sample]
            totals = source.measure.block(data, data).sum(axis=1) if len(sample) > 2 else sample
            yield sample[np.argsort(totals, kind="stable")[:N_EXAMPLES]]
        return
    inside = node_weights(graph.to_undirected().to_similarity().adjacency, result.node_labels)[0]
    scores = graph.members.to_scipy().T @ inside
    for rows in result.members:
        yield rows[np.argsort(-scores[rows], kind="stable")[:N_EXAMPLES]]


def _checked_ids(ids: Any, length: int, name: str) -> Ints:
    ids = np.asarray(ids)
    if ids.shape != (length,) or (length and (ids.dtype.kind not in "iu" or ids.min() < NOISE)):
        raise ValueError(
            f"{name} must be {length} integers, with -1 for noise; got shape {ids.shape} "
            f"and dtype {ids.dtype}."
        )
    return frozen(ids, np.int64)


def _lift(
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
    labels = _checked_ids(labels, graph.members.n_rows, "labels")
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


def _by_falling_size(labels: Ints, node_labels: Ints, members: Members, min_size: int) -> Ints:
    """Return the ids that stay, in their new order. A ``min_size`` of 0 keeps rowless ones."""
    n_ids = len(members)
    counts = np.bincount(labels + 1, minlength=n_ids + 1)[1:]
    lowest_row = np.full(n_ids + 1, len(labels))
    np.minimum.at(lowest_row, labels, np.arange(len(labels)))
    has_nodes = np.bincount(node_labels + 1, minlength=n_ids + 1)[1:] > 0
    stays = (members.sizes >= min_size) & (has_nodes | (members.sizes > 0))
    order = np.lexsort((lowest_row[:-1], -counts))
    return order[stays[order]]
