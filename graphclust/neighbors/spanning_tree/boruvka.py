"""Exact minimum spanning trees, by Borůvka's rounds over short neighbor lists.

In each round every component takes its shortest edge out. A row's list usually shows its nearest
row outside. Once a list is used up, its last distance still bounds the rest, and the row is
searched for only if that bound could beat its component's best edge. Edges are ordered by length,
then by the lower and the higher rank of their ends, so the tree is unique.
"""

from typing import NamedTuple

import numpy as np

from graphclust.model import Source
from graphclust.neighbors.lists import EMPTY
from graphclust.neighbors.spanning_tree.nearest_component import Finder, finder_for
from graphclust.runtime import kernel
from graphclust.runtime.arrays import Bools, Floats, Ints


class Edges(NamedTuple):
    """Edges between rows of a source."""

    tails: Ints
    heads: Ints
    distances: Floats


def spanning_edges(source: Source) -> Edges:
    """Return the n - 1 edges of the minimum spanning tree, in no particular order.

    Each copy of a row hangs from the first one.
    """
    return _edges(source, np.arange(len(source.distinct), dtype=np.int32), *_copies(source))


def _copies(source: Source) -> tuple[Ints, Ints]:
    """Return the first of equal rows beside each later one."""
    if not source.has_duplicates:
        return source.distinct[:0], source.distinct[:0]
    firsts = source.distinct[source.groups[source.order]]
    return firsts[firsts != source.order], source.order[firsts != source.order]


def _edges(source: Source, labels: Ints, tails: Ints, heads: Ints) -> Edges:
    """Add to some edges those that connect the components of the distinct rows."""
    if labels.max() > 0:
        finder = finder_for(source)
        rows = source.distinct[finder.ids]
        new_tails, new_heads = _connect(finder, labels[finder.ids])
        tails, heads = np.append(tails, rows[new_tails]), np.append(heads, rows[new_heads])
    return Edges(tails, heads, source.distances(tails, heads))


def _connect(finder: Finder, labels: Ints) -> tuple[Ints, Ints]:
    # Numbering the components in the finder's order keeps its near rows near in memory.
    labels, n_components = _renumbered(labels)
    nearest, gaps = np.arange(len(labels), dtype=np.int32), np.zeros(len(labels))
    edges = []
    while n_components > 1:
        _advance(*finder.lists, labels, nearest, gaps)
        best, caps = _shortest_ways_out(n_components, labels, finder.ids, nearest, gaps)
        asked, n_asked = _unsure_rows(labels, nearest, gaps, caps)
        is_sure = n_asked == 0
        if 2 * np.count_nonzero(is_sure) < n_components:  # too little progress without a search
            is_sure[:] = True
            is_sure[n_asked.argmax()] = False  # the costliest can wait for others to join it
            asked = asked[is_sure[labels[asked]]]
            nearest[asked], gaps[asked] = finder.nearest_foreign(labels, asked, caps)
            best, _ = _shortest_ways_out(n_components, labels, finder.ids, nearest, gaps)
        tails = best[is_sure]
        heads = nearest[tails]
        is_new, merged = _merge(n_components, labels[tails], labels[heads])
        edges.append((tails[is_new], heads[is_new]))
        labels, n_components = merged[labels], n_components - len(edges[-1][0])
    tails, heads = map(np.concatenate, zip(*edges, strict=True))
    return tails, heads


@kernel
def _renumbered(labels: Ints) -> tuple[Ints, int]:
    numbers, result, count = np.full(len(labels), -1, np.int32), np.empty(len(labels), np.int32), 0
    for row in range(len(labels)):
        if numbers[labels[row]] < 0:
            numbers[labels[row]] = count
            count += 1
        result[row] = numbers[labels[row]]
    return result, count


@kernel
def _advance(listed: Ints, distances: Floats, labels: Ints, nearest: Ints, gaps: Floats) -> None:
    """Where a row's nearest has joined it, take the next in its list, or else EMPTY and a bound."""
    for row in range(len(labels)):
        if nearest[row] == EMPTY or labels[nearest[row]] != labels[row]:
            continue
        nearest[row], gaps[row] = EMPTY, max(gaps[row], distances[row, -1])
        for slot in range(listed.shape[1]):
            if labels[listed[row, slot]] != labels[row]:
                nearest[row], gaps[row] = listed[row, slot], distances[row, slot]
                break


@kernel
def _shortest_ways_out(
    n_components: int, labels: Ints, ids: Ints, nearest: Ints, gaps: Floats
) -> tuple[Ints, Floats]:
    """Return the row with the shortest known edge out of each component, and that length."""
    best, caps = np.zeros(n_components, np.int32), np.full(n_components, np.inf)
    for row in range(len(labels)):
        label = labels[row]
        if nearest[row] == EMPTY or gaps[row] > caps[label]:
            continue
        if gaps[row] == caps[label]:
            a, b, c, d = ids[row], ids[nearest[row]], ids[best[label]], ids[nearest[best[label]]]
            if (min(a, b), max(a, b)) > (min(c, d), max(c, d)):
                continue
        best[label], caps[label] = row, gaps[row]
    return best, caps


@kernel
def _unsure_rows(labels: Ints, nearest: Ints, gaps: Floats, caps: Floats) -> tuple[Ints, Ints]:
    """Return the rows that might have a shorter edge than the known, and their count by label."""
    rows, counts, n_rows = np.empty(len(labels), np.int32), np.zeros(len(caps), np.int32), 0
    for row in range(len(labels)):
        is_unsure = (nearest[row] == EMPTY) & (gaps[row] <= caps[labels[row]])
        rows[n_rows] = row
        n_rows += is_unsure
        counts[labels[row]] += is_unsure
    return rows[:n_rows], counts


@kernel
def _merge(n_components: int, tails: Ints, heads: Ints) -> tuple[Bools, Ints]:
    """Return which edges join two components, and each component's new label."""
    parents, is_new = np.empty(n_components, np.int32), np.empty(len(tails), np.bool_)
    for component in range(n_components):
        parents[component] = component
    for edge in range(len(tails)):
        a, b = tails[edge], heads[edge]
        while parents[a] != a:
            parents[a] = a = parents[parents[a]]
        while parents[b] != b:
            parents[b] = b = parents[parents[b]]
        parents[max(a, b)], is_new[edge] = min(a, b), a != b
    count = 0
    for component in range(n_components):  # a parent comes first, so it has its label by now
        is_root = parents[component] == component
        parents[component] = count if is_root else parents[parents[component]]
        count += is_root
    return is_new, parents
