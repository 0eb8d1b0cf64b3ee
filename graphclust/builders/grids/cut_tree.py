"""OptiGrid's tree: cut the data where a column's histogram has a deep valley, and recurse."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.grids.boxes import (
    bound_attributes,
    column_labels,
    rounded_outward,
    rows_inside,
)
from graphclust.builders.grids.cells import Grid, column_ranges, dense_values, occupied_cells
from graphclust.builders.grids.peaks import Box, Columns, least_gaps, usual_ranges
from graphclust.model import Graph, Members, Source
from graphclust.prepare import as_source
from graphclust.runtime import check_integer, check_number, progress_bar
from graphclust.runtime.arrays import Floats, Ints

SAMPLE_ROWS = 5000  # enough to place the bounds of a leaf
WIDEST_PEAK = 0.95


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
    cuts, levels, clusters = [], [], {}
    with progress_bar("Cutting", None) as advance:
        for node, cell in enumerate(cells):  # children join the list as it is read
            inside, ranges = data[cell.rows], tuple(np.clip(cell.box.T, *usual))
            valleys, n_peaks, level = _survey(inside, ranges, steps, noise_level)
            is_big = len(inside) >= min_cluster_size
            chosen = sorted(valleys)[:n_cuts] if is_big else []
            cells += _children(node, cell, inside, chosen)
            if is_big and n_peaks and not chosen:
                box = _trimmed(cell.box, _thinned(inside), ranges)
                rows = cell.rows[rows_inside(inside, np.arange(len(box)), box)]
                if len(rows) >= min_cluster_size:
                    cells[node], clusters[node] = cell._replace(box=box), np.sort(rows)
            cuts.append(chosen)
            levels.append(level)
            advance()
    graph = _as_graph(source, cells, cuts, levels, clusters)
    return graph.with_params(builder="cut_tree", n_cuts=n_cuts, noise_level=levels[0])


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


def _trimmed(cell_box: Floats, sample: Floats, ranges: tuple[Floats, Floats]) -> Floats:
    """Shrink a leaf's box to its peak, which sheds the background rows that the cuts left in."""
    lows, highs = ranges
    features, box = np.flatnonzero(highs > lows), cell_box.copy()
    columns = Columns.of(sample[:, features], (lows[features], highs[features]))
    peak = Box(columns, np.ones(len(sample), dtype=bool), widest=WIDEST_PEAK)
    peak.is_free[:] = True
    least_evidence = 4 + np.log(sample.size)
    for _ in range(2):
        peak.fit(peak.crowded_columns(least_evidence), least_evidence)
        peak.fit(peak.features, least_evidence)
    # The fit favors purity, which over many columns would cost much of the group. So its rows
    # only start bounds that together leave out under 1% of a Gaussian.
    bound, core = features[peak.features], peak.rows
    reach = np.sqrt(2 * np.log(100 * max(1, len(bound))))
    for _ in range(3):
        values = sample[np.ix_(core, bound)].astype(np.float64)
        spans = values.mean(axis=0)[:, None] + np.outer(reach * values.std(axis=0), [-1, 1])
        for column, span in zip(bound, spans, strict=True):
            box[column] = np.clip(rounded_outward(*span, sample[:, column]), *cell_box[column])
        core = np.union1d(core, rows_inside(sample, bound, box[bound]))
    return box


def _as_graph(
    source: Source,
    cells: list[_Cell],
    cuts: list[list[_Valley]],
    levels: list[float],
    clusters: dict[int, Ints],
) -> Graph:
    labels, nodes = column_labels(source), range(len(cells))
    boxes = np.array([cell.box for cell in cells])
    features = np.flatnonzero((boxes != boxes[0]).any(axis=(0, 2)) | (len(cells) == 1))
    attributes = {
        "count": [len(cell.rows) for cell in cells],
        "cut": [
            ", ".join(f"{labels[c.column]} at {c.position}" for c in cs) or None for cs in cuts
        ],
        "noise_level": levels,
        **bound_attributes(source, features, boxes[:, features]),
    }
    no_rows = np.empty(0, np.int32)
    return Graph.from_edges(
        len(cells),
        np.array([cell.parent for cell in cells[1:]], dtype=np.int64),
        np.arange(1, len(cells)),
        kind="similarity",
        node_attributes=attributes,
        node_rows=Members.from_sets([clusters.get(n, no_rows) for n in nodes], source.n_rows),
        source=source,
    )
