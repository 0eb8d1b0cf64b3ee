"""The picture of how the clusters of one level divide into those of the next."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from graphclust.model import NOISE, Clustering, Dendrogram
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.model.views import counted
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.captions import short_titles, shortened
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas

MOST_LEVELS, MOST_CLUSTERS = 4, 100
BAR, GAPS = 0.04, 0.15  # of a column's width, and of its height in all
PURE = 0.7  # the share of a bar that one cluster needs to give it its color
MIXED = 0.35  # the gray of any other bar
LEAST_FLOW = 0.1  # of the smaller of the two clusters that a band joins


def draw_levels(ax: Axes, result: Clustering, tree: Dendrogram) -> None:
    """Draw a column of bars for each level, joined by bands as thick as the rows that they share.

    All take the color of the cluster of ``result`` that most of their rows are in.
    """
    cuts, n_rows = _cuts(result, tree), len(result.labels)
    columns: list[tuple[Ints, Floats]] = []  # the place of each row's bar, and each bar's top
    for level, cut in enumerate(cuts):
        ids, places = _ordered(cut.labels, columns[-1][0] if columns else None)
        sizes, gap = np.bincount(places), GAPS / max(len(ids) - 1, 3)
        shares, mains = sizes / n_rows, _commonest(places, result.labels, len(ids))
        tops = np.cumsum(shares + gap) - shares - gap + (GAPS - gap * (len(ids) - 1)) / 2
        columns.append((places, tops))
        colors = plot_colors(mains)
        colors[np.bincount(places, mains[places] == result.labels) < PURE * sizes] = MIXED
        ax.bar(level, shares, BAR, tops, align="edge", color=colors, zorder=2, gid=f"level {level}")
        titles = [*short_titles(cut, 60), "noise"]
        words = [titles[id_] or f"cluster {id_}" * (cut is result) for id_ in ids.tolist()]
        _write_beside(
            ax, level, len(cuts), zip(words, sizes, tops + shares / 2, shares + gap, strict=True)
        )
    for level, (left, right) in enumerate(pairwise(columns)):
        _draw_bands(ax, level, left, right, result.labels)
    counts = [
        counted(cut.n_clusters, "cluster") + "\n(this result)" * (cut is result) for cut in cuts
    ]
    ax.set_xticks(np.arange(len(cuts)), counts, ha="left")
    ax.set(xlim=(-0.02, len(cuts)), ylim=(1 + GAPS + 0.01, -0.01), yticks=[])
    canvas.set_frame(ax)
    canvas.set_heading(
        ax,
        f"Levels of {counted(n_rows, 'row')}",
        "colors are the clusters of this result; thin bands are left out",
    )


def _write_beside(ax: Axes, level: int, n_levels: int, bars: Iterable[Any]) -> None:
    """Write each bar's title and size, in as many lines as its share of the height has room for."""
    width, height = canvas.size_in_points(ax)
    room, line = int(width / n_levels / canvas.CHARACTER), 1.2 * canvas.SMALL / height
    free_from = -np.inf
    for title, size, middle, share in bars:
        n_lines, rows = int(share / line), counted(int(size), "row")
        lines = [shortened(part, room) for part in title.split(", ") if part]
        lines = [title] if title and len(title) <= room else lines
        lines = [*lines[: n_lines - 1], rows] if n_lines > 1 else lines[:1] or [rows]
        if middle - len(lines) * line / 2 >= free_from and share >= line / 2:
            ax.text(level + BAR + 0.02, middle, "\n".join(lines), **canvas.LABEL).set(ha="left")
            free_from = middle + len(lines) * line / 2


def _cuts(result: Clustering, tree: Dendrogram) -> list[Clustering]:
    """Return the result with its nearest stable levels or, lacking those, halved and doubled."""
    count, most = max(1, result.n_clusters), min(tree.n_leaves, tree.graph.n_groups, MOST_CLUSTERS)
    stable: Any = getattr(result, "levels", ())
    counts = {level for level in stable if 1 < level <= most} - {count}
    if len(counts) < 2:
        counts |= {n for n in (count // 2, 2 * count, 4 * count) if 1 < n <= most} - {count}
    nearest = sorted(counts, key=lambda n: abs(np.log(n / count)))[: MOST_LEVELS - 1]
    recut = getattr(result, "recut", lambda n: tree.cut(n).inherit(result))
    with no_degenerate_warnings():
        return sorted([result, *map(recut, nearest)], key=lambda cut: cut.n_clusters)


def _ordered(labels: Ints, parents: Ints | None) -> tuple[Ints, Ints]:
    """Sort clusters by where their rows come from. Return the ids, and each row's place."""
    ids, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    origins = np.zeros(len(ids)) if parents is None else _commonest(places, parents, len(ids))
    order = np.lexsort((-sizes, origins, ids == NOISE))
    return ids[order], np.argsort(order)[places]


def _commonest(owners: Ints, values: Ints, n_owners: int) -> Ints:
    span = int(values.max()) + 2
    counts = np.bincount(owners * span + values + 1, minlength=n_owners * span)
    return np.asarray(counts.reshape(n_owners, span).argmax(axis=1) - 1)


def _draw_bands(
    ax: Axes, level: int, left: tuple[Ints, Floats], right: tuple[Ints, Floats], labels: Ints
) -> None:
    pairs, flows, counts = np.unique(
        left[0] * len(right[1]) + right[0], return_inverse=True, return_counts=True
    )
    colors, shares = plot_colors(_commonest(flows, labels, len(pairs))), counts / len(labels)
    steps = np.linspace(0, 1, 24)
    xs, ease = level + BAR + (1 - BAR) * steps, steps**4 * (5 - 4 * steps)  # level under the text
    starts, ends, bands = left[1].copy(), right[1].copy(), []
    for tail, head, share in zip(*np.divmod(pairs, len(ends)), shares, strict=True):
        ys = starts[tail] + (ends[head] - starts[tail]) * ease
        bands.append(np.column_stack([np.append(xs, xs[::-1]), np.append(ys, ys[::-1] + share)]))
        starts[tail] += share
        ends[head] += share
    tails, heads = np.divmod(pairs, len(ends))
    is_drawn = counts >= LEAST_FLOW * np.minimum(
        np.bincount(left[0])[tails], np.bincount(right[0])[heads]
    )
    style: canvas.Style = {"facecolors": colors[is_drawn], "alpha": 0.25, "linewidths": 0}
    ax.add_collection(PolyCollection(list(np.array(bands)[is_drawn]), gid="bands", **style))
