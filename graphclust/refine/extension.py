"""Extending the clusters of a sample to all rows, as ROCK does."""

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Source
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.subset import index_among
from graphclust.refine.placement import winners_of
from graphclust.runtime.arrays import Floats, Ints


def extend_sample(source: Source, labels: Ints, size: int, radius: float, exponent: float) -> Ints:
    """Label the distinct rows after the first ``size`` by their neighbors among those.

    A row joins the cluster with the most rows within the radius, over ``(size + 1) ** exponent``.
    """
    of_groups, copies = labels[source.distinct], np.bincount(source.groups)
    hosts = np.flatnonzero(of_groups[:size] != NOISE)
    if size == len(of_groups) or len(hosts) == 0:
        return labels
    # Numbered by content, so that ties do not follow the order of the rows.
    _, firsts, clusters = np.unique(of_groups[hosts], return_index=True, return_inverse=True)
    ids, clusters = of_groups[hosts[np.sort(firsts)]], np.argsort(np.argsort(firsts))[clusters]
    guests = Rows(source.data, source.distinct[size:])
    shape, tallies = (guests.size, len(ids)), []

    def count(queries: Ints, found: Ints, _: Floats) -> None:
        keys, places = np.unique(
            queries * np.int64(len(ids)) + clusters[found], return_inverse=True
        )
        tallies.append((np.bincount(places, copies[hosts[found]]), *np.divmod(keys, len(ids))))

    count(hosts[:0], hosts[:0], np.empty(0))
    index_among(source, source.distinct[hosts]).within(guests, radius, count)
    counts, rows, columns = map(np.concatenate, zip(*tallies, strict=True))
    expected = (np.bincount(clusters, copies[hosts]) + 1) ** exponent
    scores = sparse.csr_array((counts, (rows, columns)), shape) @ sparse.diags_array(1 / expected)
    of_groups[size:] = np.append(ids, NOISE)[winners_of(scores)[0]]
    return of_groups[source.groups]
