"""Orders of a matrix's rows and columns that bring its blocks together."""

from typing import NamedTuple

import numpy as np

from graphclust.runtime import ignoring_warnings, kernel, one_blas_thread, run_tasks
from graphclust.runtime.arrays import Floats, Ints

FIRST_AXES = 8
MOST_AXES = 64
N_SHUFFLES = 4
DISTINCT_GAP = 2.5  # in deviations of noise; the two halves of one Gaussian are 1.6 apart


class Seriation(NamedTuple):
    """An order, and the band of similar rows or columns at each position in it."""

    order: Ints
    bands: Ints


def seriate(values: Floats, rng: np.random.Generator) -> tuple[Seriation, Seriation]:
    """Order the rows and the columns of a non-negative matrix by correspondence analysis.

    One axis cannot keep many blocks apart. So lines are grouped into bands on all axes that are
    stronger than those of shuffled data, and the first axis orders the lines within a band.
    """
    if min(values.shape) < 2 or not values.any():
        rows, columns = (Seriation(np.arange(n), np.zeros(n, np.int64)) for n in values.shape)
        return rows, columns
    with one_blas_thread():
        # One block on an empty ground is a product of its margins, until the ground is raised.
        single = (values / values.max()).astype(np.float32)  # twice as quick, and exact enough
        for raised in (single + ground for ground in (0, single.mean())):
            residuals, row_scale, column_scale = _residuals(raised)
            left, strengths, right = _significant_axes(
                residuals, _chance_strength(raised, rng), rng
            )
            if n_axes := int(np.count_nonzero(strengths)):
                break
        unexplained = np.square(residuals - (left * strengths) @ right.T, out=residuals)
        row_bands, column_bands = (
            _bands(vectors * strengths / scale[:, None], noise / scale**2, n_axes, rng)
            for vectors, scale, noise in (
                (left, row_scale, unexplained.mean(axis=1)),
                (right, column_scale, unexplained.mean(axis=0)),
            )
        )
        # Each band of columns goes to the band of rows that favors it most: the diagonal.
        sums = band_sums(values, row_bands, column_bands) + 1e-300
        affinity = sums / sums.sum(axis=1, keepdims=True)
        place = np.argsort(np.argsort(affinity.argmax(axis=0), kind="stable"))
    return (
        _ordered(row_bands, left[:, 0] / row_scale),
        _ordered(place[column_bands], right[:, 0] / column_scale),
    )


def band_sums(values: Floats, row_bands: Ints, column_bands: Ints) -> Floats:
    """Return the total of each tile, where a band of rows meets a band of columns."""
    rows, columns = (np.arange(b.max() + 1)[:, None] == b for b in (row_bands, column_bands))
    with one_blas_thread():
        return rows.astype(np.float64) @ values @ columns.T.astype(np.float64)


def _ordered(bands: Ints, coordinates: Floats) -> Seriation:
    order = np.lexsort((coordinates, bands))
    return Seriation(order, bands[order])


def _residuals(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the scaled departures from independence, and the scales of rows and columns."""
    rows, columns = values.sum(axis=1), values.sum(axis=0)
    # Adding the mean keeps a few nearly empty lines from taking the strongest axes.
    row_scale, column_scale = np.sqrt(rows + rows.mean()), np.sqrt(columns + columns.mean())
    residuals = values - np.outer(rows, columns / columns.sum())
    residuals /= row_scale[:, None]
    residuals /= column_scale
    return residuals, row_scale, column_scale


def _axes(residuals: Floats, n_axes: int, seed: int) -> tuple[Floats, Floats, Floats]:
    from sklearn.utils.extmath import randomized_svd

    left, strengths, right = randomized_svd(residuals, n_axes, n_iter=5, random_state=seed)
    return left, strengths, right.T


def _chance_strength(values: Floats, rng: np.random.Generator) -> float:
    """Return a singular value that the matrix hardly reaches once each column is shuffled."""

    by_column = np.ascontiguousarray(values.T)

    def strongest(rng: np.random.Generator) -> float:
        shuffled = rng.random(by_column.shape, dtype=np.float32)
        _shuffle_lines(by_column, shuffled)
        return _axes(_residuals(shuffled)[0], 1, int(rng.integers(2**31)))[1][0]

    found = np.array(run_tasks(strongest, rng.spawn(N_SHUFFLES), label="Shuffling"))
    # A few runs may understate the spread, which shrinks with size but never below the SVD's error.
    least_margin = found.mean() * max(0.03, 2 * max(values.shape) ** (-2 / 3))
    return float(found.mean() + max(4 * found.std(), least_margin, 1e-5))


@kernel
def _shuffle_lines(lines: Floats, draws: Floats) -> None:
    """Replace uniform draws by a shuffle of each line, at several times `permuted`'s speed."""
    for line in range(len(lines)):
        values, shuffled = lines[line], draws[line]
        for place in range(len(values)):
            other = int(np.float64(shuffled[place]) * (place + 1))
            shuffled[place] = shuffled[other]
            shuffled[other] = values[place]


def _significant_axes(
    residuals: Floats, chance: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Return the axes stronger than chance or, if there is none, the first with no strength."""
    seed = int(rng.integers(2**31))
    left, strengths, right = _axes(residuals, FIRST_AXES, seed)
    if strengths[-1] > chance:
        left, strengths, right = _axes(residuals, MOST_AXES, seed)
    n_axes = max(1, int(np.count_nonzero(strengths > chance)))
    return left[:, :n_axes], (strengths * (strengths > chance))[:n_axes], right[:, :n_axes]


def _bands(points: Floats, variances: Floats, n_axes: int, rng: np.random.Generator) -> Ints:
    """Group the lines, and number the groups so that like ones are neighbors."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial.distance import cdist
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    if not n_axes:
        return np.zeros(len(points), dtype=np.int64)
    # k blocks and a background span at most k axes, and need k + 1 bands; one more is spare.
    means = KMeans(min(n_axes + 2, len(points)), n_init=5, random_state=int(rng.integers(2**31)))
    with ignoring_warnings(ConvergenceWarning), threadpool_limits(1):
        groups = np.unique(means.fit_predict(points), return_inverse=True)[1]

    def mean_by(groups: Ints, values: Floats) -> Floats:
        return np.array([values[groups == group].mean(axis=0) for group in range(groups.max() + 1)])

    centers, noise = mean_by(groups, points), np.sqrt(mean_by(groups, variances))
    extent = np.abs(points).max()
    is_alike = (
        cdist(centers, centers) <= DISTINCT_GAP * (noise + noise[:, None]) / 2 + 1e-5 * extent
    )
    n_bands, band_of_group = connected_components(is_alike)
    bands = band_of_group[groups]
    if n_bands == 1:
        return bands
    tree = linkage(mean_by(bands, points), "average", optimal_ordering=True)
    return np.argsort(leaves_list(tree))[bands]
