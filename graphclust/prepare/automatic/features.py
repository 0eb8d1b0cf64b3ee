"""From columns of unlike kinds and units to coordinates that can be compared."""

from dataclasses import dataclass, replace

import numpy as np

from graphclust.model.preparation import PreparedColumn
from graphclust.prepare.automatic.distributions import (
    FEW_VALUES,
    MOST_COORDINATES,
    are_components,
    center_and_spread,
    log_offset,
    valley_depth,
)
from graphclust.prepare.automatic.relevance import binned, dependence, n_bins_for, total_correlation
from graphclust.prepare.steps import map_rows
from graphclust.runtime.arrays import Bools, Floats, Ints

FARTHEST = 3.0  # standard deviations, beyond which values are drawn in
MOST_LEVELS = 32  # of one category; rarer levels are all alike
MOST_WEIGHED = 256  # columns, since all pairs of them are compared
FEWEST_ROWS = 30  # below which a lack of evidence says nothing against a column
NOISE_SHARE = 0.1  # the variance of all noise columns together, against that of the others


@dataclass(frozen=True)
class Number:
    """A number as a standard score, of ``log(x + offset)`` if there is an offset."""

    column: int
    offset: float = 0.0
    center: float = 0.0
    spread: float = 1.0
    limit: float = np.inf

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.column, None].astype(np.float64)
        if self.offset:  # a new value below 0 continues on a straight line
            values /= self.offset
            values = np.log1p(np.maximum(values, 0)) + np.minimum(values, 0)
        scores = (values - self.center) / self.spread
        inner = np.clip(scores, -self.limit, self.limit)
        return inner + np.arcsinh(scores - inner)


@dataclass(frozen=True)
class Category:
    """A category as one indicator for each of its commonest levels, less the level's share."""

    column: int
    codes: Floats
    shares: Floats

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.column, None]
        return np.where(np.isnan(values), np.nan, (values == self.codes) - self.shares)


@dataclass(frozen=True)
class Vector:
    """Several columns that are centered and scaled as one."""

    column: int
    center: Floats
    spread: float

    def __call__(self, rows: Floats) -> Floats:
        return (rows[:, self.column : self.column + len(self.center)] - self.center) / self.spread


Feature = Number | Category | Vector


@dataclass(frozen=True)
class Features:
    """The step that puts weighted features side by side. A gap becomes the column's mean."""

    parts: tuple[Feature, ...]
    weights: Floats  # of each column of the result

    def __call__(self, data: Floats) -> Floats:
        return map_rows(self._encode, data, len(self.weights), np.float64)

    def _encode(self, rows: Floats) -> Floats:
        return np.nan_to_num(np.hstack([part(rows) for part in self.parts])) * self.weights


def fit_features(
    sample: Floats, columns: list[PreparedColumn], *, is_one_unit: bool
) -> tuple[Features, list[PreparedColumn]]:
    """Scale and weigh the columns, each of which takes up its ``width`` in the coded ``sample``.

    Numbers of one unit keep their scale, and only noise among them is weighted down.
    """
    starts = np.cumsum([0] + [column.width for column in columns])
    used = [place for place, column in enumerate(columns) if column.width]
    parts = [_fit(sample, int(starts[place]), columns[place], is_one_unit) for place in used]
    scores = [part(sample) for part in parts]
    weights, is_noise = _weigh(parts, scores, is_one_unit)
    columns, kept = list(columns), []
    for number, (place, part) in enumerate(zip(used, parts, strict=True)):
        if weights[number]:
            kept.append(part)
        columns[place] = replace(
            columns[place],
            weight=float(weights[number]),
            width=scores[number].shape[1] if weights[number] else 0,
            is_logged=isinstance(part, Number) and part.offset > 0,
            is_noise=bool(is_noise[number]),
        )
    widths = [columns[place].width for place in used]
    return Features(tuple(kept), np.repeat(weights, widths)), columns


