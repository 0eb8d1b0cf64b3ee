"""What the values of numeric columns look like: their units, their skew and their modes.

Gaps are NaN throughout.
"""

import numpy as np

from graphclust.runtime.arrays import Bools, Floats, Ints

UNLIKE_SPREADS = 4.0  # the ratio beyond which columns are taken to have other units
MOST_COORDINATES = 3  # so few columns may be positions, whose origins mean nothing
MANY_COMPONENTS = 8  # so many columns do not come in order of their spread by chance
N_QUANTILES = 100
FEW_VALUES = 12  # a column with no more is a rating or a code, and has no shape
LOG_GAIN = 0.03  # in log-likelihood per row, that a logarithm must bring
LOG_STEPS = 4  # of a count, that are added to it before its logarithm is taken
SMALLEST_GROUP = 5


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
    return bool(is_alike) or are_components(sample) or _are_unit_vectors(sample)


def are_components(sample: Floats) -> bool:
    """Tell whether the columns lie around 0 and come by falling variance, as PCA leaves them.

    Many columns need to do so only roughly, as in a subset of the rows or after an SVD.
    """
    spreads, offsets = sample.std(axis=0), np.abs(sample.mean(axis=0))
    if len(spreads) >= MANY_COMPONENTS:
        is_larger = spreads[:: 1 + len(spreads) // 200, None] > spreads[:: 1 + len(spreads) // 200]
        n_falling, n_rising = np.triu(is_larger).sum(), np.tril(is_larger).sum()
        is_falling = n_falling > 3 * n_rising and spreads[:2].max() > 1.5 * spreads[-1]
        return bool(is_falling and np.mean(offsets <= spreads / 2) > 0.6)
    is_falling = (spreads[1:] <= 1.5 * spreads[:-1]).all() and spreads[0] > 1.5 * spreads[-1]
    return bool(is_falling and (offsets <= spreads * (0.1 + 4 / np.sqrt(len(sample)))).all())


def _are_unit_vectors(sample: Floats) -> bool:
    return bool((np.abs(np.linalg.norm(sample, axis=1) - 1) < 0.01).all())


def are_counts(values: Floats) -> bool:
    """Tell whether the values that are not 0 are whole, positive, and mostly small or long-tailed.

    Pixels and ratings are whole too, but they fill their range.
    """
    values = values[values != 0]
    if not len(values) or values.min() < 0 or (values != np.floor(values)).any():
        return False
    return bool(2 * np.count_nonzero(values <= max(2, values.mean(dtype=float) / 2)) > len(values))


def n_values(ordered: Floats) -> Ints:
    """Count the distinct values of each sorted column."""
    return 1 + np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)


