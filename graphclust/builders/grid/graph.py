"""The graph of a grid's dense cells."""

from typing import Any, Literal

import numpy as np

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.builders.grid.boxes import bound_attributes, node_boxes
from graphclust.builders.grid.cells import (
    Grid,
    column_ranges,
    dense_values,
    find_cells,
    occupied_cells,
    touching_pairs,
)
from graphclust.builders.grid.resolution import (
    Bins,
    checked_bins,
    default_bins,
    recorded_bins,
)
from graphclust.builders.grid.specks import SPECK_SHARE, is_rim_speck, least_cluster_size
from graphclust.model import NOISE, Clustering, Graph, Members, Source
from graphclust.prepare import as_source
from graphclust.runtime import check_choice, check_integer, configure
from graphclust.runtime.arrays import Bools, Ints, Matrix

CellAdjacency = Literal["face", "corner"]

ROWS_PER_CELL = 3
PREDICTION_REACH = 0.5  # in cells: new rows this near the fitted range still belong to it


def grid_graph(
    X: Any,
    bins: Bins | None = None,
    *,
    min_count: int | None = None,
    adjacency: CellAdjacency = "face",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Lay a grid over all columns, and link its dense cells where they touch.

    Only occupied cells are stored, so time and memory follow the size of the data in any
    dimension. Constant columns are ignored.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
    bins : int or one int per column, optional
        Equal intervals per column. By default an occupied cell holds about 3 rows, and more past
        10,000 rows; a discrete column gets no more bins than it has steps.
    min_count : int, optional
        Rows that make a cell dense. By default half the mean of the occupied cells, at least 2.
        If ``bins`` is left out too, specks are dropped: groups of touching cells with under
        √n / 4 rows and under a tenth of the largest group, and thin islands on the rim of a
        group ten times their size.
    adjacency : {"face", "corner"}, default="face"
        Whether linked cells must share a face, or any point.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        Its nodes are the dense cells, with their rows as ``members`` and the attributes ``count``,
        ``<column>_low`` and ``<column>_high``. Its `connected_components` are the clusters.

    Examples
    --------
    >>> graph = grid_graph([[0], [1], [2], [3], [5], [8]], bins=4)
    >>> graph.n_edges, graph.node_attributes["x0_low"]
    (1, array([0., 2.]))
    """
    check_choice(adjacency, "adjacency", ("face", "corner"))
    with configure(n_jobs=n_jobs, progress=progress):
        source = as_source(X)
        data = dense_values(source.data)
        lows, highs = column_ranges(data)
        drops_specks = bins is None and min_count is None
        if bins is None:
            bins = default_bins(data, lows, highs, ROWS_PER_CELL)
        bins = checked_bins(bins, source.n_columns)
        grid = Grid.between(lows, highs, bins)
        cells, cell_of_row = occupied_cells(grid.locate(data))
        if min_count is None:
            min_count = max(2, -(-len(data) // (2 * len(cells))))
        min_count = check_integer(min_count, "min_count")
        counts = np.bincount(cell_of_row)
        is_dense = counts >= min_count
        if drops_specks:
            is_dense = _without_specks(cells, counts, min_count, adjacency)
        node_of_row = np.where(is_dense, np.cumsum(is_dense) - 1, -1)[cell_of_row]
        graph = graph_of_cells(source, grid, cells[is_dense], node_of_row, adjacency)
        return graph.with_params(
            builder="grid_graph", bins=recorded_bins(bins), min_count=min_count
        )


def _without_specks(cells: Ints, counts: Ints, min_count: int, adjacency: CellAdjacency) -> Bools:
    """Mark the dense cells whose group of touching cells is more than chance makes."""
    is_dense, labels = counts >= min_count, np.full(len(cells), -1)
    pairs = touching_pairs(cells[is_dense], corners=adjacency == "corner")
    labels[is_dense] = components_of_pairs(*pairs, int(is_dense.sum()))
    sizes = np.bincount(labels + 1, counts * is_dense)[labels + 1]
    least = least_cluster_size(int(counts.sum()))
    if sizes.max() >= least or 2 * counts[is_dense].sum() > counts.sum():  # else all are specks
        least = min(least, SPECK_SHARE * sizes.max())
    return is_dense & (sizes >= least) & ~is_rim_speck(cells, counts, labels, min_count)


def graph_of_cells(
    source: Source,
    grid: Grid,
    cells: Ints,
    node_of_row: Ints,
    adjacency: CellAdjacency,
    **attributes: Any,
) -> Graph:
    """Link those of the cells, given in lexical order, that touch."""
    members = Members.from_labels(node_of_row, len(cells))
    bounds = bound_attributes(source, grid.features, grid.boxes(cells))
    return Graph.from_edges(
        len(cells),
        *touching_pairs(cells, corners=adjacency == "corner"),
        kind="similarity",
        node_attributes={"count": members.sizes, **attributes, **bounds},
        node_rows=members,
        params={"adjacency": adjacency, "edges": [edges.tolist() for edges in grid.edges]},
        source=source,
    )


def label_by_cells(result: Clustering, rows: Matrix) -> Ints:
    """Give each prepared row the cluster of the cell that it falls into."""
    return np.append(result.node_labels, NOISE)[nodes_of_rows(result.graph, rows)]


def nodes_of_rows(graph: Graph, rows: Matrix) -> Ints:
    """Return the node of a `graph_of_cells` that each prepared row falls into, or -1."""
    source, (features, boxes) = graph.require_source(), node_boxes(graph)
    if not graph.n_nodes:
        return np.full(rows.shape[0], -1)
    lows, highs = (ends[features] for ends in column_ranges(dense_values(source.data)))
    reach = PREDICTION_REACH * np.ptp(boxes, axis=2).max(axis=0)
    boxes[:, :, 0] -= reach * (boxes[:, :, 0] <= lows)
    boxes[:, :, 1] += reach * (boxes[:, :, 1] > highs)
    # The spare bin at the end takes the rows that lie exactly on the last upper bound.
    edges = [np.union1d(ends, ends.max() + np.ptp(ends)) for ends in boxes.swapaxes(0, 1)]
    cells, node_cells = occupied_cells(Grid(np.arange(len(edges)), edges).locate(boxes[:, :, 0]))
    wanted, place_of_row = occupied_cells(Grid(features, edges).locate(dense_values(rows), reach=0))
    return np.append(np.argsort(node_cells), -1)[find_cells(cells, wanted)][place_of_row]
