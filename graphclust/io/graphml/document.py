"""The content of a GraphML file, with no meaning given to it yet."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphclust.runtime.arrays import Array, Floats, Ints

KIND_KEY = "graphclust_kind"  # as in Graph.to_networkx, so that it survives a detour that way
WEIGHT = "weight"


@dataclass
class Hyperedges:
    """The ``<hyperedge>`` elements: node ``nodes[p]`` is an endpoint of hyperedge ``owners[p]``."""

    ids: list[str | None]
    owners: Ints
    nodes: Ints
    columns: dict[str, Array]


@dataclass
class Document:
    """Nodes and edges with their columns of booleans, numbers or strings. None is missing."""

    directed: bool
    node_ids: list[str]
    tails: Ints
    heads: Ints
    node_columns: dict[str, Array]
    edge_columns: dict[str, Array]
    graph_values: dict[str, Any] = field(default_factory=dict)
    hyperedges: Hyperedges | None = None

    def take_weights(self, name: str | None) -> Floats:
        """Remove the edge column called ``name``, or else ``weight``, and return it as weights."""
        known = [*self.edge_columns, *(self.hyperedges.columns if self.hyperedges else ())]
        if name is not None and name not in known:
            raise ValueError(f"weight={name!r} is not among its edge attributes, {known}.")
        return take_weights(self.edge_columns, name, len(self.tails))


def take_weights(columns: dict[str, Array], name: str | None, length: int) -> Floats:
    """Remove the column of weights and return it as numbers, with 1 where it has none."""
    if name is None:
        spellings = (other for other in columns if other.lower() == WEIGHT)
        name = WEIGHT if WEIGHT in columns else next(spellings, WEIGHT)
    column = columns.pop(name, np.ones(length))
    if column.dtype == object:
        column = np.array([1.0 if value in (None, "") else value for value in column], object)
    try:
        return column.astype(np.float64)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"The edge attribute {name!r} must hold numbers ({error}). Choose another with weight=."
        ) from None
