"""Carrying cluster ids over from one result to the next."""

import numpy as np

from graphclust.model import NOISE
from graphclust.runtime.arrays import Ints


def with_earlier_ids(labels: Ints, earlier: Ints) -> Ints:
    """Renumber clusters so that each keeps the id that most of its first rows had in ``earlier``.

    The largest overlaps are served first. A cluster left without an id takes the lowest free one.
    """
    pairs = np.column_stack([labels[: len(earlier)], earlier])
    pairs, overlaps = np.unique(pairs[(pairs != NOISE).all(axis=1)], axis=0, return_counts=True)
    ids, taken = np.full(labels.max() + 2, NOISE), set()  # the last entry maps noise to noise
    for cluster, id_ in pairs[np.argsort(-overlaps, kind="stable")].tolist():
        if ids[cluster] == NOISE and id_ not in taken:
            ids[cluster] = id_
            taken.add(id_)
    unmatched = np.flatnonzero(ids[:-1] == NOISE)
    ids[unmatched] = np.setdiff1d(np.arange(len(ids)), list(taken))[: len(unmatched)]
    return ids[labels]
