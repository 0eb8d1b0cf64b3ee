"""The graph of cells in subspaces, and the cells that fill a fitted box."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.grid.boxes import bound_attributes
from graphclust.builders.grid.cells import Grid, touching_pairs
from graphclust.model import Graph, Members, Source
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Floats, Ints, offsets_of

MOST_LINES = 12  # that are tried for one box
LEAST_ROWS = 3  # in a cell
LEAST_SHARE = 0.005  # of a box's rows in a cell, which bounds the number of cells


class FittedBox(NamedTuple):
    """Bounds of shape (features, 2), the rows inside, and each feature's grid lines."""

    features: Ints
    bounds: Floats
    rows: Ints
    lines: Sequence[Floats]


class Bounds(NamedTuple):
    """Node ``nodes[i]`` spans ``intervals[i]`` in the column ``columns[i]``."""

    nodes: Ints
    columns: Ints
    intervals: Floats


def graph_of_boxes(
    source: Source, data: Floats, boxes: Sequence[FittedBox], **box_attributes: Any
) -> Graph:
    """Cut each box into cells along its grid lines, and link the cells that share a face.

    The cells fill their box and no edge leaves it, so each box is one connected component.
    """
    grids = [_grid_inside(box, data) for box in boxes]
    starts = offsets_of(np.array([prod(grid.shape) for grid in grids], dtype=np.int64))
    none = np.empty(0, np.int64)
    parts: list[Any] = [(none, none, none, none, none, none, np.empty((0, 2)))]
    for box, grid, start in zip(boxes, grids, starts[:-1], strict=True):
        cut = np.flatnonzero(np.greater(grid.shape, 1))
        coarse = Grid(np.arange(len(cut)), [grid.edges[axis] for axis in cut.tolist()])
        places = np.array(list(np.ndindex(coarse.shape)), dtype=np.int32)
        cells = np.zeros((len(places), len(box.features)), dtype=np.int32)
        cells[:, cut] = places
        owners = np.full(len(box.rows), start)
        if len(cut):
            located = coarse.locate(data[box.rows[:, None], box.features[cut]])
            owners += np.ravel_multi_index(tuple(located.T), coarse.shape)
        tails, heads = (start + ends for ends in touching_pairs(places))
        nodes, axes = np.indices(cells.shape).reshape(2, -1)
        intervals = grid.boxes(cells).reshape(-1, 2)
        parts.append((owners, box.rows, tails, heads, start + nodes, box.features[axes], intervals))
    owners, rows, tails, heads, *bounds = map(np.concatenate, zip(*parts, strict=True))
    return graph_of_units(
        source,
        Members(owners, rows, starts[-1], len(data)),
        Bounds(*bounds),
        (tails, heads),
        "Keep fewer columns",
        **{name: np.repeat(values, np.diff(starts)) for name, values in box_attributes.items()},
    )


def graph_of_units(
    source: Source,
    members: Members,
    bounds: Bounds,
    links: tuple[Ints, Ints],
    advice: str,
    **attributes: Any,
) -> Graph:
    """Return a graph of cells that are each bounded in some of the columns."""
    features, axes = np.unique(bounds.columns, return_inverse=True)
    work = f"The bounds of {len(members):,} units in {len(features):,} columns"
    require_memory(32 * len(members) * len(features), work, advice)
    boxes = np.full((len(members), len(features), 2), np.nan)
    boxes[bounds.nodes, axes] = bounds.intervals
    n_features = np.bincount(bounds.nodes, minlength=len(members))
    return Graph.from_edges(
        len(members),
        *links,
        kind="similarity",
        node_attributes={
            "count": members.sizes,
            "n_features": n_features,
            "priority": n_features,  # a row in several clusters takes the one with most columns
            **attributes,
            **bound_attributes(source, features, boxes),
        },
        node_rows=members,
        source=source,
    )


def _grid_inside(box: FittedBox, data: Floats) -> Grid:
    """Keep the lines that leave rows in every cell, trying the most central ones first.

    All the lines of m columns would make 2^m cells or more, nearly all of them empty.
    """
    candidates = sorted(
        (abs((line - low) / (high - low) - 0.5), axis, line)
        for axis, (low, high) in enumerate(box.bounds.tolist())
        for line in box.lines[axis].tolist()
        if low < line < high
    )
    least = max(LEAST_ROWS, LEAST_SHARE * len(box.rows))
    edges, cell_of_row, n_cells = box.bounds.tolist(), np.zeros(len(box.rows), np.intp), 1
    for _, axis, line in candidates[:MOST_LINES]:
        n_bins = len(edges[axis]) - 1
        keys = 2 * cell_of_row + (data[box.rows, box.features[axis]] >= np.float64(line))
        counts = np.bincount(keys)
        n_wanted = n_cells // n_bins * (n_bins + 1)
        if np.count_nonzero(counts >= least) == n_wanted:
            edges[axis] = sorted([*edges[axis], line])
            cell_of_row, n_cells = (np.cumsum(counts > 0) - 1)[keys], n_wanted
    return Grid(box.features, [np.array(sides) for sides in edges])
