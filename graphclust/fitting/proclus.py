"""PROCLUS: medoids that each measure distance in a few columns of their own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphclust.model import NOISE, Clustering, Source
from graphclust.runtime import kernel, run_in_chunks, run_tasks, summing_kernel
from graphclust.runtime.arrays import Bools, Floats, Ints, evenly, frozen, offsets_of

SAMPLE_FACTOR, CANDIDATE_FACTOR = 30, 10  # rows per cluster
SEARCH_ROWS, SEARCH_ROWS_PER_CLUSTER = 4000, 200
SMALL_SHARE = 0.1  # of the mean size; the medoid of a smaller cluster is replaced
PATIENCE = 20
MOST_UNEVEN = 4  # the ratio of two columns' spreads, beyond which each gets its own unit
MOST_REFINEMENTS = 10
NARROWEST = 0.01  # so that one column of equal values does not outweigh all others


class Subspaces(NamedTuple):
    """Medoids and the columns of each. With ``units``, the points are divided by them."""

    medoids: Ints
    points: Floats
    columns: Bools
    units: Floats | None = None

    def distances(self, rows: Floats) -> Floats:
        """Return each row's mean absolute difference from each medoid, in that medoid's columns."""
        out, owned = np.empty((len(rows), len(self.points))), np.nonzero(self.columns)[1]
        offsets = offsets_of(self.columns.sum(axis=1))
        parts = frozen(rows), frozen(self.points, np.float64), offsets, frozen(owned), out
        run_in_chunks(_segmental, len(rows), *parts, chunk=16384)
        return out

    def assign(self, rows: Floats, *, mark_noise: bool) -> tuple[Ints, Floats]:
        """Return each row's nearest medoid and its distance from it."""
        distances = self.distances(rows if self.units is None else rows / self.units)
        labels = distances.argmin(axis=1)
        nearest = distances[np.arange(len(rows)), labels]
        if mark_noise:
            between = self.distances(self.points)
            np.fill_diagonal(between, np.inf)
            labels[(distances > between.min(axis=0)).all(axis=1)] = NOISE
        return labels, nearest


@dataclass(frozen=True, eq=False)
class NearestMedoid:
    """Labels new rows as `Subspaces.assign` does, with the cluster in ``labels`` of each medoid."""

    subspaces: Subspaces
    mark_noise: bool
    labels: Ints

    def __call__(self, result: Clustering, rows: Floats) -> Ints:
        return self.labels[self.subspaces.assign(rows, mark_noise=self.mark_noise)[0]]


def find_subspaces(
    source: Source, n_clusters: int, subspace_size: float | None, *, n_init: int, seed: int
) -> Subspaces:
    """Return the best of ``n_init`` searches for medoids with this many columns on average.

    Without a size, the searches start from different ones and each cluster then finds its own.
    """
    rows = evenly(source.order, max(SEARCH_ROWS, SEARCH_ROWS_PER_CLUSTER * n_clusters))
    rows = np.append(rows, source.distinct[len(np.unique(source.groups[rows])) : n_clusters])
    data = frozen(source.data[rows], np.float64)
    distinct = np.unique(source.groups[rows], return_index=True)[1]
    overall = _means_and_spreads(data, np.zeros(len(data), dtype=np.int64), 1)[1]
    overall[:, np.ptp(data, axis=0) == 0] = 0  # whatever the rounding of the mean
    units, spreads = None, overall[overall > 0]
    if not subspace_size and spreads.max(initial=0) > MOST_UNEVEN * spreads.min(initial=np.inf):
        units = np.where(overall > 0, overall, 1)[0]
        data, overall = frozen(data / units), overall / units
    if subspace_size:  # the paper compares columns as they are
        overall[overall > 0] = overall.max()
    sizes = np.geomspace(max(2, source.n_columns / 4), 2, n_init + 2)[1:-1]
    sizes[1:2] = source.n_columns  # for clusters that fill the whole space
    rngs = np.random.default_rng(seed).spawn(n_init)

    def search(trial: int) -> tuple[float, Subspaces]:
        n_columns, rng = round(n_clusters * (subspace_size or sizes[trial])), rngs[trial]
        candidates = _far_apart(data, distinct, n_clusters, rng)
        model = _climb(data, overall, candidates, n_clusters, n_columns, rng)
        return _refined(data, overall, model, n_columns if subspace_size else None)

    searches = run_tasks(search, range(n_init), label="Restarts")
    best = min(searches, key=lambda result: result[0])[1]
    return best._replace(medoids=rows[best.medoids], units=units)


