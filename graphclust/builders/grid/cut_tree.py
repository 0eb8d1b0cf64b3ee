"""OptiGrid's tree: cut the data where a column's histogram has a deep valley, and recurse."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.grid.boxes import (
    bound_attributes,
    column_labels,
    node_boxes,
    rows_inside,
)
from graphclust.builders.grid.cells import Grid, column_ranges, dense_values, occupied_cells
from graphclust.builders.grid.peaks import least_gaps, usual_ranges
from graphclust.builders.grid.tiling import FittedBox, graph_of_boxes
from graphclust.builders.grid.trimming import peak_bounds
from graphclust.model import Graph, Members, Source
from graphclust.prepare import as_source
from graphclust.runtime import check_integer, check_number, progress_bar
from graphclust.runtime.arrays import Floats, Ints

SAMPLE_ROWS = 5000  # enough to place the bounds of a leaf
LEAF_BINS = 4  # per column, for the cells of a leaf
FEW_ROWS = 200  # too few for a histogram to show every peak


class _Cell(NamedTuple):
    parent: int
    rows: Ints  # in the source's order, so that any stride is a fair sample
    box: Floats  # (columns, 2)


class _Valley(NamedTuple):
    depth: float  # its height as a share of the lower peak's
    lower_peak: float  # negated, so that the best valley sorts first
    column: int
    position: float


def cut_tree(
    X: Any, *, n_cuts: int = 1, noise_level: float | None = None, min_cluster_size: int = 10
) -> Graph:
    """Return the tree of cells that `OptiGrid` describes. Only its clusters have members."""
    n_cuts = check_integer(n_cuts, "n_cuts")
    min_cluster_size = check_integer(min_cluster_size, "min_cluster_size")
    if noise_level is not None:
        noise_level = check_number(noise_level, "noise_level")
    source = as_source(X)
    data = dense_values(source.data)
    lows, highs = column_ranges(data)
    values = np.sort(data[_thinned(source.order)].T.astype(np.float64), axis=1)
    usual, steps = usual_ranges(values), least_gaps(values)

    cells = [_Cell(-1, source.order, np.column_stack([lows, np.nextafter(highs, np.inf)]))]
    cuts: list[list[_Valley]] = []
    levels, leaves = [], {}
    with progress_bar("Cutting", None) as advance:
        for node, cell in enumerate(cells):  # children join the list as it is read
            inside, ranges = data[cell.rows], tuple(np.clip(cell.box.T, *usual))
            valleys: list[_Valley] = []
            n_peaks, level = 0, np.nan
            if len(inside) >= min_cluster_size:
                valleys, n_peaks, level = _survey(inside, ranges, steps, noise_level)
                if not valleys and noise_level is None and len(inside) <= FEW_ROWS:
                    valleys = _empty_gaps(inside, steps, min_cluster_size)
            chosen = sorted(valleys)[:n_cuts]
            cells += _children(node, cell, inside, chosen)
            # Each side of a lone cut has a peak, though its own finer bins may not show it.
            has_peak = n_peaks or (node and len(cuts[cell.parent]) == 1)
            if has_peak and not chosen and len(inside) >= min_cluster_size:
                # New rows may lie past the data's extremes, so only cuts limit a leaf.
                limits = np.where(cell.box == cells[0].box, [-np.inf, np.inf], cell.box)
                features, bounds = peak_bounds(_thinned(inside), *ranges)
                box = cell.box.copy()
                box[features] = np.clip(bounds, limits[features, :1], limits[features, 1:])
                rows = cell.rows[rows_inside(inside, features, box[features])]
                if len(rows) >= min_cluster_size:
                    leaves[node] = box, np.sort(rows)
            cuts.append(chosen)
            levels.append(level)
            advance()
    graph = _as_graph(source, cells, cuts, levels, leaves)
    return graph.with_params(builder="cut_tree", n_cuts=n_cuts, noise_level=noise_level)


def leaf_cells(tree: Graph) -> Graph:
    """Return the graph of the cells that fill each leaf of a `cut_tree` that has members.

    The node attribute ``leaf`` is a cell's node in the tree, and ``cut`` lists the cuts above it.
    """
    source, (features, boxes) = tree.require_source(), node_boxes(tree)
    data, cuts = dense_values(source.data), tree.node_attributes["cut"]
    lows, highs = (ends[features] for ends in column_ranges(data))
    paths: dict[int, list[str]] = {0: []}
    for parent, child in zip(tree.tails[tree.once], tree.indices[tree.once], strict=True):
        paths[child] = [*paths[parent], cuts[parent]]
    leaves, fitted = np.flatnonzero(tree.members.sizes).tolist(), []
    for leaf in leaves:
        excludes_rows = (boxes[leaf, :, 0] > lows) | (boxes[leaf, :, 1] <= highs)
        bounds = boxes[leaf, excludes_rows]
        lines = list(np.linspace(bounds[:, 0], bounds[:, 1], LEAF_BINS + 1, axis=1)[:, 1:-1])
        fitted.append(FittedBox(features[excludes_rows], bounds, tree.members[leaf], lines))
    above = ["; ".join(paths[leaf]) for leaf in leaves]
    graph = graph_of_boxes(source, data, fitted, leaf=leaves, cut=above)
    return graph.with_params(**{**tree.params, "builder": "leaf_cells"})


def _thinned(rows: Any) -> Any:
    return rows[:: -(-len(rows) // SAMPLE_ROWS)]


def _survey(
    inside: Floats, ranges: tuple[Floats, Floats], steps: Floats, noise_level: float | None
) -> tuple[list[_Valley], int, float]:
    """Return a cell's real valleys, its number of peaks, and its columns' median noise level."""
    lows, highs = ranges
    features = np.flatnonzero(highs - lows >= np.maximum(steps, 1e-12 * np.abs(highs)))
    features = features[highs[features] > lows[features]]
    most_bins = int(np.clip(np.ceil(np.sqrt(len(inside))), 10, 100))
    # Bins narrower than a discrete column's step would show a valley after each value.
    n_values = (highs - lows)[features] / np.maximum(steps[features], 1e-300) + 1
    grid = Grid(
        features,
        [
            np.linspace(lows[feature], highs[feature], int(min(most_bins, most)) + 1)
            for feature, most in zip(features, n_values, strict=True)
        ],
    )
    # The highest of N bins of noise lies about sqrt(2 ln N) deviations above the mean.
    deviations = 1 + np.sqrt(2 * np.log(max(2, sum(grid.shape))))
    valleys, n_peaks, levels = [], 0, []
    for feature, edges, bins in zip(*grid, grid.locate(inside, reach=1e-6).T, strict=True):
        counts = np.bincount(bins + 1, minlength=len(edges))[1:]
        heights = np.convolve(np.pad(counts, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
        floor = np.sort(counts)[len(counts) // 4]
        level = floor + deviations * np.sqrt(floor + 1) if noise_level is None else noise_level
        peaks = _peaks(heights.tolist(), level)
        for left, right in pairwise(peaks):
            between, lower = heights[left : right + 1], min(heights[left], heights[right])
            lowest = left + np.flatnonzero(between == between.min())
            middle = lowest[len(lowest) // 2]
            position = _short_number(edges[middle], edges[middle + 1])
            valleys.append(_Valley(between.min() / lower, -lower, int(feature), position))
        n_peaks += len(peaks)
        levels.append(level)
    return valleys, n_peaks, float(np.median(levels or [0]))


def _empty_gaps(inside: Floats, steps: Floats, least_rows: int) -> list[_Valley]:
    """Return each column's best gap between values, if the rows on both sides are far denser."""
    values = np.sort(inside.astype(np.float64), axis=0)
    gaps, n_below = np.diff(values, axis=0) - steps, np.arange(1, len(values))[:, None]
    sides = (n_below, values[:-1] - values[0]), (n_below[::-1], values[-1] - values[1:])
    with np.errstate(invalid="ignore", divide="ignore"):  # constant columns have no step
        evidence = np.minimum(*(n * np.log1p(gaps / (span + steps)) for n, span in sides))
    evidence = np.where(
        (np.minimum(n_below, n_below[::-1]) >= least_rows) & (gaps > 0), evidence, 0
    )
    valleys = []
    for column in np.flatnonzero(evidence.max(axis=0, initial=0) > 3 + np.log(values.size)):
        place = evidence[:, column].argmax()
        position = _short_number(*values[place : place + 2, column])
        valleys.append(_Valley(0.0, -evidence[place, column], int(column), position))
    return valleys


