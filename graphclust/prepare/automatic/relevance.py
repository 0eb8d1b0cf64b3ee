"""How much structure each column of a table carries."""

import numpy as np
from scipy import special

from graphclust.runtime.arrays import Floats, Ints, offsets_of

FALSE_ALARMS = 0.001  # the chance that a column of noise is found to depend on another


def n_bins_for(n_rows: int) -> int:
    return int(np.clip(np.sqrt(n_rows / 10), 2, 8))


def binned(values: Floats, n_bins: int) -> Ints:
    """Number the values by bins of equal count. Equal values share a bin, and a gap gets -1."""
    is_known = ~np.isnan(values)
    _, places, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    bins = ((np.cumsum(counts) - counts / 2) * n_bins / max(1, len(places))).astype(int)
    codes = np.full(len(values), -1)
    codes[is_known] = (np.arange(len(counts)) if len(counts) <= n_bins else bins)[places]
    return codes


def pair_dependence(codes: Ints) -> Floats:
    """Return 1 - exp(-2 I) for each pair of coded columns, or 0 where chance explains it.

    I is their mutual information. For two Gaussian columns the result is the squared correlation.
    """
    n_rows, n_columns = codes.shape
    starts = offsets_of(np.maximum(codes.max(axis=0), 0) + 1)
    marks = np.zeros((n_rows, starts[-1]), dtype=np.float32)
    rows, columns = np.nonzero(codes >= 0)
    marks[rows, starts[columns] + codes[rows, columns]] = 1
    joint, starts = (marks.T @ marks).astype(np.float64), starts[:-1]

    def by_column(values: Floats, axis: int) -> Floats:
        return np.add.reduceat(values, starts, axis=axis)

    margins = by_column(joint, 1)  # of each level, among the rows that have the other column
    totals = by_column(margins, 0)
    own, n_levels = by_column(special.xlogy(margins, margins), 0), by_column(1.0 * (margins > 0), 0)
    both = by_column(by_column(special.xlogy(joint, joint), 0), 1)
    g_statistic = 2 * (both - own - own.T + special.xlogy(totals, totals))
    freedom, totals = np.maximum((n_levels - 1) * (n_levels.T - 1), 1), np.maximum(totals, 1)
    g_statistic /= 1 + (n_levels + 1) * (n_levels.T + 1) / (6 * totals)  # Williams' correction
    is_real = special.chdtrc(freedom, np.maximum(g_statistic, 0)) < FALSE_ALARMS / n_columns
    np.fill_diagonal(is_real, False)
    return np.where(is_real, -np.expm1((freedom - g_statistic) / n_rows), 0)


def total_correlation(scores: Floats) -> Floats:
    """Return each column's summed squared correlations beyond chance, or 0 within chance.

    This finds a column that leans a little on many others, which no single pair would show.
    """
    (n_rows, n_columns), gaps = scores.shape, scores - scores.mean(axis=0)
    lengths = np.linalg.norm(gaps, axis=0)
    gaps /= np.where(lengths > 0, lengths, 1)
    squares = np.square(gaps.T @ gaps)
    totals = squares.sum(axis=1) - squares.diagonal()
    # By chance the sum is a scaled chi-square, the wider the more the others correlate.
    scale = np.maximum((squares.sum() - 2 * totals - 1) / (n_columns - 1), 1)
    is_real = special.chdtrc((n_columns - 1) / scale, n_rows * totals / scale) < FALSE_ALARMS
    return np.where(is_real, totals - (n_columns - 1) / n_rows, 0)


def dependence(codes: Ints) -> Floats:
    """Return how much each coded column depends on all the others, and 0 within chance."""
    known = np.ma.masked_less(codes, 0)
    ranks = (known - known.mean(axis=0)).filled(0.0)
    return np.maximum(pair_dependence(codes).sum(axis=1), total_correlation(ranks))
