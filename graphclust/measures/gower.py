"""Gower's distance, for tables of mixed columns with gaps."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphclust.measures.columnwise import ColumnwiseMeasure
from graphclust.measures.formulas import Formula, MixedGaps
from graphclust.runtime import check_number
from graphclust.runtime.arrays import Array, Bools, Floats, Matrix, frozen


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Gower(ColumnwiseMeasure):
    """The mean difference over the columns that both rows have (Gower 1971).

    Numbers, dates and the levels of ordered categories differ by their gap over the column's
    range, at most 1. Other categories differ by 0 or 1. Rows with no column to compare are at
    distance 1. ``metric="gower"`` means ``metric=Gower()``.

    Parameters
    ----------
    weights : mapping, optional
        The weight of some columns, by name, or by position if they have no names. The rest weigh 1.
    asymmetric : collection, optional
        Columns of True and False, or 1 and 0, that do not count when both rows lack the trait.

    Examples
    --------
    >>> rows = [[0, "red"], [10, "red"], [None, "blue"]]
    >>> gcl.proximity_graph(rows, metric=Gower(weights={1: 3})).weights[:2]
    array([0.25, 1.  ])
    """

    name = "gower"
    bounded = True
    takes_categories = True
    takes_gaps = True

    weights: Mapping[Any, float] | None = None
    asymmetric: Collection[Hashable] = ()
    # Once fitted: each column's scale, its weight, and its weight where both rows have 0.
    _columns: tuple[Floats, ...] = ()

    def __post_init__(self) -> None:
        weights = {
            column: check_number(weight, f"The weight of column {column!r}", maximum=1e100)
            for column, weight in dict(self.weights or {}).items()
        }
        asymmetric = [self.asymmetric] if isinstance(self.asymmetric, str) else self.asymmetric
        vars(self).update(weights=weights, asymmetric=tuple(asymmetric))

    @property
    def options(self) -> tuple[Any, ...]:
        return self.weights, self.asymmetric

    def fitted(self, data: Matrix, column_names: Array | None, is_nominal: Bools | None) -> Self:
        names = list(range(data.shape[1])) if column_names is None else column_names.tolist()
        given = self.weights or {}
        for column in (*given, *self.asymmetric):
            if column not in names:
                raise ValueError(f"Gower was given column {column!r}, which X does not have.")
        ranges = _ranges(data)
        scales = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 1e-300)
        is_asymmetric = np.array([name in self.asymmetric for name in names])
        if is_nominal is None:
            is_nominal = np.zeros(len(names), dtype=bool)
        for position in np.flatnonzero(is_asymmetric):
            values = data[:, [position]].data if sparse.issparse(data) else data[:, position]
            if is_nominal[position] or not np.isin(values[~np.isnan(values)], (0, 1)).all():
                raise ValueError(
                    f"The asymmetric column {names[position]!r} must hold True and False, or 1 "
                    "and 0. Convert it so that True means that the trait is present."
                )
        scales[is_nominal | is_asymmetric] = 1  # unequal codes are at least 1 apart
        weights = np.array([given.get(name, 1.0) for name in names])
        return replace(self, _columns=(scales, weights, np.where(is_asymmetric, 0, weights)))

    def formula(self, n_columns: int) -> Formula:
        scales, weights, zero_weights = self._columns
        # Summed in the formula's order, so that a row of gaps cancels it exactly.
        zero_weight = float(np.cumsum(zero_weights)[-1])
        return MixedGaps(frozen(scales), frozen(weights), frozen(zero_weights), zero_weight)


def _ranges(data: Matrix) -> Floats:
    if sparse.issparse(data):
        return data.max(axis=0).toarray() - data.min(axis=0).toarray()
    return np.subtract(np.fmax.reduce(data), np.fmin.reduce(data), dtype=np.float64)
