"""The rows of a result as images: those given as ``about``, or columns that are pixels."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from graphclust.model import Clustering, Source
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, dense, evenly

SHORTEST_SIDE, MOST_OBLONG = 7, 1.5
TESTED_ROWS, TESTED_VALUES = 200, 500_000
# Correlations: with the pixel below, with the next one, and the first above that half a line away.
LEAST_DOWN, LEAST_ACROSS, LEAST_PEAK = 0.35, 0.15, 0.1

_PIXEL_NAME = re.compile(r"(pixel|px)?[\W_]*\d+([x_]\d+)?", re.IGNORECASE)


class Shape(NamedTuple):
    height: int
    width: int
    channels: int
    has_planes: bool = False  # all of the red comes first, then the green and the blue

    def of(self, rows: Array) -> Array:
        if self.has_planes:
            return np.moveaxis(rows.reshape(-1, self.channels, self.height, self.width), 1, -1)
        return rows.reshape(-1, *self[:3])


def pictures_of(result: Clustering, rows: Ints, longest: int = 96) -> Array | None:
    """Return some rows as uint8 of shape (rows, height, width, 1 or 3), if they are images.

    Images with a side of more than ``longest`` pixels are reduced.
    """
    images, source = result.about.images if result.about else None, result.graph.source
    if images is None:
        pixels = None if source is None else _pixel_columns(source.in_columns)
        shape = None if pixels is None else image_shape(pixels)
        if pixels is None or shape is None:
            return None
        return _converted(partial(_images_in, pixels, shape), pixels.shape[0], rows, longest)
    if images.dtype == object:
        return np.stack([_padded(images[row], longest) for row in rows])
    images = images if images.ndim == 4 else images[..., None]
    return _converted(images.__getitem__, len(images), rows, longest)


def image_shape(data: Matrix) -> Shape | None:
    """Find the shape in which the columns are pixels, if there is one.

    In an image, a column correlates with the next, and with the one a whole line further on more
    than with those half a line on. A smooth curve or a spectrum has no such second peak.
    """
    n_rows, n_columns = data.shape
    shapes = list(_shapes_of(n_columns))
    if not shapes or n_rows < 3:
        return None
    n_tested = min(TESTED_ROWS, max(20, TESTED_VALUES // n_columns))
    sample = dense(data[evenly(np.arange(n_rows), n_tested)]).astype(np.float32)
    sample -= sample.mean(axis=0)
    scores = [_likeness(shape.of(sample).mean(axis=3)) for shape in shapes]
    return shapes[int(np.argmax(scores))] if max(scores) > 0 else None


def _shapes_of(n_columns: int) -> Iterator[Shape]:
    for channels, has_planes in ((1, False), (3, False), (3, True)):
        area = n_columns / channels
        least = max(SHORTEST_SIDE, math.ceil((area / MOST_OBLONG) ** 0.5))
        for width in range(least, int((area * MOST_OBLONG) ** 0.5) + 1):
            if area % width == 0 and area // width >= SHORTEST_SIDE:
                yield Shape(int(area // width), width, channels, has_planes)


def _likeness(images: Floats) -> float:
    """Return the correlation of pixels with those below them, or 0 if these are no images."""
    flat, width = images.reshape(len(images), -1), images.shape[2]
    total = np.square(flat).mean() or np.inf
    across, half, short, down, long = (
        (flat[:, :-lag] * flat[:, lag:]).mean() / total
        for lag in (1, width // 2, width - 1, width, width + 1)
    )
    is_image = across > LEAST_ACROSS and down > max(LEAST_DOWN, half + LEAST_PEAK, short, long)
    return float(down) if is_image else 0.0


def _pixel_columns(source: Source) -> Matrix | None:
    """Return the columns that have no name, or one like "pixel12"."""
    if source.original is not None:
        columns = [
            values
            for name, values in source.original.items()
            if _PIXEL_NAME.fullmatch(name) and values.dtype.kind in "biuf" and values.ndim == 1
        ]
        return np.array(columns).T if len(columns) >= SHORTEST_SIDE**2 else None
    names = () if source.column_names is None else source.column_names
    if source.texts is not None or not all(_PIXEL_NAME.fullmatch(str(name)) for name in names):
        return None
    return source.data


def _images_in(pixels: Matrix, shape: Shape, rows: Ints) -> Array:
    return shape.of(dense(pixels[rows]))


def _converted(images_at: Callable[[Ints], Array], n_rows: int, rows: Ints, longest: int) -> Array:
    """Reduce the images and stretch their values over a byte, a few images at a time."""
    sample = images_at(evenly(np.arange(n_rows), TESTED_ROWS))
    factor, limits = math.ceil(max(sample.shape[1:3]) / longest), _limits(sample)
    parts = run_in_chunks(
        lambda start, stop: _as_bytes(_reduced(images_at(rows[start:stop]), factor), *limits),
        len(rows),
        chunk=max(1, TESTED_VALUES // sample[0].size),
    )
    return np.concatenate(parts)


def _limits(values: Array) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return float(known.min(initial=0)), float(known.max(initial=0))


def _reduced(images: Array, factor: int) -> Array:
    """Average each square of ``factor`` by ``factor`` pixels."""
    if factor == 1:
        return images
    for axis in (1, 2):
        starts = np.arange(0, images.shape[axis], factor)
        sizes = np.diff(starts, append=images.shape[axis]).astype(np.float32)
        sums = np.add.reduceat(images, starts, axis, dtype=np.float32)
        images = sums / sizes.reshape(-1, *[1] * (3 - axis))
    return images


def _as_bytes(images: Array, low: float, high: float) -> Array:
    levels = (images.astype(np.float32) - low) * (255 / ((high - low) or 1))
    if images.shape[-1] == 4:  # what is transparent lies on white
        levels = 255 + (levels[..., :3] - 255) * (levels[..., 3:] / 255)
    return np.fmin(np.fmax(levels + 0.5, 0), 255).astype(np.uint8)


def _padded(image: Array, side: int) -> Array:
    """Fit an image of any size into a gray square."""
    from PIL import Image, ImageOps

    levels = _as_bytes(np.atleast_3d(image), *_limits(image))
    picture = Image.fromarray(np.broadcast_to(levels, (*levels.shape[:2], 3)).copy())
    return np.asarray(ImageOps.pad(picture, (side, side), color="gray"))
