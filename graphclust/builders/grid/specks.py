"""Telling clusters of cells from the specks that chance breaks off the rim of a larger one."""

import numpy as np
from scipy.special import kl_div

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.builders.grid.cells import MOST_PROBED_COLUMNS, touching_pairs
from graphclust.runtime.arrays import Bools, Ints

LEAST_EVIDENCE = 4  # beyond what the best of all cells reaches by chance
SPECK_SHARE = 0.1  # of the rows of the larger cluster


def least_cluster_size(n_rows: int) -> float:
    """Return the fewest rows in touching cells that are more than a speck left by chance."""
    return float(min(n_rows / 20, max(5, np.sqrt(n_rows) / 4)))


def is_rim_speck(cells: Ints, counts: Ints, labels: Ints, threshold: float) -> Bools:
    """Mark the cells whose cluster is a speck. Cells come in lexical order, and -1 is noise.

    Where a cluster fades out, its cells hold about ``threshold`` rows, and chance makes islands of
    them. So a cluster is a speck if its rows do not significantly exceed that level, and the
    given cells, noise included, connect it to a cluster ten times its size.
    """
    labels = labels + 1
    sizes = np.bincount(labels, counts * (labels > 0))[labels]
    expected = threshold * np.bincount(labels)[labels]
    evidence = kl_div(np.maximum(sizes, expected), expected)  # a Poisson log likelihood ratio
    is_suspect = (labels > 0) & (evidence < LEAST_EVIDENCE + np.log1p(len(cells)))
    is_suspect &= sizes < SPECK_SHARE * sizes.max(initial=0)
    if not is_suspect.any():
        return is_suspect
    pairs = touching_pairs(cells, corners=cells.shape[1] <= MOST_PROBED_COLUMNS)
    regions, largest = components_of_pairs(*pairs, len(cells)), np.zeros(len(cells))
    np.maximum.at(largest, regions, sizes)
    return is_suspect & (sizes < SPECK_SHARE * largest[regions])
