"""What the values of numeric columns look like: their units, their skew and their modes."""

import numpy as np

from graphclust.runtime.arrays import Floats

UNLIKE_SPREADS = 4.0  # the ratio beyond which columns are taken to have other units
MOST_COORDINATES = 3  # so few columns may be positions, whose origins mean nothing
N_QUANTILES = 100
FEW_VALUES = 12  # a column with no more is a rating or a code, and has no shape


def share_a_unit(sample: Floats) -> bool:
    """Tell whether columns seem to measure alike, as pixels, coordinates and components do."""
    lows, highs = np.fmin.reduce(sample), np.fmax.reduce(sample)
    is_varied = highs > lows
    if is_varied.sum() < 2:
        return True
    if is_varied.sum() <= MOST_COORDINATES:
        spreads = np.nanstd(sample[:, is_varied], axis=0)
        is_alike = spreads.max() <= UNLIKE_SPREADS * spreads.min()
    else:
        lows, highs = lows[is_varied], highs[is_varied]
        typical = np.quantile(highs - lows, 0.5, method="lower")
        is_alike = highs.max() - lows.min() <= UNLIKE_SPREADS * typical
    return bool(is_alike) or are_components(sample)


def are_components(sample: Floats) -> bool:
    """Tell whether the columns are centered and come by falling variance, as PCA leaves them."""
    spreads = sample.std(axis=0)
    is_centered = np.abs(sample.mean(axis=0)) <= spreads * (0.1 + 4 / np.sqrt(len(sample)))
    is_falling = (spreads[1:] <= 1.5 * spreads[:-1]).all() and spreads[0] > 1.5 * spreads[-1]
    return bool(is_falling and is_centered.all())


def are_counts(values: Floats) -> bool:
    """Tell whether the values that are not 0 are whole, positive and most often 1."""
    if values.min(initial=0) < 0 or (values != np.floor(values)).any():
        return False
    levels, counts = np.unique(values[values != 0], return_counts=True)
    return bool(len(levels) and levels[counts.argmax()] == 1)


def log_offset(values: Floats) -> float:
    """Return the c for which log(x + c) suits sorted values better than x does, or else 0."""
    positive = values[values > 0]
    if values[0] < 0 or len(np.unique(positive)) <= FEW_VALUES:
        return 0.0
    points = positive[((np.arange(N_QUANTILES) + 0.5) * len(positive) / N_QUANTILES).astype(int)]
    if points[0] == points[-1]:
        return 0.0
    offset = float(points[N_QUANTILES // 10])
    logs = np.log(points + offset)
    gain = _mixture_fit(logs) - logs.mean() - _mixture_fit(points)
    return offset if gain > 0.05 else 0.0


def _mixture_fit(points: Floats) -> float:
    """Return the mean log-likelihood under a mixture of three Gaussians of one variance."""
    spread = points.std()
    points = (points - points.mean()) / spread
    means = np.linspace(points[0], points[-1], 7)[1::2, None]
    shares, variance = np.full((3, 1), 1 / 3), 0.5
    for _ in range(15):
        densities = shares * np.exp(-((points - means) ** 2) / (2 * variance)) + 1e-300
        totals = densities.sum(axis=0)
        fit = np.log(totals).mean() - np.log(variance) / 2
        owned = densities / totals
        shares = owned.mean(axis=1, keepdims=True)
        means = (owned * points).mean(axis=1, keepdims=True) / shares
        variance = max((owned * (points - means) ** 2).sum(axis=0).mean(), 1e-3)
    return float(fit - np.log(spread))


def center_and_spread(values: Floats) -> tuple[float, float]:
    """Return the mean and the standard deviation, with far outliers moved in to a fence."""
    low, high = np.quantile(values, [0.05, 0.95])
    if high > low:
        values = np.clip(values, 2 * low - high, 2 * high - low)
    return float(values.mean()), float(values.std()) or 1.0


def valley_depth(values: Floats) -> float:
    """Return how far a column's histogram falls between two peaks, beyond chance, from 0 to 1."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= FEW_VALUES:
        return 0.0
    counts = np.minimum(counts, np.sort(counts)[-2])  # a pile of zeros is no second mode
    # Interpolating between the values keeps rounded numbers from looking like a comb.
    below, depth = np.cumsum(counts) - counts / 2, 0.0
    for n_bins in (6, 12, 24):
        heights = np.diff(np.interp(np.linspace(levels[0], levels[-1], n_bins + 1), levels, below))
        peaks = np.minimum(
            np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        )
        is_real = peaks - heights > 3.5 * np.sqrt(peaks + heights)
        depth = max(depth, (1 - heights[is_real] / peaks[is_real]).max(initial=0))
    return depth
