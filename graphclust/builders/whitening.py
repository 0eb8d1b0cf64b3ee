"""Coordinates in which the differences between neighbors are about as large in all directions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.algorithms.principal_axes import is_flat, principal_axes
from graphclust.builders.knn import knn_graph
from graphclust.model import Source
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.steps import Project, followed_by, map_rows
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Floats, Matrix, frozen

N_AXES, SPARE_AXES = 50, 4
SAMPLE_ROWS, FEWEST_ROWS = 2500, 50
N_NEIGHBORS = 5
SHRINKAGE = 0.2  # toward equal scales, which bounds how much a quiet direction is magnified
MANY_COLUMNS = 15
RADIUS_WEIGHT = 0.5
FARTHEST = 1e15  # whose square float32 still holds


def whiten(X: Any) -> Source:
    """Shrink the directions in which neighbors differ, so that those between groups stand out.

    The rows are projected on up to 50 principal axes. They are then multiplied by C^(-1/2), where C
    is the covariance of the differences between neighbors. With 15 columns or more, each row
    finally becomes its direction from the center and the logarithm of its distance from there.
    That keeps central rows from being everyone's neighbor.

    Sparse rows, tables with categories, shapes in up to three dimensions, fewer than 50 rows and
    measures that are not Euclidean are returned as they are.

    Parameters
    ----------
    X : Source, or anything that `preprocess` takes

    Returns
    -------
    Source
        Its ``in_columns`` has the rows as they were, and ``transform`` whitens new ones.

    Examples
    --------
    >>> whiten(np.random.default_rng(0).normal(size=(200, 6)))
    Source(200 x 6, dense, euclidean)
    """
    source = preprocess(X)
    if (
        source.base is not None
        or source.is_sparse
        or source.has_categories
        or source.n_columns <= 3
    ):
        return source
    if source.measure.name != "euclidean" or len(source.distinct) < FEWEST_ROWS:
        return source
    with one_blas_thread():
        sample = source.data[source.distinct[:SAMPLE_ROWS]]
        origin, gaps, unit = _centered(sample)
        axes, variances = principal_axes(gaps, N_AXES)
        if is_flat(variances):
            return source
        axes = axes[:, variances > 1e-10 * variances[0]][:, : _count_above_noise(gaps, variances)]
        reduced = gaps @ axes.astype(np.float32)
        scaling = _against_neighbors(reduced)
        dtype = np.float32 if 1 / FARTHEST < unit < FARTHEST else np.float64
        step = Whiten(origin, (axes @ scaling / unit).astype(dtype), None)
        if source.n_columns >= MANY_COLUMNS:
            step = Whiten(origin, step.axes, 0.1 * float(np.median(_lengths(reduced @ scaling))))
        return followed_by(source, step, column_names=None, base=source)


def _centered(sample: Floats) -> tuple[Floats, Floats, float]:
    """Return the center, the centered rows in a typical unit, and that unit. Outliers move in."""
    median = np.median(sample[:255], axis=0).astype(np.float64)
    gaps = sample - median
    lengths = _lengths(gaps)
    unit, farthest = np.quantile(lengths, [0.5, 0.99])
    gaps *= (np.minimum(lengths, 2 * farthest) / np.maximum(lengths, 1e-300))[:, None]
    mean = gaps.mean(axis=0)
    return median + mean, ((gaps - mean) / unit).astype(np.float32), float(unit)


def _count_above_noise(gaps: Floats, variances: Floats) -> int:
    """Count the axes to keep. Where the last are only noise, that is those above it and a few more.

    Even noise gives axes of up to (1 + sqrt(columns / rows))^2 times its variance (Marchenko and
    Pastur 1967).
    """
    n_rows, n_columns = gaps.shape
    rest = float(np.einsum("ij,ij", gaps, gaps)) / n_rows - variances[:SPARE_AXES].sum()
    edge = rest / n_columns * (1 + (n_columns / n_rows) ** 0.5) ** 2
    if n_columns <= N_AXES or variances[-1] < edge / 2:
        return N_AXES
    return int(np.count_nonzero(variances > edge)) + SPARE_AXES


def _against_neighbors(rows: Floats) -> Floats:
    knn = knn_graph(rows, N_NEIGHBORS, exact=True)
    differences = (rows[knn.tails] - rows[knn.indices]).astype(np.float64)
    differences /= np.maximum(_lengths(differences), 1e-4)[:, None]
    variances, axes = np.linalg.eigh(differences.T @ differences)
    variances = (1 - SHRINKAGE) * variances / (variances.mean() or 1) + SHRINKAGE
    return axes * variances**-0.5 @ axes.T


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))


@dataclass(frozen=True)
class Whiten:
    """``(x - origin) @ axes``; then, unless ``core`` is None, direction and log length.

    Lengths below ``core`` count as about that, so that rows at the center stay finite.
    """

    origin: Floats
    axes: Floats
    core: float | None

    def __call__(self, data: Matrix) -> Floats:
        rows = Project(self.origin, self.axes)(data)
        if not -FARTHEST <= rows.min(initial=0) <= rows.max(initial=0) <= FARTHEST:
            rows = frozen(np.nan_to_num(rows, nan=FARTHEST).clip(-FARTHEST, FARTHEST))
        if self.core is None:
            return rows
        return map_rows(self._log_polar, rows, rows.shape[1] + 1, np.float32)

    def _log_polar(self, rows: Floats) -> Floats:
        assert self.core is not None
        lengths = np.hypot(_lengths(rows), self.core)[:, None]
        return np.hstack([rows / lengths, RADIUS_WEIGHT * np.log(lengths)])
