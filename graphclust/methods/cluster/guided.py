"""The rows and the graph of `cluster`, when it is given weights, batches, labels or links."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from graphclust.builders.adaptive import adaptive_knn_graph, prepared_rows
from graphclust.builders.affinity import affinity_graph
from graphclust.builders.cross_neighbors import checked_batches
from graphclust.builders.guidance.batches import balance_batches, correct_batches
from graphclust.builders.guidance.constraints import guided_graph, index_of_nodes
from graphclust.builders.whitening import whiten
from graphclust.measures import Metric
from graphclust.model import Graph, Source, is_graph
from graphclust.model.members import matched_by_name
from graphclust.neighbors.indexes.base import Rows
from graphclust.prepare import Weighting
from graphclust.prepare.steps import steps_of
from graphclust.prepare.tables import take_rows
from graphclust.refine.guidance.constraints import KNOWN, Constraints, is_guided
from graphclust.refine.placement import nearest_rows
from graphclust.runtime import check_sample_weight
from graphclust.runtime.arrays import Array, Floats, Ints, offsets_of

# The preparation is fitted on repeated rows. Their number is scaled down past all these limits.
MOST_REPEATS, MOST_ROWS, MOST_VALUES = 4, 100_000, 2**24
LEAST_WEIGHT = 1e-6  # of a given graph's node, as a share of the mean


@dataclass(frozen=True)
class Guidance:
    """The options of `cluster` that say something about single rows."""

    known: Any = None
    must_link: Any = None
    cannot_link: Any = None
    sample_weight: Any = None
    batches: Any = None

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) is not None for field in fields(self))

    def from_columns(self, X: Any) -> tuple[Self, Any]:
        """Read the options that name a column, and return a frame without those columns."""
        options = {name: getattr(self, name) for name in ("known", "sample_weight", "batches")}
        named = {name: column for name, column in options.items() if isinstance(column, str)}
        if not named:
            return self, X
        table: Any = X if hasattr(X, "iloc") else getattr(X, "obs", None)
        for name, column in named.items():
            if not hasattr(table, "iloc") or column not in getattr(table, "columns", ()):
                raise ValueError(
                    f"{name}={column!r} must be a column of a pandas DataFrame or of an AnnData's "
                    "obs, and X has no such column. Pass one value per row."
                )
        read = replace(self, **{name: table[column].to_numpy() for name, column in named.items()})
        return read, X.drop(columns=list(named.values())) if table is X else X

    def graph(
        self,
        X: Any,
        metric: Metric | None,
        weighting: Weighting | None,
        n_neighbors: int | None,
        exact: bool | None,
    ) -> Graph:
        """Return the similarity graph to cut, with all guidance on it."""
        rows = prepared_rows(X, metric, weighting)
        nodes = _without_edges(rows)
        self._constrained(nodes)  # mistakes show before the search, which may be long
        attributes, batches = {}, None
        if self.sample_weight is not None:
            attributes["sample_weight"] = _checked_weights(self.sample_weight, nodes)
        if self.batches is not None:
            batches = attributes["batch"] = checked_batches(
                self.batches, nodes.n_nodes, index_of_nodes(nodes)
            )
        if isinstance(rows, Source):
            if (weights := attributes.get("sample_weight")) is None:
                rows = _compared(rows, batches, metric is weighting is None)
            else:
                given = rows if is_graph(X) or isinstance(X, Source) else X
                rows = _weighted(given, rows, weights, metric, weighting, batches)
        elif "sample_weight" in attributes:
            weights = attributes["sample_weight"]
            attributes["sample_weight"] = np.maximum(weights, LEAST_WEIGHT * weights.mean())

        graph = rows
        if isinstance(rows, Source) or rows.kind == "distance":
            graph = adaptive_knn_graph(rows, n_neighbors, exact=exact)
        graph = graph.replace(node_attributes={**graph.node_attributes, **attributes})
        graph = affinity_graph(graph) if graph.kind == "distance" else graph
        if batches is not None and isinstance(rows, Graph):
            graph = balance_batches(graph, batches)
        return self._constrained(graph)

    def _constrained(self, graph: Graph) -> Graph:
        if self.known is self.must_link is self.cannot_link is None:
            return graph
        links = {"must_link": self.must_link, "cannot_link": self.cannot_link}
        return guided_graph(graph, known=self.known, **links)


def guidance_of(graph: Graph, rows: Ints) -> dict[str, Any]:
    """Return the options that give some rows, in that order, the guidance that a graph holds."""
    columns = {"known": KNOWN, "batches": "batch", "sample_weight": "sample_weight"}
    held = graph.node_attributes
    options = {option: held[name][rows] for option, name in columns.items() if name in held}
    if is_guided(graph):
        constraints, places = Constraints.of(graph), np.full(graph.n_nodes, -1)
        places[rows] = np.arange(len(rows))
        for option, pairs in (("must_link", constraints.must), ("cannot_link", constraints.cannot)):
            options[option] = places[pairs][(places[pairs] >= 0).all(axis=1)]
    return options


def _without_edges(rows: Source | Graph) -> Graph:
    if isinstance(rows, Source):
        return Graph.from_edges(rows.n_rows, [], [], kind="similarity", source=rows)
    if rows.node_rows is not None or not rows.n_nodes:
        raise ValueError(f"Guidance needs a graph with one node for each row, got {rows!r}.")
    return Graph.from_edges(rows.n_nodes, [], [], kind="similarity", names=rows.names)


def _checked_weights(sample_weight: Any, nodes: Graph) -> Floats:
    """Return the weights. Shares, which are below 1 on average, are scaled to a mean of 1."""
    weights = check_sample_weight(
        matched_by_name(sample_weight, index_of_nodes(nodes)), nodes.n_nodes
    )
    return weights / min(1, weights[weights > 0].mean())


def _compared(rows: Source, batches: Array | None, whitens: bool) -> Source:
    rows = rows if batches is None else correct_batches(rows, batches)
    return whiten(rows) if whitens and rows.preparation is not None else rows


def _weighted(
    X: Any,
    plain: Source,
    weights: Floats,
    metric: Metric | None,
    weighting: Weighting | None,
    batches: Array | None,
) -> Source:
    """Prepare the rows as if they were repeated. One of weight 0 takes its nearest row's place."""
    width = plain.data.nnz / plain.n_rows if plain.is_sparse else plain.n_columns
    room = max(MOST_REPEATS * plain.n_rows, min(MOST_ROWS, MOST_VALUES / max(1, width)))
    scale = min(1, float(room / weights.sum()))
    counts = np.maximum(np.rint(scale * weights), weights > 0).astype(int)
    copies = np.repeat(np.arange(plain.n_rows), counts)
    repeated = take_rows(X, copies)
    repeated = repeated if X is plain else prepared_rows(repeated, metric, weighting)
    batches = None if batches is None else batches[copies]
    repeated = _compared(repeated, batches, metric is weighting is None)
    places, absent = offsets_of(counts)[:-1], np.flatnonzero(counts == 0)
    if len(absent):
        rows = plain.data[absent] if X is plain else take_rows(X, absent)
        for step in steps_of(repeated.transform)[len(steps_of(X.transform)) if X is plain else 0 :]:
            rows = step(rows)
        places[absent] = nearest_rows(repeated, Rows.all_of(rows), 1).ids[:, 0]
    return _described_as(repeated.subset(places), plain)


def _described_as(source: Source, plain: Source) -> Source:
    """Give the rows back their own names, texts and original columns."""
    return source.with_fields(
        row_names=plain.row_names,
        has_default_index=plain.has_default_index,
        texts=source.texts if plain.texts is None else plain.texts,
        original=plain.original or source.original,
        base=source.base and _described_as(source.base, plain),
    )
