"""K-means for any kind of center: restarts on a sample, then alternation on all rows."""

from typing import NamedTuple

import numpy as np

from graphclust.fitting.kmeans.centers import Centers, by_weight
from graphclust.runtime import (
    configure,
    kernel,
    one_blas_thread,
    progress_bar,
    run_in_chunks,
    run_tasks,
)
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix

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
    sample, weights = rows, kind.weights[rows]
    if len(rows) >= 1.5 * n_sampled:
        sample, weights = _sample(kind, rows, n_sampled)
    local = kind.among(sample, weights)

    def run(seed: int) -> Array:
        start = _kmeans_plus_plus(local, sample, n_clusters, seed)
        return alternate(local, sample, local.at(start), max_iter, SETTLED).centers

    is_small = len(sample) * n_clusters * kind.data.size < SMALL_PASS * kind.data.shape[0]
    with configure(n_jobs=1 if is_small else None):
        seeds = np.random.SeedSequence(seed).generate_state(n_init).tolist()
        starts = run_tasks(run, seeds, label="Restarts")
    if len(starts) == 1:
        return starts[0]
    ruler = kind.ruler(kind.data, np.concatenate(starts))

    def total_costs(start: int, stop: int) -> Floats:
        nearest = _measure(ruler(rows[start:stop]).reshape(-1, n_clusters)).distances
        return kind.weights[rows[start:stop]] @ kind.costs(nearest).reshape(-1, n_init)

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
    if len(rows) <= chunk:  # the usual case in a restart, where the pool would cost the most
        with one_blas_thread():
            return _measure(ruler(rows))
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


def _kmeans_plus_plus(kind: Centers, rows: Ints, n_clusters: int, seed: int) -> Ints:
    """Choose start rows: of a few drawn in proportion to cost, take the one that lowers it most."""
    rng, costs, chosen = np.random.default_rng(seed), np.full(len(rows), np.inf), []
    weights = kind.weights[rows]
    chances, n_draws = weights, 1
    for _ in range(n_clusters):
        totals = np.cumsum(chances)
        draws = np.searchsorted(totals, totals[-1] * rng.random(n_draws))
        distances = np.ascontiguousarray(kind.ruler(kind.data, kind.at(rows[draws]))(rows).T)
        options = np.minimum(kind.costs(distances), costs)
        best = (options @ weights).argmin()
        chosen.append(draws[best])
        costs = options[best]
        chances, n_draws = costs * weights, 2 + int(np.log(n_clusters))
    return rows[chosen]


def _sample(kind: Centers, rows: Ints, size: int) -> tuple[Ints, Floats]:
    """Return about ``size`` of the rows, with weights that let them stand for all.

    Squared costs make a small remote cluster matter, so far rows are favored (Bachem et al. 2018).
    """
    weights = kind.weights[rows]
    if kind.power == 1:
        return by_weight(rows, weights, size)
    costs = weights * assign(kind, kind.data, rows, kind.at(rows[:1])).distances ** 2
    chances = np.minimum(size / 2 * (weights / weights.sum() + costs / (costs.sum() or 1)), 1)
    is_drawn = np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0
    return rows[is_drawn], weights[is_drawn] / chances[is_drawn]
