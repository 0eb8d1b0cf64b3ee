"""Dense units, mined as frequent sets: a row holds one item per column, its bin there.

A unit is a line of rising items, padded with `NO_ITEM`. One item is left unused after each
column's bins, so two units are one step apart exactly when their lines are.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.builders.grid.cells import Grid, find_cells, occupied_cells
from graphclust.itemsets.engine import FoundSets, ItemsetBudgetError, mine
from graphclust.model import Members
from graphclust.runtime import kernel, require_memory, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, group_by, offsets_of, owners_of

NO_ITEM = -1
EVEN_COLUMN_BINS = 5


class Units(NamedTuple):
    """Units in lexical order, with the number of rows in each."""

    items: Ints
    counts: Ints

    @property
    def sizes(self) -> Ints:
        return np.count_nonzero(self.items != NO_ITEM, axis=1)

    def select(self, keep: Bools) -> "Units":
        return Units(self.items[keep], self.counts[keep])


class BinnedRows:
    """The rows as items, and what each item stands for: its ``axes``, ``bins`` and ``bounds``."""

    def __init__(self, grid: Grid, data: Floats) -> None:
        self.grid, self.located = grid, grid.locate(data)
        self._starts = offsets_of(np.array(grid.shape, dtype=np.int64) + 1)
        self._row_items = self.located + self._starts[:-1].astype(np.int32)
        self.axes = owners_of(self._starts)
        self.bins = np.arange(len(self.axes)) - self._starts[self.axes]
        edges = np.concatenate([np.empty(0), *grid.edges, [np.nan]])
        self.bounds = np.column_stack([edges[:-1], edges[1:]])
        self.counts = np.bincount(self._row_items.ravel(), minlength=len(self.axes))

    @property
    def widths(self) -> Floats:
        """Each item's share of its column's range."""
        shares = [np.append(np.diff(edges) / np.ptp(edges), 1) for edges in self.grid.edges]
        return np.concatenate([np.empty(0), *shares]).round(9)

    def dense_units(
        self, min_counts: Ints, kind: Literal["all", "maximal"], budget: int, advice: str
    ) -> Units:
        """Return the units that reach the least count of each of their items."""
        is_dense = self.counts >= min_counts
        parts = []
        # Each unit is found once, at the threshold of its most demanding item.
        for level in np.unique(min_counts[is_dense]):
            matrix = self._matrix(is_dense & (min_counts <= level))
            found = mine(matrix, level, kind=kind, budget=budget, advice=advice)
            demands = np.maximum.reduceat(min_counts[found.items], found.offsets[:-1])
            parts.append(found.select(np.flatnonzero(demands == level)))
            if sum(len(part.counts) for part in parts) > budget:
                raise ItemsetBudgetError(f"More than {budget:,} units are dense. {advice}.")
        units = _as_units(parts)
        return units.select(_is_maximal(units)) if kind == "maximal" and len(parts) > 1 else units

    def members(self, units: Units, advice: str) -> Members:
        """Return the rows of each unit."""
        offsets, (n_rows, n_axes) = offsets_of(units.counts), self.located.shape
        require_memory(48 * offsets[-1], f"Listing the rows of {len(units.counts):,} units", advice)
        item_offsets, entries = group_by(self._row_items.ravel(), len(self.axes))
        rows = np.empty(offsets[-1], dtype=np.int32)
        holders = item_offsets, (entries // max(1, n_axes)).astype(np.int32)
        columns = np.ascontiguousarray(self._row_items.T)
        arguments = units.items, *holders, self.axes, columns, offsets, rows
        run_in_chunks(_list_rows, len(units.counts), *arguments, chunk=1 + 2**24 // n_rows)
        return Members(owners_of(offsets), rows, len(units.counts), n_rows)

    def pruned(self, units: Units) -> Units:
        """Drop, level by level, the subspaces that cover few rows, and all units above them."""
        keep, sizes = np.ones(len(units.counts), dtype=bool), units.sizes
        for size in range(2, units.items.shape[1] + 1):
            level = np.flatnonzero(sizes == size)
            for parents in _projections(units, level, size):
                keep[level] &= np.append(keep, True)[parents]
            level = level[keep[level]]
            if len(level):
                subspace = occupied_cells(self.axes[units.items[level, :size]])[1]
                coverage = np.bincount(subspace, units.counts[level])
                keep[level] = shortest_code_head(coverage)[subspace]
        return units.select(keep)

    def _matrix(self, usable: Bools) -> sparse.csr_array:
        """Return which of the usable items each row holds."""
        is_held = usable[self._row_items]
        items, offsets = self._row_items[is_held], offsets_of(np.count_nonzero(is_held, axis=1))
        shape = len(is_held), len(usable)
        return sparse.csr_array((np.ones(len(items), dtype=bool), items, offsets), shape)


def adaptive_grid(data: Floats, lows: Floats, highs: Floats, beta: float) -> Grid:
    """Merge the windows of each column's histogram into bins of nearly even height, as MAFIA."""
    n_windows = int(np.clip(len(data) // 50, 10, 100))
    fine = Grid.between(lows, highs, n_windows)
    even = Grid.between(lows, highs, EVEN_COLUMN_BINS)
    edges = []
    for axis, windows in enumerate(fine.locate(data).T):
        counts = np.bincount(windows, minlength=n_windows).tolist()
        starts, total = [0], counts[0]
        for window, count in enumerate(counts[1:], start=1):
            mean = total / (window - starts[-1])
            larger = max(mean, count)
            if abs(mean - count) > max(beta * larger, 3 * larger**0.5):
                starts.append(window)
                total = 0
            total += count
        edges.append(fine.edges[axis][[*starts, -1]] if len(starts) > 1 else even.edges[axis])
    return Grid(fine.features, edges)


def shortest_code_head(coverage: Floats | Ints) -> Bools:
    """Mark the subspaces that minimum description length keeps: a head of those covering most."""

    # Equal coverages stay together, or the order of the columns would matter.
    values, repeats = np.unique(coverage, return_counts=True)

    def code_length(group: slice) -> float:
        if not len(values[group]):
            return 0.0
        mean = np.ceil(np.average(values[group], weights=repeats[group]))
        deviations = np.maximum(np.abs(values[group] - mean), 1)
        return float(np.log2(mean) + repeats[group] @ np.log2(deviations))

    lengths = [code_length(np.s_[:cut]) + code_length(np.s_[cut:]) for cut in range(len(values))]
    return coverage >= values[np.argmin(lengths)]


def without_projections(units: Units) -> Units:
    """Keep the maximal units among all dense ones."""
    keep, sizes = np.ones(len(units.counts) + 1, dtype=bool), units.sizes
    for size in range(2, units.items.shape[1] + 1):
        for parents in _projections(units, np.flatnonzero(sizes == size), size):
            keep[parents] = False
    return units.select(keep[:-1])


def _projections(units: Units, level: Ints, size: int) -> list[Ints]:
    """For each way to leave one item out of the units of a level, find the unit that remains."""
    found = []
    for position in range(size):
        shorter = np.delete(units.items[level], position, axis=1)
        wanted, place = occupied_cells(np.pad(shorter, ((0, 0), (0, 1)), constant_values=NO_ITEM))
        found.append(find_cells(units.items, wanted)[place])
    return found


def _as_units(parts: list[FoundSets]) -> Units:
    """Gather mined sets, which must all differ, as padded lines."""
    sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)])
    items = np.full((len(sizes), sizes.max(initial=1)), NO_ITEM, dtype=np.int32)
    counts = np.empty(len(sizes), dtype=np.int64)
    if len(sizes):
        is_item = np.arange(items.shape[1]) < sizes[:, None]
        items[is_item] = np.concatenate([part.items for part in parts])
        items, places = occupied_cells(items)
        counts[places] = np.concatenate([part.counts for part in parts])
    return Units(items, counts)


