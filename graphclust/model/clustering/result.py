"""`Clustering`, which every method returns.

Its methods for editing and for new rows need a neighbor search or a clustering method. Those are in
higher layers, and are imported when called.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphclust.model.call import Recorded
from graphclust.model.clustering.about import About
from graphclust.model.clustering.cluster import Cluster, Clusters
from graphclust.model.clustering.labels import (
    NOISE,
    by_falling_size,
    checked_ids,
    checked_names,
    lift,
)
from graphclust.model.clustering.tables import cluster_table, row_table
from graphclust.model.graph import Graph, as_graph
from graphclust.model.immutable import FrozenMap, as_columns
from graphclust.model.members import Members, matched_by_name
from graphclust.model.views import brief, counted, html_card
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.refine.outliers import OutlierScorer

Rule = Callable[..., Ints]  # of a result and prepared rows


class Clustering(Recorded):
    """Clusters of a graph's nodes, and so of the rows that they stand for.

    The constructor takes any non-negative ids and renumbers the clusters from 0, largest first;
    of two equally large, the one with the lowest row comes first. It also gives equal rows one
    label, and makes noise of rows with nothing to compare, such as blank texts.

    Edits keep ids, so `merge` and `drop` leave gaps among them. ``sizes``, ``members``, ``names``
    and ``models`` are indexed by id, and are empty at a gap.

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
    names : sequence of str or None, optional
        The name of each id.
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
    ids : ndarray of int
        The ids in use, in rising order. There are ``n_clusters`` of them, all below ``n_ids``.
    names : tuple of str or None
        The name given to each id.
    about : About or None
        What the rows are. See `with_about`.
    edits : tuple of str
        The merges, splits and drops made so far.
    rule : callable or None
        How the method labels new rows, as ``rule(result, prepared_rows)``. None is a vote.
    origin : Clustering or None
        The result before its labels were changed, which `predict` starts from.
    fence : callable or None
        Marks the new rows that `drop_outliers` would have dropped.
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
    names: tuple[str | None, ...]
    about: About | None = None
    edits: tuple[str, ...] = ()
    rule: Rule | None = None
    origin: "Clustering | None" = None
    fence: Callable[[Any], Bools] | None = None

    def __init__(
        self,
        graph: Graph,
        node_labels: Any,
        *,
        labels: Any = None,
        members: Members | None = None,
        models: Sequence[Mapping[str, Any]] = (),
        names: Sequence[str | None] = (),
        row_attributes: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        min_cluster_size: int = 1,
        verbatim: bool = False,
    ) -> None:
        min_cluster_size = check_integer(min_cluster_size, "min_cluster_size", minimum=0)
        graph = as_graph(graph)
        node_labels = checked_ids(
            matched_by_name(node_labels, graph.names), graph.n_nodes, "node_labels"
        )
        labels = matched_by_name(labels, graph.row_names)
        attributes = {
            k: matched_by_name(v, graph.row_names) for k, v in (row_attributes or {}).items()
        }
        if graph.is_of_points and not verbatim:
            node_labels = node_labels[graph.require_source().distinct][graph.groups]
        labels, members = lift(graph, node_labels, labels, members, min_cluster_size)
        if not verbatim and (is_blank := graph.blank_rows).any():
            labels, members = np.where(is_blank, NOISE, labels), members.without_rows(is_blank)
            node_labels = labels if graph.node_rows is None else node_labels

        if max(len(names), len(models)) > len(members):  # the highest ids have no rows
            members = members.merged(np.arange(len(members)), max(len(names), len(models)))
        names = checked_names(names, len(members))
        kept: Ints = np.arange(len(members))
        if not verbatim:
            kept = by_falling_size(labels, node_labels, members, min_cluster_size)
        new_id = np.full(len(members) + 1, NOISE)  # the extra entry maps noise to noise
        new_id[kept] = np.arange(len(kept))
        self._set(
            graph=graph,
            labels=new_id[labels],
            node_labels=new_id[node_labels],
            members=members.merged(new_id, len(kept)),
            models=tuple(FrozenMap(models[old]) for old in kept.tolist()) if len(models) else (),
            row_attributes=as_columns(attributes, len(labels), "row"),
            params=dict(params or {}),
            original_ids=kept,
        )
        self._set_names([names[old] for old in kept.tolist()])

    def _set_names(self, names: Sequence[str | None]) -> None:
        in_use = set(self.ids.tolist()) if any(names) else set()
        vars(self)["names"] = tuple(n if id_ in in_use else None for id_, n in enumerate(names))

    @cached_property
    def ids(self) -> Ints:
        is_used = np.append(self.sizes > 0, False)
        if not is_used[:-1].all():  # a cluster may have nodes and no rows
            is_used[self.node_labels] = True
        return frozen(np.flatnonzero(is_used[:-1]))

    @property
    def n_clusters(self) -> int:
        return len(self.ids)

    @property
    def n_ids(self) -> int:
        """The length of whatever is indexed by id: ``n_clusters``, plus the gaps."""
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
        nodes = Members.from_labels(self.node_labels, self.n_ids)
        models: Sequence[Mapping[str, Any]] = self.models or [FrozenMap({})] * self.n_ids
        names = [name or model.get("name") for name, model in zip(self.names, models, strict=True)]
        return Clusters(
            Cluster(id_, self.members[id_], nodes[id_], models[id_], names[id_])
            for id_ in self.ids.tolist()
        )

    # Names

    @cached_property
    def display_names(self) -> tuple[str, ...]:
        """What to call each id: its name, or else "cluster 3"."""
        taken, plain = set(self.names), (f"cluster {id_}" for id_ in range(self.n_ids))
        free = (f"{text} (unnamed)" if text in taken else text for text in plain)
        return tuple(name or text for name, text in zip(self.names, free, strict=True))

    def names_of(self, labels: Any) -> Array:
        """Return the display name of each label, such as those from `predict`. Noise gets None."""
        return np.array([*self.display_names, None], dtype=object)[np.asarray(labels, np.int64)]

    def id_of(self, cluster: int | str | Cluster) -> int:
        """Return the id of a cluster that is given by its id or its name."""
        cluster = cluster.label if isinstance(cluster, Cluster) else cluster
        if isinstance(cluster, str) and cluster in (names := self.names + self.display_names):
            cluster = names.index(cluster) % self.n_ids
        is_integer = isinstance(cluster, int | np.integer) and not isinstance(cluster, bool)
        if is_integer and cluster in self.ids:
            return int(cluster)
        named = f", and the names {brief([*filter(None, self.names)])}" if any(self.names) else ""
        raise ValueError(f"There is no cluster {cluster!r}. The ids are {brief(self.ids)}{named}.")

    def rename(self, names: Mapping[Any, str | None] | Sequence[str | None]) -> Self:
        """Name clusters, as in ``rename({0: "sport"})``, or all of them with a list.

        A key is an id or a present name. None takes a name away.
        """
        from graphclust.refine.edits import renamed

        return renamed(self, names)

    def with_names(self, names: Sequence[str | None]) -> Self:
        """Return the same result with a name, or None, for each id."""
        copy = self._copy()
        for stale in "clusters", "display_names":
            vars(copy).pop(stale, None)
        copy._set_names(checked_names(names, self.n_ids))
        return copy

    def with_about(self, about: Any) -> Self:
        """Say what the rows are, for descriptions and pictures. No label changes.

        ``about`` is texts, a DataFrame, an AnnData, a matrix or images, with one entry for each
        row. If its index has the rows' names in another order, it is matched to them by name.
        """
        from graphclust.prepare.about import about_rows

        return self._copy(about=None if about is None else about_rows(self, about))

    def inherit(self, earlier: "Clustering") -> Self:
        """Take over ``about`` from another result on the same rows, and the names that still fit.

        A name goes to the cluster that has four fifths of the rows that are in either of the two.
        """
        from graphclust.refine.edits import inherited

        return inherited(self, earlier)

    # Edits

    def merge(self, clusters: Iterable[int | str], *, name: str | None = None) -> Self:
        """Make one cluster of several, given by id or name. It takes the lowest of their ids.

        Its name is ``name``, or else their names joined by " + ".
        """
        from graphclust.refine.edits import merged

        return merged(self, clusters, name)

    def split(
        self,
        cluster: int | str,
        n_clusters: int | None = None,
        *,
        method: Any = None,
        **options: Any,
    ) -> Self:
        """Divide one cluster. Its largest part keeps the id, and the others get new ones.

        Without ``n_clusters`` the data decides, and there are at least two parts. The parts of
        "sport" are named "sport 1", "sport 2" and so on. ``method`` is `cluster` by default, or any
        that `sweep` takes, and ``options`` are its own.
        """
        from graphclust.selection.splitting import split

        return split(self, cluster, n_clusters, method, options)

    def drop(self, clusters: int | str | Iterable[int | str]) -> Self:
        """Make noise of one or more clusters, given by id or name."""
        from graphclust.refine.edits import dropped

        return dropped(self, clusters)

    def compact(self) -> Self:
        """Close the gaps among the ids, in order: the cluster ``ids[k]`` gets the id ``k``."""
        if self.n_clusters == self.n_ids:
            return self
        new_id = np.full(self.n_ids + 1, NOISE)
        new_id[self.ids] = np.arange(self.n_clusters)
        return self.replace(
            node_labels=new_id[self.node_labels],
            labels=new_id[self.labels],
            members=self.members.merged(new_id[:-1], self.n_clusters),
            models=[self.models[id_] for id_ in self.ids] if self.models else (),
            names=[self.names[id_] for id_ in self.ids],
            verbatim=True,
        )

    # Outliers and new rows

    @cached_property
    def outlier_scores(self) -> Floats:
        """How poorly each row belongs: about 1 for a typical row, and over 2.5 for an outlier.

        It is a z-score of how far a row is from its 40 nearest rows, against what is usual nearby
        and in its cluster. Edits do not change it. For a graph without data it is 4 times the
        share of a node's weight that does not go to its own cluster.
        """
        from graphclust.refine.outliers import scores_by_edges

        scorer = (self.origin or self)._scorer
        return frozen(scores_by_edges(self) if scorer is None else scorer.scores)

    @cached_property
    def _scorer(self) -> "OutlierScorer | None":
        from graphclust.refine.outliers import scorer_of

        return scorer_of(self)

    def drop_outliers(self, share: float | None = None, *, threshold: float | None = None) -> Self:
        """Make noise of the rows whose `outlier_scores` pass ``threshold``, by default 2.5.

        Or give the ``share`` of all rows to drop, such as 0.05. From then on, `predict` gives -1
        to new rows that score as high.
        """
        from graphclust.refine.outliers import without_outliers

        return without_outliers(self, share, threshold)

    def predict(self, X: Any) -> Ints:
        """Return the cluster of each new row, or -1. Rows are prepared as the fitted ones were.

        The method's own rule places a row: the nearest center or core, the cell or box that holds
        it, or else a vote of its ten nearest rows. Then the row follows the edits.
        """
        from graphclust.refine.prediction import predicted

        return predicted(self, X)

    def with_rule(self, rule: Rule | None) -> Self:
        """Return the same result, with its method's own way to label new rows."""
        return self._copy(rule=rule, origin=None)

    # Copies and tables

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed.

        New ``node_labels`` or ``labels`` use this result's ids, and what follows from them is
        derived afresh. The copy has no ``call``. A result of `cluster` keeps its levels, and one
        with names or edits keeps its ids.
        """
        arguments = {
            "graph": self.graph,
            "node_labels": self.node_labels,
            "models": self.models,
            "names": self.names if any(self.names) else (),
            "verbatim": bool(self.edits or any(self.names)) and "min_cluster_size" not in changes,
            "row_attributes": self.row_attributes,
            "params": self.params,
        }
        if not changes.keys() & {"node_labels", "labels"}:
            arguments |= {"labels": self.labels, "members": self.members}
        base = Clustering(**{**arguments, **changes})
        if base.graph is not self.graph:  # levels belong to the graph that they were found in
            about = self.about if len(base.labels) == len(self.labels) else None
            return base._copy(about=about)  # type: ignore[return-value]
        copy = object.__new__(type(self))
        # What a subclass adds stays, but for what it has cached: that may follow from the labels.
        added = self.__getstate__()
        origin = self.origin or (self if self.rule else None)
        copy.__dict__.update({**added, **vars(base), "call": None, "origin": origin})
        return copy

    def with_params(self, **params: Any) -> Self:
        """Return the same result with more entries in ``params``."""
        return self._copy(params={**self.params, **params})

    def summary(self) -> "pd.DataFrame":
        """Return one line per cluster: its name, size, share, model and typical rows."""
        return cluster_table(self)

    def to_frame(self) -> "pd.DataFrame":
        """Return one line per row: its cluster, that cluster's name and the row's attributes."""
        return row_table(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if not _is_cached(type(self), name)}

    def __repr__(self) -> str:
        noise = "" if self.coverage == 1 else f", {1 - self.coverage:.1%} noise"
        sizes = f"; sizes {brief(self.sizes[self.ids])}" if self.n_clusters else ""
        return (
            f"Clustering({counted(self.n_clusters, 'cluster')} of "
            f"{counted(len(self.labels), 'row')}{noise}{sizes})"
        )

    def _repr_html_(self) -> str:
        edits = {"edits": "; ".join(self.edits)} if self.edits else {}
        return html_card(repr(self), {**self.graph.params, **self.params, **edits}, self.summary())


def _is_cached(cls: type, name: str) -> bool:
    return isinstance(getattr(cls, name, None), cached_property)