def _far_apart(data: Floats, rows: Ints, n_clusters: int, rng: np.random.Generator) -> Ints:
    """Pick the candidate medoids from a sample, each as far as possible from those before."""
    sample = rng.permutation(rows)[: SAMPLE_FACTOR * n_clusters]
    points, gaps, chosen = data[sample], np.full(len(sample), np.inf), []
    for _ in range(min(CANDIDATE_FACTOR * n_clusters, len(sample))):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.abs(points - points[chosen[-1]]).sum(axis=1))
    return sample[chosen]


def _climb(
    data: Floats,
    overall: Floats,
    candidates: Ints,
    n_clusters: int,
    n_columns: int,
    rng: np.random.Generator,
) -> Subspaces:
    """Swap the medoids of small clusters for other candidates, while that lowers the objective."""
    medoids, least, n_failures = rng.choice(candidates, n_clusters, replace=False), np.inf, 0
    while n_failures < PATIENCE:
        spreads = np.zeros((n_clusters, data.shape[1]))
        _spread_of_localities(data, medoids, spreads)
        columns = _tightest_columns(_narrowing(spreads, overall), n_columns)
        model = Subspaces(medoids, data[medoids], columns)
        labels = model.assign(data, mark_noise=False)[0]
        objective, n_failures = _objective(data, labels, model.columns), n_failures + 1
        if objective < least:
            best, least, n_failures = model, objective, 0
            sizes = np.bincount(labels, minlength=n_clusters)
        is_bad = sizes < SMALL_SHARE * sizes.mean()
        is_bad[sizes.argmin()] = True
        spare = rng.permutation(np.setdiff1d(candidates, best.medoids))[: is_bad.sum()]
        medoids = best.medoids.copy()
        medoids[np.flatnonzero(is_bad)[: len(spare)]] = spare
    return best


def _refined(
    data: Floats, overall: Floats, model: Subspaces, n_columns: int | None
) -> tuple[float, Subspaces]:
    """Choose columns from the clusters, recenter the medoids in them and reassign, repeatedly."""
    labels, least, best = model.assign(data, mark_noise=False)[0], np.inf, model
    for _ in range(MOST_REFINEMENTS):
        means, spreads = _means_and_spreads(data, labels, len(model.medoids))
        shares = _narrowing(spreads, overall)
        columns = _tightest_columns(shares, n_columns) if n_columns else _tight_columns(shares)
        to_means = Subspaces(model.medoids, means, columns).distances(data)
        to_means[labels[:, None] != np.arange(len(means))] = np.inf
        medoids = np.where(
            np.isfinite(to_means.min(axis=0)), to_means.argmin(axis=0), model.medoids
        )
        model = Subspaces(medoids, data[medoids], columns)
        labels = model.assign(data, mark_noise=False)[0]
        objective = _objective(data, labels, columns, overall if n_columns is None else None)
        if objective >= least:
            break
        best, least = model, objective
    return least, best


