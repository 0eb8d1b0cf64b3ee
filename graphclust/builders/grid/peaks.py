"""Fitting a box to a group of rows, one column at a time.

A column bounds the box if the rows that meet all its other bounds crowd into one interval of that
column: more than they would if spread evenly, and more than the remaining rows do.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from graphclust.builders.grid.boxes import rounded_outward
from graphclust.builders.grid.cells import Grid
from graphclust.runtime import kernel, run_tasks
from graphclust.runtime.arrays import Bools, Floats, Ints

SCAN_BINS = 64
LEAST_ODDS_RATIO = 3.0
VALLEY_EVIDENCE = 8.0
NARROWEST_VALLEY = 2 / SCAN_BINS  # as a share of its column's range
# In interquartile ranges from the median, of which a Gaussian has 1.35 standard deviations:
FLANK_START = 2.25
FARTHEST_EDGE = 3.5
# numba compiles a kernel anew for each literal int that it is given.
ZERO: Any = np.int64(0)
UP: Any = np.int64(1)


class Columns(NamedTuple):
    """A table indexed for fitting boxes. Every column must vary."""

    values: Floats  # (columns, rows), each column in rising order
    rows: Ints  # the row of each value
    codes: Ints  # (rows, columns): each value's bin among SCAN_BINS
    shares: Floats  # (columns, SCAN_BINS + 1): the share of rows below each bin
    lows: Floats
    highs: Floats
    steps: Floats  # the least gap between values, which matters in a discrete column

    @classmethod
    def of(cls, data: Floats, ranges: tuple[Floats, Floats] | None = None) -> Self:
        """Index the data over the given ranges, by default those of `usual_ranges`."""
        by_column = np.ascontiguousarray(data.T, dtype=np.float64)
        rows = np.array(run_tasks(np.argsort, list(by_column)), dtype=np.int32)
        values = np.take_along_axis(by_column, rows, axis=1)
        lows, highs = usual_ranges(values) if ranges is None else ranges
        codes = Grid.between(lows, highs, SCAN_BINS).locate(data).astype(np.uint8)
        counts = _histograms(codes, np.arange(len(data)))
        shares = np.pad(np.cumsum(counts, axis=1) / len(data), ((0, 0), (1, 0)))
        return cls(values, rows, codes, shares, lows, highs, least_gaps(values))


def usual_ranges(values: Floats) -> tuple[Floats, Floats]:
    """Return the range of each sorted column without far outliers, which would empty its bins."""
    n_cut = values.shape[1] // 100
    low, high = values[:, n_cut], values[:, -1 - n_cut]
    margin = np.where(high > low, (high - low) / 4, np.inf)
    return np.maximum(values[:, 0], low - margin), np.minimum(values[:, -1], high + margin)


def least_gaps(values: Floats) -> Floats:
    """Return the least gap between the distinct values of each sorted column, or 0."""
    gaps = np.diff(values, axis=1)
    return np.nan_to_num(gaps.min(axis=1, initial=np.inf, where=gaps > 0), posinf=0)


class Box:
    """Closed bounds on some columns, fitted to the ``active`` rows.

    An interval may span the share ``widest`` of its column. Columns in ``is_free`` are tested
    against an even spread alone.
    """

    def __init__(self, columns: Columns, active: Bools, *, widest: float) -> None:
        self.columns, self.widest = columns, widest
        self.bounds = np.tile([-np.inf, np.inf], (len(columns.values), 1))
        self.is_free = np.zeros(len(columns.values), dtype=bool)
        self._misses = (~active).astype(np.int32)  # 2 per bound missed, and 1 if not active

    @property
    def features(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.bounds[:, 0]))

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self._misses == 0)

    @property
    def widths(self) -> Floats:
        """The share of each column's range that the box spans."""
        lows, highs, steps = self.columns.lows, self.columns.highs, self.columns.steps
        spans = np.ptp(np.clip(self.bounds.T, lows, highs), axis=0)
        return (spans + steps) / (highs - lows + steps)

    def bound(self, column: int, low: float, high: float) -> None:
        """Set the bounds of a column that has none."""
        self.bounds[column] = low, high
        _count_misses(self.columns, column, low, high, 1, self._misses)

    def activate(self, rows: Bools) -> None:
        """Let rows that were not active count from now on."""
        self._misses -= rows

    def crowded_columns(self, least_evidence: float) -> Ints:
        """Return the unbounded columns in which the box's rows crowd, the most crowded first."""
        evidence = np.zeros(len(self.bounds))
        counts = _histograms(self.columns.codes, self.rows)
        _scan(counts, self.columns.shares, self.bounds, self.is_free, least_evidence, evidence)
        return np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence > least_evidence)]

    def fit(self, features: Ints, least_evidence: float, *, search: bool = True) -> None:
        """Fit each column given the others, and unbind those that show too little evidence.

        Evidence is a log likelihood ratio. Without ``search``, an interval stays on its peak.
        """
        options = float(least_evidence), self.widest, search
        _fit(self.columns, features, self.bounds, self.is_free, self._misses, *options)

    def rounded(self) -> Floats:
        """Return the half-open bounds of the `features`, in short numbers."""
        lows, highs = self.bounds[self.features].T
        bounds = list(map(rounded_outward, lows, highs, self.columns.values[self.features]))
        return np.array(bounds, dtype=np.float64).reshape(-1, 2)


