"""The silhouette (Rousseeuw 1987), estimated from a sample."""

import numpy as np

from graphclust.analysis.sampling import distance_blocks, evenly_by_group
from graphclust.model import NOISE, Source
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, evenly, starts_of_runs

LEAST_PER_CLUSTER = 10
MANY_CLUSTERS = 2_000  # beyond which both samples shrink, to bound the work
BLOCK_VALUES = 2**18


def silhouettes(source: Source, labels: Ints, sample_size: int) -> tuple[Ints, Floats]:
    """Return a sample of the rows that are not noise, and the silhouette of each.

    Their mean distances are taken to a second sample, in which every cluster has a part. A plain
    sample would leave small clusters with one row or none.
    """
    clustered = source.order[labels[source.order] != NOISE]
    sizes = np.bincount(labels[clustered])
    if np.count_nonzero(sizes) < 2:
        return clustered[:0], np.empty(0)
    relief = min(1.0, MANY_CLUSTERS / len(sizes))
    rows = evenly(clustered, max(sample_size // 10, round(relief * sample_size)))
    least = max(2, round(relief * LEAST_PER_CLUSTER))
    quotas = np.maximum(least, -(-sizes * sample_size // len(clustered)))
    targets, owners = evenly_by_group(clustered, labels[clustered], quotas)
    starts = np.flatnonzero(starts_of_runs(owners))
    counts, column_of = np.diff(starts, append=len(owners)), np.cumsum(sizes > 0) - 1
    place_of = np.full(source.n_rows, -1)
    place_of[targets] = np.arange(len(targets))
    distances_of = distance_blocks(source, rows, targets)

    def score(start: int, stop: int) -> Floats:
        asked = rows[start:stop]
        distances, is_target = distances_of(start, stop), place_of[asked] >= 0
        distances[is_target, place_of[asked[is_target]]] = 0
        sums = np.add.reduceat(distances, starts, axis=1).astype(np.float64)
        own = np.arange(len(asked)), column_of[labels[asked]]
        n_others = counts[own[1]] - is_target
        inside = sums[own] / np.maximum(n_others, 1)
        sums[own] = np.inf
        outside = (sums / counts).min(axis=1)
        larger = np.maximum(inside, outside)
        is_defined = (n_others > 0) & (larger > 0)
        return np.divide(outside - inside, larger, out=np.zeros(len(asked)), where=is_defined)

    chunk = max(16, BLOCK_VALUES // len(targets))
    return rows, np.concatenate(run_in_chunks(score, len(rows), chunk=chunk, label="Silhouette"))
