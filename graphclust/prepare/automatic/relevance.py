"""Whether and how much each column of a table depends on the others.

A column that separates groups depends on the other columns that do, and noise depends on none.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from graphclust.runtime.arrays import Bools, Floats, Ints, offsets_of, owners_of

FALSE_ALARMS = 0.001  # the chance that a column of noise is held to depend on others for certain
WEAK_EVIDENCE = 0.02  # the same, for being held to do so probably


class Dependence(NamedTuple):
    """How each column depends on the others."""

    strengths: Floats  # a sum of squared correlations
    p_values: Floats  # the chance that noise would show as much
    unnested: Floats  # the sum without pairs of which one restates the other, as city and state
    pooled: Floats  # the sum over all pairs, or 0 unless the doubtful columns depend as a whole


def binned(values: Floats) -> Ints:
    """Number the values by bins of equal count. Equal values share a bin, and a gap gets -1."""
    n_bins, is_known = int(np.clip(np.sqrt(len(values) / 10), 2, 8)), ~np.isnan(values)
    _, places, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    bins = ((np.cumsum(counts) - counts / 2) * n_bins / max(1, len(places))).astype(int)
    codes = np.full(len(values), -1)
    codes[is_known] = (np.arange(len(counts)) if len(counts) <= n_bins else bins)[places]
    return codes


def dependence(codes: Ints) -> Dependence:
    """Measure coded columns both pair by pair and each against all others, and keep the larger."""
    known = np.ma.masked_less(codes, 0)
    in_pairs = pair_dependence(codes)
    in_total = total_correlation((known - known.mean(axis=0)).filled(0.0))
    return in_pairs._replace(
        strengths=np.maximum(in_pairs.strengths, in_total.strengths),
        p_values=np.minimum(in_pairs.p_values, in_total.p_values),
        pooled=np.maximum(in_pairs.pooled, in_total.pooled),
    )


def pair_dependence(codes: Ints) -> Dependence:
    """Sum 1 - exp(-2 I) over the pairs of coded columns that a G-test finds dependent.

    I is their mutual information. For two Gaussian columns the term is the squared correlation.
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
    is_nested = both >= np.minimum(own, own.T) * (1 - 1e-9)
    freedom, totals = np.maximum((n_levels - 1) * (n_levels.T - 1), 1), np.maximum(totals, 1)
    g_statistic /= 1 + (n_levels + 1) * (n_levels.T + 1) / (6 * totals)  # Williams' correction
    p_values = n_columns * special.chdtrc(freedom, np.maximum(g_statistic, 0))
    np.fill_diagonal(p_values, 1)
    terms = np.where(p_values < WEAK_EVIDENCE, -np.expm1((freedom - g_statistic) / n_rows), 0)
    p_values, owners = p_values.min(axis=1), owners_of(np.append(starts, len(joint)))
    ratios = joint**2 / np.maximum(margins[:, owners] * margins[:, owners].T, 1)
    chi_squares = (totals - 1) * (by_column(by_column(ratios, 0), 1) - 1)
    degrees = np.maximum(n_levels - 1, 0) * np.maximum(n_levels.T - 1, 0) * (1 - np.eye(n_columns))
    is_doubtful = p_values >= FALSE_ALARMS
    is_tested = np.triu(is_doubtful | is_doubtful[:, None]) & (degrees > 0)
    # Columns that agree repeat each other's luck, which about doubles the variance of the sum.
    together = special.chdtrc(degrees[is_tested].sum() / 2, chi_squares[is_tested].sum() / 2)
    excess = np.sum(chi_squares - degrees, axis=1, where=degrees > 0) / n_rows
    pooled = _pooled(excess, is_doubtful, together)
    return Dependence(terms.sum(axis=1), p_values, (terms * ~is_nested).sum(axis=1), pooled)


def _pooled(excess: Floats, is_doubtful: Bools, p_value: float) -> Floats:
    """Return each column's dependence beyond chance, if the doubtful ones pass a test together.

    In a survey no single answer may pass, although all together tell the classes. One such
    column's own ``excess`` is mostly chance, so it is averaged with the mean of them all.
    """
    if not p_value < FALSE_ALARMS:
        return np.zeros(len(excess))
    excess = np.maximum(excess, 0)
    return np.where(is_doubtful, (excess + excess[is_doubtful].mean()) / 2, excess)


def total_correlation(scores: Floats) -> Dependence:
    """Sum each column's squared correlations with the others, less what chance gives.

    This finds a column that leans a little on many others, which no single pair would show. The
    time is linear in the larger of the two sizes of ``scores``.
    """
    (n_rows, n_columns), gaps = scores.shape, scores - scores.mean(axis=0)
    lengths = np.linalg.norm(gaps, axis=0)
    gaps = (gaps / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    if n_columns <= n_rows:
        totals = np.square(gaps.T @ gaps).sum(axis=1, dtype=np.float64)
    else:
        totals = (gaps @ gaps.T @ gaps * gaps).sum(axis=0, dtype=np.float64)
    totals = np.maximum(totals - 1, 0)
    # By chance the sum is a scaled chi-square, the wider the more the others truly correlate.
    chance = (n_columns - 1) / (n_rows - 1)
    scale = np.maximum(1 + (totals.sum() - 2 * totals) / (n_columns - 1) - chance, 1)
    p_values = special.chdtrc((n_columns - 1) / scale, (n_rows - 1) * totals / scale)
    strengths = np.where(p_values < WEAK_EVIDENCE, totals - chance, 0)
    # A pair may count twice, and long tails widen the sum about as much again.
    is_doubtful, widening = p_values >= FALSE_ALARMS, 4 * scale.mean()
    together = special.chdtrc(
        is_doubtful.sum() * (n_columns - 1) / widening,
        totals[is_doubtful].sum() * (n_rows - 1) / widening,
    )
    pooled = _pooled(totals - chance, is_doubtful, together)
    return Dependence(strengths, p_values, strengths, pooled)
