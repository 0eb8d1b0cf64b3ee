"""Columns of unlike kinds and units as scores on one scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphclust.model.preparation import PreparedColumn
from graphclust.prepare.automatic.distributions import centers_and_spreads, log_offsets
from graphclust.runtime.arrays import Bools, Floats, Ints

FARTHEST = 6.0  # standard deviations, beyond which values are drawn in
LARGEST_SCORE = 1e15  # whose square float32 still holds
USUAL_UNITS = 1e-6, 1e9  # the ranges at which columns of one unit keep that unit
MOST_LEVELS = 32  # of one category; rarer levels are all alike


@dataclass(frozen=True)
class Scores:
    """Computes ``(f(x) - center) / spread`` for each score. Gaps stay NaN.

    ``x`` is in the score's input column. ``f(x)`` is whether it equals ``level`` if that is not
    NaN, ``log(1 + x / offset)`` if that is not 0, and else ``x``. The part of a score beyond its
    ``limit`` grows only as an inverse hyperbolic sine.
    """

    inputs: Ints
    levels: Floats
    offsets: Floats
    centers: Floats
    spreads: Floats
    limits: Floats

    def __call__(self, rows: Floats) -> Floats:
        scores = np.take(rows, self.inputs, axis=1).astype(np.float64, copy=False)
        marked, logged = np.flatnonzero(~np.isnan(self.levels)), np.flatnonzero(self.offsets)
        scores[:, marked] = 1 - np.sign(np.abs(scores[:, marked] - self.levels[marked]))
        scores[:, logged] = _log(scores[:, logged] / self.offsets[logged])
        scores -= self.centers
        scores /= self.spreads
        far = np.nonzero(np.abs(scores) > self.limits)
        limits = np.copysign(self.limits[far[1]], scores[far])
        scores[far] = limits + np.arcsinh(scores[far] - limits)
        return np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE, out=scores)

    def select(self, is_kept: Bools) -> Self:
        return replace(self, **{name: values[is_kept] for name, values in vars(self).items()})


def fit_scores(
    sample: Floats, columns: list[PreparedColumn], *, is_one_unit: bool
) -> tuple[Scores, Ints]:
    """Learn the scores of columns, each of which takes up its ``width`` in the coded ``sample``.

    Also return the position in ``columns`` that each score comes from. A number or a date gets
    variance 1, unless all are of one unit, and so does a vector as a whole.
    """
    widths = np.array([column.width for column in columns])
    origins = np.repeat(np.arange(len(columns)), widths)
    roles = np.array([column.role for column in columns])[origins]
    sample = np.where(np.isnan(sample).all(axis=0), 0, sample)
    centers, spreads = np.nanmean(sample, axis=0), np.ones(len(origins))
    offsets, limits = np.zeros(len(origins)), np.full(len(origins), np.inf)
    if is_one_unit:
        widest = (np.nanmax(sample, axis=0) - np.nanmin(sample, axis=0)).max() or 1
        spreads *= widest / np.clip(widest, *USUAL_UNITS)
    else:
        is_scalar = np.isin(roles, ("number", "date"))
        offsets[is_scalar], centers[is_scalar], spreads[is_scalar] = _fit_numbers(
            sample[:, is_scalar], roles[is_scalar] == "number"
        )
        limits[is_scalar] = FARTHEST
    levels = [np.array([np.nan])] * len(origins)
    for place in np.flatnonzero(roles == "category"):
        levels[place] = _commonest(sample[:, place])
    is_vector = np.isin(roles, ("text", "vector"))
    totals = np.bincount(origins[is_vector], np.nanvar(sample[:, is_vector], axis=0), len(columns))
    spreads[is_vector] = np.sqrt(np.where(totals > 0, totals, 1))[origins[is_vector]]

    inputs = np.repeat(np.arange(len(origins)), [len(each) for each in levels])
    fields = (values[inputs] for values in (offsets, centers, spreads, limits))
    scores = Scores(inputs, np.concatenate(levels), *fields)
    for place in np.flatnonzero(roles == "category"):
        known = sample[~np.isnan(sample[:, place]), place, None]
        scores.centers[inputs == place] = (known == levels[place]).mean(axis=0)
    return scores, origins[inputs]


def _fit_numbers(values: Floats, may_be_logged: Bools) -> tuple[Floats, Floats, Floats]:
    ordered = np.sort(values, axis=0)
    offsets = log_offsets(ordered) * may_be_logged
    ordered[:, offsets > 0] = _log(ordered[:, offsets > 0] / offsets[offsets > 0])
    return offsets, *centers_and_spreads(ordered)


def _log(values: Floats) -> Floats:
    """Return log(1 + x). Below 0, which only rows outside the sample reach, it goes on as x."""
    return np.log1p(np.maximum(values, 0)) + np.minimum(values, 0)


def _commonest(codes: Floats) -> Floats:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