def has_pile(ordered: Floats) -> Bools:
    """Tell for each sorted column whether a fifth of the rows share one value."""
    reach = max(1, len(ordered) // 5)
    return np.asarray((ordered[reach:] == ordered[:-reach]).any(axis=0))


def log_offsets(ordered: Floats) -> Floats:
    """Return for each sorted column the c for which log(x + c) suits it better than x, or 0.

    The better form is the one under which a mixture of Gaussians is likelier. So a long tail gets
    a logarithm, and a small group of high values does not.
    """
    shares = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    points = _quantiles(ordered, shares, np.count_nonzero(ordered <= 0, axis=0))
    is_amount = (ordered[0] >= 0) & (n_values(ordered) > FEW_VALUES + 1)
    is_skewed = points.mean(axis=0) - points[N_QUANTILES // 2] > 0.05 * points.std(axis=0)
    tried = np.flatnonzero(is_amount & is_skewed & (points[0] < points[-1]))
    points, offsets = points[:, tried], np.zeros(ordered.shape[1])
    steps = np.diff(points, axis=0)  # between small counts, a logarithm would open wide gaps
    step = np.where(steps > 0, steps, np.inf).min(axis=0)
    shifts = np.maximum(points[N_QUANTILES // 10], LOG_STEPS * step)
    logs = np.log(points + shifts)
    gains = _mixture_fit(logs) - logs.mean(axis=0) - _mixture_fit(points)
    offsets[tried] = np.where(gains > LOG_GAIN, shifts, 0)
    return offsets


def _mixture_fit(points: Floats) -> Floats:
    """Return each column's mean log-likelihood under three Gaussians of one variance."""
    spreads = points.std(axis=0)
    points = (points - points.mean(axis=0)) / spreads
    means = np.linspace(points[0], points[-1], 7)[1::2, None]
    shares, variances = np.full_like(means, 1 / 3), np.full_like(spreads, 0.5)
    for _ in range(15):
        densities = shares * np.exp(-((points - means) ** 2) / (2 * variances)) + 1e-300
        totals = densities.sum(axis=0)
        fits = np.log(totals).mean(axis=0) - np.log(variances) / 2
        owned = densities / totals
        shares = owned.mean(axis=1, keepdims=True)
        means = (owned * points).mean(axis=1, keepdims=True) / shares
        variances = np.maximum((owned * (points - means) ** 2).sum(axis=0).mean(axis=0), 1e-3)
    return fits - np.log(spreads)


def centers_and_spreads(ordered: Floats) -> tuple[Floats, Floats]:
    """Return each sorted column's mean and standard deviation, with outliers moved to a fence."""
    low, high = _quantiles(ordered, np.array([0.05, 0.95]))
    reach = np.where(high > low, high - low, np.inf)
    fenced = np.clip(ordered, low - reach, high + reach)
    ranges = np.nanmax(fenced, axis=0) - fenced[0]
    ranges[ranges == 0] = 1
    spreads = np.nanstd((fenced - fenced[0]) / ranges, axis=0)  # so that no square vanishes
    return np.nanmean(fenced, axis=0), np.where(spreads > 0, spreads * ranges, 1)


def _quantiles(ordered: Floats, shares: Floats, skipped: Ints | int = 0) -> Floats:
    """Return the values at some shares of each sorted column, after its first ``skipped``."""
    counts = np.count_nonzero(~np.isnan(ordered), axis=0)
    places = skipped + (shares[:, None] * (counts - skipped)).astype(int)
    return np.take_along_axis(ordered, np.minimum(places, counts - 1), axis=0)


def valley_depth(values: Floats) -> float:
    """Return how far a column's histogram falls between two peaks, beyond chance, from 0 to 1."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(levels) <= FEW_VALUES:
        return 0.0
    counts = np.minimum(counts, np.sort(counts)[-2])  # a pile of zeros is no second mode
    # The counts of codes, such as those of shops, jump about by more than sampling explains.
    # Under sampling alone, these squared differences have a median of 2.3.
    dispersion = max(1, np.median(np.diff(np.sqrt(counts), 3) ** 2) / 2.3)
    # Interpolating between the values keeps rounded numbers from looking like a comb.
    below, depth = np.cumsum(counts) - counts / 2, 0.0
    for n_bins in (6, 12, 24):
        heights = np.diff(np.interp(np.linspace(levels[0], levels[-1], n_bins + 1), levels, below))
        peaks = np.minimum(
            np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        )
        is_real = peaks - heights > 3.5 * np.sqrt((peaks + heights) * dispersion)
        depth = max(depth, (1 - heights[is_real] / peaks[is_real]).max(initial=0))
    return depth


def has_far_group(values: Floats) -> bool:
    """Tell whether some close values lie far from the rest, even if too few for a histogram."""
    levels = np.unique(values[~np.isnan(values)])
    places = _wide_gaps(levels, SMALLEST_GROUP)
    return bool(len(places) and (levels[places] - levels[places - 1]).max() > levels.std())


def spread_within_modes(values: Floats) -> float:
    """Return the standard deviation within the stretches that wide, empty gaps set apart."""
    values = values[~np.isnan(values)]
    levels = np.unique(values)
    borders = levels[_wide_gaps(levels, max(2 * SMALLEST_GROUP, len(levels) // 20))]
    modes = np.searchsorted(borders, values, side="right")
    return float((values - (np.bincount(modes, values) / np.bincount(modes))[modes]).std())


def _wide_gaps(levels: Floats, k: int) -> Ints:
    """Return the levels after each gap that is twice as wide as ``k`` levels on either side."""
    if len(levels) < 2 * k:
        return np.empty(0, dtype=int)
    spans, gaps = levels[k - 1 :] - levels[: 1 - k], np.diff(levels)[k - 1 : 1 - k]
    return k + np.flatnonzero(gaps > 2 * np.maximum(spans[:-k], spans[k:]))