def may_hide_noise(sample: Floats) -> bool:
    """Tell cheaply whether noise could hold more than its share among columns of one unit."""
    if not MOST_COORDINATES < sample.shape[1] <= MOST_WEIGHED or are_components(sample):
        return False
    variances, is_correlated = sample.var(axis=0), total_correlation(sample) > 0
    return bool(variances[~is_correlated].sum() > NOISE_SHARE * variances[is_correlated].sum())


def _fit(sample: Floats, start: int, column: PreparedColumn, is_one_unit: bool) -> Feature:
    values = sample[:, start : start + column.width]
    values = values[~np.isnan(values).any(axis=1)]
    if not len(values):
        return Number(start)
    if column.role in ("text", "vector"):
        return Vector(start, values.mean(axis=0), float(np.sqrt(values.var(axis=0).sum())) or 1)
    if column.role == "category":
        codes, counts = np.unique(values, return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        return Category(start, codes[commonest], counts[commonest] / len(values))
    if is_one_unit:
        return Number(start, center=float(values.mean()))
    offset = log_offset(np.sort(values[:, 0])) if column.role == "number" else 0.0
    return Number(start, offset, *center_and_spread(Number(0, offset)(values)), FARTHEST)


def _weigh(parts: list[Feature], scores: list[Floats], is_one_unit: bool) -> tuple[Floats, Bools]:
    """Return the weight of each feature, and whether it was taken for noise."""
    shares, n_rows = np.ones(len(parts)), len(scores[0])  # a share is a squared weight
    if not 1 < len(parts) <= MOST_WEIGHED or n_rows < FEWEST_ROWS:
        return shares, np.zeros(len(parts), dtype=bool)
    pairs = list(zip(parts, scores, strict=True))
    strengths = np.sqrt(dependence(np.column_stack([_coded(*pair) for pair in pairs])))
    strengths /= strengths.max() or 1
    # Discrete noise would cut every cluster into slices, however little it weighed.
    is_discrete = np.array([isinstance(part, Category) for part in parts])
    for place, (part, score) in enumerate(pairs):
        if isinstance(part, Number):
            known = score[~np.isnan(score)]
            strengths[place] += valley_depth(known)
            is_discrete[place] = not is_one_unit and 1 < len(np.unique(known)) <= FEW_VALUES
    is_vector = np.array([isinstance(part, Vector) for part in parts])
    is_noise = (strengths == 0) & ~is_vector
    if is_noise.all():
        is_noise = is_discrete & ~is_discrete.all()
        return 1.0 * ~is_noise, is_noise
    variances = np.ones(len(parts))
    if is_one_unit:
        variances = np.array([np.nan_to_num(score).var() for score in scores])
    else:
        shares = strengths / (strengths.max() or 1)
    # A vector's variance is spread over many columns, so it gets that of all the others together.
    shares[is_vector] = max(1, shares[~is_vector].sum())
    is_kept = is_noise & ~is_discrete & ~(is_vector | is_noise).all()
    allowed = NOISE_SHARE * (shares * variances)[~is_noise].sum() / (variances[is_kept].sum() or 1)
    shares[is_noise] = is_kept[is_noise] * min(allowed, shares[~is_noise].min())
    return np.sqrt(shares), is_noise & (shares < 1)


def _coded(part: Feature, scores: Floats) -> Ints:
    if isinstance(part, Number):
        return binned(scores[:, 0], n_bins_for(len(scores)))
    if isinstance(part, Category):
        is_level = scores > 0
        codes = np.where(is_level.any(axis=1), is_level.argmax(axis=1), scores.shape[1])
    else:  # the octants of the three leading principal components
        filled = np.nan_to_num(scores)
        axes = np.linalg.eigh(filled.T @ filled)[1][:, -3:]
        codes = (filled @ axes > 0) @ 2 ** np.arange(axes.shape[1])
    return np.where(np.isnan(scores[:, 0]), -1, codes)
