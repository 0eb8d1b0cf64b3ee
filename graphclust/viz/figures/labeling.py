"""Numbers and names on a map, placed so that none covers another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from graphclust.model import NOISE
from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas
from graphclust.viz.layout import cluster_anchors

BADGE = 1.8 * canvas.SMALL  # points across
MOST_TITLED = 30  # clusters; more numbers would leave no room for titles
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1)])


class Labels:
    """Writes among the points of a finished axes, where it hides the fewest of them."""

    def __init__(self, ax: Axes, points: Floats) -> None:
        # The layout decides how many points there are to a unit of the data.
        if (engine := ax.figure.figure.get_layout_engine()) is not None:
            engine.execute(ax.figure.figure)
        ax.autoscale_view()
        ax.apply_aspect()
        self.ax, self.boxes = ax, np.empty((0, 4))  # the center and size of each, in points
        self.low, self.high = ax.bbox.get_points() * 72 / ax.figure.dpi
        self._points, self._spots = points, self._in_points(points)

    def clusters(self, labels: Ints, titles: Sequence[str], *, has_colors: bool = True) -> None:
        """Number the clusters, which tells them apart where colors run out, and add any titles."""
        points, spots, numbered = self._points, self._spots, []
        for central in cluster_anchors(points, labels)[: MOST_TITLED if any(titles) else None]:
            id_, anchor = int(labels[central]), points[central]
            radius = np.median(np.hypot(*(spots[labels == id_] - spots[central]).T))
            offsets = SIDES * (BADGE / 2 + min(radius, BADGE / 2) + 3)
            if radius > 0.6 * BADGE:  # a smaller cluster would vanish under its number
                offsets = np.vstack([(0, 0), offsets])
            offset = self._take(anchor, np.full(2, BADGE), offsets, margin=BADGE / 2)
            if offset is not None:
                numbered.append((id_, anchor, offset))
                disc = {"boxstyle": "circle,pad=0.22", "fc": "white", "lw": 1.4}
                rim = plot_colors(id_ if has_colors else NOISE)
                self._write(str(id_), anchor, offset, bbox=disc | {"ec": rim})
        plate = {"boxstyle": "round,pad=0.18", "fc": "white", "lw": 0, "alpha": 0.9}
        for id_, anchor, offset in numbered:
            for text in dict.fromkeys([titles[id_], titles[id_].replace(", ", ",\n", 1)]):
                if text and self._beside(text, anchor, BADGE / 2 + 0.5, offset, bbox=plate):
                    break

    def names(self, points: Floats, names: Sequence[str]) -> None:
        """Write names beside their points, leaving out any that finds no room."""
        halo = [withStroke(linewidth=2.2, foreground="white")]
        for point, name in zip(points, names, strict=True):
            self._beside(name, point, 2.5, np.zeros(2), path_effects=halo)

    def _in_points(self, points: Floats) -> Floats:
        return np.asarray(self.ax.transData.transform(points) * 72 / self.ax.figure.dpi)

    def _beside(self, text: str, point: Floats, gap: float, start: Floats, **style: object) -> bool:
        size = canvas.text_size(text) + 3
        offsets = start + SIDES * (size / 2 + gap)
        gaps = np.abs(self._spots - (self._in_points(point) + offsets)[:, None])
        n_hidden = (2 * gaps < size).all(axis=2).sum(axis=1)
        n_hidden[4:] = 2 * n_hidden[4:] + 1  # a corner is less clearly the point's own
        offset = self._take(point, size, offsets[np.argsort(n_hidden, kind="stable")], margin=4)
        if offset is not None:
            self._write(text, point, offset, **style)
        return offset is not None

    def _take(self, point: Floats, size: Floats, offsets: Floats, margin: float) -> Floats | None:
        """Take the first of the ``offsets`` at which a box is free and within the axes."""
        spot = self._in_points(point)
        for offset in offsets:
            center = spot + offset
            spills = np.maximum(self.low - center, center - self.high) + size / 2 > margin
            overlaps = 2 * np.abs(self.boxes[:, :2] - center) < self.boxes[:, 2:] + size
            if not (spills.any() or overlaps.all(axis=1).any()):
                self.boxes = np.vstack([self.boxes, [*center, *size]])
                return np.asarray(offset)
        return None

    def _write(self, text: str, point: Floats, offset: Floats, **style: object) -> None:
        options: canvas.Style = canvas.LABEL | style | {"textcoords": "offset points", "zorder": 6}
        self.ax.annotate(text, tuple(point), tuple(offset), **options).set_in_layout(False)