def _tightest_columns(spreads: Floats, n_columns: int) -> Bools:
    """Give each medoid its two columns of lowest standardized spread, then the lowest of all."""
    deviations = spreads - spreads.mean(axis=1, keepdims=True)
    scales = np.sqrt((deviations**2).sum(axis=1, keepdims=True) / max(1, spreads.shape[1] - 1))
    scores = deviations / np.where(scales > 0, scales, 1)
    np.put_along_axis(scores, np.argsort(scores, axis=1, kind="stable")[:, :2], -np.inf, axis=1)
    columns = np.zeros(scores.size, dtype=bool)
    columns[np.argsort(scores, axis=None, kind="stable")[:n_columns]] = True
    return columns.reshape(scores.shape)


def _tight_columns(narrowing: Floats) -> Bools:
    """Give each cluster two columns, and all that narrow at least half as much as its best."""
    ranked = np.sort(narrowing, axis=1)
    second = ranked[:, :2].max(axis=1, keepdims=True)
    return narrowing <= np.maximum((1 + ranked[:, :1]) / 2, second)


def _narrowing(spreads: Floats, overall: Floats) -> Floats:
    """Return each cluster's spread in each column as a share of the spread of all rows."""
    return np.divide(spreads, overall, out=np.ones_like(spreads), where=overall > 0)


def _objective(data: Floats, labels: Ints, columns: Bools, overall: Floats | None = None) -> float:
    """Return the mean segmental distance from a row to the mean of its cluster.

    That would favor few columns, so given the ``overall`` spreads it is the negative log likelihood
    of Laplace distributions instead, relative to one cluster.
    """
    spreads = _means_and_spreads(data, labels, len(columns))[1]
    shares = np.bincount(labels, minlength=len(columns)) / len(data)
    if overall is None:
        return float(shares @ spreads.mean(axis=1, where=columns))
    gains = np.log(np.maximum(_narrowing(spreads, overall), NARROWEST)).sum(axis=1, where=columns)
    return float(shares @ (gains - np.log(np.where(shares > 0, shares, 1))))


def _means_and_spreads(data: Floats, labels: Ints, n_clusters: int) -> tuple[Floats, Floats]:
    means, spreads = np.zeros((2, n_clusters, data.shape[1]))
    shares = 1 / np.maximum(np.bincount(labels, minlength=n_clusters), 1)
    _add_moments(data, labels, shares, means, spreads)
    return means, spreads


@kernel
def _add_moments(
    data: Floats, labels: Ints, shares: Floats, means: Floats, spreads: Floats
) -> None:
    for row in range(len(data)):
        x, mean, share = data[row], means[labels[row]], shares[labels[row]]
        for j in range(len(x)):
            mean[j] += share * x[j]
    for row in range(len(data)):
        x, mean, spread = data[row], means[labels[row]], spreads[labels[row]]
        share = shares[labels[row]]
        for j in range(len(x)):
            spread[j] += share * abs(x[j] - mean[j])


@summing_kernel
def _city_block(x: Floats, y: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        total += abs(x[j] - y[j])
    return total


@kernel
def _spread_of_localities(data: Floats, medoids: Ints, spreads: Floats) -> None:
    """Average each column's differences over the rows no farther than the nearest other medoid."""
    for i in range(len(medoids)):
        point, spread, radius = data[medoids[i]], spreads[i], np.inf
        n_near = 0
        for other in medoids:
            if other != medoids[i]:
                radius = min(radius, _city_block(data[other], point))
        for row in range(len(data)):
            x = data[row]
            if _city_block(x, point) <= radius:
                n_near += 1
                for j in range(len(x)):
                    spread[j] += abs(x[j] - point[j])
        for j in range(len(spread)):
            spread[j] /= n_near


@kernel
def _segmental(
    start: int, stop: int, rows: Floats, points: Floats, offsets: Ints, columns: Ints, out: Floats
) -> None:
    for row in range(start, stop):
        for i in range(len(points)):
            total = 0.0
            for place in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
                j = np.uint64(columns[place])
                total += abs(rows[row, j] - points[i, j])
            out[row, i] = total / (offsets[i + 1] - offsets[i])
