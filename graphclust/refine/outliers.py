"""How poorly each row belongs to its cluster."""

import numpy as np

from graphclust.model import NOISE, Clustering
from graphclust.neighbors.indexes.base import Rows
from graphclust.refine.placement import nearest_rows
from graphclust.runtime.arrays import Floats


def outlier_scores(result: Clustering) -> Floats:
    """See `Clustering.outlier_scores`."""
    source = result.graph.require_source()
    near = nearest_rows(source, Rows(source.data, source.distinct), 11, exact=False)
    spacing = near.distances.mean(axis=1)[source.groups]
    usual = np.full(result.n_ids + 1, np.median(spacing))
    for id_ in np.unique(result.labels[result.labels != NOISE]):
        usual[id_] = np.median(spacing[result.labels == id_])
    return spacing / np.maximum(usual[result.labels], 1e-300)
