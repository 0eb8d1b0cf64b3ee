"""Pictures of the data as a reordered matrix."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from graphclust.analysis.profiles import cluster_means
from graphclust.builders.grid.boxes import column_labels
from graphclust.builders.grid.cells import dense_values
from graphclust.model import Clustering, Members
from graphclust.runtime.arrays import Floats, starts_of_runs
from graphclust.viz.captions import headline, line_names, shortened, shown_of
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas
from graphclust.viz.layout import sample_rows

MOST_LINES = 600  # rows or columns of an image
MOST_NAMED_COLUMNS = 50
MOST_SCALES = 5


def draw_matrix(ax: Axes, result: Clustering) -> None:
    """Draw the rows sorted by cluster, and each column beside the others that peak in the same."""
    source, rows = result.graph.require_source().in_columns, sample_rows(result, MOST_LINES)
    rows = rows[np.argsort(result.labels[rows] % (result.n_ids + 1), kind="stable")]
    values, labels = source.data[rows], result.labels[rows]
    if not source.is_sparse:  # a gap is drawn like its column's least value
        values = np.where(np.isnan(values), np.fmin.reduce(values), values).astype(np.float64)
    variances = (values * values).mean(axis=0) - values.mean(axis=0) ** 2
    columns = np.sort(np.argsort(-variances, kind="stable")[:MOST_LINES])
    image = dense_values(values[:, columns]).astype(np.float64)
    image = (image - image.min(axis=0)) / np.maximum(np.ptp(image, axis=0), 1e-300)
    is_first = starts_of_runs(labels)
    means = cluster_means(image, Members.from_labels(np.cumsum(is_first) - 1, int(is_first.sum())))
    order = np.lexsort((-means.max(axis=0) + means.mean(axis=0), means.argmax(axis=0)))
    _show(ax, image[:, order], cmap="Greys")

    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=len(rows))
    stripe = 0.025 * len(columns)
    colors = plot_colors(labels[starts])
    ax.barh(starts, stripe, sizes, -1.3 * stripe, align="edge", color=colors)
    ax.set(xlim=(-1.3 * stripe, len(columns)), ylim=(len(rows), 0))
    is_named = sizes >= len(rows) * canvas.SMALL / canvas.size_in_points(ax)[1]
    names = np.array(line_names(result), object)[labels[starts][is_named]].tolist()
    ax.set_yticks((starts + sizes / 2)[is_named], names, **canvas.LITERAL)
    if len(columns) <= MOST_NAMED_COLUMNS:
        names = [shortened(n, 20) for n in np.array(column_labels(source), object)[columns[order]]]
        ax.set_xticks(np.arange(len(columns)) + 0.5, names, rotation=90, **canvas.LITERAL)
    canvas.set_heading(
        ax,
        headline(result),
        "each column runs from white to black",
        shown_of(len(rows), source.n_rows, "rows"),
        shown_of(len(columns), source.n_columns, "columns"),
    )


def draw_scales(ax: Axes, model: Any) -> None:
    """Draw the reordered matrix of a `MatrixWavelet` with its blocks, and its coarsest scales."""
    result, (n_rows, n_columns) = model.clustering_, model.smooth_.shape
    drawn = np.ix_(*(np.arange(0, n, -(-n // MOST_LINES)) for n in (n_rows, n_columns)))
    scales = range(len(model.scales_))[-MOST_SCALES:]
    n_across = 3 if len(scales) > 3 else 2
    first, *others = canvas.panels(ax, -(-(len(scales) + 1) // n_across), n_across, (10, 24))
    extent = (0, n_columns, n_rows, 0)

    image = model.smooth_[drawn] + sum(scale[drawn] for scale in model.scales_)
    _show(first, image, extent=extent, cmap="Greys", vmax=np.percentile(image, 99.5))
    first.set_title("reordered matrix", fontsize=canvas.SMALL + 1)
    tiles = result.graph.node_attributes
    for node, color in enumerate(plot_colors(result.node_labels)):
        corner = tiles["column_start"][node], tiles["row_start"][node]
        size = tiles["column_stop"][node] - corner[0], tiles["row_stop"][node] - corner[1]
        first.add_patch(Rectangle(corner, *size, fill=False, color=color, lw=1.8, clip_on=False))
    for panel, scale in zip(others, scales, strict=False):
        detail = model.scales_[scale][drawn]
        reach = np.abs(detail).max() or 1
        _show(panel, detail, extent=extent, cmap="RdBu_r", vmin=-reach, vmax=reach)
        share = model.masks_[scale].mean()
        panel.set_title(f"scale {scale + 1}: {share:.0%} significant", fontsize=canvas.SMALL + 1)
    for panel in others[len(scales) :]:
        panel.remove()
    canvas.set_heading(ax, headline(result))


def _show(ax: Axes, image: Floats, **style: Any) -> None:
    style.setdefault("extent", (0, image.shape[1], len(image), 0))
    is_enlarged = (np.array(image.shape)[::-1] <= ax.bbox.size).any()
    ax.imshow(image, aspect="auto", interpolation="nearest" if is_enlarged else "auto", **style)
    ax.set(xticks=[], yticks=[])
    canvas.set_frame(ax)
