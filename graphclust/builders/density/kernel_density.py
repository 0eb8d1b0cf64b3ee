"""A Gaussian kernel density, and the climb to its maxima.

Where each kernel reaches thousands of rows, rows are pooled first: into cells a quarter of σ wide
or, with many columns, onto a sample.
"""

from functools import cached_property

import numpy as np

from graphclust.algorithms.union_find import roots_of
from graphclust.model import Source
from graphclust.model.fingerprint import fingerprint_rows
from graphclust.neighbors.indexes.kd_tree.tree import DEEPEST, Tree, box_gap, build_tree, point_gap
from graphclust.neighbors.indexes.registry import MOST_TREE_COLUMNS
from graphclust.neighbors.subset import nearest_among
from graphclust.runtime import kernel, progress_bar, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints

REACH = 4.0  # of a kernel, in σ
CELL_WIDTH = 0.25  # in σ
MEETING_GAP = 1 / 6  # in σ: climbers this close go on as one
LEAST_GAIN = 1e-6
MOST_STEPS = 300
SAMPLE_ROWS = 4096
PROBE_ROWS = 32
MOST_PAIRS = 1e7  # of a kernel and a row in its reach, unless there are few per row
FEW_PER_ROW = 500


class Landscape:
    """The density of a source's rows. Points are given in units of σ, from `origin`.

    Attributes
    ----------
    pooling : {"none", "cells", "sample"}
    hubs : ndarray of int
        The distinct rows that stand for the kernels, in rising order.
    centers : ndarray
        The kernels' centers.
    """

    hubs: Ints

    def __init__(self, source: Source, sigma: float) -> None:
        self.source, self.sigma = source, sigma
        self.origin = source.data[source.distinct[0]].astype(np.float64)
        masses = np.bincount(source.groups).astype(np.float64)
        self.pooling, self.hubs = "none", np.arange(len(masses))
        if source.n_columns <= MOST_TREE_COLUMNS and self._fit_tree(masses):
            return
        self.tree: Tree | None = None
        self.pooling = "sample" if len(masses) > SAMPLE_ROWS else "none"
        self.hubs = np.arange(min(len(masses), SAMPLE_ROWS))
        self.centers = self.points_of(self.hubs)
        self.masses: Floats = masses[self.hubs] * (masses.sum() / masses[self.hubs].sum())

    @cached_property
    def homes(self) -> Ints:
        """The kernel that stands for each distinct row."""
        distinct, n_hubs = self.source.distinct, len(self.hubs)
        if self.pooling == "none":
            return self.hubs
        nearest = nearest_among(self.source, distinct[n_hubs:], distinct[:n_hubs], 1).ids[:, 0]
        return np.append(self.hubs, self.source.groups[nearest])

    def points_of(self, groups: Ints) -> Floats:
        return (self.source.data[self.source.distinct[groups]] - self.origin) / self.sigma

    def survey(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the density at each point, and the mean of the centers weighted by kernel."""
        density, sums = np.zeros(len(points)), np.zeros(points.shape)
        if self.tree is None:
            run_in_chunks(self._sum_all, len(points), points, density, sums, chunk=64)
        else:
            found = np.ascontiguousarray(points), density, sums
            run_in_chunks(_sum_near, len(points), self.tree, self.masses, *found, chunk=1024)
        is_reached = density[:, None] > 0
        return density, np.divide(sums, density[:, None], out=points.copy(), where=is_reached)

    def climb(self, starts: Floats) -> tuple[Floats, Floats]:
        """Move each point to its weighted mean until that gains nothing; return where, how high."""
        points, density = starts.copy(), np.zeros(len(starts))
        leaders = np.arange(len(starts))
        # In the order of a tree, one climber after another reads the same kernels.
        active = leaders.copy() if self.tree is None else build_tree(starts.copy()).ids
        width = MEETING_GAP / np.sqrt(starts.shape[1])
        with progress_bar("Climbing", None) as advance:
            for _ in range(MOST_STEPS):
                heights, points[active] = self.survey(points[active])
                is_rising = heights > density[active] * (1 + LEAST_GAIN)
                density[active], active = heights, active[is_rising]
                if len(active) == 0:
                    break
                firsts, cells = _cells_of(points[active], width)
                leaders[active], active = active[firsts][cells], active[firsts]
                advance()
        ends = roots_of(leaders)
        return points[ends], density[ends]

    def _fit_tree(self, masses: Floats) -> bool:
        """Put the kernels in a tree, pooled in cells if need be. Tell whether that is enough."""
        centers = self.points_of(self.hubs)
        if _is_crowded(centers):
            self.hubs, cells = _cells_of(centers, CELL_WIDTH)
            sums = [np.bincount(cells, masses * column) for column in centers.T]
            masses = np.bincount(cells, masses).astype(np.float64)
            centers = np.column_stack(sums) / masses[:, None]
            if _is_crowded(centers, slack=4):
                return False
            self.pooling, self.homes = "cells", cells
        self.centers, self.tree = centers, build_tree(centers.copy())
        self.masses = masses[self.tree.ids]
        return True

    def _sum_all(
        self, start: int, stop: int, points: Floats, density: Floats, sums: Floats
    ) -> None:
        block = points[start:stop]
        extended = np.column_stack([block, np.ones(len(block)), (block * block).sum(axis=1)])
        kernels = (extended @ self._exponent_terms).astype(np.float32)  # exp is far quicker so
        np.exp(kernels.clip(-50, 0, out=kernels), out=kernels)
        totals = kernels.astype(np.float64) @ self._moments
        density[start:stop], sums[start:stop] = totals[:, 0], totals[:, 1:]

    @cached_property
    def _exponent_terms(self) -> Floats:
        """What turns a point, 1 and its squared norm into the exponent of each kernel."""
        squares = (self.centers * self.centers).sum(axis=1)
        return np.vstack([self.centers.T, -squares / 2, np.full(len(squares), -0.5)])

    @cached_property
    def _moments(self) -> Floats:
        return np.column_stack([self.masses, self.masses[:, None] * self.centers])


def _is_crowded(centers: Floats, slack: float = 1) -> bool:
    gaps = (((centers - probe) ** 2).sum(axis=1) for probe in centers[:PROBE_ROWS])
    in_reach = np.mean([np.count_nonzero(gap <= REACH**2) for gap in gaps])
    return bool(in_reach > slack * max(FEW_PER_ROW, MOST_PAIRS / len(centers)))


def _cells_of(points: Floats, width: float) -> tuple[Ints, Ints]:
    """Return the first point of each occupied cell, in rising order, and each point's cell."""
    keys = fingerprint_rows(np.floor(points / width))
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[cells]


@kernel
def _sum_near(
    start: int,
    stop: int,
    tree: Tree,
    masses: Floats,
    queries: Floats,
    density: Floats,
    sums: Floats,
) -> None:
    points, _, starts, stops, children, lows, highs = tree
    nodes = np.empty(DEEPEST + 1, np.uint32)
    for query in range(start, stop):
        nodes[0], top = 0, 0
        while top >= 0:
            node, top = nodes[top], top - 1
            if box_gap(lows, highs, node, queries, query) > REACH**2:
                continue
            if children[node]:
                nodes[top + 1], nodes[top + 2] = children[node], children[node] + 1
                top += 2
                continue
            for row in range(np.uint32(starts[node]), np.uint32(stops[node])):
                gap = point_gap(queries, query, points, row)
                if gap <= REACH**2:
                    weight = masses[row] * np.exp(-gap / 2)
                    density[query] += weight
                    for column in range(points.shape[1]):
                        sums[query, column] += weight * points[row, column]
