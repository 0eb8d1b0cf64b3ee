"""Pictures with one line for each cluster: topics with their terms, subspaces with their ranges."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes

from graphclust.analysis.description.subject import Contrast
from graphclust.analysis.titles import cluster_titles
from graphclust.builders.grid.boxes import column_labels
from graphclust.builders.grid.cells import dense_values
from graphclust.model import Cluster, Clustering
from graphclust.runtime.arrays import Floats
from graphclust.viz.captions import (
    headline,
    largest_ids,
    line_names,
    own_terms,
    shortened,
    shown_of,
)
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas

BAR_SHARE = 0.22  # of the width; the terms take the rest
BAR_SPACING, TRACK_SPACING = 1.7, 2.0  # font sizes
MOST_COLUMNS = 30
TRACK = 0.84  # of a column's width
USUAL = (5, 95)  # percentiles that stand in for a box


def draw_topics(ax: Axes, contrast: Contrast) -> None:
    """Draw the size of each of the largest clusters as a bar, beside its terms or features."""
    result = contrast.result
    ids, key = label_lines(ax, result, BAR_SPACING), own_terms(result)
    sizes, thickness = result.sizes[ids], min(0.7, len(ids) / 12)
    lengths = BAR_SHARE * sizes / sizes.max(initial=1)
    ax.barh(range(len(ids)), lengths, thickness, color=plot_colors(ids))
    room = int((0.9 - BAR_SHARE) * canvas.size_in_points(ax)[0] / canvas.CHARACTER)
    style: canvas.Style = {"ha": "left", "fontsize": canvas.SMALL + 0.5, "clip_on": True}
    titles = [] if contrast.subject.parts else cluster_titles(result, contrast.n_features)
    for line, id_ in enumerate(ids):
        terms = result.models[id_].get(key, ()) if key and contrast.subject.is_clustered else ()
        terms = (
            list(terms) or [feature.text for feature in contrast.features(id_)] or titles[id_:][:1]
        )
        words = [shortened(term, room) for term in terms]
        while len(words) > 1 and len(", ".join(words)) > room:
            words.pop()
        ax.text(BAR_SHARE + 0.02, line, ", ".join(words), **canvas.LABEL | style)
    ax.set(xlim=(0, 1), xticks=[])
    canvas.set_heading(ax, headline(result), shown_of(len(ids), result.n_clusters, "clusters"))


def draw_subspaces(ax: Axes, result: Clustering) -> None:
    """Draw a track for each cluster and column, filled where the cluster lies in that column."""
    ids, source = label_lines(ax, result, TRACK_SPACING), result.graph.require_source()
    lines, clusters = np.arange(len(ids)), [result.clusters[id_] for id_ in ids]
    subspaces = [list(cluster.model.get("features", ())) for cluster in clusters]  # none if edited
    uses = Counter(int(column) for subspace in subspaces for column in subspace)
    columns = sorted(column for column, _ in uses.most_common(MOST_COLUMNS))
    values = dense_values(source.data[:, columns]).astype(np.float64)
    lows, spans = values.min(axis=0), np.ptp(values, axis=0)
    room = canvas.size_in_points(ax)[0] / max(1, len(columns)) / canvas.CHARACTER
    has_headroom = canvas.size_in_points(ax)[1] >= 3.5 * canvas.SMALL * len(lines)

    starts = np.arange(len(columns)) - TRACK / 2
    tracks = np.repeat(lines, len(columns)), np.tile(starts, len(lines))
    ax.hlines(*tracks, tracks[1] + TRACK, color=canvas.FAINT, linewidth=2)
    for line, (cluster, color) in enumerate(zip(clusters, plot_colors(ids), strict=True)):
        for place in np.flatnonzero(np.isin(columns, subspaces[line])):
            ranges = _ranges(cluster, columns[place], values[:, place])
            shares = np.clip((ranges - lows[place]) / (spans[place] or 1), 0, 1)
            left, right = starts[place] + TRACK * shares.T
            right = np.maximum(right, left + 0.03)
            ax.hlines([line] * len(left), left, right, color=color, linewidth=8, gid="range")
            text = " to ".join(map(canvas.rounded, (float(ranges.min()), float(ranges.max()))))
            text = text if len(text) <= room else text.replace(" to ", "\nto ")
            if max(map(len, text.splitlines())) <= 1.3 * room and has_headroom:
                style: canvas.Style = canvas.LABEL | {"va": "baseline", "fontsize": 6.5}
                ax.annotate(text, (place, line), (0, 6), textcoords="offset points", **style)

    names = [shortened(name, 20) for name in np.array(column_labels(source), object)[columns]]
    is_tight = max(map(len, names), default=0) > room - 1
    ax.set_xticks(range(len(columns)), names, **(canvas.SLANTED if is_tight else canvas.LITERAL))
    ax.set_xlim(-0.5, max(1, len(columns)) - 0.5)
    canvas.set_heading(
        ax,
        headline(result),
        "each track spans its column's range",
        shown_of(len(lines), result.n_clusters, "clusters"),
        shown_of(len(columns), len(uses), "columns"),
    )


def label_lines(ax: Axes, result: Clustering, spacing: float) -> list[int]:
    """Label a line for each cluster that fits at a ``spacing`` in font sizes. Return their ids."""
    ids = largest_ids(result, max(3, int(canvas.size_in_points(ax)[1] / (spacing * canvas.SMALL))))
    names = line_names(result)
    texts = [f"{names[id_]}  ({result.sizes[id_]:,})" for id_ in ids]
    ax.set_yticks(range(len(ids)), texts, **canvas.LITERAL)
    ax.set_ylim(max(len(ids), 1) - 0.5, -0.7)
    ax.set_ylabel("cluster (rows)", fontsize=canvas.SMALL + 1)
    canvas.set_frame(ax)
    return ids


def _ranges(cluster: Cluster, column: int, values: Floats) -> Floats:
    if "boxes" not in cluster.model:
        return np.percentile(values[cluster.members], USUAL)[None]
    return np.unique(cluster.boxes[:, cluster.features.tolist().index(column)], axis=0)
