"""Hyperedges chosen per item, so that a long tail of rare items takes part."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.itemsets.engine import FoundSets, mine
from graphclust.runtime import current_settings, kernel, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, frozen, offsets_of

LEAST_Z = 3.0  # standard errors by which a correlation must exceed 0
CLEAR_PHI = 0.4  # will do where the baskets are too few for that
STAPLE_SHARE = 0.9  # a group of items that are in more of the baskets would win them all
NICHE_SHARE = 1 / 3  # of all items; an item with more partners may go with anything
LARGER_BASKETS = 1.2  # it does, if its baskets hold this many times the usual other items
NICHE_REACH = 4  # times n_partners
LIKE_LIFT = 0.7  # of the gain of an item's best partners
BYTES_PER_PAIR = 120


class Pairs(NamedTuple):
    items: Ints  # two rising columns
    counts: Ints
    phi: Floats  # the correlation of the two 0/1 columns
    gains: Floats  # lifts less 1, which unlike phi do not depend on popularity
    is_real: Bools  # whether they sell together more often than chance would have it


def frequent_pairs(baskets: Matrix, min_count: int) -> Pairs:
    """Return the pairs of items that at least ``min_count`` baskets hold."""
    n_baskets, n_items = baskets.shape
    rates = np.bincount(baskets.indices, minlength=n_items) / n_baskets
    budget = int(current_settings().memory_limit / BYTES_PER_PAIR)
    advice = "Raise min_support or memory_limit, or leave out the largest baskets"
    found = mine(baskets, min_count, min_size=2, max_size=2, budget=budget, advice=advice)
    items, shares = found.items.reshape(-1, 2), found.counts / n_baskets
    spreads = np.sqrt(rates * (1 - rates)).clip(min=1 / n_baskets)
    expected = rates[items[:, 0]] * rates[items[:, 1]]
    phi = (shares - expected) / (spreads[items[:, 0]] * spreads[items[:, 1]])
    phi[expected == 1] = 1
    is_real = phi >= min(LEAST_Z / np.sqrt(n_baskets), CLEAR_PHI)
    return Pairs(items, found.counts, phi, shares / expected - 1, is_real)


def partner_sets(baskets: Matrix, min_count: int, n_partners: int, max_size: int) -> FoundSets:
    """Return the single items, the pairs that are among each other's best, and their triangles."""
    n_items = baskets.shape[1]
    totals = np.bincount(baskets.indices, minlength=n_items)
    found = frequent_pairs(baskets, min_count)
    is_staple = totals > STAPLE_SHARE * baskets.shape[0]
    kept = np.flatnonzero(found.is_real & ~is_staple[found.items].any(axis=1))
    pairs, counts, gains = found.items[kept], found.counts[kept], found.gains[kept]
    ranks = _ranks(pairs, found.phi[kept], n_items, NICHE_REACH * n_partners)
    is_mutual = (ranks < n_partners).all(axis=1)
    is_broad = _goes_with_anything(baskets, pairs, totals)
    is_kept = is_mutual | _within_a_niche(pairs, ranks, gains, is_broad, n_partners)
    triples = _triangles(pairs[is_mutual] if max_size > 2 else pairs[:0], n_items)
    triple_counts = _counts_of(triples, baskets)
    triples, triple_counts = (part[triple_counts >= min_count] for part in (triples, triple_counts))
    sizes = np.repeat([1, 2, 3], [n_items, int(is_kept.sum()), len(triples)])
    return FoundSets(
        offsets_of(sizes),
        np.concatenate([np.arange(n_items), pairs[is_kept].ravel(), triples.ravel()]),
        np.concatenate([totals, counts[is_kept], triple_counts]),
    )


def _goes_with_anything(baskets: Matrix, pairs: Ints, totals: Ints) -> Bools:
    """Mark the items that owe their many partners to large baskets, and those partners."""
    has_many = np.bincount(pairs.ravel(), minlength=len(totals)) > NICHE_SHARE * np.sum(totals > 0)
    companions = (np.diff(baskets.indptr) - 1) @ baskets
    by_chance = totals * ((totals.sum() - totals) / baskets.shape[0])
    is_broad = has_many & (companions > LARGER_BASKETS * by_chance)
    is_broad[pairs[is_broad[pairs].any(axis=1)]] = True
    return is_broad


def _within_a_niche(
    pairs: Ints, ranks: Ints, gains: Floats, is_broad: Bools, n_partners: int
) -> Bools:
    """Mark the further pairs that sell together about as strongly as their items' best do.

    In a large, closed group the best few partners are a matter of popularity and luck, and a cut
    would split it. Among items that go with anything, further pairs would only blur the groups.
    """
    n_items, is_best = len(is_broad), ranks < n_partners
    usual = np.bincount(pairs[is_best], gains[np.nonzero(is_best)[0]], n_items)
    usual = usual / np.bincount(pairs[is_best], minlength=n_items).clip(min=1)
    is_alike = (gains[:, None] >= LIKE_LIFT * usual[pairs]) & ~is_broad[pairs]
    return is_alike.all(axis=1) & (ranks < NICHE_REACH * n_partners).any(axis=1)


def _ranks(pairs: Ints, phi: Floats, n_items: int, depth: int) -> Ints:
    """Return each pair's place among the pairs of either item, or ``depth`` if it is further."""
    best = np.full((n_items, min(depth, int(np.bincount(pairs.ravel(), minlength=1).max()))), -1)
    _keep_best(frozen(pairs.ravel(), np.int32), frozen(np.repeat(phi, 2)), best)
    ranks = np.full(pairs.size, best.shape[1], dtype=np.int32)
    ranks[best[best >= 0]] = np.nonzero(best >= 0)[1]
    return ranks.reshape(-1, 2)


@kernel
def _keep_best(items: Ints, scores: Floats, best: Ints) -> None:
    """List the positions of each item's highest scores in falling order, the first among equals."""
    n_kept, depth = np.zeros(len(best), np.int64), best.shape[1]
    for position, item in enumerate(items):
        slot = n_kept[item]
        n_kept[item] = min(slot + 1, depth)
        while slot > 0 and scores[best[item, slot - 1]] < scores[position]:
            if slot < depth:
                best[item, slot] = best[item, slot - 1]
            slot -= 1
        if slot < depth:
            best[item, slot] = position


def _triangles(pairs: Ints, n_items: int) -> Ints:
    """Return the rising triples all of whose pairs are among the rising ``pairs``."""
    higher = sparse.csr_array((np.ones(len(pairs), dtype=bool), pairs.T), (n_items, n_items))
    pair, third = (higher[pairs[:, 0]] * higher[pairs[:, 1]]).nonzero()
    return np.column_stack([pairs[pair], third])


def _counts_of(triples: Ints, baskets: Matrix) -> Ints:
    rows_of = baskets.astype(bool).T.tocsr()

    def count(start: int, stop: int) -> Ints:
        first, second, third = (rows_of[items] for items in triples[start:stop].T)
        return np.diff((first * second * third).indptr)

    return np.concatenate([np.empty(0, np.int64), *run_in_chunks(count, len(triples), chunk=256)])
