"""Cutting into a given number of parts by repeated bisection, for graphs and hypergraphs."""

import heapq
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from graphclust.runtime import progress_bar
from graphclust.runtime.arrays import Bools, Floats, Ints

MINOR_SHARE = 0.1  # of an even part; a smaller component gets no part of its own


class Divisible(Protocol):
    def induced(self, mask: Bools, /) -> Any: ...


Piece = tuple[Divisible, Ints, int]  # a graph or hypergraph, its nodes, and the parts it must give


def repeated_bisection(
    pieces: list[Piece],
    weights: Floats,
    heaviest: float | None,
    bisect: Callable[[Any, Floats, int, float], Bools],
) -> Ints:
    """Label the nodes of each piece with its number of parts, none empty. Other nodes get -1.

    ``bisect(part, weights, count, slack)`` marks the side that is to give ``count // 2`` parts.
    Either side may be ``slack`` times its share, so that no part ends above ``heaviest``. With no
    such bound, the sides share the parts in proportion to their weights.
    """
    labels, pending, n_done = np.full(len(weights), -1), [*pieces], 0
    with progress_bar("Cutting", sum(count for *_, count in pieces)) as advance:
        while pending:
            part, nodes, count = pending.pop()
            if count == 1:
                labels[nodes], n_done = n_done, n_done + 1
                advance()
                continue
            own = weights[nodes]
            if heaviest is None:
                side = bisect(part, own, count, np.inf)
                n_inside = round(count * own[side].sum() / own.sum())
            else:  # the slack that is left is spread over the levels that are left
                slack = (heaviest * count / (own.sum() or 1)) ** (1 / np.ceil(np.log2(count)))
                side, n_inside = bisect(part, own, count, max(slack, 1)), count // 2
            n_side = int(side.sum())
            n_inside = min(max(n_inside, 1, count - (len(nodes) - n_side)), count - 1, n_side)
            for mask, n_wanted in ((side, n_inside), (~side, count - n_inside)):
                inner = part.induced(mask) if n_wanted > 1 else part
                pending.append((inner, nodes[mask], n_wanted))
    return labels


def pack(weights: Floats, loads: Floats) -> Ints:
    """Add each weight in turn to the lightest bin, starting from ``loads``. Return its bin."""
    bins = np.empty(len(weights), dtype=np.int64)
    queue = sorted((load, index) for index, load in enumerate(loads.tolist()))
    for place, weight in enumerate(weights.tolist()):
        load, lightest = queue[0]
        bins[place] = lightest
        heapq.heapreplace(queue, (load + weight, lightest))
    return bins
