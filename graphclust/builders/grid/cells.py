"""The grid core: bins on each column, the cells that rows occupy, and which cells touch."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from graphclust.runtime import kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, frozen, offsets_of

OUTSIDE = -1
MOST_PROBED_COLUMNS = 4  # beyond this a tree finds touching corners faster than 3^d probes


class Grid(NamedTuple):
    """Bins on some columns: bin ``b`` of axis ``a`` is ``edges[a][b] <= x < edges[a][b + 1]``."""

    features: Ints
    edges: Sequence[Floats]

    @classmethod
    def between(cls, lows: Floats, highs: Floats, bins: int | Ints) -> Self:
        """Cut each column's range into equal bins. Constant columns are left out."""
        features = np.flatnonzero(highs > lows)
        counts = np.broadcast_to(bins, lows.shape)[features].tolist()
        require_memory(64.0 * sum(counts), f"A grid of {sum(counts):,} bins", "Lower bins")
        ends = np.nextafter(highs, np.inf)
        edges = [
            np.append(lows[f] + (highs[f] - lows[f]) * np.arange(count) / count, ends[f])
            for f, count in zip(features, counts, strict=True)
        ]
        return cls(features, edges)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(edges) - 1 for edges in self.edges)

    def locate(self, data: Floats, reach: float = np.inf) -> Ints:
        """Return each row's bin on each axis.

        A value up to ``reach`` mean bin widths beyond the grid takes the last bin on that side;
        one further out is `OUTSIDE`.
        """
        cells = np.empty((len(data), len(self.features)), dtype=np.int32)
        edges = np.concatenate([np.empty(0), *self.edges])
        starts = offsets_of(np.array(self.shape, dtype=np.int64) + 1)
        arguments = frozen(data), frozen(self.features, np.int64), edges, starts, float(reach)
        run_in_chunks(_locate, len(data), *arguments, cells, chunk=_rows_per_task(data))
        return cells

    def boxes(self, cells: Ints) -> Floats:
        """Return the bounds of cells, with shape (cells, axes, 2)."""
        boxes = np.empty((*cells.shape, 2))
        for axis, edges in enumerate(self.edges):
            boxes[:, axis, 0], boxes[:, axis, 1] = edges[cells[:, axis]], edges[cells[:, axis] + 1]
        return boxes


def dense_values(data: Matrix) -> Floats:
    """Return prepared data as an array, since a grid bins zeros like any other value."""
    if isinstance(data, np.ndarray):
        return data
    n_rows, n_columns = data.shape
    work = f"A dense copy of {n_rows:,} x {n_columns:,} sparse values"
    require_memory(8 * n_rows * n_columns, work, "Keep fewer columns, as with reduce_dimension")
    return frozen(data.toarray())


