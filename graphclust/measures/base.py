"""What every measure provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from graphclust.runtime.arrays import Array, Bools, Floats, Ints, Matrix


@dataclass(frozen=True, eq=False, repr=False)
class Measure(ABC):
    """A distance between rows, computed in float64 whatever the type of the data.

    A measure is a frozen dataclass. Its fields hold its options and what it learned from the data.
    """

    name = ""
    bounded = False  # whether 1 - distance is a similarity, with 0 for nothing in common
    takes_categories = False
    takes_gaps = False
    requirement: ClassVar[str | None] = None  # what it needs of the values, and how to get that

    @property
    def options(self) -> tuple[Any, ...]:
        """What the user chose besides the name."""
        return ()

    def means_same_as(self, other: object) -> bool:
        """Tell whether another measure, fitted or not, was asked for in the same way."""
        return type(other) is type(self) and (self.name, self.options) == (
            other.name,
            other.options,
        )

    def refuses(self, values: Floats) -> Bools:
        """Mark the values that break the `requirement`."""
        return np.zeros(len(values), dtype=bool)

    def check_rows(self, rows: Matrix) -> None:  # noqa: B027
        """Raise a ValueError if the rows break a requirement that differs between columns."""

    def fitted(self, data: Matrix, column_names: Array | None, is_nominal: Bools | None) -> Self:
        """Return the measure for this data: itself, unless it learns from the columns."""
        return self

    def __repr__(self) -> str:
        return f"<measure {self.name}>"

    @property
    def params(self) -> dict[str, Any]:
        """What a graph records about its measure."""
        return {"metric": self.name, "bounded": True} if self.bounded else {"metric": self.name}

    @abstractmethod
    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        """Return the distance from each ``left[rows[p]]`` to ``right[others[p]]``."""

    def block(self, left: Matrix, right: Matrix) -> Floats:
        """Return the distance from every row of ``left`` to every row of ``right``."""
        rows, others = np.indices((left.shape[0], right.shape[0]), dtype=np.int32)
        return self.pairs(left, rows.ravel(), right, others.ravel()).reshape(rows.shape)


class EmbeddedMeasure(Measure):
    """A measure that rises with the Euclidean distance between transformed rows.

    Trees and matrix products can then find the candidates, which `pairs` measures.
    """

    embeds_sparse = True

    @abstractmethod
    def embed(self, rows: Matrix) -> Matrix:
        """Return the transformed rows, sparse if ``rows`` is."""

    @abstractmethod
    def squared_gap(self, distances: Floats) -> Floats:
        """Return the squared Euclidean distance that these distances have after `embed`."""

    @abstractmethod
    def distance_at(self, squared_gaps: Floats) -> Floats:
        """Return the distances of rows so far apart after `embed`: the inverse of `squared_gap`."""
