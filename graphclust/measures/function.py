"""A user's own distance."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.measures.base import Measure
from graphclust.runtime.arrays import Floats, Ints, Matrix, frozen

KEPT_VALUES = 2**22  # of the rows that were last made ready for the function


@dataclass(frozen=True, eq=False, repr=False)
class FunctionMeasure(Measure):
    """A symmetric function of two rows, which it gets as read-only dense float64 vectors."""

    function: Callable[[Floats, Floats], float]

    def __post_init__(self) -> None:
        vars(self)["name"] = getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def params(self) -> dict[str, Any]:
        return {"metric": f"function {self.name}"}  # never mistaken for a built-in name

    @property
    def options(self) -> tuple[Any, ...]:
        return (self.function,)

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        left_row, right_row, out = _row_reader(left), _row_reader(right), np.empty(len(rows))
        for pair, (row, other) in enumerate(zip(rows.tolist(), others.tolist(), strict=True)):
            distance = self.function(left_row(row), right_row(other))
            if not _is_distance(distance):
                raise ValueError(
                    f"The metric {self.name} returned {distance!r} for rows {row} and {other}. "
                    "It must return one finite number of at least 0."
                )
            out[pair] = max(distance, 0.0)
        return out


def _is_distance(value: Any) -> bool:
    try:  # rounding takes such as 1 - cos a little below 0
        return getattr(value, "ndim", 0) == 0 and -1e-9 <= value < math.inf
    except TypeError:
        return False


def _row_reader(matrix: Matrix) -> Callable[[int], Floats]:
    @lru_cache(KEPT_VALUES // (matrix.shape[1] + 32))
    def read(row: int) -> Floats:
        if not sparse.issparse(matrix):
            return frozen(matrix[row], np.float64)
        vector, entries = np.zeros(matrix.shape[1]), slice(*matrix.indptr[row : row + 2])
        vector[matrix.indices[entries]] = matrix.data[entries]
        return frozen(vector)

    return read
