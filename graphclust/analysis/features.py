"""The columns, terms or items that set each cluster apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.analysis.profiles import cluster_means, lowest_costs
from graphclust.model import Clustering, Members, Source
from graphclust.prepare.mixed import MixedEncoder
from graphclust.runtime import kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, frozen, group_by, owners_of

LEAST_SCORE = 0.1  # standard deviations; a smaller difference sets nothing apart
COMMONEST_LEVELS = 32  # of a column of categories; its other levels name nothing
CHUNK_VALUES = 2**21


class Feature(NamedTuple):
    """One way in which a cluster differs from the other rows.

    Attributes
    ----------
    name, column
        The column's name, which for a category is ``column=value``, and its position.
    score : float
        ``mean - rest``; for dense data, in standard deviations of the column.
    mean, rest : float
        The mean in the cluster and in all other rows. For an item or a category it is a share.
    text : str
        The same in a word or two, such as "high proline".
    """

    name: Any
    column: int
    score: float
    mean: float
    rest: float
    text: str


@dataclass(frozen=True)
class Features(Sequence[tuple[Feature, ...]]):
    """The features of every cluster, held in arrays and put into words when asked for."""

    offsets: Ints
    columns: Ints
    numbers: Floats  # the score, mean and rest of each
    wordings: Array  # templates of the text, which may use the name and the mean
    levels: Array  # None but for a category
    names: Array | None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, label: Any) -> Any:
        label = range(len(self))[label]
        return tuple(map(self._feature, range(*self.offsets[label : label + 2])))

    def _feature(self, place: int) -> Feature:
        column, (score, mean, rest) = int(self.columns[place]), self.numbers[place].tolist()
        name = column if self.names is None else self.names[column : column + 1].tolist()[0]
        word = name if isinstance(name, str) else f"column {name}"
        if self.levels[place] is not None:
            name = word = f"{word}={self.levels[place]}"
        text = self.wordings[place].format(name=word, mean=mean)
        return Feature(name, column, score, mean, rest, text)


def find_features(source: Source, result: Clustering, names: Array | None, count: int) -> Features:
    """Find up to ``count`` features of each cluster."""
    if source.is_sparse:
        return _of_sparse(source, result.members, names, count)
    return _of_dense(source, result, names, count)


def _of_sparse(source: Source, members: Members, names: Array | None, count: int) -> Features:
    """Rank by the excess of the cluster's mean, since a rare term varies too little to scale by."""
    means = sparse.csr_array(cluster_means(source.data, members)).sorted_indices()
    owners = owners_of(means.indptr)
    sizes = members.sizes[owners]
    totals = np.bincount(source.data.indices, source.data.data, source.n_columns)
    rests = (totals[means.indices] - sizes * means.data) / np.maximum(source.n_rows - sizes, 1)
    rests[sizes == source.n_rows] = 0
    scores = means.data - rests
    offsets, best = _best(owners, np.where(scores > 0, scores, -np.inf), len(members), count)
    numbers = np.column_stack([scores[best], means.data[best], rests[best]])
    wordings, levels = np.full(len(best), "{name}"), np.full(len(best), None)
    return Features(offsets, means.indices[best], numbers, wordings, levels, names)


def _of_dense(source: Source, result: Clustering, names: Array | None, count: int) -> Features:
    data, columns, levels = _with_indicators(source)
    origin = np.nan_to_num(data[source.order[0]].astype(np.float64))  # keeps the squares small
    inside, overall = _moments(data, origin, result.members)
    (means, widths), (_, spreads) = _mean_and_spread(inside), _mean_and_spread(overall)
    rests, _ = _mean_and_spread(overall - inside)
    spreads = np.where(spreads > 0, spreads, np.inf)
    scores = np.nan_to_num((means - rests) / spreads)
    is_level = np.not_equal(levels, None)  # type: ignore[call-overload]
    merits = np.where(is_level, scores, np.abs(scores))
    merits[merits < LEAST_SCORE] = -np.inf
    has_subspace = np.zeros(len(means), dtype=bool)
    for label, model in enumerate(result.models if source is result.graph.source else ()):
        if "features" in model and result.sizes[label]:
            has_subspace[label] = True
            is_own = np.isin(columns, model["features"])
            merits[label] = np.where(is_own, -widths[label] / spreads, -np.inf)

    owners = np.repeat(np.arange(len(means)), len(columns))
    offsets, best = _best(owners, merits.ravel(), len(means), count)
    at = labels, places = np.divmod(best, len(columns))
    wordings = np.select(
        [is_level[places], has_subspace[labels], scores[at] > 0],
        ["{name}", "{name} near {mean:.3g}", "high {name}"],
        "low {name}",
    )
    numbers = np.column_stack([scores[at], origin[places] + means[at], origin[places] + rests[at]])
    return Features(offsets, columns[places], numbers, wordings, levels[places], names)


def _best(owners: Ints, merits: Floats, n_owners: int, count: int) -> tuple[Ints, Ints]:
    """Return the offsets and the positions of each owner's highest finite merits."""
    places = np.flatnonzero(np.isfinite(merits))
    # Sums differ in their last bits with the order of the rows, which must not decide a tie.
    offsets, best = lowest_costs(
        owners[places], -merits[places].astype(np.float32), n_owners, count
    )
    return offsets, places[best]


def _with_indicators(source: Source) -> tuple[Floats, Ints, Array]:
    """Replace each column of categories by 0/1 columns. Return each one's origin and level."""
    encoder, data = source.transform, source.data
    if not isinstance(encoder, MixedEncoder) or not encoder.is_nominal.any():
        return data, np.arange(source.n_columns), np.full(source.n_columns, None)
    parts: list[tuple[Floats, int, Any]] = []
    for column, values in enumerate(data.T):
        if not encoder.is_nominal[column]:
            parts.append((values, column, None))
            continue
        known, counts = ~np.isnan(values), np.bincount(values[~np.isnan(values)].astype(int))
        levels = list(encoder._levels[column] or ())
        for code in np.argsort(-counts, kind="stable")[:COMMONEST_LEVELS]:
            parts.append((np.where(known, values == code, np.nan), column, levels[code]))
    values, columns, levels = (list(part) for part in zip(*parts, strict=True))
    return np.column_stack(values), np.array(columns), np.fromiter(levels, object)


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