def _is_maximal(units: Units) -> Bools:
    owners, positions = np.nonzero(units.items != NO_ITEM)
    holds = sparse.csr_array((np.ones(len(owners)), (owners, units.items[owners, positions])))
    held_by, sizes = holds.T.tocsr(), units.sizes

    def count_supersets(start: int, stop: int) -> Ints:
        shared = (holds[start:stop] @ held_by).tocoo()
        return np.bincount(shared.row[shared.data == sizes[start + shared.row]])

    chunk = 1 + 2**22 // len(sizes)
    return np.concatenate(run_in_chunks(count_supersets, len(sizes), chunk=chunk)) == 1


@kernel
def _list_rows(
    start: int,
    stop: int,
    units: Ints,
    item_offsets: Ints,
    item_rows: Ints,
    axes: Ints,
    columns: Ints,
    offsets: Ints,
    rows: Ints,
) -> None:
    left = np.empty(columns.shape[1], dtype=np.int32)
    for unit in range(start, stop):
        first = units[unit, 0]
        n_left = item_offsets[first + 1] - item_offsets[first]
        for place in range(n_left):
            left[place] = item_rows[item_offsets[first] + place]
        for item in units[unit, 1:]:
            if item == NO_ITEM:
                break
            n_before, n_left = n_left, 0
            for place in range(n_before):
                left[n_left] = left[place]
                n_left += columns[axes[item], left[place]] == item
        for place in range(n_left):
            rows[offsets[unit] + place] = left[place]
