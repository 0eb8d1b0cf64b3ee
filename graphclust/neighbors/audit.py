"""Checking an approximate search where it is weakest, and repairing it there.

A random sample shows the mean recall, but says nothing of a rare group. So the rows are sorted into
strata by what their lists look like: the distance to the last neighbor, the local dimension, and
so on. A group that differs from the rest in density, scale or direction has strata of its own.
A few rows of every stratum are searched exactly. Where they show a low recall, so are more.
"""

import numpy as np

from graphclust.neighbors.indexes.base import Index, Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime.arrays import Floats, Ints, offsets_of

SMALLEST_STRATUM = 4  # a group of 20 rows falls into a few strata
STRATUM_SLACK = 0.01  # how far below min_recall the sample of a stratum may be
ROW_SLACK = 0.14  # and how far a single row, before its neighbors are checked too


def repair_weak_groups(
    index: Index, queries: Rows, lists: NeighborLists, min_recall: float
) -> None:
    """Replace the lists of the strata and neighborhoods whose recall is low by exact ones."""
    are_indexed = queries is index.rows
    strata = _strata(_traits(lists, are_indexed) + index.traits(queries, lists))
    sizes = np.bincount(strata)
    order, starts = np.argsort(strata, kind="stable"), offsets_of(sizes)
    n_drawn, is_open = np.zeros_like(sizes), sizes >= SMALLEST_STRATUM
    recalls, totals = np.full(queries.size, np.nan), np.zeros(len(sizes))
    suspects: Ints = np.flatnonzero(np.isinf(lists.distances[:, -1]))
    while is_open.any() or len(suspects):
        # Queries come in random order, so the first of a stratum are a fair sample of it.
        wanted = np.where(is_open, np.minimum(4 * n_drawn + 1, sizes), n_drawn)
        samples = [order[starts[s] :][n_drawn[s] : wanted[s]] for s in np.flatnonzero(is_open)]
        drawn, n_drawn = np.concatenate([order[:0], *samples]), wanted
        rows = np.union1d(drawn, suspects)
        rows = rows[np.isnan(recalls[rows])]
        if len(rows):
            found = lists.take(rows)
            truth = index.made_exact(queries.take(rows), found)
            recalls[rows] = found.recalls(truth, int(are_indexed))
            lists.put(rows, truth)
        totals += np.bincount(strata[drawn], recalls[drawn], len(sizes))
        is_open &= (totals < (min_recall - STRATUM_SLACK) * n_drawn) & (n_drawn < sizes)
        poor = rows[(recalls[rows] < min_recall - ROW_SLACK) & are_indexed]
        suspects = lists.ids[poor].ravel()


def _traits(lists: NeighborLists, are_indexed: bool) -> list[Floats]:
    """Describe each list by numbers in which a step of 1 is a marked difference."""
    radii, k = lists.distances[:, -1], lists.ids.shape[1]
    with np.errstate(all="ignore"):
        spread = 1 - lists.distances[:, k // 8 : k // 2 + 1].mean(axis=1) / radii
        # The spread is about 1 / dimension.
        traits: list[Floats] = [1.5 * np.log2(radii), np.log2(spread) / 1.5]
        if are_indexed:  # a row that missed its own group lists rows that lie closer together
            around = radii.take(lists.ids[:, k // 2 :], mode="clip").mean(axis=1)
            traits.append(np.log2(np.maximum(radii / around - 1, 0.125)))
    return traits


def _strata(traits: list[Floats]) -> Ints:
    """Number the combinations of the traits' whole parts."""
    keys = np.zeros(len(traits[0]), dtype=np.int64)
    for trait in traits:
        keys = 4096 * keys + np.floor(np.nan_to_num(trait).clip(-2000, 2000)).astype(np.int64)
    return np.unique(keys, return_inverse=True)[1]
