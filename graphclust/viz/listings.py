"""Pictures with one line for each cluster: topics with their terms, subspaces with their ranges."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes

from graphclust.analysis.description.report import Description
from graphclust.analysis.inputs import labels_of_clusters
from graphclust.builders.grid.boxes import column_labels
from graphclust.builders.grid.cells import dense_values
from graphclust.model import Cluster, Clustering
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz import canvas
from graphclust.viz.captions import headline, leading_terms, shortened, shown_of
from graphclust.viz.colors import plot_colors

BAR_SHARE = 0.22  # of the width; the terms take the rest
BAR_SPACING, TRACK_SPACING = 1.7, 2.0  # font sizes
MOST_COLUMNS = 30
TRACK = 0.84  # of a column's width
SLANTED = canvas.LITERAL | {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
USUAL = (5, 95)  # percentiles that stand in for a box


def draw_topics(ax: Axes, result: Clustering) -> None:
    """Draw the size of each of the largest clusters as a bar, beside its terms."""
    _draw_bars(ax, result, leading_terms(result, len(_lines(ax, result, BAR_SPACING)), 12))


def draw_description(ax: Axes, description: Description) -> None:
    """Draw the sizes of the largest clusters beside their features."""
    profiles = description[: len(_lines(ax, description.result, BAR_SPACING))]
    terms = [[feature.text for feature in own.features] or [own.name] for own in profiles]
    _draw_bars(ax, description.result, terms)


def _draw_bars(ax: Axes, result: Clustering, terms: list[list[str]]) -> None:
    lines = np.arange(len(terms))
    sizes = result.sizes[lines]
    thickness = min(0.7, len(lines) / 12)
    ax.barh(lines, BAR_SHARE * sizes / sizes.max(initial=1), thickness, color=plot_colors(lines))
    room = int((0.97 - BAR_SHARE) * canvas.size_in_points(ax)[0] / canvas.CHARACTER)
    style: canvas.Style = canvas.LABEL | {
        "ha": "left",
        "fontsize": canvas.SMALL + 0.5,
        "clip_on": True,
    }
    for line in lines.tolist():
        words = [shortened(term, 30) for term in terms[line]]
        while len(words) > 1 and len(", ".join(words)) > room:
            words.pop()
        ax.text(BAR_SHARE + 0.02, line, ", ".join(words), **style)
    ax.set(xlim=(0, 1), xticks=[])
    canvas.set_heading(ax, headline(result), shown_of(len(lines), result.n_clusters, "clusters"))


def draw_subspaces(ax: Axes, result: Clustering) -> None:
    """Draw a track for each cluster and column, filled where the cluster lies in that column."""
    lines, source = _lines(ax, result, TRACK_SPACING), result.graph.require_source()
    clusters = result.clusters[: len(lines)]
    uses = Counter(column for cluster in clusters for column in cluster.features.tolist())
    columns = sorted(column for column, _ in uses.most_common(MOST_COLUMNS))
    values = dense_values(source.data[:, columns]).astype(np.float64)
    lows, spans = values.min(axis=0), np.ptp(values, axis=0)
    room = canvas.size_in_points(ax)[0] / max(1, len(columns)) / canvas.CHARACTER
    has_headroom = canvas.size_in_points(ax)[1] >= 3.5 * canvas.SMALL * len(lines)

    starts = np.arange(len(columns)) - TRACK / 2
    tracks = np.repeat(lines, len(columns)), np.tile(starts, len(lines))
    ax.hlines(*tracks, tracks[1] + TRACK, color=canvas.FAINT, linewidth=2)
    for cluster, color in zip(clusters, plot_colors(lines), strict=True):
        for place in np.flatnonzero(np.isin(columns, cluster.features)):
            ranges = _ranges(cluster, columns[place], values[:, place])
            shares = np.clip((ranges - lows[place]) / (spans[place] or 1), 0, 1)
            left, right = starts[place] + TRACK * shares.T
            line, right = np.full(len(left), cluster.label), np.maximum(right, left + 0.03)
            ax.hlines(line, left, right, color=color, linewidth=8, gid="range")
            text = " to ".join(map(_rounded, (ranges.min(), ranges.max())))
            text = text if len(text) <= room else text.replace(" to ", "\nto ")
            if max(map(len, text.splitlines())) <= 1.3 * room and has_headroom:
                style: canvas.Style = canvas.LABEL | {"va": "baseline", "fontsize": 6.5}
                spot = place, cluster.label
                ax.annotate(text, spot, (0, 6), textcoords="offset points", **style)

    names = [shortened(name, 20) for name in np.array(column_labels(source), object)[columns]]
    is_tight = max(map(len, names), default=0) > room - 1
    ax.set_xticks(range(len(columns)), names, **(SLANTED if is_tight else canvas.LITERAL))
    ax.set_xlim(-0.5, max(1, len(columns)) - 0.5)
    canvas.set_heading(
        ax,
        headline(result),
        "each track spans its column's range",
        shown_of(len(lines), result.n_clusters, "clusters"),
        shown_of(len(columns), len(uses), "columns"),
    )


def _lines(ax: Axes, result: Clustering, spacing: float) -> Ints:
    """Label a line for each cluster that fits, at a ``spacing`` in font sizes."""
    n_fitting = max(3, int(canvas.size_in_points(ax)[1] / (spacing * canvas.SMALL)))
    lines = np.arange(min(result.n_clusters, n_fitting))
    labels = labels_of_clusters(result)
    names = [f"{shortened(labels[line], 20)}  ({result.sizes[line]:,})" for line in lines]
    ax.set_yticks(lines, names, **canvas.LITERAL)
    ax.set_ylim(max(len(lines), 1) - 0.5, -0.7)
    ax.set_ylabel("cluster (rows)")
    canvas.set_frame(ax)
    return lines


def _ranges(cluster: Cluster, column: int, values: Floats) -> Floats:
    if "boxes" not in cluster.model:
        return np.percentile(values[cluster.members], USUAL)[None]
    return np.unique(cluster.boxes[:, cluster.features.tolist().index(column)], axis=0)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
