"""Shrinking a cell to its peak, which sheds the background rows that cuts leave in it."""

from functools import reduce

import numpy as np

from graphclust.builders.grid.boxes import rounded_outward, rows_inside
from graphclust.builders.grid.peaks import Box, Columns
from graphclust.runtime.arrays import Bools, Floats, Ints

WIDEST_PEAK = 0.95  # as a share of the cell's side


def peak_bounds(sample: Floats, lows: Floats, highs: Floats) -> tuple[Ints, Floats]:
    """Return the columns in which the rows of a cell crowd, and half-open bounds there."""
    varying = np.flatnonzero(highs > lows)
    if not len(varying):
        return varying, np.empty((0, 2))
    columns = Columns.of(sample[:, varying], (lows[varying], highs[varying]))
    peak = Box(columns, np.ones(len(sample), dtype=bool), widest=WIDEST_PEAK)
    peak.is_free[:] = True
    least_evidence = 4 + np.log(sample.size)
    for _ in range(2):
        peak.fit(peak.crowded_columns(least_evidence), least_evidence)
        peak.fit(peak.features, least_evidence)

    features = varying[peak.features]
    values = np.ascontiguousarray(sample[:, features], dtype=np.float64)
    bounds = _gaussian_bounds(values, peak.rows)
    widths = np.ptp(np.clip(bounds.T, lows[features], highs[features]), axis=0)
    own = values[_is_own(values, bounds, widths / (highs - lows)[features])]
    least = np.minimum(bounds[:, 0], own.min(axis=0, initial=np.inf))
    most = np.maximum(bounds[:, 1], own.max(axis=0, initial=-np.inf))
    return features, np.reshape(list(map(rounded_outward, least, most, values.T)), (-1, 2))


def _gaussian_bounds(values: Floats, core: Ints) -> Floats:
    """Widen a core, which favors purity, to bounds that together lose under 1% of a Gaussian."""
    axes = np.arange(values.shape[1])
    reach = np.sqrt(2 * np.log(100 * max(1, len(axes))))
    for _ in range(3):
        inside = values[core]
        bounds = inside.mean(axis=0)[:, None] + np.outer(reach * inside.std(axis=0), [-1, 1])
        core = np.union1d(core, rows_inside(values, axes, bounds))
    return bounds


def _is_own(values: Floats, bounds: Floats, widths: Floats) -> Bools:
    """Mark the rows that miss too few bounds to be even background: the tails of a skewed group."""
    misses = np.count_nonzero((values < bounds[:, 0]) | (values > bounds[:, 1]), axis=1)
    chances = reduce(np.convolve, np.column_stack([widths, 1 - widths]), np.ones(1))
    at_most = np.cumsum(chances)  # the share of background rows with at most so many misses
    median = max(1, int(np.searchsorted(at_most, 0.5)))
    n_background = np.count_nonzero(misses >= median) / max(1 - at_most[median - 1], 1e-9)
    return (misses < median) & (n_background * at_most[misses] < 0.5)
