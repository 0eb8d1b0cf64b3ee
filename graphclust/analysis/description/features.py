"""The columns, terms or items that set each cluster apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.analysis.description.columns import Columns
from graphclust.analysis.description.markers import RankTest
from graphclust.analysis.profiles import cluster_means, lowest_costs
from graphclust.model import Members
from graphclust.runtime import kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, frozen, group_by, offsets_of, owners_of

LEAST_SCORE, CLEAR_SCORE = 0.1, 0.5  # standard deviations
LEAST_Z = 3.5  # standard errors, which a difference below CLEAR_SCORE needs to be more than chance
COMMONEST_LEVELS = 32  # of a column of categories; its other levels name nothing
CHUNK_VALUES = 2**21
NO_LEVEL = -1
WORDINGS = {"date": ("early", "late"), "duration": ("short", "long"), None: ("low", "high")}


class Feature(NamedTuple):
    """One way in which a cluster differs from the other rows.

    Attributes
    ----------
    name, column
        The column's name, which for a category is ``column=value``, and its position.
    score : float
        ``mean - rest``; for a table, in standard deviations of the column. For counts it is the
        score of the rank test.
    mean, rest : float, Timestamp or Timedelta
        The mean in the cluster and in all other rows. For an item or a category it is a share.
    text : str
        The same in a word or two, such as "high proline".
    """

    name: Any
    column: int
    score: float
    mean: Any
    rest: Any
    text: str


@dataclass(frozen=True)
class Features:
    """The features of every cluster, held in arrays and put into words when asked for."""

    of: Columns
    offsets: Ints
    columns: Ints
    numbers: Floats  # the score, mean and rest of each
    levels: Ints | None = None  # the code of a category, and else NO_LEVEL
    is_tight: Array | None = None  # whether the column is one of its cluster's subspace

    def leading(self, label: int, count: int) -> tuple[Feature, ...]:
        return tuple(map(self._feature, self.places(label)[:count]))

    def places(self, label: int) -> range:
        return range(*self.offsets[label : label + 2])

    def _feature(self, place: int) -> Feature:
        of, column = self.of, int(self.columns[place])
        score, mean, rest = self.numbers[place].tolist()
        name, text = of.name(column), of.word(column)
        if self.levels is not None and self.levels[place] != NO_LEVEL:
            name = text = f"{text}={of.levels[column][self.levels[place]]}"
        elif self.is_tight is not None and self.is_tight[place]:
            text = f"{text} near {mean:.3g}"
        elif of.kind == "table":
            text = f"{WORDINGS[of.times.get(column)][score > 0]} {text}"
        position = column if of.positions is None else int(of.positions[column])
        mean, rest = of.in_units(column, mean), of.in_units(column, rest)
        return Feature(name, position, score, mean, rest, text)


def find_features(
    columns: Columns, members: Members, count: int, subspaces: Mapping[int, Ints]
) -> Features:
    """Find up to ``count`` features of each cluster, within its columns in ``subspaces``."""
    if columns.kind == "table":
        return _of_table(columns, members, count, subspaces)
    if columns.is_expression:
        return _by_rank_test(columns, members, count)
    return _by_excess(columns, members, count)


def _by_excess(columns: Columns, members: Members, count: int) -> Features:
    """Rank by the excess of the cluster's mean, since a rare term varies too little to scale by."""
    means = sparse.csr_array(cluster_means(columns.data, members)).sorted_indices()
    owners = owners_of(means.indptr)
    rests = _rests(columns, members.sizes[owners], means.indices, means.data)
    scores = means.data - rests
    offsets, best = _best(owners, np.where(scores > 0, scores, -np.inf), len(members), count)
    numbers = np.column_stack([scores[best], means.data[best], rests[best]])
    return Features(columns, offsets, means.indices[best], numbers)


def _by_rank_test(columns: Columns, members: Members, count: int) -> Features:
    test, tops, scores = RankTest(columns, members), [], []
    for label in range(len(members)):
        own = test.scores(label)
        higher = np.flatnonzero(own > 0)
        tops.append(higher[np.argsort(-own[higher], kind="stable")[:count]])
        scores.append(own[tops[-1]])
    offsets = offsets_of(np.array(list(map(len, tops)), dtype=np.int64))
    owners, best = owners_of(offsets), np.concatenate([offsets[:0], *tops])
    if not len(best):
        return Features(columns, offsets, best, np.empty((0, 3)))
    means = cluster_means(columns.data, members)[owners, best]
    rests = _rests(columns, members.sizes[owners], best, means)
    return Features(columns, offsets, best, np.column_stack([np.concatenate(scores), means, rests]))


def _rests(columns: Columns, sizes: Ints, places: Ints, means: Floats) -> Floats:
    """Turn means within clusters of these sizes into the means of the other rows."""
    data = columns.data
    if sparse.issparse(data):
        totals = np.bincount(data.indices, data.data, columns.n_columns)
    else:
        totals = data.sum(axis=0, dtype=np.float64)
    n_others = data.shape[0] - sizes
    return np.where(n_others > 0, (totals[places] - sizes * means) / np.maximum(n_others, 1), 0)


