"""The dense units of two columns, from which clean clusters grow.

They are counted here, not mined: with every row holding an item of every column, plain tables of
counts are several times faster, and only the most surprising units need to be kept.
"""

import numpy as np

from graphclust.builders.grid.cells import Grid
from graphclust.builders.subspace.units import shortest_code_head
from graphclust.runtime import kernel, require_memory, run_tasks
from graphclust.runtime.arrays import Floats, Ints

MOST_SEEDS = 20_000
MOST_STEPS = 1e11  # about a minute


def check_pair_count(n_rows: int, n_columns: int, bins: int) -> None:
    """Refuse a table whose pairs of columns would take too long to count."""
    if n_columns * (n_columns - 1) / 2 * (n_rows + 3 * bins**2) > MOST_STEPS:
        raise ValueError(
            f"Counting {n_rows:,} rows on {bins:,} x {bins:,} bins in each pair of {n_columns:,} "
            "columns would take too long. Keep fewer columns of X, or lower bins."
        )


class Seeds:
    """Dense units by how far their rows, less those set aside, exceed independent columns.

    A unit is dense from ``min_count`` rows, if these are over ``alpha`` times its even share.
    """

    def __init__(self, grid: Grid, data: Floats, min_count: int, alpha: float, prune: bool) -> None:
        self.grid, self._n_active = grid, len(data)
        n_axes, n_bins = len(grid.edges), max(grid.shape)
        require_memory(64 * n_axes * n_bins**2, f"Counting {n_bins:,} bins in pairs", "Lower bins")
        self._bins = np.ascontiguousarray(grid.locate(data).T, dtype=np.uint16)
        widths, shares = np.zeros((2, n_axes, n_bins))
        for axis, edges in enumerate(grid.edges):
            widths[axis, : len(edges) - 1] = np.diff(edges) / np.ptp(edges)
            shares[axis] = np.bincount(self._bins[axis], minlength=n_bins) / len(data)
        self._shares = np.maximum(shares, widths)

        def dense_with(axis: int) -> tuple[Ints, Floats | Ints]:
            room = np.empty(((n_axes - axis) * n_bins**2, 5), dtype=np.int32)
            units = room[: _dense_pairs(self._bins, axis, widths, min_count, alpha, room)]
            coverage = np.bincount(units[:, 2], units[:, 4], n_axes) if prune else np.empty(0)
            return self._best(units, max(200, 4 * MOST_SEEDS // n_axes)), coverage

        parts, coverage = zip(*run_tasks(dense_with, range(n_axes), label="Pairing"), strict=True)
        units = np.concatenate(parts)
        if prune and len(units):
            covered = np.array(coverage)
            covered[covered > 0] = shortest_code_head(covered[covered > 0])
            units = units[covered[units[:, 0], units[:, 2]] > 0]
        self._units = self._best(units, MOST_SEEDS)  # lines of axis, bin, axis, bin and count
        self._weights = np.ones(len(self._units))

    def pop(self) -> list[tuple[int, float, float]] | None:
        """Return the axes and bounds of the most surprising unit that is left."""
        scores = self._weights * self._surprises(self._units)
        if scores.max(initial=0) <= 0:
            return None
        best = np.argmax(scores)
        self._weights[best] = 0
        sides, edges = self._units[best, :4].reshape(2, 2).tolist(), self.grid.edges
        return [(axis, edges[axis][number], edges[axis][number + 1]) for axis, number in sides]

    def discourage(self, left: int, right: int) -> None:
        """Hold back units on these axes, or a mere correlation would use up all tries."""
        self._weights[(self._units[:, 0] == left) & (self._units[:, 2] == right)] /= 2

    def set_aside(self, rows: Ints) -> None:
        _discount(np.take(self._bins, rows, axis=1), self._units)
        self._n_active -= len(rows)

    def _best(self, units: Ints, n_kept: int) -> Ints:
        if len(units) <= n_kept:
            return units.copy()
        surprises = self._surprises(units)
        least = np.partition(surprises, -n_kept)[-n_kept]
        places = np.append(np.flatnonzero(surprises > least), np.flatnonzero(surprises == least))
        return units[places[:n_kept]]

    def _surprises(self, units: Ints) -> Floats:
        surprises = np.empty(len(units))
        _fill_surprises(units, self._shares, max(1, self._n_active), surprises)
        return surprises


@kernel
def _dense_pairs(
    bins: Ints, axis: int, widths: Floats, min_count: int, alpha: float, units: Ints
) -> int:
    """List the dense units that pair this axis with a later one, and return their number."""
    n_rows, n_bins, n_units = bins.shape[1], widths.shape[1], 0
    counts = np.zeros((n_bins, n_bins), dtype=np.int32)
    for other in range(axis + 1, len(bins)):
        for row in range(n_rows):
            counts[bins[axis, row], bins[other, row]] += 1
        for left in range(n_bins):
            for right in range(n_bins):
                count, counts[left, right] = counts[left, right], 0
                even = n_rows * widths[axis, left] * widths[other, right]
                if count >= min_count and count > alpha * even:
                    unit = units[n_units]
                    unit[0], unit[1], unit[2], unit[3], unit[4] = axis, left, other, right, count
                    n_units += 1
    return n_units


@kernel
def _discount(bins: Ints, units: Ints) -> None:
    for unit in units:
        left, right = bins[unit[0]], bins[unit[2]]
        left_bin, right_bin, count = np.uint16(unit[1]), np.uint16(unit[3]), np.int32(0)
        for row in range(len(left)):
            count = np.int32(count + ((left[row] == left_bin) & (right[row] == right_bin)))
        unit[4] -= count


@kernel
def _fill_surprises(units: Ints, shares: Floats, n_rows: int, surprises: Floats) -> None:
    """The Poisson log likelihood ratio of each count above its expectation, else 0."""
    for place, unit in enumerate(units):
        count, expected = unit[4], n_rows * shares[unit[0], unit[1]] * shares[unit[2], unit[3]]
        gain = count - expected
        surprises[place] = count * np.log(count / expected) - gain if gain > 0 else 0.0
