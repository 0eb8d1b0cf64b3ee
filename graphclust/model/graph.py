"""The one graph model that every method builds and cuts."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from graphclust.model import convert
from graphclust.model.adjacency import Adjacency, sort_edges
from graphclust.model.immutable import Immutable, as_column, as_columns
from graphclust.model.members import Members
from graphclust.model.source import Source
from graphclust.model.views import counted, html_card
from graphclust.runtime import check_choice, check_integer, require_memory, run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen, starts_of_runs

Kind = Literal["distance", "similarity"]


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Immutable):
    """An immutable weighted graph, held in arrays.

    Get one from a builder such as `knn_graph`, or from a ``Graph.from_*`` method.

    Attributes
    ----------
    indptr, indices, weights : ndarray
        The edges as compressed sparse rows. An edge of weight 0 is an edge. A directed graph
        lists each node's edges nearest first; an undirected one stores each edge both ways.
    kind : {"distance", "similarity"}
        What the weights mean.
    names : ndarray or None
        The name of each node.
    node_attributes, edge_attributes : mapping of str to ndarray
        One value per node, or per entry of ``indices``. None marks a missing value.
    members : Members
        The rows of the data that each node stands for.
    params : mapping
        How the graph was built, automatic choices included.
    source : Source or None
        The data behind the graph. An imported graph has none.
    """

    edges: Adjacency | None  # None stands for the complete graph of the source
    _: KW_ONLY
    kind: Kind
    directed: bool = False
    names: Array | None = None
    node_attributes: Mapping[str, Array] = field(default_factory=dict)
    edge_attributes: Mapping[str, Array] = field(default_factory=dict)
    node_rows: Members | None = None  # None means that node i is row i
    given_row_names: Array | None = None  # for nodes that are not rows, where there is no source
    params: Mapping[str, Any] = field(default_factory=dict)
    source: Source | None = None

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", ("distance", "similarity"))
        names, row_names = self.names, self.given_row_names
        if names is None and self.source is not None and self.node_rows is None:
            names = self.source.row_names
        if names is not None and len(names) != self.n_nodes:
            raise ValueError(f"names needs one value per node ({self.n_nodes}), got {len(names)}.")
        n_stored = 0 if self.edges is None else len(self.edges.indices)
        self._set(
            edges=None if self.edges is None else Adjacency.of(*self.edges),
            names=None if names is None else as_column(names),
            given_row_names=None if row_names is None else as_column(row_names),
            node_attributes=as_columns(self.node_attributes, self.n_nodes, "node"),
            edge_attributes=as_columns(self.edge_attributes, n_stored, "stored edge"),
            params=dict(self.params),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**{name: state[name] for name in self.__dataclass_fields__})
        self.__post_init__()

    # Ways in and out

    @classmethod
    def from_edges(
        cls,
        n_nodes: int,
        tails: Any,
        heads: Any,
        weights: Any = None,
        *,
        kind: Kind,
        directed: bool = False,
        edge_attributes: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Self:
        """Build a graph from edges ``tail -> head``, giving each undirected edge once.

        Weights default to 1. Other keywords set the attributes of the same name.
        """
        tails, heads, weights = convert.checked_edges(n_nodes, tails, heads, weights)
        columns = as_columns(edge_attributes or {}, len(tails), "edge")
        if directed:
            given = np.lexsort((weights if kind == "distance" else -weights, tails))
            edges = Adjacency.from_sorted(tails[given], heads[given], weights[given], n_nodes)
        else:  # the edges' numbers travel in place of their weights
            edges = Adjacency.from_pairs(tails, heads, np.arange(float(len(tails))), n_nodes)
            given = edges.weights.astype(np.int64)
            edges = edges._replace(weights=weights[given])
        return cls(
            edges,
            kind=kind,
            directed=directed,
            edge_attributes={name: column[given] for name, column in columns.items()},
            **fields,
        )

    @classmethod
    def from_scipy(
        cls, matrix: Any, *, kind: Kind, directed: bool | None = None, names: Any = None
    ) -> Self:
        """Import a square matrix of distances or similarities, leaving out its diagonal.

        Each stored entry of a sparse matrix is an edge, zeros too. In a dense array or a
        DataFrame, an infinite distance or a similarity of 0 means no edge. Unless ``directed``
        says otherwise, a symmetric matrix gives an undirected graph.
        """
        if names is None and hasattr(matrix, "columns"):
            names = list(matrix.columns)
        edges, directed = convert.adjacency_of_matrix(matrix, kind, directed)
        if not directed:
            return cls(edges, kind=kind, names=names)
        listed = edges.n_nodes, edges.tails, edges.indices, edges.weights
        return cls.from_edges(*listed, kind=kind, directed=True, names=names)

    @classmethod
    def from_networkx(cls, graph: Any, *, kind: Kind | None = None, weight: str = "weight") -> Self:
        """Import a networkx graph. ``kind`` is needed unless `to_networkx` made it."""
        return cls.from_edges(**convert.edges_of_networkx(graph, kind, weight))

    @classmethod
    def from_igraph(cls, graph: Any, *, kind: Kind | None = None, weight: str = "weight") -> Self:
        """Import an igraph graph. ``kind`` is needed unless `to_igraph` made it."""
        return cls.from_edges(**convert.edges_of_igraph(graph, kind, weight))

    def to_scipy(self) -> sparse.csr_array:
        """Return the weights as a new sparse matrix, in which zero weights are stored."""
        return self.adjacency.to_scipy().sorted_indices()

    def to_networkx(self) -> Any:
        """Return a networkx graph, keyed by the node names if these are distinct."""
        return convert.to_networkx(self)

    def to_igraph(self) -> Any:
        """Return an igraph graph, with the node names in its ``name`` attribute."""
        return convert.to_igraph(self)

    # Facts

    @property
    def is_implicit(self) -> bool:
        """Whether this is a complete graph, whose edges are computed from `source` on demand."""
        return self.edges is None

    @cached_property
    def adjacency(self) -> Adjacency:
        return _all_pairs(self.require_source()) if self.edges is None else self.edges

    @property
    def indptr(self) -> Ints:
        return self.adjacency.indptr

    @property
    def indices(self) -> Ints:
        return self.adjacency.indices

    @property
    def weights(self) -> Floats:
        return self.adjacency.weights

    @property
    def tails(self) -> Ints:
        """The node that each stored edge leaves; `indices` holds the node that it reaches."""
        return self.adjacency.tails

    @property
    def degrees(self) -> Ints:
        return np.diff(self.indptr)

    @property
    def n_nodes(self) -> int:
        return self.require_source().n_rows if self.edges is None else self.edges.n_nodes

    @cached_property
    def n_edges(self) -> int:
        if self.is_implicit:
            return self.n_nodes * (self.n_nodes - 1) // 2
        return int(np.count_nonzero(self.once))

    @property
    def once(self) -> Bools:
        """A mask over the stored edges that picks each undirected edge once."""
        return np.ones(len(self.indices), bool) if self.directed else self.tails <= self.indices

    @cached_property
    def members(self) -> Members:
        if self.node_rows is not None:
            return self.node_rows
        return Members.from_labels(np.arange(self.n_nodes), self.n_nodes)

    @property
    def row_names(self) -> Array | None:
        if self.node_rows is None:
            return self.names
        return self.given_row_names if self.source is None else self.source.row_names

    @property
    def is_of_points(self) -> bool:
        """Whether the nodes are the rows of a known source."""
        return self.source is not None and self.node_rows is None

    @property
    def rank(self) -> Ints:
        """The order in which nodes win ties: by content for points, else by index."""
        return self.require_source().rank if self.is_of_points else self._node_ids

    @property
    def groups(self) -> Ints:
        """Ids in order of `rank` that equal rows share. Partitioners work on these."""
        return self.require_source().groups if self.is_of_points else self._node_ids

    @property
    def n_groups(self) -> int:
        return len(self.require_source().distinct) if self.is_of_points else self.n_nodes

    @property
    def _node_ids(self) -> Ints:
        return frozen(np.arange(self.n_nodes, dtype=np.int32))

    def require_source(self) -> Source:
        """Return `source`, or explain that the graph has none."""
        if self.source is None:
            raise ValueError("This needs the data, and an imported graph has none. Pass X instead.")
        return self.source

    # New graphs on the same nodes

    def replace(self, **fields: Any) -> Self:
        """Return a copy with some attributes changed."""
        return replace(self, **fields)

    def with_params(self, **params: Any) -> Self:
        return self.replace(params={**self.params, **params})

    def with_weights(self, weights: Any, *, kind: Kind) -> Self:
        """Return the same edges with new weights, one per stored edge."""
        weights = convert.checked_weights(weights, len(self.indices))
        params = dict(self.params)
        params.pop("radius", None)  # it bounded the old weights
        return self.replace(
            edges=self.adjacency._replace(weights=weights), kind=kind, params=params
        )

    def select_edges(self, keep: Bools) -> Self:
        """Keep the stored edges that a mask picks; in an undirected graph, both ways alike."""
        kept = self.tails[keep], self.indices[keep], self.weights[keep]
        return self.replace(
            edges=Adjacency.from_sorted(*kept, self.n_nodes),
            edge_attributes={name: column[keep] for name, column in self.edge_attributes.items()},
        )

    def nearest(self, n_neighbors: int) -> Self:
        """Trim a neighbor graph to a smaller ``n_neighbors``, with no new search."""
        n_neighbors = check_integer(n_neighbors, "n_neighbors")
        if not self.directed:
            raise ValueError(f"Only a directed neighbor graph can be trimmed, got {self!r}.")
        longest = int(self.degrees.max(initial=0))
        if n_neighbors >= longest:
            return self
        position = np.arange(len(self.indices)) - self.indptr[self.tails]
        return self.select_edges(position < n_neighbors).with_params(n_neighbors=n_neighbors)

    def to_undirected(self) -> Self:
        """Return a simple undirected graph: no loops, and the closest edge of each pair."""
        if self.is_implicit:
            return self
        tails, heads = self.tails, self.indices
        if not self.directed and (tails != heads).all() and starts_of_runs(tails, heads).all():
            return self
        low, high = np.minimum(tails, heads), np.maximum(tails, heads)
        order = sort_edges(low, high, self.n_nodes)
        order = order[(low != high)[order]]
        pair = np.cumsum(starts_of_runs(low[order], high[order])) - 1
        cost = self.weights[order] if self.kind == "distance" else -self.weights[order]
        is_best = cost == np.minimum.reduceat(cost, np.flatnonzero(starts_of_runs(pair)))[pair]
        best = order[is_best][starts_of_runs(pair[is_best])]
        simple = Graph.from_edges(
            self.n_nodes,
            low[best],
            high[best],
            self.weights[best],
            kind=self.kind,
            edge_attributes={name: column[best] for name, column in self.edge_attributes.items()},
        )
        return self.replace(
            edges=simple.edges, edge_attributes=simple.edge_attributes, directed=False
        )

    def to_similarity(self) -> Self:
        """Turn distances d into ``1 - d`` if the measure is bounded by 1, else ``1 / (1 + d / m)``.

        Here m is the median positive distance.
        """
        if self.kind == "similarity":
            return self
        if self.params.get("bounded") and self.weights.max(initial=0) <= 1:
            return self.with_weights(1 - self.weights, kind="similarity")
        positive = self.weights[self.weights > 0]
        typical = np.median(positive) if len(positive) else 1.0
        return self.with_weights(1 / (1 + self.weights / typical), kind="similarity")

    def to_distance(self) -> Self:
        """Turn similarities s into ``top - s``, where top is 1 or the largest s if that is more."""
        if self.kind == "distance":
            return self
        return self.with_weights(self.weights.max(initial=1) - self.weights, kind="distance")

    def __repr__(self) -> str:
        size = f"{counted(self.n_nodes, 'node')}, {counted(self.n_edges, 'edge')}"
        direction = "directed" if self.directed else "undirected"
        return f"{type(self).__name__}({size}, {direction}, {self.kind})"

    def _repr_html_(self) -> str:
        facts = dict(self.params)
        for label, columns in (("node", self.node_attributes), ("edge", self.edge_attributes)):
            if columns:
                facts[f"{label} attributes"] = list(columns)
        return html_card(repr(self), facts)


def check_graph(graph: object, name: str = "graph") -> None:
    """Refuse anything but a `Graph`, and say how to get one."""
    if not isinstance(graph, Graph):
        raise TypeError(
            f"{name} must be a graphclust Graph, got {type(graph).__name__}. Build one with "
            "knn_graph(X), or import one with Graph.from_scipy, from_networkx or from_igraph."
        )


def _all_pairs(source: Source) -> Adjacency:
    n = source.n_rows
    require_memory(12 * n * (n - 1), f"The complete graph of {n:,} rows", "Use knn_graph")
    indices, weights = np.empty((n, n - 1), dtype=np.int32), np.empty((n, n - 1))

    def fill(start: int, stop: int) -> None:
        block = source.measure.block(source.data[start:stop], source.data)
        for row, distances in enumerate(block, start):
            indices[row, :row], indices[row, row:] = nodes[:row], nodes[row + 1 :]
            weights[row, :row], weights[row, row:] = distances[:row], distances[row + 1 :]

    nodes = np.arange(n, dtype=np.int32)
    run_in_chunks(fill, n, chunk=256, label="Distances")
    return Adjacency.of(np.arange(n + 1) * (n - 1), indices.ravel(), weights.ravel())
