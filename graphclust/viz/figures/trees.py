"""The picture of a dendrogram."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.transforms import ScaledTranslation

from graphclust.model import NOISE, Clustering, Dendrogram, Members
from graphclust.model.views import counted
from graphclust.runtime.arrays import Floats, Ints, starts_of_runs
from graphclust.viz.captions import numbered_titles, shortened
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas

MIXED = -2  # the label of a branch that no cluster dominates
LOG_SPAN = 20  # similarities that span this factor go on a log scale


def draw_dendrogram(ax: Axes, tree: Dendrogram, result: Clustering | None) -> None:
    """Draw as many of the last merges as leave room for labels, colored by ``result``."""
    n_tips = min(tree.n_leaves, max(8, int(canvas.size_in_points(ax)[1] / (1.15 * canvas.SMALL))))
    n_hidden = tree.n_leaves - n_tips
    tips, tip_of_leaf = np.unique(tree.roots_after(n_hidden), return_inverse=True)
    rows = tree.graph.members.merged(np.append(tip_of_leaf, NOISE)[tree.leaves], n_tips)
    # Renumber what is drawn as a tree of its own.
    made = tree.n_leaves + np.arange(n_hidden, len(tree.merges))
    merges = np.searchsorted(np.append(tips, made), tree.merges[n_hidden:])
    base, heights = _finite_heights(tree, n_hidden)

    order = _tip_order(merges)
    xs, ys = np.append(np.full(n_tips, base), heights), np.append(np.argsort(order), heights * 0)
    labels = np.append([_dominant(result, own) for own in rows], np.zeros(len(merges), int))
    branches, owners = [], []
    for parent, (left, right) in enumerate(merges, n_tips):
        ys[parent] = (ys[left] + ys[right]) / 2
        labels[parent] = labels[left] if labels[left] == labels[right] else MIXED
        for child in (left, right):
            corner = xs[parent], ys[child]
            branches.append([(xs[child], ys[child]), corner, (xs[parent], ys[parent])])
            owners.append(labels[child])
    colors = plot_colors(owners)
    colors[np.equal(owners, MIXED)] = to_rgb(canvas.INK)
    is_apart = np.repeat(np.isinf(tree.heights[n_hidden:]), 2)
    dashes = [":" if apart else "-" for apart in is_apart] or "-"
    ax.add_collection(LineCollection(branches, colors=colors, linestyles=dashes, gid="branches"))

    names = [_tip_name(tree, rows, tip) for tip in order]
    ax.set_yticks(range(n_tips), names, **canvas.LITERAL)
    if result is not None and result.n_clusters > 1:
        _name_clusters(ax, result, labels[order], max(canvas.text_size(name)[0] for name in names))
    ax.autoscale_view()
    ax.set_ylim(n_tips - 0.3, -0.7)
    if tree.kind != "distance" and _is_squashed(heights):
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(heights[heights > 0].min())))
        ax.autoscale_view(scaley=False)
    ax.set_xlim(base, ax.get_xlim()[tree.kind == "distance"])
    ax.set_xlabel("probability of one class" if hasattr(tree, "confidence") else tree.kind)
    canvas.set_frame(ax, "bottom")
    canvas.set_heading(
        ax,
        f"Dendrogram of {counted(rows.n_rows, 'row')}",
        f"the last {len(merges)} of {len(tree.merges):,} merges" if n_hidden else "",
        "dotted branches never meet" if is_apart.any() else "",
    )


def _name_clusters(ax: Axes, result: Clustering, labels: Ints, indent: float) -> None:
    """Mark each run of tips of one cluster with a bar, and write its title beside the longest."""
    starts = np.flatnonzero(starts_of_runs(labels))
    sizes = np.diff(starts, append=len(labels))
    shift = ScaledTranslation(-(indent + 11) / 72, 0, ax.figure.dpi_scale_trans)
    style: canvas.Style = {"transform": ax.get_yaxis_transform() + shift, "clip_on": False}
    middles = {}
    for run in np.argsort(sizes, kind="stable"):
        if (label := int(labels[starts[run]])) >= 0:
            ends = starts[run] - 0.35, starts[run] + sizes[run] - 0.65
            ax.plot([0, 0], ends, color=plot_colors(label), lw=3, solid_capstyle="butt", **style)
            middles[label] = sum(ends) / 2
    titles = numbered_titles(result, 28)
    ax.yaxis.remove_overlapping_locs = False
    names = [titles[label] for label in middles]
    ax.set_yticks(list(middles.values()), names, minor=True, **canvas.LITERAL)
    ax.tick_params("y", which="minor", length=0, pad=indent + 14, labelsize=canvas.SMALL)


def _finite_heights(tree: Dendrogram, n_hidden: int) -> tuple[float, Floats]:
    """Return the height of the tips, and of each drawn merge with infinity just past the rest."""
    is_finite = np.isfinite(tree.heights)
    drawn = tree.heights[n_hidden:][is_finite[n_hidden:]]
    low, high = float(drawn.min(initial=0)), float(drawn.max(initial=0))
    heights = np.nan_to_num(tree.heights[n_hidden:], posinf=1.1 * high or 1.0, neginf=low)
    return (low if tree.kind == "distance" else 1.1 * high or 1.0), heights


def _is_squashed(similarities: Floats) -> bool:
    """Tell whether the last merges would all lie at 0 on a linear scale."""
    positive = similarities[similarities > 0]
    return len(positive) > 2 and positive.max() > LOG_SPAN * np.sort(positive)[2]


def _tip_order(merges: Ints) -> list[int]:
    tips = [[tip] for tip in range(len(merges) + 1)]
    for left, right in merges:
        tips.append(tips[left] + tips[right])
    return tips[-1]


def _dominant(result: Clustering | None, rows: Ints) -> int:
    if result is None:
        return 0
    counts = np.bincount(result.labels[rows] + 1, minlength=1)
    return int(counts.argmax()) - 1 if 2 * counts.max() > len(rows) else MIXED


def _tip_name(tree: Dendrogram, rows: Members, tip: int) -> str:
    own, names = rows[tip], tree.graph.row_names
    if len(own) != 1:
        return counted(len(own), "row")
    return f"row {own[0]}" if names is None else shortened(names[own[0]], 28)
