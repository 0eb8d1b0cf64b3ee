"""The strokes that all pictures share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from graphclust.model import NOISE
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.colors import plot_colors

Style: TypeAlias = dict[str, Any]  # keywords for matplotlib

MOST_ROWS = 10_000  # that a picture draws
INK, FAINT = "#333333", "#e8e8e8"
SMALL = 8  # points, the size of labels
CHARACTER = 0.56 * SMALL  # points, the mean width of one
LITERAL: Style = {"parse_math": False, "usetex": False}  # for any text from the data
LABEL: Style = {"ha": "center", "va": "center", "fontsize": SMALL, "color": INK, **LITERAL}


def set_heading(ax: Axes, title: str, *notes: str) -> None:
    """Write a title, and under it what the picture leaves out."""
    note = "; ".join(filter(None, notes))
    # The note hangs from the title, which a later ax.set_title on any side would lower onto it.
    place: Style = {"xycoords": set_title(ax, title), "textcoords": "offset points", "va": "top"}
    text = ax.annotate(note, (0, 0), (0, -2), fontsize=SMALL, color="#666666", gid="note", **place)
    text.set(in_layout=False, **LITERAL)


def set_title(ax: Axes, title: str) -> Text:
    return ax.set_title(title, loc="left", fontsize=11, pad=16, **LITERAL)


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


def draw_dots(ax: Axes, points: Floats, labels: Ints, largest: float = 45) -> None:
    """Scatter points in their clusters' colors, over the noise."""
    order = np.argsort(labels != NOISE, kind="stable")
    area = np.clip(size_in_points(ax).prod() / (8 * max(1, len(points))), 2.5, largest)
    colors = plot_colors(labels[order])
    x, y = points[order].T
    ax.scatter(x, y, s=area, c=colors, linewidths=0, zorder=2, gid="rows")


def draw_lines(ax: Axes, points: Floats, tails: Ints, heads: Ints, **style: Any) -> None:
    ax.add_collection(LineCollection(list(np.stack([points[tails], points[heads]], 1)), **style))


def draw_badges(ax: Axes, clusters: Ints, anchors: Floats) -> None:
    """Number the clusters, which tells them apart where colors run out."""
    for place, _ in _uncrowded(ax, anchors, np.full((len(anchors), 2), 1.7 * SMALL)):
        rim = plot_colors(clusters[[place]])[0]
        disc = {"boxstyle": "circle,pad=0.22", "fc": "white", "ec": rim, "lw": 1.4}
        ax.annotate(str(clusters[place]), tuple(anchors[place]), bbox=disc, zorder=5, **LABEL)


def draw_names(ax: Axes, points: Floats, names: Sequence[str], over_badges: bool = False) -> None:
    """Write names above or below their points, leaving out any that would cover an earlier one."""
    sizes = np.array([(CHARACTER * (len(name) + 1), 1.2 * SMALL) for name in names])
    style = dict(LABEL)
    if over_badges:
        style["bbox"] = {"boxstyle": "round,pad=0.15", "fc": "white", "lw": 0, "alpha": 0.85}
    else:
        style["path_effects"] = [withStroke(linewidth=2.2, foreground="white")]
    rise = 13 if over_badges else 7.5
    for place, offset in _uncrowded(ax, points, sizes, (rise, -rise)):
        spot = tuple(points[place])
        ax.annotate(names[place], spot, (0, offset), textcoords="offset points", zorder=6, **style)


def draw_legend(ax: Axes, labels: Ints, most: int = 12) -> None:
    """List the first clusters beside the picture."""
    present = np.unique(labels)
    listed = np.append(present[present != NOISE][:most], present[present == NOISE])
    dots = [Line2D([], [], marker="o", ls="", color=color) for color in plot_colors(listed)]
    names = ["noise" if label == NOISE else str(label) for label in listed]
    style = {"frameon": False, "fontsize": SMALL, "handletextpad": 0, "borderaxespad": 0}
    ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), **style)


def _uncrowded(
    ax: Axes, points: Floats, sizes: Floats, rises: Sequence[float] = (0,)
) -> list[tuple[int, float]]:
    """Return the boxes that fit, each with the first of the ``rises`` at which it does."""
    ax.autoscale_view()
    ax.apply_aspect()
    spots = ax.transData.transform(points) * 72 / ax.figure.dpi
    kept: dict[int, float] = {}
    for place in range(len(spots)):
        others = list(kept)
        for rise in rises:
            gaps = np.abs(spots[others] - spots[place] - (0, rise))
            if not (2 * gaps < sizes[others] + sizes[place]).all(axis=1).any():
                kept[place] = rise
                spots[place, 1] += rise
                break
    return list(kept.items())
