"""The nearest row in another component: the one search that a spanning tree needs."""

from abc import ABC, abstractmethod

import numpy as np

from graphclust.measures.formulas import Formula
from graphclust.model import Source
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.base import Index
from graphclust.neighbors.indexes.brute_force.index import TiledIndex
from graphclust.neighbors.indexes.dense.index import DenseIndex
from graphclust.neighbors.indexes.dense.scan import screen
from graphclust.neighbors.indexes.dense.sketch import as_probes
from graphclust.neighbors.indexes.kd_tree.index import (
    BoxIndex,
    Components,
    label_nodes,
    search_tree,
)
from graphclust.neighbors.indexes.kd_tree.tree import Tree
from graphclust.neighbors.lists import EMPTY, NeighborLists
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

LIST_LENGTH = 8
STRETCH = 1.15  # looking this far past a cap spares most rows from being asked again


class Finder(ABC):
    """Searches the distinct rows, in an order and on a scale of distance that suit it.

    Attributes
    ----------
    ids : ndarray
        Each row's position in ``source.distinct``, which settles ties.
    lists : NeighborLists
        The exact nearest few of each row, in whatever component.
    """

    ids: Ints
    lists: NeighborLists

    @abstractmethod
    def nearest_foreign(self, labels: Ints, asked: Ints, caps: Floats) -> tuple[Ints, Floats]:
        """Return for each asked row the nearest row with another label, and its distance.

        A row may get EMPTY and a lower bound instead, if it is farther from such rows than its
        label's cap or than another asked row of its label. ``caps`` may be overwritten.
        """


def finder_for(source: Source) -> Finder:
    """Return the finder that suits the data and its measure."""
    index = index_of(source)
    if isinstance(index, BoxIndex):
        return _TreeFinder(index.formula, index.tree)
    if isinstance(index, DenseIndex):
        return _CellFinder(index)
    return _TileFinder(index, index if isinstance(index, TiledIndex) else TiledIndex(source))


class _TreeFinder(Finder):
    def __init__(self, formula: Formula, tree: Tree) -> None:
        self.formula, self.tree, self.ids = formula, tree, tree.ids
        self.lists = NeighborLists.empty(len(tree.ids), min(LIST_LENGTH, len(tree.ids)))
        search_tree(formula, tree, tree, self.lists)

    def nearest_foreign(self, labels: Ints, asked: Ints, caps: Floats) -> tuple[Ints, Floats]:
        ids, gaps = np.empty(len(labels), np.int32), np.full(len(labels), -1.0)
        gaps[asked] = np.inf
        components = Components(labels, label_nodes(self.tree, labels), caps)
        lists = NeighborLists(ids[:, None], gaps[:, None])
        search_tree(self.formula, self.tree, self.tree, lists, components)
        return _up_to(caps[labels[asked]], ids[asked], gaps[asked])


class _IndexFinder(Finder):
    def __init__(self, index: Index) -> None:
        self.ids = np.arange(index.rows.size, dtype=np.int32)
        self.lists = index.nearest(index.rows, min(LIST_LENGTH, index.rows.size))


class _TileFinder(_IndexFinder):
    def __init__(self, index: Index, tiled: TiledIndex) -> None:
        super().__init__(index)
        self.tiled = tiled

    def nearest_foreign(self, labels: Ints, asked: Ints, caps: Floats) -> tuple[Ints, Floats]:
        lists = NeighborLists.empty(len(asked), 1)  # no caps: a sweep costs the same without
        self.tiled.improve(self.tiled.rows.take(asked), lists, (labels[asked], labels))
        return lists.ids[:, 0], lists.distances[:, 0]


class _CellFinder(_IndexFinder):
    def __init__(self, index: DenseIndex) -> None:
        super().__init__(index)
        self.index = index

    def nearest_foreign(self, labels: Ints, asked: Ints, caps: Floats) -> tuple[Ints, Floats]:
        index, placed = self.index, self.index.placed
        is_asked = np.zeros(len(labels), dtype=bool)
        is_asked[asked] = True
        places, placed_labels = np.flatnonzero(is_asked[placed.origins]), labels[placed.origins]
        lowest, highest = np.full((2, len(index.cells.offsets) - 1), [[EMPTY], [-1]])
        np.minimum.at(lowest, placed.homes, placed_labels)
        np.maximum.at(highest, placed.homes, placed_labels)
        cell_labels = np.where(lowest == highest, lowest, -1)
        lists = NeighborLists.empty(len(labels), 1)

        def search(start: int, stop: int) -> None:
            part = placed.take(places[start:stop])
            own = labels[part.origins]
            gaps = index.cells.gaps(part)
            gaps[own[:, None] == cell_labels] = np.nan  # within no reach, however long
            limits = index.sketch.limits(caps[own] * STRETCH)
            for probes, others, _ in screen(
                as_probes(part.points), limits, gaps, limits,
                placed.points, index.no_limits, index.cells.tiles,
            ):  # fmt: skip
                is_foreign = own[probes] != placed_labels[others]
                rows, ids = part.origins[probes[is_foreign]], placed.origins[others[is_foreign]]
                lists.offer(rows, ids, index.distances(index.rows, rows, ids))
                nearest = lists.distances[part.origins, 0]
                np.minimum.at(caps, own, nearest)  # a race can only leave a cap looser
                limits[:] = index.sketch.limits(np.minimum(nearest, caps[own] * STRETCH))

        run_in_chunks(search, len(places), chunk=512, label="Joining")
        return _up_to(caps[labels[asked]] * STRETCH, lists.ids[asked, 0], lists.distances[asked, 0])


def _up_to(reaches: Floats, ids: Ints, distances: Floats) -> tuple[Ints, Floats]:
    """Keep what was found within reach. Beyond it, the search may have passed over nearer rows."""
    return np.where(distances <= reaches, ids, EMPTY), np.minimum(distances, reaches)
