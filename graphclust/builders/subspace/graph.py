"""The graph of dense cells in subspaces: the search of CLIQUE and MAFIA."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from graphclust.builders.grid.boxes import rows_inside
from graphclust.builders.grid.cells import Grid, column_ranges, dense_values, touching_pairs
from graphclust.builders.grid.peaks import Box, Columns
from graphclust.builders.grid.tiling import Bounds, FittedBox, graph_of_boxes, graph_of_units
from graphclust.builders.subspace.cleanup import find_boxes
from graphclust.builders.subspace.seeds import Seeds, check_pair_count
from graphclust.builders.subspace.units import (
    NO_ITEM,
    BinnedRows,
    adaptive_grid,
    without_projections,
)
from graphclust.model import Graph, Source
from graphclust.prepare import as_source
from graphclust.runtime import (
    check_choice,
    check_integer,
    check_number,
    configure,
    run_tasks,
)
from graphclust.runtime.arrays import Floats, Ints, evenly, offsets_of

Output = Literal["clean", "maximal", "all"]

SAMPLE_ROWS = 20_000
SAMPLE_ROWS_PER_UNIT = 100
WIDEST_SEED = 0.12  # as a share of its column's range


def subspace_graph(
    X: Any,
    bins: int | Literal["adaptive"] = 10,
    *,
    density: float | None = None,
    alpha: float = 1.5,
    beta: float = 0.25,
    output: Output = "clean",
    prune: bool = False,
    max_units: int = 100_000,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Find the cells that are dense in some of the columns, and link those that share a face.

    A unit is one bin on each column of a subspace. Dense units are the frequent sets of
    (column, bin) items, so there may be exponentially many; the clean output needs only those of
    two columns, and takes time quadratic in the columns and linear in the rows.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
    bins : int or "adaptive", default=10
        Equal intervals per column (CLIQUE's ξ), or MAFIA's bins, which follow each histogram.
    density : float, optional
        With equal bins, a unit is dense if it holds more than this share of the rows (τ). The
        default lies just above what two uniform columns reach.
    alpha : float, default=1.5
        With adaptive bins, a unit is dense if it holds more than ``alpha`` times the rows that
        any of its bins would in uniform data. For the clean output: that the unit itself would.
    beta : float, default=0.25
        Neighboring windows of a histogram join one adaptive bin if they differ by this share.
    output : {"clean", "maximal", "all"}, default="clean"
        "all" gives every dense unit, as the papers do, and "maximal" those of two or more columns
        that are no projection of another. "clean" departs from the papers: it grows units into
        boxes that fit their rows, and keeps those that are significant and not redundant. Its
        cells are the parts of each box between the grid's lines, less the lines that would leave
        a cell nearly empty. Cells of different boxes are never linked.
    prune : bool, default=False
        Drop the subspaces that cover few rows, by minimum description length. It can lose clusters.
    max_units : int, default=100_000
        A raw search stops with an error once it has found more units than this.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        As from `grid_graph`, but nodes may share rows, and a node's bounds are NaN outside its
        subspace. Its `connected_components` are the clusters.

    Examples
    --------
    >>> X = [[0, 0, 0], [0, 0, 4], [0, 0, 9], [9, 5, 5], [5, 9, 0]]
    >>> graph = subspace_graph(X, bins=3, density=0.5, output="all")
    >>> graph.node_attributes["x1_high"]
    array([nan,  3.,  3.])
    """
    check_choice(output, "output", get_args(Output))
    if bins != "adaptive":
        bins = check_integer(bins, 'bins (or "adaptive")', minimum=2)
    if density is not None:
        if bins == "adaptive":
            raise ValueError("density applies to equal bins. With adaptive bins, set alpha.")
        density = check_number(density, "density", maximum=1, exclusive=True)
    alpha, beta = (
        check_number(alpha, "alpha", exclusive=True),
        check_number(beta, "beta", maximum=1),
    )
    search = _Search(bins, density, alpha, beta, bool(prune), check_integer(max_units, "max_units"))
    with configure(n_jobs=n_jobs, progress=progress):
        source = as_source(X)
        graph = search.clean(source) if output == "clean" else search.raw(source, output)
    options = {"alpha": alpha, "beta": beta} if bins == "adaptive" else {}
    return graph.with_params(
        builder="subspace_graph", bins=bins, output=output, prune=bool(prune), **options
    )


