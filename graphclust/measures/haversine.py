"""Great-circle distance between places on the Earth."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.runtime import kernel, warn_caller
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix, frozen

EARTH_RADIUS = 6371.0088  # the mean radius, in kilometres
ROUNDING = 3e-11  # of a point on the sphere, in kilometres
LATITUDE, LONGITUDE = r"lat(itude)?", r"lo?ng?|longitude"
FEWEST_TO_SUSPECT_RADIANS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Haversine(EmbeddedMeasure):
    """Kilometres along the Earth's surface, between rows of latitude and longitude in degrees.

    The latitude is the first column, unless the columns' names say that it is the second. Search
    places the rows on a sphere in three dimensions, where the date line and the poles are like
    any other place.
    """

    latitude_column: int = 0

    name = "haversine"
    embeds_sparse = False
    requirement = "latitude and longitude in degrees"

    def refuses(self, values: Floats) -> Bools:
        return np.abs(values) > 360

    def fitted(self, data: Matrix, column_names: Array | None, is_nominal: Bools | None) -> Self:
        if data.shape[1] != 2 or sparse.issparse(data):
            got = "a sparse matrix" if sparse.issparse(data) else f"{data.shape[1]} columns"
            raise ValueError(
                'metric="haversine" needs a dense table of two columns, latitude and longitude in '
                f'degrees, got {got}. Select those two, as in frame[["latitude", "longitude"]].'
            )
        first, second = ("", "") if column_names is None else column_names
        is_swapped = _is_named(first, LONGITUDE) or _is_named(second, LATITUDE)
        fitted = replace(self, latitude_column=int(is_swapped))
        fitted.check_rows(data)
        if len(data) >= FEWEST_TO_SUSPECT_RADIANS and np.abs(data).max() <= 3.1416:
            warn_caller(
                'metric="haversine" takes degrees, and all these places lie within 3.2 degrees of '
                "latitude 0 and longitude 0. If they are in radians, pass np.degrees(X)."
            )
        return fitted

    def check_rows(self, rows: Matrix) -> None:
        latitudes = rows[:, self.latitude_column]
        for row in np.flatnonzero(np.abs(latitudes) > 90)[:1]:
            raise ValueError(
                f"X has {latitudes[row]:g} in row {row}, column {self.latitude_column}, but "
                'metric="haversine" needs a latitude there, from -90 to 90. Put the latitude '
                'first, or name the columns "latitude" and "longitude".'
            )

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        rows, others, out = frozen(rows, np.int32), frozen(others, np.int32), np.empty(len(rows))
        _arcs(frozen(left), rows, frozen(right), others, self.latitude_column, out)
        return out

    def embed(self, rows: Matrix) -> Matrix:
        latitudes = np.radians(rows[:, self.latitude_column], dtype=np.float64)
        longitudes = np.radians(rows[:, 1 - self.latitude_column], dtype=np.float64)
        widths = np.cos(latitudes)
        axes = widths * np.cos(longitudes), widths * np.sin(longitudes), np.sin(latitudes)
        return EARTH_RADIUS * np.column_stack(axes)

    def squared_gap(self, distances: Floats) -> Floats:
        chords = 2 * EARTH_RADIUS * np.sin(np.minimum(distances / (2 * EARTH_RADIUS), np.pi / 2))
        return (chords + ROUNDING) ** 2

    def distance_at(self, squared_gaps: Floats) -> Floats:
        sines = np.sqrt(squared_gaps) / (2 * EARTH_RADIUS)
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(sines, 1))


def _is_named(column: object, pattern: str) -> bool:
    """Tell whether a word of a name such as ``pickup_lon`` or ``decimalLatitude`` matches."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column))
    return any(re.fullmatch(pattern, word.lower()) for word in words)


@kernel
def _arcs(left: Floats, rows: Ints, right: Floats, others: Ints, column: int, out: Floats) -> None:
    radian = np.pi / 180
    for pair in range(len(out)):
        x, y = left[rows[pair]], right[others[pair]]
        a, b = np.float64(x[column]), np.float64(y[column])
        east = np.float64(x[1 - column]) - np.float64(y[1 - column])
        east -= 360 * np.rint(east / 360)
        # Written as sines, the cosines of the latitudes are exactly 0 at the poles.
        widths = np.sin((90 - abs(a)) * radian) * np.sin((90 - abs(b)) * radian)
        share = np.sin((a - b) * radian / 2) ** 2 + widths * np.sin(east * radian / 2) ** 2
        out[pair] = 2 * EARTH_RADIUS * np.arcsin(np.sqrt(min(max(share, 0.0), 1.0)))
