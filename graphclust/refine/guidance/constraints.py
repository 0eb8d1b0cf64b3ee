"""The known labels and links of a graph, as blocks of nodes that stay together or apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, Self

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.model import NOISE, Adjacency, Graph
from graphclust.runtime.arrays import Bools, Ints, inverse_of

KNOWN, MUST_LINK, CANNOT_LINK = "known_label", "must_link", "cannot_link"


def is_guided(graph: Graph) -> bool:
    return KNOWN in graph.node_attributes or MUST_LINK in graph.edge_attributes


@dataclass(frozen=True, eq=False)
class Constraints:
    """What `guided_graph` put on a graph.

    Attributes
    ----------
    names : tuple of str
        The known labels, sorted. Their positions are the classes.
    known : ndarray of int
        The class that was given for each node, or -1.
    must, cannot : ndarray of int
        The linked pairs of nodes, one pair per line.
    """

    graph: Graph
    names: tuple[str, ...]
    known: Ints
    must: Ints
    cannot: Ints

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """Read the constraints, and raise a ValueError if they contradict each other."""
        known, names = np.full(graph.n_nodes, NOISE), np.empty(0, dtype=str)
        if (labels := graph.node_attributes.get(KNOWN)) is not None:
            is_known = np.not_equal(labels, None)  # type: ignore[call-overload]
            names, known[is_known] = np.unique(labels[is_known].astype(str), return_inverse=True)
        links = (_marked_pairs(graph, name) for name in (MUST_LINK, CANNOT_LINK))
        made = cls(graph, tuple(names.tolist()), known, *links)
        made._check()
        return made

    @property
    def has_links(self) -> bool:
        return len(self.must) + len(self.cannot) > 0

    @cached_property
    def is_mentioned(self) -> Bools:
        """Mark the nodes that have a known label or a link."""
        marks = self.known != NOISE
        marks[self.must] = marks[self.cannot] = True
        return marks

    @cached_property
    def blocks(self) -> Ints:
        """Number the sets of nodes that must share a cluster, in order of rank.

        Equal rows share a block too, unless the constraints tell them apart.
        """
        graph, tied = self.graph, self._tied
        order = np.lexsort((graph.rank, ~self.is_mentioned))
        hosts = order[np.unique(graph.groups[order], return_index=True)[1]][graph.groups]
        joined = components_of_pairs(tied, tied[hosts], graph.n_nodes)[tied]
        is_torn = np.zeros(graph.n_nodes, dtype=bool)
        is_torn[joined[self._clashes(joined)[:, 0]]] = True
        follows = ~(is_torn[joined] & self.is_mentioned)
        blocks = components_of_pairs(tied[follows], tied[hosts[follows]], graph.n_nodes)[tied]
        by_rank = blocks[inverse_of(graph.rank)]
        return inverse_of(np.argsort(np.unique(by_rank, return_index=True)[1]))[
            np.unique(blocks, return_inverse=True)[1]
        ]

    @cached_property
    def block_classes(self) -> Ints:
        """The class of each block, or -1."""
        classes = np.full(int(self.blocks.max()) + 1, NOISE)
        np.maximum.at(classes, self.blocks, self.known)
        return classes

    @cached_property
    def conflicts(self) -> Adjacency:
        """The graph of the blocks that cannot share a cluster."""
        tails, heads = np.unique(np.sort(self.blocks[self.cannot], axis=1), axis=0).T
        return Adjacency.from_pairs(tails, heads, np.ones(len(tails)), len(self.block_classes))

    @cached_property
    def _tied(self) -> Ints:
        """The components under must-links and equal known labels."""
        n_nodes, known = self.graph.n_nodes, np.flatnonzero(self.known != NOISE)
        firsts = known[np.unique(self.known[known], return_index=True)[1]]
        tails, heads = np.vstack([self.must, np.c_[known, firsts[self.known[known]]]]).T
        return components_of_pairs(tails, heads, n_nodes)

    def _clashes(self, sets: Ints) -> Ints:
        """Return pairs of nodes that are in one set and must be apart."""
        known = np.flatnonzero(self.known != NOISE)
        firsts = known[np.unique(self.known[known], return_index=True)[1]]
        firsts = firsts[np.argsort(sets[firsts], kind="stable")]
        pairs = np.vstack([self.cannot, np.c_[firsts[:-1], firsts[1:]]])
        return pairs[sets[pairs[:, 0]] == sets[pairs[:, 1]]]

    def _check(self) -> None:
        for a, b in self._clashes(self._tied)[:1].tolist():
            self._refuse(a, b)

    def _refuse(self, a: int, b: int) -> NoReturn:
        names, classes = self.graph.names, self.known[[a, b]]
        first, second = (a, b) if names is None else map(repr, names[[a, b]].tolist())
        rows, labels = f"rows {first} and {second}", [self.names[c] for c in classes if c != NOISE]
        if len(set(labels)) == 2:
            raise ValueError(
                f"known contradicts must_link: {rows} are known as {labels[0]!r} and "
                f"{labels[1]!r}, but must-links join these two labels."
            )
        by_links = components_of_pairs(self.must[:, 0], self.must[:, 1], self.graph.n_nodes)
        if by_links[a] == by_links[b]:
            raise ValueError(
                f"cannot_link contradicts must_link: {rows} cannot be linked, but must-links "
                "join them, directly or through other rows."
            )
        label = self.names[self.known[self._tied == self._tied[a]].max()]
        raise ValueError(
            f"cannot_link contradicts known: {rows} cannot be linked, but both are known as "
            f"{label!r}, or must be linked to a row that is."
        )


def _marked_pairs(graph: Graph, name: str) -> Ints:
    if name not in graph.edge_attributes:
        return np.empty((0, 2), dtype=np.int64)
    edges = np.flatnonzero(graph.edge_attributes[name].astype(bool) & graph.once)
    return np.c_[graph.tails[edges], graph.indices[edges]].astype(np.int64)
