"""Short coordinates whose dot product bounds a squared distance from below.

A row x, centered, becomes ``[z, r, s, 1]``: z is its projection on the leading principal axes (or
x itself), r the length of what the projection leaves out, and s its squared length less a margin
for rounding. By Cauchy-Schwarz, ``s + s' - 2 (z z' + r r')`` is at most ``|x - x'|²``.
"""

import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.neighbors.indexes.base import Rows
from graphclust.runtime import in_place, one_blas_thread, summing_kernel
from graphclust.runtime.arrays import Floats, frozen

SAMPLE_ROWS = 2048
PROBE_ROWS = 64
SOME_PROBES = 2  # enough to stand for a large group
MOST_AXES = 160
FEWEST_ROWS_TO_PROJECT = 3000
KEPT_SHARE = 0.62  # of the squared distance between near rows, for a projection to be of use
NEARLY_ALL = 0.98
LARGEST = 1e12  # clipping brings no rows farther apart, and keeps float32 squares finite


class Sketch:
    """The map from rows to their short coordinates, fitted on a sample."""

    def __init__(self, measure: EmbeddedMeasure, rows: Rows) -> None:
        self.measure = measure
        n_sampled = min(SAMPLE_ROWS, max(PROBE_ROWS, rows.size // 8))
        sample = measure.embed(rows.take(slice(-n_sampled, None)).load()).astype(np.float64)
        probes = measure.embed(rows.take(slice(PROBE_ROWS)).load()).astype(np.float64)
        self.center = _median(sample[:PROBE_ROWS])
        spread = _median(np.abs(sample[:PROBE_ROWS] - self.center).max(axis=1))
        self.scale = 1 / float(spread) if spread > 1e-150 else 1.0
        for part in (sample, probes):  # in NumPy, which spares compiling `_center` for float64
            np.clip((part - self.center) * self.scale, -LARGEST, LARGEST, out=part)

        n_columns = sample.shape[1]
        self.axes: Floats | None = None
        with one_blas_thread():
            steps = _steps_to_near_rows(probes, sample)
            gaps, lengths = _squares(steps), _squares(probes)
            # Tight groups far from the center drown in the rounding of float32.
            rounding = _margin(np.float32, n_columns)
            is_tight = _median(gaps) < 50 * rounding * _median(lengths)
            is_tight |= np.count_nonzero(gaps < 2 * rounding * lengths) >= SOME_PROBES
            self.dtype: type = np.float64 if is_tight else np.float32
            if rows.size >= FEWEST_ROWS_TO_PROJECT and n_columns > 64:
                self.axes = _useful_axes(sample.astype(self.dtype), steps)
            if self.axes is not None:  # and in what a projection leaves out
                left_out = lengths - _squares(probes @ self.axes)
                if np.count_nonzero(20 * gaps < left_out) >= SOME_PROBES:
                    self.axes = None
        self.margin = _margin(self.dtype, n_columns)
        self.width = (n_columns if self.axes is None else self.axes.shape[1]) + 3

    def __call__(self, rows: Rows) -> Floats:
        """Return ``[z, r, s, 1]`` for each row."""
        block, squares = frozen(self.measure.embed(rows.load())), np.empty(rows.size)
        centered: Floats = np.empty(block.shape, dtype=self.dtype)
        _center(block, self.center, self.scale, centered, squares)
        points: Floats = np.zeros((rows.size, self.width), dtype=self.dtype)
        if self.axes is None:
            points[:, :-3] = centered
        else:
            points[:, :-3] = centered @ self.axes
            left_out = (1 + self.margin / 2) * squares - _squares(points[:, :-3])
            points[:, -3] = np.sqrt(np.maximum(left_out, 0))
        points[:, -2] = (1 - self.margin) * squares - 1e-30  # the constant covers underflow
        points[:, -1] = 1
        return points

    def of_centers(self, centers: Floats) -> Floats:
        """Return the coordinates of points that lie in the projection."""
        squares = (1 - self.margin) * _squares(centers)
        extra = np.column_stack([np.zeros_like(squares), squares, np.ones_like(squares)])
        return np.hstack([centers, extra], dtype=self.dtype)

    def limits(self, distances: Floats) -> Floats:
        """Return the bound that a pair at each distance cannot exceed."""
        with np.errstate(over="ignore"):
            gaps = self.measure.squared_gap(distances) * self.scale * self.scale
            return (gaps * (1 + self.margin)).astype(self.dtype)


def as_probes(points: Floats, alignment: float = 1.0) -> Floats:
    """Return the vectors whose product with a point gives the bound.

    ``alignment`` is the cosine assumed between the parts that the projection leaves out. At 1 the
    product is a bound; below, it is a closer guess.
    """
    probes = points * points.dtype.type(-2)
    probes[:, -3] *= alignment
    probes[:, -2], probes[:, -1] = 1, points[:, -2]
    return probes


def _margin(dtype: type, n_columns: int) -> float:
    return 4 * (n_columns + 8) * float(np.finfo(dtype).eps)


def _median(values: Floats) -> Floats:
    """NumPy sorts few values several times as fast as it finds their median."""
    ordered, last = np.sort(values, axis=0), len(values) - 1
    return np.asarray((ordered[last // 2] + ordered[(last + 1) // 2]) / 2)


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _steps_to_near_rows(probes: Floats, sample: Floats) -> Floats:
    scores = _squares(sample) - 2 * probes @ sample.T
    second = min(1, len(sample) - 1)  # the first may be itself
    return probes - sample[np.argpartition(scores, second, axis=1)[:, second]]


def _useful_axes(sample: Floats, steps: Floats) -> Floats | None:
    """Return the fewest principal axes that keep most of the steps between near rows, if any do."""
    n_axes = min(MOST_AXES, sample.shape[1] // 2, len(sample) // 2)
    basis = sample[:n_axes].T
    for _ in range(2):  # subspace iteration, several times quicker than a full decomposition
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    projected = sample @ basis
    axes = basis @ np.linalg.eigh(projected.T @ projected)[1][:, ::-1]
    shares = np.cumsum((steps @ axes) ** 2, axis=1) / np.maximum(_squares(steps), 1e-300)[:, None]
    enough, plenty = np.searchsorted(np.median(shares, axis=0), [KEPT_SHARE, NEARLY_ALL]) + 1
    # A projection that loses much must also be much narrower, to pay for measuring more pairs.
    if enough > n_axes or (plenty > n_axes and enough > sample.shape[1] / 5):
        return None
    # Products narrower than 64 save little, so they must not loosen the bound.
    return np.ascontiguousarray(axes[:, : max(enough, min(61, plenty + 2))])


@summing_kernel
@in_place
def _center(block: Floats, center: Floats, scale: float, out: Floats, squares: Floats) -> None:
    for row in range(len(block)):
        total = 0.0
        for column in range(len(center)):
            value = min(max((block[row, column] - center[column]) * scale, -LARGEST), LARGEST)
            out[row, column] = value
            total += value * value
        squares[row] = total