@kernel
def excess(count: float, total: float, share: float) -> float:
    """Return the binomial log likelihood ratio of a count above its expected share, else 0."""
    if count <= total * share:
        return 0.0
    ratio = count * np.log(count / (total * share))
    if count < total:
        ratio += (total - count) * np.log((total - count) / (total * (1 - share)))
    return ratio


@kernel
def _histograms(codes: Ints, rows: Ints) -> Ints:
    counts = np.zeros((codes.shape[1], SCAN_BINS), dtype=np.int32)
    for row in rows:
        for column in range(codes.shape[1]):
            counts[column, codes[row, column]] += 1
    return counts


@kernel
def _best_window(
    counts: Ints, shares: Floats, is_free: bool, first: int, last: int, floor: float
) -> tuple[float, int, int]:
    """Find the most surprising run of bins, above ``floor``, that meets bins first to last."""
    total = 0
    for count in counts:
        total += count
    best, best_start, best_stop = floor, first, last + 1
    for start in range(last + 1):
        if counts[start] == 0:
            continue
        inside = 0
        for stop in range(start + 1, min(SCAN_BINS, start + SCAN_BINS // 2) + 1):
            inside += counts[stop - 1]
            share = max((stop - start) / SCAN_BINS, 0 if is_free else shares[stop] - shares[start])
            gain = inside - total * share
            # The chi-square bounds the likelihood ratio from above, and needs no logarithm.
            if stop > first and gain > 0 and gain * gain > best * total * share * (1 - share):
                evidence = excess(float(inside), float(total), share)
                if evidence > best:
                    best, best_start, best_stop = evidence, start, stop
    return best, best_start, best_stop


@kernel
def _scan(
    counts: Ints, shares: Floats, bounds: Floats, is_free: Bools, floor: float, evidence: Floats
) -> None:
    first, last = ZERO, ZERO + SCAN_BINS - 1
    for column in range(len(counts)):
        if bounds[column, 0] == -np.inf:
            found = _best_window(
                counts[column], shares[column], is_free[column], first, last, floor
            )
            evidence[column] = found[0]


@kernel
def _count_below(values: Floats, limit: float) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low


@kernel
def _span(values: Floats, low: float, high: float) -> tuple[int, int]:
    return _count_below(values, low), _count_below(values, np.nextafter(high, np.inf))


@kernel
def _count_misses(
    columns: Columns, column: int, low: float, high: float, change: int, misses: Ints
) -> None:
    start, stop = _span(columns.values[column], low, high)
    for place in range(start):
        misses[columns.rows[column, place]] += 2 * change
    for place in range(stop, len(misses)):
        misses[columns.rows[column, place]] += 2 * change


@kernel
def _flank_density(
    values: Floats, middle: int, side: int, start: float, room: float, n_enough: int
) -> float:
    """Return the rows per unit of length beyond the distance ``start`` from the middle value."""
    n_flank = 0
    for place in range(middle, len(values) if side > 0 else -1, side):
        distance = side * (values[place] - values[middle])
        n_flank += distance > start
        if n_flank > n_enough:
            return n_flank / max(distance - start, start / 5)
    return n_flank / max(room - start, start / 2)


@kernel
def _backgrounds(
    values: Floats, middle: int, spread: float, size: int, least: float, most: float
) -> tuple[float, float]:
    """Return the density of other rows below and above a peak, from the sides that have room."""
    room_below, room_above = values[middle] - least, most - values[middle]
    start = min(FLANK_START * spread, max(1.25 * spread, max(room_below, room_above) - spread))
    below = _flank_density(values, middle, -UP, start, room_below, 8 + size // 20)
    above = _flank_density(values, middle, UP, start, room_above, 8 + size // 20)
    needed = min(start + spread, max(room_below, room_above))
    return below if room_below >= needed else above, above if room_above >= needed else below


@kernel
def _edge(
    values: Floats,
    quartile: int,
    side: int,
    center: float,
    spread: float,
    size: int,
    background: float,
) -> float:
    """Walk outward from a quartile, to where the peak's rows no longer outnumber the others."""
    price = max(2 * background, size / (1000 * spread))  # in rows per unit of length
    best, edge = 0.0, values[quartile]
    for place in range(quartile, len(values) if side > 0 else -1, side):
        if side * (values[place] - center) > FARTHEST_EDGE * spread:
            break
        gain = side * (place - quartile - price * (values[place] - values[quartile]))
        if gain > best:
            best, edge = gain, values[place]
    return edge + side * min(0.5 / price, 0.3 * spread)  # room for rows yet to come


@kernel
def one_hill(
    columns: Columns, column: int, values: Floats, low: float, high: float, anchor: float
) -> tuple[float, float]:
    """Cut an interval at the valleys of the sorted values, and return the part with ``anchor``."""
    step = columns.steps[column]
    least_gap = NARROWEST_VALLEY * (columns.highs[column] - columns.lows[column])
    while True:
        start, stop = _span(values, low, high)
        n_between, best, cut = 1 + (stop - start) // 30, VALLEY_EVIDENCE, np.nan
        for left in range(start + 1, stop - n_between - 2):
            right = left + n_between + 1
            gap = values[right] - values[left] - step
            if gap <= max(least_gap, (values[stop - 1] - values[start]) / 10):
                continue
            below = _rise(left - start, values[left] - values[start] + step, n_between, gap)
            above = _rise(stop - 1 - right, values[stop - 1] - values[right] + step, n_between, gap)
            if min(below, above) > best:
                best, cut = min(below, above), (values[left] + values[right]) / 2
        if np.isnan(cut):
            return low, high
        low, high = (cut, high) if anchor >= cut else (low, cut)


@kernel
def _rise(n_rows: int, length: float, n_between: int, gap: float) -> float:
    """Return the evidence that a stretch is over twice as dense as the gap beside it."""
    if n_rows * gap <= 2 * n_between * length:
        return 0.0
    return excess(float(n_rows), float(n_rows + n_between), length / (length + gap))


@kernel
def _contrast(inside: int, total: int, inside_all: int, total_all: int) -> float:
    """Return the log likelihood ratio of a 2 x 2 table, or 0 if its odds ratio is low."""
    others_outside = total_all - total - inside_all + inside
    if inside * others_outside <= LEAST_ODDS_RATIO * (total - inside) * (inside_all - inside):
        return 0.0
    share = inside_all / total_all
    here = excess(float(inside), float(total), share)
    return here + excess(float(others_outside), float(total_all - total), 1 - share)


@kernel
def _fit(
    columns: Columns,
    features: Ints,
    bounds: Floats,
    is_free: Bools,
    misses: Ints,
    least_evidence: float,
    widest: float,
    search: bool,
) -> None:
    gathered = np.empty((2, len(misses) + 1))
    for column in features:
        low, high, step = bounds[column, 0], bounds[column, 1], columns.steps[column]
        _count_misses(columns, column, low, high, -UP, misses)
        bounds[column, 0], bounds[column, 1] = -np.inf, np.inf
        # Valleys are judged on all rows, since those set aside leave holes.
        values, with_inactive = _gather(columns, column, misses, gathered)
        start, stop = _span(values, low, high)
        if search and stop > start:
            first, last = _peak_among(columns, column, values, start, stop, is_free[column])
            if last > first:
                anchor = values[(max(start, first) + min(stop, last) - 1) // 2]
                low, high = values[first], values[last - 1]
                low, high = one_hill(columns, column, with_inactive, low, high, anchor)
                start, stop = _span(values, low, high)
        if stop - start < 3:
            continue

        size = stop - start
        least, most = columns.lows[column], columns.highs[column]
        lower, middle, upper = start + size // 4, start + size // 2, stop - 1 - size // 4
        spread = max(values[upper] - values[lower], 0.75 * step, 1e-9 * (most - least))
        below, above = _backgrounds(values, middle, spread, size, least, most)
        low = _edge(values, lower, -UP, values[middle], spread, size, below)
        high = _edge(values, upper, UP, values[middle], spread, size, above)
        low, high = one_hill(columns, column, with_inactive, low, high, values[middle])

        width = (max(0.0, min(high, most) - max(low, least)) + step) / (most - least + step)
        (start, stop), total = _span(values, low, high), len(values)
        evidence = excess(float(stop - start), float(total), width)
        if not is_free[column]:
            first, last = _span(columns.values[column], low, high)
            evidence = min(evidence, _contrast(stop - start, total, last - first, len(misses)))
        if evidence >= least_evidence and width <= widest:
            bounds[column, 0], bounds[column, 1] = low, high
            _count_misses(columns, column, low, high, UP, misses)


@kernel
def _gather(columns: Columns, column: int, misses: Ints, room: Floats) -> tuple[Floats, Floats]:
    """Return a column's sorted values in the active rows inside the box, and in all rows inside."""
    n_active = n_all = 0
    for place in range(len(misses)):
        room[0, n_active] = room[1, n_all] = columns.values[column, place]
        missed = misses[columns.rows[column, place]]
        n_active, n_all = n_active + (missed == 0), n_all + (missed <= 1)
    return room[0, :n_active], room[1, :n_all]


@kernel
def _peak_among(
    columns: Columns, column: int, values: Floats, start: int, stop: int, is_free: bool
) -> tuple[int, int]:
    """Return the span of sorted values in the best window that meets the span given."""
    least = columns.lows[column]
    scale = SCAN_BINS / (columns.highs[column] - least)
    counts, first, last = np.zeros(SCAN_BINS, dtype=np.int32), ZERO, ZERO
    for place in range(len(values)):
        code = int(min(max((values[place] - least) * scale, 0), SCAN_BINS - 1))
        counts[code] += 1
        first, last = code if place == start else first, code if place == stop - 1 else last
    _, first, last = _best_window(counts, columns.shares[column], is_free, first, last, 0.0)
    start = stop = 0
    for code in range(last):
        start += counts[code] if code < first else 0
        stop += counts[code]
    return start, stop