@dataclass(frozen=True)
class _Search:
    bins: int | Literal["adaptive"]
    density: float | None
    alpha: float
    beta: float
    prune: bool
    max_units: int

    def raw(self, source: Source, output: Literal["maximal", "all"]) -> Graph:
        data = dense_values(source.data)
        binned = BinnedRows(self._grid(data, *column_ranges(data)), data)
        shares, params = self.alpha * binned.widths, {}
        if self.bins != "adaptive":
            density = self.density or max(2 / self.bins**2, _above_chance(self.bins, len(data)))
            shares, params = np.full(len(shares), density), {"density": density}
        advice = f'{self._stricter} or max_units, or use output="clean"'
        kind = "all" if self.prune else output
        units = binned.dense_units(_more_than(shares, len(data)), kind, self.max_units, advice)
        if self.prune:
            units = binned.pruned(units)
            units = without_projections(units) if output == "maximal" else units
        if output == "maximal":
            units = units.select(units.sizes >= min(2, len(binned.grid.features)))

        nodes, positions = np.nonzero(units.items != NO_ITEM)
        items = units.items[nodes, positions]
        bounds = Bounds(nodes, binned.grid.features[binned.axes[items]], binned.bounds[items])
        members, links = binned.members(units, self._stricter), touching_pairs(units.items)
        graph = graph_of_units(source, members, bounds, links, self._stricter)
        return graph.with_params(edges=[edges.tolist() for edges in binned.grid.edges], **params)

    def clean(self, source: Source) -> Graph:
        n_sampled = max(SAMPLE_ROWS, int(SAMPLE_ROWS_PER_UNIT / (self.density or 1)))
        bins = 10 if self.bins == "adaptive" else self.bins
        check_pair_count(min(n_sampled, source.n_rows), source.n_columns, bins)
        data = dense_values(source.data)
        sample = data if len(data) <= n_sampled else data[evenly(source.order, n_sampled)]
        varying = np.flatnonzero(np.less(*column_ranges(sample)))
        if not len(varying):
            return graph_of_boxes(source, data, [])
        sample = np.ascontiguousarray(sample[:, varying], dtype=np.float64)
        columns = Columns.of(sample)
        seeds, params = self._seeds(sample, columns)

        def on_all_rows(box: Box) -> FittedBox:
            features, bounds = varying[box.features], box.rounded()
            lines = [seeds.grid.edges[axis] for axis in box.features]
            return FittedBox(features, bounds, rows_inside(data, features, bounds), lines)

        graph = graph_of_boxes(source, data, run_tasks(on_all_rows, find_boxes(columns, seeds)))
        return graph.with_params(n_sampled=len(sample), **params)

    @property
    def _stricter(self) -> str:
        return "Raise alpha" if self.bins == "adaptive" else "Raise density"

    def _grid(self, data: Floats, lows: Floats, highs: Floats) -> Grid:
        if self.bins == "adaptive":
            return adaptive_grid(data, lows, highs, self.beta)
        return Grid.between(lows, highs, self.bins)

    def _seeds(self, sample: Floats, columns: Columns) -> tuple[Seeds, dict[str, Any]]:
        """Return the dense units of two columns, and what was chosen from the data."""
        grid, n_rows = self._grid(sample, columns.lows, columns.highs), len(sample)
        if self.bins == "adaptive":
            # Two narrow bins hold next to no rows by chance, so their units need a floor.
            grid, alpha, share, params = _narrowed(grid), self.alpha, _above_chance(30, n_rows), {}
        else:
            alpha, share = 0.0, self.density or _above_chance(self.bins, n_rows)
            params = {"density": share}
        seeds = Seeds(grid, sample, int(_more_than(share, n_rows)), alpha, self.prune)
        return seeds, {**params, "edges": [edges.tolist() for edges in grid.edges]}


def _narrowed(grid: Grid) -> Grid:
    """Split the wide bins, in which a small cluster would drown."""

    def split(edges: Floats) -> Floats:
        n_parts = np.ceil(np.diff(edges) / (WIDEST_SEED * np.ptp(edges))).astype(np.int64)
        starts = offsets_of(n_parts)
        return np.interp(np.arange(starts[-1] + 1), starts, edges)

    return grid._replace(edges=[split(edges) for edges in grid.edges])


def _above_chance(bins: int, n_rows: int) -> float:
    """Return the share of rows four deviations above the mean of a unit of two uniform columns."""
    mean = n_rows / bins**2
    return float((mean + 4 * np.sqrt(mean)) / n_rows)


def _more_than(shares: Any, n_rows: int) -> Ints:
    return np.floor(np.round(shares * n_rows, 6)).astype(np.int64) + 1  # 0.29 * 100 is under 29
