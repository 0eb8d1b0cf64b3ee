"""From columns of unlike kinds and units to coordinates that can be compared."""

from dataclasses import dataclass, replace

import numpy as np

from graphclust.model.preparation import PreparedColumn
from graphclust.prepare.automatic.distributions import (
    FEW_VALUES,
    center_and_spread,
    log_offset,
    valley_depth,
)
from graphclust.prepare.automatic.relevance import binned, dependence, n_bins_for
from graphclust.prepare.steps import map_rows
from graphclust.runtime.arrays import Floats, Ints

FARTHEST = 3.0  # standard deviations, beyond which values are drawn in
MOST_LEVELS = 32
MOST_WEIGHED = 256
NOISE_SHARE = 0.1
POWER = 0.5
VALLEY = 1.0
CAT = 1.0
SHRINKAGE = 0.1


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
    spread: float

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.column, None]
        return (
            np.where(np.isnan(values), np.nan, (values == self.codes) - self.shares) / self.spread
        )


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
    """The step that puts weighted features side by side. A gap is filled by regression."""

    parts: tuple[Feature, ...]
    weights: Floats  # of each column of the result
    slopes: Floats | None  # row j predicts column j from the others; without them a gap is the mean

    def __call__(self, data: Floats) -> Floats:
        return map_rows(self._encode, data, len(self.weights), np.float64)

    def _encode(self, rows: Floats) -> Floats:
        scores = np.hstack([part(rows) for part in self.parts])
        is_gap = np.isnan(scores)
        scores[is_gap] = 0
        if self.slopes is not None:  # Gauss-Seidel sweeps, for rows with several gaps
            for column in np.tile(np.flatnonzero(is_gap.any(axis=0)), 3):
                lacking = np.flatnonzero(is_gap[:, column])
                scores[lacking, column] = (scores[lacking] * self.slopes[column]).sum(axis=1)
        return scores * self.weights


def fit_features(
    sample: Floats, columns: list[PreparedColumn]
) -> tuple[Features, list[PreparedColumn]]:
    """Scale and weigh the columns. Each takes up its ``width`` in the coded ``sample``."""
    starts = np.cumsum([0] + [column.width for column in columns])
    used = [place for place, column in enumerate(columns) if column.width]
    parts = [_fit(sample, int(starts[place]), columns[place]) for place in used]
    scores = [part(sample) for part in parts]
    weights, is_noise = _weigh(sample, parts, scores)
    columns = list(columns)
    for place, part, score, weight, noise in zip(
        used, parts, scores, weights, is_noise, strict=True
    ):
        columns[place] = replace(
            columns[place],
            weight=float(weight),
            width=score.shape[1] if weight else 0,
            is_logged=isinstance(part, Number) and part.offset > 0,
            is_noise=bool(noise),
        )
    kept = tuple(part for part, weight in zip(parts, weights, strict=True) if weight)
    slopes = _slopes(np.hstack([s for s, weight in zip(scores, weights, strict=True) if weight]))
    widths = [columns[place].width for place in used]
    return Features(kept, np.repeat(weights, widths), slopes), columns


def _slopes(scores: Floats) -> Floats | None:
    """Return the ridge regression of each centered column on the others."""
    if scores.shape[1] > MOST_WEIGHED:
        return None
    filled = np.nan_to_num(scores)
    scatter = filled.T @ filled
    ridge = SHRINKAGE * (scatter.diagonal().mean() or 1)
    precision = np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
    return np.eye(len(scatter)) - precision / precision.diagonal()[:, None]


def _fit(sample: Floats, start: int, column: PreparedColumn) -> Feature:
    values = sample[:, start : start + column.width]
    values = values[~np.isnan(values).any(axis=1)]
    if not len(values):
        return Number(start)
    if column.role in ("text", "vector"):
        return Vector(start, values.mean(axis=0), float(np.sqrt(values.var(axis=0).sum())) or 1)
    if column.role == "category":
        codes, counts = np.unique(values, return_counts=True)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        shares = counts[commonest] / len(values)
        return Category(start, codes[commonest], shares, CAT)
    offset = log_offset(np.sort(values[:, 0])) if column.role == "number" else 0.0
    values = Number(0, offset)(values)
    return Number(start, offset, *center_and_spread(values), FARTHEST)


def _weigh(sample: Floats, parts: list[Feature], scores: list[Floats]) -> tuple[Floats, Floats]:
    if not 1 < len(parts) <= MOST_WEIGHED:
        return np.ones(len(parts)), np.zeros(len(parts), dtype=bool)
    codes = np.column_stack([_coded(*pair) for pair in zip(parts, scores, strict=True)])
    strength = dependence(codes)
    strength = (strength / (strength.max() or 1)) ** POWER
    is_smooth = np.zeros(len(parts), dtype=bool)
    for place, (part, score) in enumerate(zip(parts, scores, strict=True)):
        if isinstance(part, Number):
            known = score[~np.isnan(score)]
            strength[place] += VALLEY * valley_depth(known)
            is_smooth[place] = len(np.unique(known)) > FEW_VALUES
        elif isinstance(part, Vector):
            strength[place] = 1
    is_noise = strength == 0
    if is_noise.all():
        is_noise = ~is_smooth & is_smooth.any()
        return 1.0 * ~is_noise, is_noise
    variances = strength / strength.max()
    allowed = NOISE_SHARE * variances.sum() / max(1, (is_noise & is_smooth).sum())
    variances[is_noise & is_smooth] = min(allowed, variances[~is_noise].min())
    return np.sqrt(variances), is_noise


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
