"""What follows from comparing each frequent set with those that lack one of its items."""

import numpy as np

from graphclust.itemsets.engine import FoundSets, SetKind
from graphclust.runtime.arrays import Floats, Ints, owners_of


def parents_of(found: FoundSets) -> Ints:
    """Return, for each item of each set, the set without that item, or -1 if it is not listed."""
    if len(found.items) == 0:
        return np.empty(0, dtype=np.int64)
    # A set's fingerprint is a sum over its items, so leaving one out is a subtraction.
    n_items = int(found.items.max()) + 1
    codes = np.random.default_rng(0).integers(2**64, size=n_items, dtype=np.uint64)
    prints = np.add.reduceat(codes[found.items], found.offsets[:-1])
    wanted = np.repeat(prints, found.sizes) - codes[found.items]
    order = np.argsort(prints)
    nearest = order[np.searchsorted(prints[order], wanted) % len(order)]
    return np.where(prints[nearest] == wanted, nearest, -1)


def mean_confidence(found: FoundSets, parents: Ints) -> Floats:
    """Return each set's mean confidence over its rules with one item on the right."""
    owners = owners_of(found.offsets)
    confidences = found.counts[owners] / np.where(parents < 0, np.inf, found.counts[parents])
    return np.bincount(owners, confidences, minlength=len(found.counts)) / found.sizes


def of_kind(found: FoundSets, kind: SetKind) -> FoundSets:
    """Pick the closed or maximal sets out of all frequent sets."""
    if kind == "all":
        return found
    parents = parents_of(found)
    if kind == "closed":
        parents = parents[found.counts[parents] == np.repeat(found.counts, found.sizes)]
    return found.select(np.setdiff1d(np.arange(len(found.counts)), parents))
