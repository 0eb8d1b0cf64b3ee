"""The strokes that all pictures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from graphclust.model import NOISE
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.colors import plot_colors

MOST_ROWS = 10_000  # that a picture draws
INK, FAINT = "#333333", "#e8e8e8"
SMALL = 8  # points, the size of labels
CHARACTER = 0.56 * SMALL  # points, the mean width of one
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for any text from the data


def set_heading(ax: Axes, title: str, *notes: str) -> None:
    """Write a title, and under it what the picture leaves out."""
    note = "; ".join(filter(None, notes))
    set_title(ax, title)
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    text = ax.annotate(note, (0, 1), (0, 5), fontsize=SMALL, color="#666666", gid="note", **place)
    text.set(in_layout=False, **LITERAL)


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, pad=16, **LITERAL)


def set_frame(ax: Axes, *sides: str) -> None:
    """Keep only these sides of the frame."""
    for side, spine in ax.spines.items():
        spine.set_visible(side in sides)
    ax.tick_params(labelsize=SMALL, left="left" in sides, bottom="bottom" in sides)


def size_in_points(ax: Axes) -> Floats:
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def panels(ax: Axes, n_rows: int, n_columns: int, gaps: tuple[float, float]) -> list[Axes]:
    """Divide an axes into a grid, row by row. The gaps between panels are in points."""
    ax.set_axis_off()
    counts = np.array([n_columns, n_rows])
    gap = np.minimum(gaps / size_in_points(ax), 0.4 / counts)
    step = (1 + gap * [1, 0.6]) / counts  # the top row keeps room for its titles
    return [
        ax.inset_axes((column * step[0], row * step[1], *(step - gap)))
        for row in reversed(range(n_rows))
        for column in range(n_columns)
    ]


def draw_dots(ax: Axes, points: Floats, labels: Ints) -> None:
    """Scatter points in their clusters' colors, over the noise."""
    order = np.argsort(labels != NOISE, kind="stable")
    area = np.clip(size_in_points(ax).prod() / (6 * max(1, len(points))), 2.5, 45)
    colors = plot_colors(labels[order])
    ax.scatter(*points[order].T, s=area, c=colors, linewidths=0, zorder=2, gid="rows")


def draw_lines(ax: Axes, points: Floats, tails: Ints, heads: Ints, **style: Any) -> None:
    ax.add_collection(LineCollection(list(np.stack([points[tails], points[heads]], 1)), **style))


def draw_badges(ax: Axes, clusters: Ints, anchors: Floats) -> None:
    """Number the clusters, which tells them apart where colors run out."""
    for place in _uncrowded(ax, anchors, np.full((len(anchors), 2), 1.7 * SMALL)):
        rim = plot_colors(clusters[[place]])[0]
        disc = {"boxstyle": "circle,pad=0.22", "fc": "white", "ec": rim, "lw": 1.4}
        style = {"ha": "center", "va": "center", "fontsize": SMALL, "color": INK, "bbox": disc}
        ax.text(*anchors[place], str(clusters[place]), zorder=5, clip_on=True, **style)


def draw_names(ax: Axes, points: Floats, names: Sequence[str], rise: float = 5) -> None:
    """Write names over their points, leaving out any that would cover an earlier one."""
    sizes = np.array([(CHARACTER * (len(name) + 1), 1.25 * SMALL) for name in names])
    halo = [withStroke(linewidth=2.2, foreground="white")]
    style = {"ha": "center", "fontsize": SMALL, "color": INK, "path_effects": halo, **LITERAL}
    for place in _uncrowded(ax, points, sizes):
        ax.annotate(
            names[place], tuple(points[place]), (0, rise), textcoords="offset points", **style
        ).set_zorder(6)


def draw_legend(ax: Axes, labels: Ints, most: int = 12) -> None:
    """List the first clusters beside the picture."""
    present = np.unique(labels)
    listed = np.append(present[present != NOISE][:most], present[present == NOISE])
    dots = [Line2D([], [], marker="o", ls="", color=color) for color in plot_colors(listed)]
    names = ["noise" if label == NOISE else str(label) for label in listed]
    style = {"frameon": False, "fontsize": SMALL, "handletextpad": 0, "borderaxespad": 0}
    ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), **style)


def _uncrowded(ax: Axes, points: Floats, sizes: Floats) -> list[int]:
    ax.autoscale_view()
    ax.apply_aspect()
    spots = ax.transData.transform(points) * 72 / ax.figure.dpi
    kept: list[int] = []
    for place, spot in enumerate(spots):
        if not (2 * np.abs(spots[kept] - spot) < sizes[kept] + sizes[place]).all(axis=1).any():
            kept.append(place)
    return kept
