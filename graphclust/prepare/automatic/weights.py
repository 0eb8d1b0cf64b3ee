"""A weight for each column, by the structure that it shows."""

import numpy as np

from graphclust.algorithms.principal_axes import principal_axes
from graphclust.prepare.automatic.distributions import (
    FEW_VALUES,
    MOST_COORDINATES,
    are_components,
    has_far_group,
    has_pile,
    n_values,
    spread_within_modes,
    valley_depth,
)
from graphclust.prepare.automatic.relevance import (
    FALSE_ALARMS,
    Dependence,
    binned,
    dependence,
    total_correlation,
)
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, evenly

MOST_PAIRED = 256  # columns, up to which each pair is tested
FEWEST_ROWS = 30  # below which a lack of evidence says nothing against a column
NARROWEST_MODE = 0.25  # standard deviations, so that far groups do not squeeze near ones together
SURE_ROWS = 250
SCREENED_ROWS = 256
HARMLESS_NOISE = 0.1  # as a share of the variance of the other columns
# With more rows the tests miss less, so noise keeps (DOUBT / rows)² times the others' variance.
DOUBT = 100
MUTED = 1e-6  # a factor for noise that must not show but in rows that stand far out in it
# A discrete column cuts each group that it does not follow into slices, however little it weighs.
# So it needs this share of the strongest number's dependence,
FAINT = 0.1
FOLLOWING = 0.75  # and this share where the numbers alone show groups with empty valleys between


def may_hide_noise(sample: Floats) -> bool:
    """Tell cheaply whether columns of one unit could have much noise among them."""
    if sample.shape[1] <= MOST_COORDINATES or len(sample) < FEWEST_ROWS or are_components(sample):
        return False
    sample = sample[evenly(np.arange(len(sample)), SCREENED_ROWS)]
    variances, is_noise = sample.var(axis=0), total_correlation(sample).p_values > FALSE_ALARMS
    return bool(variances[is_noise].sum() > HARMLESS_NOISE * variances[~is_noise].sum())


def weigh(scores: Floats, starts: Ints, roles: Array, *, is_one_unit: bool) -> tuple[Floats, Bools]:
    """Return each column's weight, and whether it was lowered because the column is noise.

    The scores of a column begin at its entry of ``starts``. Columns of one unit keep weight 1
    unless they are noise.
    """
    n_rows, shares = len(scores), np.ones(len(starts))  # a share is a squared weight
    is_vector = np.isin(roles, ("text", "vector"))
    if len(starts) == 1 or n_rows < FEWEST_ROWS:
        return shares, np.zeros(len(starts), dtype=bool)
    ordered = np.sort(scores[:, starts], axis=0)
    is_discrete = (roles == "category") | ((n_values(ordered) <= FEW_VALUES) & ~is_vector)
    strengths = _strengths(scores, starts, roles, is_discrete)
    is_noise = (strengths == 0) & ~is_vector
    if is_noise.all():  # numbers may hold what the tests miss, but chance categories cannot
        is_noise = is_discrete & (not is_discrete.all() and not is_one_unit)
        return 1.0 * ~is_noise, is_noise

    variances = np.nan_to_num(scores[:, starts]).var(axis=0) if is_one_unit else shares.copy()
    if not is_one_unit:
        shares = strengths / (strengths.max() or 1)
    # A vector's variance is spread over many columns, so it gets that of all the others together.
    shares[is_vector] = max(1, shares[~is_vector].sum())
    is_kept = is_noise & ~is_discrete & ~(is_vector | is_noise).all()
    allowed = (DOUBT / n_rows) ** 2 * (shares * variances)[~is_noise].sum()
    if n_rows >= SURE_ROWS and 1 < np.count_nonzero(~is_noise) <= MOST_COORDINATES:
        allowed *= MUTED  # these may form a shape, to which even faint noise would add dimensions
    share = min(allowed / (variances[is_kept].sum() or 1), shares[~is_noise].min())
    shares[is_noise] = share * is_kept[is_noise]
    if not is_one_unit:  # like a category, a pile of zeros would cut a slice from each group
        shares[is_noise & has_pile(ordered)] *= MUTED
    weights = np.sqrt(shares)
    if not is_one_unit and len(starts) <= MOST_PAIRED:
        for j in np.flatnonzero(~(is_noise | is_discrete | is_vector)):
            weights[j] *= max(1, NARROWEST_MODE / spread_within_modes(scores[:, starts[j]]))
    return weights, is_noise & (shares < 1)


def _strengths(scores: Floats, starts: Ints, roles: Array, is_discrete: Bools) -> Floats:
    """Add how much each column depends on the others to how deep a valley it has, or give 0."""
    found, numbers = _dependence(scores, starts, roles), scores[:, starts]
    is_certain = found.p_values < FALSE_ALARMS
    is_continuous = np.isin(roles, ("number", "date")) & ~is_discrete
    depths, has_group = np.zeros(len(starts)), np.zeros(len(starts), dtype=bool)
    for j in np.flatnonzero(is_continuous & (~is_certain | (len(starts) <= MOST_PAIRED))):
        depths[j], has_group[j] = valley_depth(numbers[:, j]), has_far_group(numbers[:, j])
    # Weak evidence is enough for a number, but only beside a column with certain structure.
    has_structure = depths.any() or found.p_values.min() * len(starts) < 5 * FALSE_ALARMS
    strengths = found.strengths * (has_structure & (is_certain | ~is_discrete))
    # Many weak columns are kept if together they hold more than a faint share of all dependence.
    if found.pooled[strengths == 0].sum() > FAINT * found.pooled.sum():
        strengths = found.pooled
    if is_discrete.any() and is_continuous.any():
        clarity = _joint_depth(numbers[:, is_continuous & (strengths + depths > 0)])
        strongest = max(float(found.unnested[is_continuous].max()), FOLLOWING * clarity)
        is_slicing = found.unnested < FOLLOWING * clarity * strongest
        is_faint = strengths < FAINT * strengths[is_continuous].max()
        strengths[is_discrete & (is_slicing | is_faint)] = 0
    return np.sqrt(strengths / (strengths.max() or 1)) + np.maximum(depths, has_group)


def _joint_depth(numbers: Floats) -> float:
    """Return the depth of the deepest valley along the three leading principal axes."""
    if not numbers.size:
        return 0.0
    filled = np.nan_to_num(numbers)
    return max(map(valley_depth, (filled @ principal_axes(filled, 3)[0]).T))


def _dependence(scores: Floats, starts: Ints, roles: Array) -> Dependence:
    if len(starts) > MOST_PAIRED:
        return total_correlation(np.nan_to_num(scores[:, starts]))
    return dependence(np.column_stack(list(map(_coded, np.hsplit(scores, starts[1:]), roles))))


def _coded(scores: Floats, role: str) -> Ints:
    if role in ("number", "date"):
        return binned(scores[:, 0])
    if role == "category":
        is_level = scores > 0
        # Taken as one level, the rarest cities would hide that each city lies in one state.
        codes = np.where(is_level.any(axis=1), is_level.argmax(axis=1), -1)
    else:  # the octants of the three leading principal components
        filled = np.nan_to_num(scores)
        axes = principal_axes(filled, 3)[0]
        codes = (filled @ axes > 0) @ 2 ** np.arange(axes.shape[1])
    return np.where(np.isnan(scores[:, 0]), -1, codes)
