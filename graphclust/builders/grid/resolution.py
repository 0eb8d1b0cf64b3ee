"""How fine a grid should be."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from graphclust.builders.grid.cells import Grid, occupied_cells
from graphclust.runtime import check_integer
from graphclust.runtime.arrays import Floats, Ints

Bins: TypeAlias = int | Sequence[int] | Ints

MOST_REFINEMENTS = 4
FEWEST_STEPS = 5  # a column with fewer values holds categories, which need not touch


def checked_bins(bins: Bins, n_columns: int, *, minimum: int = 1) -> Ints:
    """Return one number of bins per column."""
    given = list(bins) if isinstance(bins, list | tuple | np.ndarray) else [bins] * n_columns
    if len(given) != n_columns:
        raise ValueError(f"bins needs one number, or one per column ({n_columns}), got {bins!r}.")
    counts = [check_integer(number, "bins", minimum=minimum) for number in given]
    if max(counts) >= 2**31:
        raise ValueError(f"bins must be under 2**31, got {max(counts):,}. Lower bins.")
    return np.array(counts, dtype=np.int64)


def recorded_bins(bins: Ints) -> int | list[int]:
    """Return the bins as a user would pass them."""
    return int(bins[0]) if (bins == bins[0]).all() else bins.tolist()


def default_bins(
    data: Floats, lows: Floats, highs: Floats, rows_per_cell: float, most_cells: float = 2.0**62
) -> Ints:
    """Return the bins per column at which an occupied cell holds about ``rows_per_cell`` rows.

    Past 10,000 rows the cells fill up with √n. Were they to stay equally full, chance would chip
    ever more specks off the rim of each cluster.
    """
    power = 1 / max(1, int(np.count_nonzero(highs > lows)))
    if power == 1:  # on a line, any one thin cell breaks a cluster
        rows_per_cell *= 8
    n_wanted = min(len(data), 100 * np.sqrt(len(data))) / rows_per_cell
    side, most = max(2, round(n_wanted**power)), min(int(most_cells**power), 2**20)
    bins, n_occupied = np.full(len(lows), 2), 0
    for _ in range(MOST_REFINEMENTS):
        finer = np.array([_at_most_steps(column, side) for column in data.T])
        n_finer = len(occupied_cells(Grid.between(lows, highs, finer).locate(data))[0])
        if n_finer <= n_occupied and all(len(np.unique(column)) <= n_finer for column in data.T):
            break  # equal rows keep the cells few, and not tight clusters
        bins, n_occupied = finer, n_finer
        # Occupied cells multiply no faster than all cells, so this does not overshoot.
        last, side = side, min(most, round(side * (n_wanted / n_occupied) ** power))
        if side < 1.05 * last:
            break
    return bins


def _at_most_steps(column: Floats, bins: int) -> int:
    """Bins narrower than a discrete column's step would part each value from the next."""
    if len(np.unique(column[: 8 * bins])) >= bins:
        return bins
    values = np.unique(column).astype(np.float64)
    if len(values) < FEWEST_STEPS:
        return bins
    return round(min(bins, np.ptp(values) / np.diff(values).min() + 1))
