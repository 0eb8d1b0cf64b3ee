"""Hypergraphs, held as graphs of items and hyperedges."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphclust.model.graph import Graph
from graphclust.model.immutable import as_column
from graphclust.model.members import Members
from graphclust.model.source import Source
from graphclust.model.views import counted
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, frozen, offsets_of, owners_of

IS_HYPEREDGE = "is_hyperedge"  # the node attribute that makes a graph a hypergraph
NODE_WEIGHT = "node_weight"  # the node attribute with the weights of items and of hyperedges


class Hypergraph(Graph):
    """Sets of items, called hyperedges, held as a `Graph` that joins each set to its items.

    Get one from `itemset_hypergraph`, `read_hmetis`, `read_graphml` or `from_hyperedges`.

    Items and hyperedges are both nodes, told apart by the attribute ``is_hyperedge``. The attribute
    ``node_weight`` weighs both, and is 1 where absent. The rows of a result are the baskets if
    there is a source, and otherwise the items.

    Examples
    --------
    >>> hypergraph = Hypergraph.from_hyperedges([["tea", "milk"], ["milk", "eggs", "flour"]])
    >>> hypergraph
    Hypergraph(4 items, 2 hyperedges)
    >>> hypergraph.item_names[hypergraph.hyperedges[1]].tolist()
    ['milk', 'eggs', 'flour']
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        flags = self.node_attributes.get(IS_HYPEREDGE)
        if flags is None or (len(flags) and flags.dtype != bool):
            raise ValueError(
                f"A Hypergraph needs the node attribute {IS_HYPEREDGE!r}, true or false for every "
                "node. Build one with Hypergraph.from_hyperedges."
            )
        if self.node_rows is None:
            rows = Members(self.item_nodes, np.arange(self.n_items), self.n_nodes, self.n_items)
            self._set(node_rows=rows)

    @classmethod
    def from_hyperedges(
        cls,
        hyperedges: Iterable[Iterable[Any]],
        weights: Any = None,
        *,
        item_names: Any = None,
        item_weights: Any = None,
        params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build a hypergraph from lists of items. Weights default to 1.

        Items come in the order of ``item_names``, which may also list items in no hyperedge.
        Without it, non-negative integers are item numbers, and other items are names that come
        in order of appearance.
        """
        sets = [list(items) for items in hyperedges]
        pins: Any = [item for items in sets for item in items]
        if item_names is None and all(isinstance(p, int | np.integer) and p >= 0 for p in pins):
            n_items = int(max(pins, default=-1)) + 1 if item_weights is None else len(item_weights)
        else:
            item_names = list(dict.fromkeys(pins) if item_names is None else item_names)
            number = {name: index for index, name in enumerate(item_names)}
            if unknown := [pin for pin in pins if pin not in number]:
                raise ValueError(f"A hyperedge holds {unknown[0]!r}, which item_names lacks.")
            pins, n_items = [number[pin] for pin in pins], len(item_names)
        offsets = offsets_of(np.array([len(items) for items in sets], dtype=np.int64))
        return cls.from_incidence(
            sparse.csr_array((np.ones(len(pins)), pins, offsets), (len(sets), n_items)),
            weights,
            item_names=item_names,
            item_weights=item_weights,
            params=params,
        )

    @classmethod
    def from_incidence(
        cls,
        matrix: Any,
        weights: Any = None,
        *,
        item_names: Any = None,
        item_weights: Any = None,
        node_attributes: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        source: Source | None = None,
    ) -> Self:
        """Build a hypergraph from a matrix of hyperedges by items, nonzero where they meet.

        The item nodes come first. The columns of a ``source`` are the items.
        """
        incidence = sparse.csr_array(matrix, copy=True)
        incidence.check_format()
        incidence.sum_duplicates()
        incidence.eliminate_zeros()
        n_hyperedges, n_items = incidence.shape
        n_nodes, owners = n_items + n_hyperedges, owners_of(incidence.indptr)
        weights = _checked_weights(weights, n_hyperedges, "weights")
        item_weights = _checked_weights(item_weights, n_items, "item_weights")
        names, node_rows = None, None
        if item_names is not None:
            if len(item_names) != n_items:
                raise ValueError(f"item_names needs {n_items} names, got {len(item_names)}.")
            names = [*item_names, *(f"hyperedge {index}" for index in range(n_hyperedges))]
        if source is not None:
            baskets = source.data
            node_rows = Members(baskets.indices, owners_of(baskets.indptr), n_nodes, source.n_rows)
        return cls.from_edges(
            n_nodes,
            incidence.indices,
            n_items + owners,
            weights[owners],
            kind="similarity",
            names=names,
            node_attributes={
                IS_HYPEREDGE: np.arange(n_nodes) >= n_items,
                NODE_WEIGHT: np.append(item_weights, weights),
                **(node_attributes or {}),
            },
            node_rows=node_rows,
            params=params or {},
            source=source,
        )

    @property
    def is_hyperedge(self) -> Bools:
        return np.asarray(self.node_attributes[IS_HYPEREDGE], dtype=bool)

    @cached_property
    def item_nodes(self) -> Ints:
        """The node of each item."""
        return frozen(np.flatnonzero(~self.is_hyperedge))

    @cached_property
    def hyperedge_nodes(self) -> Ints:
        """The node of each hyperedge."""
        return frozen(np.flatnonzero(self.is_hyperedge))

    @property
    def n_items(self) -> int:
        return len(self.item_nodes)

    @property
    def n_hyperedges(self) -> int:
        return len(self.hyperedge_nodes)

    @cached_property
    def item_names(self) -> Array:
        """The name of each item, or its number if it has none."""
        if self.names is None:
            return frozen(np.arange(self.n_items))
        return frozen(as_column(self.names[self.item_nodes].tolist()))

    @property
    def row_names(self) -> Array | None:
        """The names of the baskets or, where the items are the rows, of the items."""
        if self.source is not None:
            return self.source.row_names
        items_are_rows = np.array_equal(self.members.owners, self.item_nodes)
        return self.item_names if items_are_rows and self.names is not None else None

    @property
    def item_weights(self) -> Floats:
        """What each item counts toward the balance of a cut."""
        return self._node_weights[self.item_nodes]

    @property
    def hyperedge_weights(self) -> Floats:
        """What it costs to cut each hyperedge."""
        return self._node_weights[self.hyperedge_nodes]

    @cached_property
    def hyperedges(self) -> Members:
        """The items of each hyperedge: ``hyperedges[e]`` lists item numbers in rising order."""
        simple, flags = self.to_undirected(), self.is_hyperedge
        tails, heads = simple.tails, simple.indices
        if (flags[tails] == flags[heads]).any():
            raise ValueError(
                "Each edge of a Hypergraph must join an item and a hyperedge. Write a link "
                "between two items as a hyperedge of two."
            )
        number = np.where(flags, np.cumsum(flags), np.cumsum(~flags)) - 1
        is_pin = flags[tails]
        return Members(
            number[tails[is_pin]], number[heads[is_pin]], self.n_hyperedges, self.n_items
        )

    @property
    def _node_weights(self) -> Floats:
        return _checked_weights(self.node_attributes.get(NODE_WEIGHT), self.n_nodes, NODE_WEIGHT)

    def __repr__(self) -> str:
        items, hyperedges = counted(self.n_items, "item"), counted(self.n_hyperedges, "hyperedge")
        return f"Hypergraph({items}, {hyperedges})"


def _checked_weights(weights: Any, length: int, name: str) -> Floats:
    if weights is None:
        return np.ones(length)
    values = np.asarray(weights, dtype=np.float64)
    if values.shape != (length,):
        raise ValueError(f"{name} needs {length} values, got shape {values.shape}.")
    if len(bad := np.flatnonzero(~np.isfinite(values) | (values < 0))):
        raise ValueError(
            f"{name} must be finite and not negative, but entry {bad[0]} is {values[bad[0]]}."
        )
    return values