def _of_table(
    table: Columns, members: Members, count: int, subspaces: Mapping[int, Ints]
) -> Features:
    data, columns, levels = with_indicators(table)
    origin = np.nan_to_num(data[0].astype(np.float64))  # keeps the squares small
    inside, overall = _moments(data, origin, members)
    (means, widths), (_, spreads) = _mean_and_spread(inside), _mean_and_spread(overall)
    rests, _ = _mean_and_spread(overall - inside)
    spreads = np.where(spreads > 0, spreads, np.inf)
    scores = np.nan_to_num((means - rests) / spreads)
    merits = np.where(levels == NO_LEVEL, np.abs(scores), scores)
    errors = np.sqrt(1 / np.maximum(inside[:, 0], 1) + 1 / np.maximum((overall - inside)[:, 0], 1))
    merits[merits < np.clip(LEAST_Z * errors, LEAST_SCORE, CLEAR_SCORE)] = -np.inf
    for label, own in subspaces.items():
        merits[label] = np.where(np.isin(columns, own), -widths[label] / spreads, -np.inf)

    owners = np.repeat(np.arange(len(means)), len(columns))
    offsets, best = _best(owners, merits.ravel(), len(means), count)
    at = labels, places = np.divmod(best, len(columns))
    numbers = np.column_stack([scores[at], origin[places] + means[at], origin[places] + rests[at]])
    is_tight = np.isin(labels, list(subspaces))
    return Features(table, offsets, columns[places], numbers, levels[places], is_tight)


def _best(owners: Ints, merits: Floats, n_owners: int, count: int) -> tuple[Ints, Ints]:
    """Return the offsets and the positions of each owner's highest finite merits."""
    places = np.flatnonzero(np.isfinite(merits))
    # Sums differ in their last bits with the order of the rows, which must not decide a tie.
    offsets, best = lowest_costs(
        owners[places], -merits[places].astype(np.float32), n_owners, count
    )
    return offsets, places[best]


def with_indicators(table: Columns) -> tuple[Floats, Ints, Ints]:
    """Replace each column of categories by 0/1 columns. Return each one's origin and code."""
    if not table.levels:
        return table.data, np.arange(table.n_columns), np.full(table.n_columns, NO_LEVEL)
    parts: list[tuple[Floats, int, int]] = []
    for column, values in enumerate(table.data.T):
        if column not in table.levels:
            parts.append((values, column, NO_LEVEL))
            continue
        known = ~np.isnan(values)
        counts = np.bincount(values[known].astype(int), minlength=1)
        for code in np.argsort(-counts, kind="stable")[:COMMONEST_LEVELS]:
            parts.append((np.where(known, values == code, np.nan), column, code))
    values, columns, codes = zip(*parts, strict=True)
    return np.column_stack(values), np.array(columns), np.array(codes)


def _moments(data: Floats, origin: Floats, members: Members) -> tuple[Floats, Floats]:
    """Return the count, sum and sum of squares of each column, by cluster and over all rows."""
    n_rows, n_columns = data.shape
    require_memory(
        120 * len(members) * n_columns,
        f"Describing {len(members):,} clusters in {n_columns:,} columns",
        "Remove the small clusters with merge_small",
    )
    # One more set completes the whole: the noise, or all rows where clusters overlap.
    last = np.arange(n_rows) if members.overlaps else np.flatnonzero(members.to_labels() < 0)
    owners = np.append(members.owners, np.full(len(last), len(members)))
    order = group_by(owners, len(members) + 1)[1]
    owners, rows = owners[order], np.append(members.rows, last)[order]

    def measure(start: int, stop: int) -> tuple[int, Floats]:
        first = int(owners[start])
        part = np.zeros((owners[stop - 1] - first + 1, 3, n_columns))
        _add_moments(frozen(data), rows[start:stop], owners[start:stop] - first, origin, part)
        return first, part

    moments = np.zeros((len(members) + 1, 3, n_columns))
    for first, part in run_in_chunks(measure, len(rows), chunk=max(64, CHUNK_VALUES // n_columns)):
        moments[first : first + len(part)] += part
    return moments[:-1], moments[-1] if members.overlaps else moments.sum(axis=0)


@kernel
def _add_moments(data: Floats, rows: Ints, owners: Ints, origin: Floats, moments: Floats) -> None:
    for place in range(len(rows)):
        row, totals = data[rows[place]], moments[owners[place]]
        for column in range(len(origin)):
            gap = row[column] - origin[column]
            is_known = gap == gap
            gap = gap if is_known else 0.0
            totals[0, column] += is_known
            totals[1, column] += gap
            totals[2, column] += gap * gap


def _mean_and_spread(moments: Floats) -> tuple[Floats, Floats]:
    counts, sums, squares = np.moveaxis(moments, -2, 0)
    counts = np.where(counts > 0, counts, np.nan)
    means = sums / counts
    return means, np.sqrt(np.maximum(squares / counts - means * means, 0))
