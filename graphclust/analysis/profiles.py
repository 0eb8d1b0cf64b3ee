"""What stands for a cluster: its mean, its heaviest columns and its most typical rows."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from graphclust.analysis.sampling import evenly_by_group
from graphclust.measures import get_measure
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Members, Source
from graphclust.neighbors.lists import EMPTY, NeighborLists
from graphclust.runtime.arrays import Floats, Ints, Matrix, offsets_of, owners_of, starts_of_runs

CANDIDATES = 1_000
REFERENCE_ROWS = 32


def cluster_means(data: Matrix, members: Members) -> Matrix:
    """Return the mean row of each cluster, sparse if the data is."""
    shares = sparse.diags_array(1 / np.maximum(members.sizes, 1)) @ members.to_scipy()
    return shares.astype(data.dtype) @ data


def top_columns(scores: Matrix, count: int) -> list[Ints]:
    """Return the columns of each row's highest positive scores, highest first."""
    scores = sparse.csr_array(scores).sorted_indices()
    rows, columns, values = owners_of(scores.indptr), scores.indices, scores.data
    keep = values > 0
    values = values[keep] / values.max(initial=0)  # within the range of float32
    # Sums differ in their last bits with the order of the rows, which must not decide a tie.
    return lowest_by_owner(
        rows[keep], columns[keep], -values.astype(np.float32), scores.shape[0], count
    )


def typical_rows(source: Source, members: Members, count: int) -> list[Ints]:
    """Return the rows of each cluster that lie closest to its others, with no row twice.

    Closest means nearest to the mean or, under a measure that has none, to a sample of the rows.
    A large cluster is represented by a sample of its rows.
    """
    n_rows, measure = source.n_rows, source.measure
    keys = np.sort(members.owners.astype(np.int64) * n_rows + source.groups[members.rows])
    owners, groups = np.divmod(keys[starts_of_runs(keys)], n_rows)
    quotas = np.full(len(members), max(count, CANDIDATES))
    rows, owners = evenly_by_group(source.distinct[groups], owners, quotas)
    if isinstance(measure, EmbeddedMeasure) and (measure.embeds_sparse or not source.is_sparse):
        costs = _gaps_to_means(source, measure, owners, rows, len(members))
    else:
        costs = _distances_to_samples(source, owners, rows, len(members))
    return lowest_by_owner(owners, rows, costs, len(members), count)


def _gaps_to_means(
    source: Source, measure: EmbeddedMeasure, owners: Ints, rows: Ints, n_clusters: int
) -> Floats:
    points, positions = measure.embed(source.data[rows]), np.arange(len(rows))
    means = cluster_means(points, Members(owners, positions, n_clusters, len(rows)))
    if sparse.issparse(means):  # rows are far shorter than means, so only their entries are read
        holders, is_small = owners_of(points.indptr), np.prod(means.shape) <= 8 * points.nnz
        means = means.toarray() if is_small else means.sorted_indices()
        found = means[owners[holders], points.indices] if points.nnz else points.data
        return np.bincount(holders, points.data * (points.data - 2 * found), len(rows)).astype(
            float
        )
    return get_measure("sqeuclidean").pairs(points, positions, means, owners)


def _distances_to_samples(source: Source, owners: Ints, rows: Ints, n_clusters: int) -> Floats:
    sizes = np.bincount(owners, minlength=n_clusters)
    starts, costs = offsets_of(sizes)[owners], np.zeros(len(rows))
    for place in range(min(REFERENCE_ROWS, int(sizes.max(initial=0)))):
        asked = np.flatnonzero(sizes[owners] > place)
        costs[asked] += source.distances(rows[asked], rows[starts[asked] + place])
    return costs


def lowest_by_owner(
    owners: Ints, values: Ints, costs: Floats, n_owners: int, count: int
) -> list[Ints]:
    """List each owner's values of lowest cost, lowest first. Ties keep their order."""
    offsets, best = lowest_costs(owners, costs, n_owners, count)
    best = values[best]
    return [best[start:stop] for start, stop in pairwise(offsets.tolist())]


def lowest_costs(owners: Ints, costs: Floats, n_owners: int, count: int) -> tuple[Ints, Ints]:
    """Return the offsets and the positions of what `lowest_by_owner` lists."""
    longest = min(count, int(np.bincount(owners).max(initial=1)))
    lists = NeighborLists.empty(n_owners, longest)
    lists.offer(owners, np.arange(len(costs)), costs)
    is_filled = lists.ids != EMPTY
    return offsets_of(is_filled.sum(axis=1)), lists.ids[is_filled]
