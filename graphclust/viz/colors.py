"""The colors of clusters, the same in plots, in the explorer and in GraphML."""

from typing import Any

import numpy as np

from graphclust.runtime.arrays import Array, Floats

NOISE_GRAY = "#bbbbbb"
# Six colors of Okabe and Ito. Each later one was picked to lie farthest from all before it, and
# from the gray, under normal vision and simulated protanopia, deuteranopia and tritanopia.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#553311",
    "#cc1144", "#333399", "#aadd77", "#770044", "#9988ff", "#aa9955", "#664477",
    "#11eeaa", "#555500", "#ddccff", "#ddcc55", "#336633", "#ff7788",
)  # fmt: skip
SHADES = (1.0, 0.8, 0.9, 0.7, 0.6)  # one for each pass through the palette
N_COLORS = len(PALETTE) * len(SHADES)


def label_colors(labels: Any) -> Array:
    """Return the red, green and blue of each label, as uint8 of shape (n, 3).

    Noise is gray. The first 20 clusters get colors chosen for color-blind readers, the next 80 get
    darker shades of those, and then the colors repeat.

    Examples
    --------
    >>> label_colors([0, -1]).tolist()
    [[0, 114, 178], [187, 187, 187]]
    """
    labels = np.asarray(labels, dtype=np.int64)
    known = np.array([list(bytes.fromhex(color[1:])) for color in (*PALETTE, NOISE_GRAY)])
    table = np.vstack([*(known[:-1] * shade for shade in SHADES), known[-1]]).astype(np.uint8)
    return table[np.where(labels < 0, -1, labels % N_COLORS)]


def plot_colors(labels: Any) -> Floats:
    """Return `label_colors` as matplotlib takes them."""
    return label_colors(labels) / 255