def column_ranges(data: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest value of each column."""
    parts = np.array(run_in_chunks(_extremes, len(data), frozen(data), chunk=_rows_per_task(data)))
    return parts[:, 0].min(axis=0), parts[:, 1].max(axis=0)


def occupied_cells(located: Ints) -> tuple[Ints, Ints]:
    """Return the distinct rows of ``located`` in lexical order, and the place of each row there."""
    keys: Ints = np.zeros(len(located), dtype=np.int64)
    n_keys = 1
    for bins in located.T:
        radix = int(bins.max(initial=0)) - OUTSIDE + 1
        if n_keys * radix >= 2**63:  # renumbering what is occupied keeps the key from overflowing
            keys, n_keys = _renumbered(keys, n_keys)
        keys *= radix
        keys += bins - OUTSIDE
        n_keys *= radix
    keys, n_keys = _renumbered(keys, n_keys)
    example = np.empty(n_keys, dtype=np.int64)
    example[keys] = np.arange(len(keys))
    return located[example], keys


def find_cells(cells: Ints, wanted: Ints) -> Ints:
    """Return the place in ``cells`` of each wanted cell, or -1. Both are in lexical order."""
    places = np.full(len(wanted), -1, dtype=np.int64)
    _merge_join(frozen(cells, np.int32), frozen(wanted, np.int32), places)
    return places


def touching_pairs(cells: Ints, *, corners: bool = False) -> tuple[Ints, Ints]:
    """Return each pair of cells that share a face, or any point. Cells are in lexical order."""
    n_cells, n_axes = cells.shape
    if n_cells < 2:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if corners and n_axes > MOST_PROBED_COLUMNS:
        return _pairs_within_one_step(cells)
    steps = np.eye(n_axes, dtype=np.int32)
    if corners:
        steps = np.array(list(product((-1, 0, 1), repeat=n_axes)), np.int32)[3**n_axes // 2 + 1 :]
    tails, heads = [], []
    for step in steps:
        places = find_cells(cells, cells + step)
        tails.append(np.flatnonzero(places >= 0))
        heads.append(places[tails[-1]])
    return np.concatenate(tails), np.concatenate(heads)


def _pairs_within_one_step(cells: Ints) -> tuple[Ints, Ints]:
    from scipy.spatial import KDTree

    tree = KDTree(cells)
    probes = cells[:: max(1, len(cells) // 200)]
    degree = tree.query_ball_point(probes, 1, p=np.inf, return_length=True).mean()
    work = f"Linking {len(cells):,} cells by their corners"
    require_memory(50 * degree * len(cells), work, 'Use adjacency="face", or raise min_count')
    pairs = tree.query_pairs(1, p=np.inf, output_type="ndarray")
    return pairs[:, 0], pairs[:, 1]


def _renumbered(keys: Ints, n_keys: int) -> tuple[Ints, int]:
    if n_keys > 8 * len(keys):
        distinct, keys = np.unique(keys, return_inverse=True)
        return keys, len(distinct)
    is_used = np.zeros(n_keys, dtype=bool)
    is_used[keys] = True
    return (np.cumsum(is_used) - 1)[keys], int(np.count_nonzero(is_used))


def _rows_per_task(data: Floats) -> int:
    return max(1, 2**20 // max(1, data.shape[1]))


@kernel
def _extremes(start: int, stop: int, data: Floats) -> Floats:
    extremes = np.empty((2, data.shape[1]))
    for column in range(data.shape[1]):
        extremes[0, column] = extremes[1, column] = data[start, column]
    for row in range(start, stop):
        for column in range(data.shape[1]):
            extremes[0, column] = min(extremes[0, column], data[row, column])
            extremes[1, column] = max(extremes[1, column], data[row, column])
    return extremes


@kernel
def _locate(
    start: int,
    stop: int,
    data: Floats,
    features: Ints,
    edges: Floats,
    starts: Ints,
    reach: float,
    cells: Ints,
) -> None:
    scales = np.empty(len(features))
    for axis in range(len(features)):
        first, last = starts[axis], starts[axis + 1] - 1
        scales[axis] = (last - first) / (edges[last] - edges[first])
    for row in range(start, stop):
        for axis in range(len(features)):
            first, n_bins = starts[axis], starts[axis + 1] - starts[axis] - 1
            value = data[row, features[axis]]
            position = (value - edges[first]) * scales[axis]
            # The guess is right for equal bins, up to rounding; the edges have the last word.
            found = int(min(position, n_bins - 1)) if position > 0 else 0
            while found > 0 and value < edges[first + found]:
                found -= 1
            while found < n_bins - 1 and value >= edges[first + found + 1]:
                found += 1
            is_far = position < -reach or position > n_bins + reach
            cells[row, axis] = OUTSIDE if is_far else found


@kernel
def _merge_join(cells: Ints, wanted: Ints, places: Ints) -> None:
    place = query = 0
    while place < len(cells) and query < len(wanted):
        axis = 0
        while axis < cells.shape[1] and cells[place, axis] == wanted[query, axis]:
            axis += 1
        if axis == cells.shape[1]:
            places[query] = place
            query += 1
        elif cells[place, axis] < wanted[query, axis]:
            place += 1
        else:
            query += 1
