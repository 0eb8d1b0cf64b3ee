"""K-means for any kind of center: restarts on a sample, then alternation on all rows."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.fitting.kmeans.centers import Centers, Means, dense
from graphclust.fitting.kmeans.row_products import mean_of
from graphclust.runtime import (
    configure,
    kernel,
    one_blas_thread,
    progress_bar,
    run_in_chunks,
    run_tasks,
)
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, evenly

SAMPLE_ROWS = 8000
FEWEST_PER_CLUSTER, MOST_PER_CLUSTER = 200, 800  # of the sample's rows
SMALL_PASS = 2**19  # products; in a smaller pass the time goes to Python, which threads only slow
SETTLED = 0.002  # a restart ends once this share of its rows moves; only the best goes on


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
    n_sampled = min(
        max(SAMPLE_ROWS, FEWEST_PER_CLUSTER * n_clusters), MOST_PER_CLUSTER * n_clusters
    )
    n_sampled = len(rows) if len(rows) < 1.5 * n_sampled else n_sampled
    seeds = np.random.SeedSequence(seed).generate_state(n_init).tolist()
    if type(kind) is Means:
        starts = _runs_of_scikit_learn(kind, rows, n_sampled, n_clusters, seeds, max_iter)
    else:
        sample = evenly(rows, n_sampled)
        local = kind.among(sample)

        def run(seed: int) -> Array:
            start = sample[_spread_out(local, sample, np.ones(n_sampled), n_clusters, seed)]
            return alternate(local, sample, local.at(start), max_iter, SETTLED).centers

        with configure(n_jobs=1 if _is_small(kind, sample, n_clusters) else None):
            starts = run_tasks(run, seeds, label="Restarts")
    if len(starts) == 1:
        return starts[0]
    ruler = kind.ruler(kind.data, np.concatenate(starts))

    def total_costs(start: int, stop: int) -> Floats:
        nearest = _measure(ruler(rows[start:stop]).reshape(-1, n_clusters)).distances
        return kind.costs(nearest).reshape(-1, n_init).sum(axis=0)

    chunk = kind.chunk(n_init * n_clusters)
    totals = run_in_chunks(total_costs, len(rows), chunk=chunk, label="Costs")
    return starts[np.sum(totals, axis=0).argmin()]


def alternate(
    kind: Centers, rows: Ints, centers: Array, max_iter: int, settled: float = 0
) -> Solution:
    """Move the centers and reassign the rows in turn, until at most the share ``settled`` moves.

    A row is measured again only once the centers have moved far enough to use up its margin.
    """
    labels, _, margins = assign(kind, kind.data, rows, centers)
    before, n_iter = np.full(len(rows), -1), 0
    totals: dict[str, Floats] = {}
    with one_blas_thread(), progress_bar("Moving centers", None) as advance:
        while n_iter < max_iter and np.count_nonzero(labels != before) > settled * len(rows):
            old, centers = centers, kind.updated(centers, rows, labels, before, totals)
            is_empty = np.bincount(labels, minlength=len(centers)) == 0
            if is_empty.any():
                centers = _revived(kind, rows, centers, is_empty)
            if kind.is_metric:
                shifts = kind.shifts(old, centers)
                margins -= (shifts + shifts.max())[labels]
            unsure = np.flatnonzero(margins <= 0) if kind.is_metric else np.arange(len(rows))
            before = labels.copy()
            if len(unsure):
                labels[unsure], _, margins[unsure] = assign(kind, kind.data, rows[unsure], centers)
            n_iter += 1
            advance()
    return Solution(centers, labels, n_iter)


def assign(kind: Centers, data: Matrix, rows: Ints, centers: Array) -> Assignment:
    """Find the nearest center of each of these rows of ``data``."""
    ruler, chunk = kind.ruler(data, centers), kind.chunk(len(centers))
    parts = run_in_chunks(lambda a, b: _measure(ruler(rows[a:b])), len(rows), chunk=chunk)
    return Assignment(*map(np.concatenate, zip(*parts, strict=True)))


def _measure(distances: Floats) -> Assignment:
    found = Assignment(np.zeros(len(distances), np.int64), *np.empty((2, len(distances))))
    _two_nearest(np.ascontiguousarray(distances), *found)
    return found


@kernel
def _two_nearest(distances: Floats, labels: Ints, nearest: Floats, margins: Floats) -> None:
    for row in range(len(distances)):
        first, second, label = np.inf, np.inf, 0
        for center in range(distances.shape[1]):
            distance = distances[row, center]
            label = center if distance < first else label
            loser = first if distance < first else distance
            first = distance if distance < first else first
            second = loser if loser < second else second
        labels[row], nearest[row], margins[row] = label, first, second - first


def _revived(kind: Centers, rows: Ints, centers: Array, is_empty: Array) -> Array:
    """Move the center of each empty cluster to the row that is then the costliest."""
    distances = assign(kind, kind.data, rows, centers[~is_empty]).distances
    for cluster in np.flatnonzero(is_empty):
        moved = kind.at(rows[[distances.argmax()]])
        centers[cluster] = moved[0]
        distances = np.minimum(distances, assign(kind, kind.data, rows, moved).distances)
    return centers


def _spread_out(kind: Centers, rows: Ints, weights: Floats, n_clusters: int, seed: int) -> Ints:
    """Greedy k-means++: of a few places in ``rows``, drawn by their cost, take the most useful."""
    rng, costs, chosen = np.random.default_rng(seed), np.full(len(rows), np.inf), []
    chances, n_draws = weights, 1
    for _ in range(n_clusters):
        ladder = np.cumsum(chances)
        draws = np.searchsorted(ladder, ladder[-1] * rng.random(n_draws))
        distances = np.ascontiguousarray(kind.ruler(kind.data, kind.at(rows[draws]))(rows).T)
        options = np.minimum(kind.costs(distances), costs)
        best = (options @ weights).argmin()
        chosen.append(draws[best])
        costs = options[best]
        chances, n_draws = costs * weights, 2 + int(np.log(n_clusters))
    return np.array(chosen)


def _is_small(kind: Centers, rows: Ints, n_clusters: int) -> bool:
    return len(rows) * n_clusters * kind.data.size < SMALL_PASS * kind.data.shape[0]


def _runs_of_scikit_learn(
    kind: Means, rows: Ints, n_sampled: int, n_clusters: int, seeds: list[int], max_iter: int
) -> list[Array]:
    from sklearn import config_context
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    weights: Floats = np.ones(len(rows))
    batches = [[seed] for seed in seeds]
    if n_sampled == len(rows) and _is_small(kind, rows, n_clusters):
        batches = [seeds]  # one fit checks its input once, and keeps its cheapest run
    elif n_sampled < len(rows):
        rows, weights = _weighted_sample(kind, rows, n_sampled, np.random.default_rng(seeds))
    sample = kind.data[rows]
    if not sparse.issparse(sample) and 1e-10 < np.abs(sample).max() < 1e10:
        narrow = sample.astype(np.float32)  # by the values, so that their dtype changes nothing
        sample = narrow if (narrow == sample).all() else sample
    else:
        sample = sample.astype(np.float64, copy=False)

    def run(batch: list[int]) -> Array:
        starts = (_spread_out(kind, rows, weights, n_clusters, seed) for seed in batch)
        model = KMeans(
            n_clusters,
            init=lambda centered, *_, **__: dense(centered[next(starts)]),
            n_init=len(batch),
            max_iter=max_iter,
        )
        unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
        with unchecked, _openmp().limit(limits=1):  # its sums round differently on two threads
            return model.fit(sample, sample_weight=weights).cluster_centers_.astype(np.float64)

    # Too few distinct rows in a sample are no fault: `alternate` revives the spare centers.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return run_tasks(run, batches, label="Restarts")


def _weighted_sample(
    kind: Means, rows: Ints, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Favor far rows, so that a small remote cluster is not missed (Bachem et al. 2018)."""
    costs = assign(kind, kind.data, rows, mean_of(kind.data, rows[:size])[None]).distances ** 2
    chances = np.minimum(size / 2 * (1 / len(rows) + costs / (costs.sum() or 1)), 1)
    is_drawn = rng.random(len(rows)) < chances
    return rows[is_drawn], 1 / chances[is_drawn]


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
