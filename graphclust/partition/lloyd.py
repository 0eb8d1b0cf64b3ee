"""K-means for any kind of center: restarts on a sample, then alternation on all rows."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.partition.centers import Centers, Means
from graphclust.runtime import progress_bar, run_in_chunks, run_tasks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix

SAMPLE_ROWS = 8192
SAMPLE_ROWS_PER_CLUSTER = 200


class Solution(NamedTuple):
    centers: Array
    labels: Ints
    n_iter: int


class Assignment(NamedTuple):
    labels: Ints
    distances: Floats
    margins: Floats  # how much farther the second nearest center is


def best_start(
    kind: Centers, rows: Ints, n_clusters: int, *, n_init: int, max_iter: int, seed: int
) -> Array:
    """Return the cheapest of ``n_init`` solutions from k-means++ starts.

    ``rows`` are in hash order. If they are many, the runs see a sample and are judged on all.
    """
    n_sampled = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * n_clusters)
    n_sampled = len(rows) if len(rows) < 1.5 * n_sampled else n_sampled
    seeds = np.random.SeedSequence(seed).generate_state(n_init).tolist()
    if type(kind) is Means:
        starts = _runs_of_scikit_learn(kind, rows, n_sampled, n_clusters, seeds, max_iter)
    else:

        def run(seed: int) -> Array:
            start = _spread_out(kind, rows[:n_sampled], n_clusters, np.random.default_rng(seed))
            return alternate(kind, rows[:n_sampled], start, max_iter).centers

        starts = run_tasks(run, seeds, label="Restarts")
    if n_init == 1:
        return starts[0]
    stacked = np.concatenate(starts)

    def total_costs(start: int, stop: int) -> Floats:
        distances = kind.distances(kind.data[rows[start:stop]], stacked)
        return kind.costs(distances.reshape(stop - start, n_init, -1).min(axis=2)).sum(axis=0)

    totals = run_in_chunks(total_costs, len(rows), chunk=kind.chunk(len(stacked)), label="Costs")
    return starts[np.sum(totals, axis=0).argmin()]


def alternate(kind: Centers, rows: Ints, centers: Array, max_iter: int) -> Solution:
    """Move the centers and reassign the rows in turn, until no label changes.

    A row is measured again only once the centers have moved far enough to use up its margin.
    """
    labels, _, margins = assign(kind, kind.data, rows, centers)
    before, n_iter = np.full(len(rows), -1), 0
    totals: dict[str, Floats] = {}
    with progress_bar("Moving centers", None) as advance:
        while n_iter < max_iter and (labels != before).any():
            old, centers = centers, kind.updated(centers, rows, labels, before, totals)
            is_empty = np.bincount(labels, minlength=len(centers)) == 0
            if is_empty.any():
                centers = _revived(kind, rows, centers, is_empty)
            if kind.is_metric:
                shifts = kind.shifts(old, centers)
                margins -= (shifts + shifts.max())[labels]
            unsure = np.flatnonzero(margins <= 0) if kind.is_metric else np.arange(len(rows))
            before = labels.copy()
            labels[unsure], _, margins[unsure] = assign(kind, kind.data, rows[unsure], centers)
            n_iter += 1
            advance()
    return Solution(centers, labels, n_iter)


def assign(kind: Centers, data: Matrix, rows: Ints, centers: Array) -> Assignment:
    """Find the nearest center of each of these rows of ``data``."""
    found = Assignment(np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows)))

    def measure(start: int, stop: int) -> None:
        distances = kind.distances(data[rows[start:stop]], centers)
        nearest = np.arange(stop - start), distances.argmin(axis=1)
        found.labels[start:stop], found.distances[start:stop] = nearest[1], distances[nearest]
        distances[nearest] = np.inf
        second = distances[nearest[0], distances.argmin(axis=1)]
        found.margins[start:stop] = second - found.distances[start:stop]

    run_in_chunks(measure, len(rows), chunk=kind.chunk(len(centers)))
    return found


def _revived(kind: Centers, rows: Ints, centers: Array, is_empty: Array) -> Array:
    """Move the center of each empty cluster to the row that is then the costliest."""
    distances = assign(kind, kind.data, rows, centers[~is_empty]).distances
    for cluster in np.flatnonzero(is_empty):
        moved = kind.at(rows[[distances.argmax()]])
        centers[cluster] = moved[0]
        distances = np.minimum(distances, assign(kind, kind.data, rows, moved).distances)
    return centers


def _spread_out(kind: Centers, rows: Ints, n_clusters: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: of a few rows drawn in proportion to their cost, take the most useful."""
    data, costs, chosen = kind.data[rows], np.full(len(rows), np.inf), []
    draws = rng.integers(len(rows), size=1)
    for _ in range(n_clusters):
        options = np.minimum(kind.costs(kind.distances(data, kind.at(rows[draws]))), costs[:, None])
        best = options.sum(axis=0).argmin()
        chosen.append(draws[best])
        costs = options[:, best]
        ladder = np.cumsum(costs)
        draws = np.searchsorted(ladder, ladder[-1] * rng.random(2 + int(np.log(n_clusters))))
    return kind.at(rows[chosen])


def _runs_of_scikit_learn(
    kind: Means, rows: Ints, n_sampled: int, n_clusters: int, seeds: list[int], max_iter: int
) -> list[Array]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    weights = None
    if n_sampled < len(rows):
        rows, weights = _weighted_sample(kind, rows, n_sampled, np.random.default_rng(seeds))
    sample = kind.data[rows]
    if not sparse.issparse(sample) and 1e-10 < np.abs(sample).max() < 1e10:
        narrow = sample.astype(np.float32)  # by the values, so that their dtype changes nothing
        sample = narrow if (narrow == sample).all() else sample
    else:
        sample = sample.astype(np.float64, copy=False)

    def run(seed: int) -> Array:
        model = KMeans(n_clusters, n_init=1, max_iter=max_iter, random_state=seed)
        with _openmp().limit(limits=1):  # its sums round differently on two threads
            return model.fit(sample, sample_weight=weights).cluster_centers_.astype(np.float64)

    # Too few distinct rows in a sample are no fault: `alternate` revives the spare centers.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return run_tasks(run, seeds, label="Restarts")


def _weighted_sample(
    kind: Means, rows: Ints, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Favor far rows, so that a small remote cluster is not missed (Bachem et al. 2018)."""
    middle = np.asarray(kind.data[rows[:size]].astype(np.float64).mean(axis=0))
    costs = assign(kind, kind.data, rows, middle[None]).distances ** 2
    chances = np.minimum(size / 2 * (1 / len(rows) + costs / (costs.sum() or 1)), 1)
    is_drawn = rng.random(len(rows)) < chances
    return rows[is_drawn], 1 / chances[is_drawn]


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
