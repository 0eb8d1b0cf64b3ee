"""The strokes that all pictures share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colorbar import Colorbar
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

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
SLANTED: Style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor", **LITERAL}
MOST_LISTED = 20  # in a legend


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


def text_size(text: str) -> Floats:
    """Return the width and height of a label, in points."""
    font, lines = FontProperties(size=SMALL), text.splitlines() or [""]
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return np.array([max(widths), 1.15 * SMALL * len(lines)])


def rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def dot_areas(ax: Axes, n_dots: int, largest: float = 45) -> Floats:
    return np.full(n_dots, np.clip(size_in_points(ax).prod() / (8 * max(1, n_dots)), 2.5, largest))


def draw_dots(ax: Axes, points: Floats, labels: Ints, areas: Floats | None = None) -> None:
    """Scatter points in their clusters' colors, over the noise."""
    # In the order of sorted data, the last class would hide the others.
    order = np.random.default_rng(0).permutation(len(points))
    order = order[np.argsort(labels[order] != NOISE, kind="stable")]
    areas = dot_areas(ax, len(points)) if areas is None else areas
    scatter(ax, points[order], plot_colors(labels[order]), areas[order])


def scatter(ax: Axes, points: Floats, colors: Floats, areas: Floats) -> None:
    ax.scatter(points[:, 0], points[:, 1], areas, colors, linewidths=0, zorder=2, gid="rows")


def draw_lines(ax: Axes, points: Floats, tails: Ints, heads: Ints, **style: Any) -> None:
    ax.add_collection(LineCollection(list(np.stack([points[tails], points[heads]], 1)), **style))


def draw_legend(ax: Axes, labels: Ints, names: Sequence[str], title: str = "") -> None:
    """List the first labels beside the picture. The last of the ``names`` is that of -1."""
    present = np.unique(labels)
    listed = np.append(present[present != NOISE][:MOST_LISTED], present[present == NOISE])
    dots = [Line2D([], [], marker="o", ls="", color=color) for color in plot_colors(listed)]
    put_legend(ax, dots, [names[label] for label in listed], title)


def put_legend(ax: Axes, marks: Sequence[Line2D], names: Sequence[str], title: str) -> None:
    style: Style = {"fontsize": SMALL, "title_fontsize": SMALL, "alignment": "left"}
    style |= {"frameon": False, "handletextpad": 0.2, "borderaxespad": 0, "labelspacing": 0.6}
    legend = ax.legend(marks, names, title=title, loc="upper left", bbox_to_anchor=(1, 1), **style)
    for text in (legend.get_title(), *legend.get_texts()):
        text.set(**LITERAL)


def draw_color_bar(
    ax: Axes, scale: Any, label: str, bottom: float = 0.2, height: float = 0.6, **options: Any
) -> Colorbar:
    width = 9 / size_in_points(ax)[0]
    bar = ax.figure.colorbar(scale, ax.inset_axes((1 + width, bottom, width, height)), **options)
    bar.set_label(label, fontsize=SMALL, **LITERAL)
    bar.ax.tick_params(labelsize=SMALL)
    bar.ax.set_frame_on(False)
    return bar
