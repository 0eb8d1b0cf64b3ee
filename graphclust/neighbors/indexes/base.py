"""What every search structure provides.

An index holds the distinct rows of a source, and names them by their position in
``source.distinct``. That order follows content, so ties do not depend on the input's order.
Indexes only propose candidates: every distance that they report comes from the measure itself.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime.arrays import Floats, Ints, Matrix

# Receives a batch of queries, ids and distances. It may be called from several threads at once.
Visitor = Callable[[Ints, Ints, Floats], None]

BATCH = 2**15  # pairs that a kernel gathers before it hands them over


class Rows(NamedTuple):
    """The rows ``data[picks]``, without a copy."""

    data: Matrix
    picks: Ints

    @classmethod
    def all_of(cls, data: Matrix) -> "Rows":
        return cls(data, np.arange(data.shape[0], dtype=np.int32))

    @property
    def size(self) -> int:
        return len(self.picks)

    def take(self, positions: Ints | slice) -> "Rows":
        return Rows(self.data, self.picks[positions])

    def load(self) -> Matrix:
        is_array = isinstance(self.data, np.ndarray)  # `take` is the quicker for narrow rows
        return np.asarray(self.data).take(self.picks, 0) if is_array else self.data[self.picks]


class Shortcut(NamedTuple):
    """An approximate search, and its cost per query in multiply-adds of a matrix product."""

    search: Callable[[Rows], NeighborLists]
    cost: float
    exact_cost: float


class Index(ABC):
    """A structure that finds near rows."""

    def __init__(self, source: Source) -> None:
        self.measure = source.measure
        self.rows = Rows(source.data, source.distinct)

    @abstractmethod
    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        """Return exactly the ``k`` nearest rows. Passing `rows` itself may halve the work."""

    @abstractmethod
    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        """Visit the pairs at most ``radius`` apart; for `rows` itself, each pair of two once."""

    def exact_cost(self) -> float:
        """Return an upper estimate of one exact query's cost, or 0 if there is no shortcut."""
        return 0.0

    def shortcut(
        self, sample: Rows, truth: NeighborLists, misses: float, are_indexed: bool = False
    ) -> Shortcut:
        """Plan a search that would lose the share ``misses`` of the sample's true neighbors.

        ``are_indexed`` promises that it will search `rows` itself, whose lists can mend each other.
        """
        raise NotImplementedError

    def made_exact(self, queries: Rows, lists: NeighborLists) -> NeighborLists:
        """Return the exact lists of queries whose approximate ones are known."""
        return self.nearest(queries, lists.ids.shape[1])

    def traits(self, queries: Rows, lists: NeighborLists) -> list[Floats]:
        """Return what else makes some queries harder than others, for `audit` to sort them by."""
        return []

    def distances(self, queries: Rows, positions: Ints, ids: Ints) -> Floats:
        """Measure the pairs of a query and an indexed row."""
        return self.measure.pairs(
            queries.data, queries.picks[positions], self.rows.data, self.rows.picks[ids]
        )

    def best_of(self, queries: Rows, positions: Ints, ids: Ints, k: int) -> NeighborLists:
        """Measure candidate pairs, and keep the ``k`` nearest for each query."""
        lists = NeighborLists.empty(queries.size, k)
        lists.offer(positions, ids, self.distances(queries, positions, ids))
        return lists

    def visit_close(
        self, queries: Rows, positions: Ints, ids: Ints, radius: float, visit: Visitor
    ) -> None:
        """Measure candidate pairs, and visit those within the radius."""
        distances = self.distances(queries, positions, ids)
        close = distances <= radius
        if queries is self.rows:
            close &= positions != ids
        visit(positions[close], ids[close], distances[close])


def empty_pairs(room: int, dtype: Any) -> tuple[Ints, Ints, Floats]:
    """Allocate the queries, ids and scores that a kernel fills. Unused room costs no memory."""
    return np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, dtype)
