"""`Graph`: its fields, the facts that follow from them, and its operations."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from graphclust.model.adjacency import Adjacency
from graphclust.model.facts import UNKNOWN_EDGES, Distances, NeighborSearch, WeightType
from graphclust.model.graph import checks, convert, edge_edits, node_edits
from graphclust.model.immutable import Immutable, as_column, as_columns
from graphclust.model.members import Members, matched_by_name
from graphclust.model.source import Source
from graphclust.model.views import counted, html_card
from graphclust.runtime import check_choice, require_memory, run_in_chunks
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen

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
    source : Source or None
        The data behind the graph. An imported graph has none.
    params : mapping
        A record of how the graph was built, for people and files. No algorithm reads it.
    weight_type : Distances, SharedNeighbors, Links or None
        What the weights measure, if that is known. New weights clear it.
    search : NeighborSearch or None
        The neighbor search that the edges come from. Graphs derived from this one keep it.
    has_whole_lists, is_spanning_tree : bool
        Whether the edges are just what `knn_graph`, or `mst_graph`, found. Any edit clears them.
    radius : float or None
        If set, the edges are all pairs of rows within this distance. Any edit clears it.
    spacing : ndarray or None
        Each node's typical distance to its neighbors, as `affinity_graph` measures it.
    dimension : float or None
        The estimated intrinsic dimension of the data.
    has_other_views : bool
        Whether the edges draw on more than ``source``, so that rows equal there may still differ.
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
    weight_type: WeightType | None = None
    search: NeighborSearch | None = None
    has_whole_lists: bool = False
    is_spanning_tree: bool = False
    radius: float | None = None
    spacing: Floats | None = None
    dimension: float | None = None
    has_other_views: bool = False

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", ("distance", "similarity"))
        names, row_names = self.names, self.given_row_names
        if names is None and self.source is not None and self.node_rows is None:
            names = self.source.row_names
        if names is not None and len(names) != self.n_nodes:
            raise ValueError(f"names needs one value per node ({self.n_nodes}), got {len(names)}.")
        n_stored = 0 if self.edges is None else len(self.edges.indices)
        edges = None if self.edges is None else Adjacency.of(*self.edges)
        if self.spacing is not None:
            spacing = {"spacing": np.asarray(self.spacing, dtype=np.float64)}
            self._set(**as_columns(spacing, self.n_nodes, "node"))
        names = None if names is None else as_column(names)
        attributes = {key: matched_by_name(v, names) for key, v in self.node_attributes.items()}
        self._set(
            edges=edges if edges is None or self.directed else checks.checked_symmetric(edges),
            names=names,
            given_row_names=None if row_names is None else as_column(row_names),
            node_attributes=as_columns(attributes, self.n_nodes, "node"),
            edge_attributes=as_columns(self.edge_attributes, n_stored, "stored edge"),
            params=dict(self.params),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**{name: state[name] for name in self.__dataclass_fields__ if name in state})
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
        tails, heads, weights = checks.checked_edges(n_nodes, tails, heads, weights)
        columns = as_columns(edge_attributes or {}, len(tails), "edge")
        edges, given = edge_edits.stored(n_nodes, tails, heads, weights, kind, directed)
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
        if hasattr(matrix, "columns"):
            matrix = matched_by_name(matrix, matrix.columns)
            names = list(matrix.columns) if names is None else names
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
        return convert.to_networkx(convert.tables_of(self))

    def to_igraph(self) -> Any:
        """Return an igraph graph, with the node names in its ``name`` attribute."""
        return convert.to_igraph(convert.tables_of(self))

    # Facts

    @property
    def is_implicit(self) -> bool:
        """Whether this is a complete graph, whose edges are computed from `source` on demand."""
        return self.edges is None

    @cached_property
    def adjacency(self) -> Adjacency:
        """The three arrays of the edges. A complete graph computes them on first use."""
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
    def bounded(self) -> bool:
        """Whether the weights are distances d such that ``1 - d`` is a similarity."""
        return isinstance(self.weight_type, Distances) and self.weight_type.bounded

    @property
    def squared(self) -> bool:
        """Whether the weights are distances that grow as the square of a length."""
        return isinstance(self.weight_type, Distances) and self.weight_type.squared

    @property
    def is_exact(self) -> bool:
        """Whether the edges owe nothing to an approximate search."""
        return self.search is None or self.search.exact

    @property
    def n_nodes(self) -> int:
        return self.require_source().n_rows if self.edges is None else self.edges.n_nodes

    @cached_property
    def n_edges(self) -> int:
        if self.is_implicit:
            return self.n_nodes * (self.n_nodes - 1) // 2
        return int(np.count_nonzero(self.once))

    @cached_property
    def _is_simple(self) -> bool:
        return self.adjacency.is_sorted_and_simple and not self.adjacency.has_loops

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
    def row_index(self) -> Array | None:
        """The labels by which pandas would match the rows, or None if only positions can."""
        return self.source.index if self.row_names is None and self.source else self.row_names

    @property
    def is_of_points(self) -> bool:
        """Whether the nodes are the rows of a known source, which alone tells them apart."""
        return self.source is not None and self.node_rows is None and not self.has_other_views

    @property
    def blank_rows(self) -> Bools:
        """Mark the rows with nothing to compare, such as blank texts. They are always noise."""
        if self.source is None or self.has_other_views:
            return np.zeros(self.n_nodes if self.node_rows is None else self.node_rows.n_rows, bool)
        return self.source.is_blank

    @property
    def rank(self) -> Ints:
        """Each node's place in the order that breaks ties: by content for rows, else by index."""
        return self.require_source().rank if self.is_of_points else self._node_ids

    @property
    def groups(self) -> Ints:
        """An id for each node, which equal rows share. Partitioners treat a group as one node."""
        return self.require_source().groups if self.is_of_points else self._node_ids

    @property
    def sample_weight(self) -> Floats:
        """How many times each node counts: its attribute ``sample_weight``, or else 1."""
        weights = self.node_attributes.get("sample_weight")
        return frozen(np.ones(self.n_nodes) if weights is None else weights, np.float64)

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
        """Return a copy with some attributes changed. Facts that may no longer hold are cleared."""
        stale: dict[str, Any] = {}
        if fields.keys() & {"edges", "kind", "directed", "source", "node_rows"}:
            stale |= UNKNOWN_EDGES
        if fields.keys() & {"edges", "kind"}:
            stale["weight_type"] = None
        return replace(self, **{**stale, **fields})

    def with_params(self, **params: Any) -> Self:
        """Return the same graph with more entries in `params`."""
        return self._copy(params={**self.params, **params})

    def with_weights(self, weights: Any, *, kind: Kind) -> Self:
        """Return the same edges with new weights, one per stored edge.

        In an undirected graph both directions of an edge must get the same weight.
        """
        weights = checks.checked_weights(weights, len(self.indices))
        params = {name: value for name, value in self.params.items() if name != "radius"}
        edges = self.adjacency._replace(weights=weights)
        return self.replace(edges=edges, kind=kind, params=params)

    def select_edges(self, keep: Bools) -> Self:
        """Keep the edges that a mask picks, with one True or False per stored edge.

        In an undirected graph the mask must treat both directions of an edge alike.
        """
        keep = np.asarray(keep)
        if keep.shape != self.indices.shape or (len(keep) and keep.dtype != bool):
            raise ValueError(
                f"keep needs one True or False per stored edge ({len(self.indices)}), got shape "
                f"{keep.shape} and dtype {keep.dtype}."
            )
        return self if keep.all() and not self.is_implicit else edge_edits.with_edges(self, keep)

    def nearest(self, n_neighbors: int) -> Self:
        """Keep each node's ``n_neighbors`` closest outgoing edges, with no new search."""
        return edge_edits.nearest(self, n_neighbors)

    def to_directed(self) -> Self:
        """Return a directed graph that lists each node's edges closest first.

        An undirected edge becomes two, one each way.
        """
        return edge_edits.to_directed(self)

    def to_undirected(self) -> Self:
        """Return a simple undirected graph, which has no loops and at most one edge per pair.

        Parallel similarities add up. Of parallel distances, and of an edge and its reverse, the
        closest stays.
        """
        return edge_edits.to_undirected(self)

    def without_parallel_edges(self) -> Self:
        """Merge the edges that have the same tail and head into one.

        Similarities add up, and of distances the shortest stays. An attribute keeps its value if
        the merged edges agree on it.
        """
        return edge_edits.without_parallel_edges(self)

    def to_similarity(self) -> Self:
        """Turn distances d into ``1 - d`` if the measure is bounded by 1, else ``1 / (1 + d / m)``.

        Here m is the median positive distance. If some are negative, all count from the least.
        """
        if self.kind == "similarity":
            return self
        if self.bounded and self.weights.max(initial=0) <= 1:
            return self.with_weights(1 - self.weights, kind="similarity")
        lengths = self.weights - self.weights.min(initial=0)
        positive = lengths[lengths > 0]
        typical = np.median(positive) if len(positive) else 1.0
        return self.with_weights(1 / (1 + lengths / typical), kind="similarity")

    def to_distance(self) -> Self:
        """Turn similarities s into ``top - s``, where top is 1 or the largest s if that is more."""
        if self.kind == "distance":
            return self
        return self.with_weights(self.weights.max(initial=1) - self.weights, kind="distance")

    # New graphs on other nodes

    def subgraph(self, nodes: Any) -> Self:
        """Return some nodes, in the order given, with the edges among them.

        ``nodes`` is a mask, a list of positions, or a list of names that are not integers. Names
        and attributes come along, and if the nodes are rows, the source keeps just those rows.
        """
        return node_edits.subgraph(self, nodes)

    def contract(self, labels: Any) -> "Graph":
        """Merge the nodes of each label into one node, which stands for all of their rows.

        ``labels`` is a `Clustering` of this graph, or one label of any type per node. The new
        nodes are the sorted labels; nodes labeled -1 or missing are left out. Edges inside a new
        node are dropped, and the others merge as in `without_parallel_edges`. A node attribute
        keeps its value if the merged nodes agree on it. The source and the row names stay, so
        cutting the new graph labels the original rows.
        """
        return Graph.from_edges(**node_edits.contracted(self, labels)).without_parallel_edges()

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
