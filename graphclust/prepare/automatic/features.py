"""The step from coded columns to coordinates: scores, their weights, and values for the gaps."""

from dataclasses import dataclass, replace

import numpy as np

from graphclust.model.preparation import PreparedColumn
from graphclust.prepare.automatic.scores import Scores, fit_scores
from graphclust.prepare.automatic.weights import weigh
from graphclust.prepare.steps import map_rows
from graphclust.runtime.arrays import Bools, Floats, Ints, evenly

N_DONORS = 256
NOT_BLANK = 1e-30


@dataclass(frozen=True)
class Features:
    """Weighted scores without gaps.

    A row whose ``noise`` scores have a length beyond ``unusual`` keeps them at full weight, so
    that outliers and groups too rare for the sample still stand apart. The weight rises between
    the two lengths given.

    A gap takes the value of the nearest of the ``donors`` that has one; a mean would pile such
    rows up between the groups. Only a row of nothing but gaps becomes all zeros.
    """

    scores: Scores
    weights: Floats
    noise: Ints
    unusual: Floats
    donors: Floats

    def __call__(self, data: Floats) -> Floats:
        return map_rows(self._encode, data, len(self.weights), np.float32)

    def _encode(self, rows: Floats) -> Floats:
        scores = self.scores(rows)
        features, noise = scores * self.weights, scores[:, self.noise]
        lifts = np.interp(_lengths(noise), self.unusual, [0, 1], left=0)
        features[:, self.noise] += noise * np.outer(lifts, 1 - self.weights[self.noise])
        is_gap = np.isnan(features)
        features[is_gap] = 0
        is_known = ~is_gap.all(axis=1)
        features[is_known & (features[:, 0] == 0), 0] = NOT_BLANK
        partial = np.flatnonzero(is_gap.any(axis=1) & is_known)
        for block in np.array_split(partial, 1 + len(partial) // 1024) if len(partial) else ():
            features[block] = self._filled(features[block], is_gap[block])
        return features

    def _filled(self, rows: Floats, is_gap: Bools) -> Floats:
        lacks, donors = np.isnan(self.donors), np.nan_to_num(self.donors)
        # A donor's own gap costs what a random value would. Unlike BLAS, einsum rounds each row
        # alike wherever it stands.
        squares = donors**2 + lacks * donors.var(axis=0)
        terms = np.hstack([rows, ~is_gap]), np.hstack([-2 * donors, squares])
        distances = np.einsum("ij,kj->ik", *terms)
        for source in np.unique(self.scores.inputs[is_gap.any(axis=0)]):
            columns = np.flatnonzero(self.scores.inputs == source)
            takers = np.flatnonzero(is_gap[:, columns[0]])
            nearest = np.where(lacks[:, columns[0]], np.inf, distances[takers]).argmin(axis=1)
            rows[np.ix_(takers, columns)] = donors[np.ix_(nearest, columns)]
        return rows


def fit_features(
    sample: Floats, columns: list[PreparedColumn], *, is_one_unit: bool
) -> tuple[Features, list[PreparedColumn]]:
    """Scale and weigh the columns, each of which takes up its ``width`` in the coded ``sample``.

    Numbers of one unit keep their scale, and only noise among them is weighted down.
    """
    scores, origins = fit_scores(sample, columns, is_one_unit=is_one_unit)
    used, starts, widths = np.unique(origins, return_index=True, return_counts=True)
    roles, values = np.array([columns[place].role for place in used]), scores(sample)
    weights, is_noise = weigh(values, starts, roles, is_one_unit=is_one_unit)
    columns = list(columns)
    for number, place in enumerate(used):
        columns[place] = replace(
            columns[place],
            weight=float(weights[number]),
            width=int(widths[number]) if weights[number] else 0,
            is_logged=bool(scores.offsets[starts[number]]),
            is_noise=bool(is_noise[number]),
        )
    is_kept = np.repeat(weights > 0, widths)
    weights, values = np.repeat(weights, widths)[is_kept], values[:, is_kept]
    noise = np.flatnonzero(np.repeat(is_noise, widths)[is_kept])
    high, higher = np.quantile(_lengths(values[:, noise]), [0.9, 0.99])
    # If many rows share the farthest value, such as -999 for a gap, none of them is unusual.
    unusual = higher + max(higher - high, higher / 100) * np.array([1, 2])
    donors = values[evenly(np.arange(len(values)), N_DONORS)] * weights
    return Features(scores.select(is_kept), weights, noise, unusual, donors), columns


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.nansum(np.square(rows), axis=1))