def _peaks(heights: list[float], noise_level: float) -> list[int]:
    """Return the maxima above the noise level that real valleys part from each other."""
    peaks: list[int] = []
    padded = [0.0, *heights, 0.0]
    for place, height in enumerate(heights):
        if height <= noise_level or not padded[place] < height >= padded[place + 2]:
            continue
        while peaks and not _is_real_valley(heights, peaks[-1], place):
            if heights[peaks[-1]] >= height:
                break
            peaks.pop()
        else:
            peaks.append(place)
    return peaks


def _is_real_valley(heights: list[float], left: int, right: int) -> bool:
    peak, valley = min(heights[left], heights[right]), min(heights[left:right])
    return valley <= peak / 2 and peak - valley >= 2 * (peak + valley) ** 0.5


def _short_number(low: float, high: float) -> float:
    return round(float(low + high) / 2, 1 - int(np.floor(np.log10(high - low))))


def _children(node: int, cell: _Cell, inside: Floats, cuts: list[_Valley]) -> list[_Cell]:
    if not cuts:
        return []
    features = np.unique([cut.column for cut in cuts])
    edges = [
        np.sort([*cell.box[feature], *(cut.position for cut in cuts if cut.column == feature)])
        for feature in features
    ]
    grid = Grid(features, edges)
    parts, part_of_row = occupied_cells(grid.locate(inside))
    children = []
    for part, bounds in enumerate(grid.boxes(parts)):
        box = cell.box.copy()
        box[features] = bounds
        children.append(_Cell(node, cell.rows[part_of_row == part], box))
    return children


def _as_graph(
    source: Source,
    cells: list[_Cell],
    cuts: list[list[_Valley]],
    levels: list[float],
    leaves: dict[int, tuple[Floats, Ints]],
) -> Graph:
    labels, no_rows = column_labels(source), np.empty(0, np.int32)
    nodes = [leaves.get(node, (cell.box, no_rows)) for node, cell in enumerate(cells)]
    boxes = np.array([box for box, _ in nodes])
    features = np.flatnonzero((boxes != cells[0].box).any(axis=(0, 2)))
    attributes = {
        "count": [len(cell.rows) for cell in cells],
        "cut": [
            ", ".join(f"{labels[c.column]} at {c.position}" for c in cs) or None for cs in cuts
        ],
        "noise_level": levels,
        **bound_attributes(source, features, boxes[:, features]),
    }
    return Graph.from_edges(
        len(cells),
        np.array([cell.parent for cell in cells[1:]], dtype=np.int64),
        np.arange(1, len(cells)),
        kind="similarity",
        node_attributes=attributes,
        node_rows=Members.from_sets([rows for _, rows in nodes], source.n_rows),
        source=source,
    )
