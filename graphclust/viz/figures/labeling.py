"""Numbers and names on a map, placed so that none covers another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from graphclust.runtime.arrays import Floats, Ints
from graphclust.viz.colors import plot_colors
from graphclust.viz.figures import canvas

BADGE = 1.8 * canvas.SMALL  # points across
SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 1), (-0.8, 1), (0.8, -1), (-0.8, -1)])


class Labels:
    """Writes on an axes whose limits are final, and remembers the boxes that it has taken."""

    def __init__(self, ax: Axes) -> None:
        # The layout decides how many points there are to a unit of the data.
        if (engine := ax.figure.figure.get_layout_engine()) is not None:
            engine.execute(ax.figure.figure)
        ax.autoscale_view()
        ax.apply_aspect()
        self.ax, self.boxes = ax, np.empty((0, 4))  # the center and size of each, in points
        self.low, self.high = ax.bbox.get_points() * 72 / ax.figure.dpi

    def clusters(self, ids: Ints, anchors: Floats, titles: Sequence[str]) -> None:
        """Number the clusters, which tells them apart where colors run out, and add any titles."""
        numbered = []
        for id_, anchor in zip(ids.tolist(), anchors, strict=True):
            if self._take(anchor, np.full(2, BADGE), np.zeros((1, 2)), margin=BADGE) is not None:
                numbered.append((id_, anchor))
                disc = {"boxstyle": "circle,pad=0.22", "fc": "white", "lw": 1.4}
                self._write(str(id_), anchor, (0, 0), bbox=disc | {"ec": plot_colors(id_)})
        plate = {"boxstyle": "round,pad=0.18", "fc": "white", "lw": 0, "alpha": 0.85}
        for id_, anchor in numbered:
            for text in dict.fromkeys([titles[id_], titles[id_].replace(", ", ",\n", 1)]):
                if text and self._beside(text, anchor, BADGE / 2 + 0.5, bbox=plate):
                    break

    def names(self, points: Floats, names: Sequence[str]) -> None:
        """Write names beside their points, leaving out any that finds no room."""
        halo = [withStroke(linewidth=2.2, foreground="white")]
        for point, name in zip(points, names, strict=True):
            self._beside(name, point, 2.5, path_effects=halo)

    def _beside(self, text: str, point: Floats, gap: float, **style: object) -> bool:
        size = canvas.text_size(text) + 3
        offset = self._take(point, size, SIDES * (size / 2 + gap), margin=4)
        if offset is not None:
            self._write(text, point, tuple(offset), **style)
        return offset is not None

    def _take(self, point: Floats, size: Floats, offsets: Floats, margin: float) -> Floats | None:
        """Take the first of the ``offsets`` at which a box is free and within the axes."""
        spot = self.ax.transData.transform(point) * 72 / self.ax.figure.dpi
        for offset in offsets:
            center = spot + offset
            spills = np.maximum(self.low - center, center - self.high) + size / 2 > margin
            overlaps = 2 * np.abs(self.boxes[:, :2] - center) < self.boxes[:, 2:] + size
            if not (spills.any() or overlaps.all(axis=1).any()):
                self.boxes = np.vstack([self.boxes, [*center, *size]])
                return np.asarray(offset)
        return None

    def _write(self, text: str, point: Floats, offset: tuple[float, ...], **style: object) -> None:
        options: canvas.Style = canvas.LABEL | style | {"textcoords": "offset points", "zorder": 6}
        self.ax.annotate(text, (point[0], point[1]), offset, **options).set_in_layout(False)
