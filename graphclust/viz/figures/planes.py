"""Pictures over two of the data's own columns: grid cells, and a density surface."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from scipy.ndimage import gaussian_filter

from graphclust.builders.grid.boxes import column_labels, node_boxes
from graphclust.builders.grid.cells import dense_values
from graphclust.model import NOISE, Clustering
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.captions import given_titles, headline, shortened, shown_of
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas
from graphclust.viz.figures.labeling import Labels
from graphclust.viz.layout import sample_rows, wants_one_scale

MOST_CELLS = 10_000
PIXELS = 240  # along each side of a density surface


def draw_cells(ax: Axes, result: Clustering) -> None:
    """Draw the box of each node under the rows."""
    features, boxes = node_boxes(result.graph)
    columns, points, labels = _draw_rows(ax, result, features, largest=20)
    bounds = np.tile(np.column_stack([points.min(axis=0), points.max(axis=0)]), (len(boxes), 1, 1))
    for axis, column in enumerate(columns):
        if column in features:
            known = boxes[:, np.searchsorted(features, column)]
            bounds[:, axis] = np.where(np.isnan(known), bounds[:, axis], known)
    # Cells that differ only in other columns would darken each other.
    fullest = np.argsort(-result.graph.members.sizes, kind="stable")
    keys = np.column_stack([bounds.reshape(-1, 4), result.node_labels])[fullest]
    distinct = fullest[np.sort(np.unique(keys, axis=0, return_index=True)[1])]
    cells = distinct[:MOST_CELLS]
    corners = np.stack([bounds[cells, 0][:, [0, 1, 1, 0]], bounds[cells, 1][:, [0, 0, 1, 1]]], 2)
    colors, is_clustered = (
        plot_colors(result.node_labels[cells]),
        result.node_labels[cells] != NOISE,
    )
    fills = np.column_stack([colors, 0.2 * is_clustered])
    rims = np.column_stack([colors, np.full(len(cells), 0.6)])
    style: canvas.Style = {"facecolors": fills, "edgecolors": rims, "linewidths": 0.4, "zorder": 1}
    ax.add_collection(PolyCollection(list(corners), gid="cells", **style))
    _finish(ax, result, points, labels, shown_of(len(cells), len(distinct), "cells"))


def draw_density(ax: Axes, result: Clustering) -> None:
    """Draw the Gaussian kernel density of all rows, in which a lone row has a height of 1."""
    source = result.graph.require_source()
    columns, points, labels = _draw_rows(ax, result, np.arange(source.n_columns), largest=5)
    values = dense_values(source.data[:, columns]).astype(np.float64)
    scott = np.maximum(values.std(axis=0), 1e-12) * len(values) ** (-1 / 6) / 2
    model = result.models[0] if result.models else {}  # DENCLUE's holds its kernel
    sigma = np.full(len(columns), model.get("sigma", scott))
    ranges = np.column_stack([values.min(axis=0) - 2 * sigma, values.max(axis=0) + 2 * sigma])
    counts, edges = np.histogramdd(values, PIXELS, ranges.tolist())
    widths = np.maximum(sigma * PIXELS / np.diff(ranges)[:, 0], 0.5)
    density = gaussian_filter(counts, widths, mode="constant") * np.prod(
        widths * np.sqrt(2 * np.pi)
    )
    grid = [(sides[1:] + sides[:-1]) / 2 for sides in edges]
    least, note = model.get("min_density", 0), "shades show the density"
    if len(columns) == 1:
        ax.fill_between(grid[0], density / density.max(), color=canvas.FAINT, gid="density")
    else:
        levels = density.max() * np.linspace(0.1, 1.001, 9) ** 2  # the foothills show too
        shades = [str(gray) for gray in np.linspace(0.95, 0.5, len(levels) - 1)]
        ax.contourf(*grid, density.T, levels, colors=shades, zorder=0).set_gid("density")
        if source.n_columns == 2 and 0 < least < density.max():
            ax.contour(*grid, density.T, [least], colors=canvas.INK, linewidths=0.7)
            note += ", and the line min_density"
    _finish(ax, result, points, labels, note)


def label_plane(ax: Axes, columns: list[str], points: Floats) -> None:
    """Name the axes after their columns. With one column, the other axis only spreads the rows."""
    names = [shortened(name, 40) for name in columns]
    ax.set_xlabel(names[0], **canvas.LITERAL)
    if len(columns) == 1:
        ax.set_yticks([])
        canvas.set_frame(ax, "bottom")
        return
    ax.set_ylabel(names[1], **canvas.LITERAL)
    canvas.set_frame(ax, "left", "bottom")
    if wants_one_scale(points):
        is_shared = len(ax.get_shared_x_axes().get_siblings(ax)) > 1  # its limits are not ours
        ax.set_aspect("equal", adjustable="box" if is_shared else "datalim")


def _draw_rows(
    ax: Axes, result: Clustering, candidates: Ints, largest: float
) -> tuple[Ints, Floats, Ints]:
    source, rows = result.graph.require_source(), sample_rows(result, canvas.MOST_ROWS)
    candidates = candidates if len(candidates) else np.arange(source.n_columns)
    values, labels = dense_values(source.data[rows][:, candidates]), result.labels[rows]
    axes = _most_telling(values.astype(np.float64), labels)
    points = values[:, axes].astype(np.float64)
    if len(axes) == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(rows))])
    canvas.draw_dots(ax, points, labels, canvas.dot_areas(ax, len(points), largest))
    label_plane(ax, np.array(column_labels(source), object)[candidates[axes]].tolist(), points)
    return candidates[axes], points, labels


def _most_telling(values: Floats, labels: Ints) -> Ints:
    """Return the two columns in which the clusters explain the largest share of the variance."""
    sizes = np.maximum(np.bincount(labels + 1), 1)
    explained = [
        (np.bincount(labels + 1, column) ** 2 / sizes).sum() / ((column**2).sum() or 1)
        for column in (values - values.mean(axis=0)).T
    ]
    return np.sort(np.argsort(np.negative(explained), kind="stable")[:2])


def _finish(ax: Axes, result: Clustering, points: Floats, labels: Ints, note: str) -> None:
    n_columns = result.graph.require_source().n_columns
    left_out = shown_of(len(points), len(result.labels), "rows"), shown_of(2, n_columns, "columns")
    canvas.set_heading(ax, headline(result), note, *left_out)
    if result.n_clusters > 1:
        Labels(ax, points).clusters(labels, given_titles(result, 30))
