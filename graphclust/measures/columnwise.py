"""The measures that compare two rows column by column."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphclust.measures import formulas
from graphclust.measures.base import Measure
from graphclust.measures.folding import fold_block, fold_pairs
from graphclust.measures.formulas import Formula
from graphclust.runtime import check_number
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix


class ColumnwiseMeasure(Measure):
    """A measure given by a formula, whose result is the distance raised to `power`."""

    power = 1.0

    @abstractmethod
    def formula(self, n_columns: int) -> Formula:
        """Return the formula for rows of this width."""

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats:
        return self._root(fold_pairs(self.formula(left.shape[1]), left, rows, right, others))

    def block(self, left: Matrix, right: Matrix) -> Floats:
        if sparse.issparse(left):
            return super().block(left, right)
        return self._root(fold_block(self.formula(left.shape[1]), left, right))

    def _root(self, results: Floats) -> Floats:
        return results if self.power == 1 else np.power(results, 1 / self.power, out=results)


@dataclass(frozen=True, eq=False, repr=False)
class Minkowski(ColumnwiseMeasure):
    """The p-th root of the summed p-th powers of the differences.

    ``metric=Minkowski(3)`` and ``metric="l3"`` mean the same.

    Parameters
    ----------
    p : float
        Any positive exponent; infinity gives the largest difference. Below 1 the triangle
        inequality fails, which no search here relies on.

    Examples
    --------
    >>> knn_graph([[0, 0], [1, 4]], 1, metric=Minkowski(0.5)).weights
    array([9., 9.])
    """

    p: float

    def __post_init__(self) -> None:
        p = self.p if self.p == math.inf else check_number(self.p, "Minkowski's p", exclusive=True)
        name = {1: "cityblock", math.inf: "chebyshev"}.get(p, f"l{p!r}".removesuffix(".0"))
        vars(self).update(p=p, name=name, power=1.0 if p == math.inf else p)
        if self.power > 2:
            vars(self)["requirement"] = (
                f"values within ±{self._largest:.3g}, or their powers overflow. Rescale the "
                'data, or use metric="chebyshev"'
            )

    @property
    def _largest(self) -> float:
        return 1e290 ** (1 / self.power) / 2

    def refuses(self, values: Floats) -> Bools:
        return np.abs(values, dtype=np.float64) > self._largest

    def formula(self, n_columns: int) -> Formula:
        if self.p == math.inf:
            return formulas.LargestGap()
        if self.p in range(2, 8):
            return formulas.WholePoweredGaps(int(self.p))
        return formulas.Gaps() if self.p == 1 else formulas.PoweredGaps(self.p)


class Canberra(ColumnwiseMeasure):
    """The sum of ``|x - y| / (|x| + |y|)`` over the columns. Two zeros add 0."""

    name = "canberra"

    def formula(self, n_columns: int) -> Formula:
        return formulas.RelativeGaps(1.0)


class MeanCanberra(ColumnwiseMeasure):
    """Canberra distance over the number of columns."""

    name = "mean_canberra"
    bounded = True

    def formula(self, n_columns: int) -> Formula:
        return formulas.RelativeGaps(float(n_columns))


class BrayCurtis(ColumnwiseMeasure):
    """The summed differences over the summed amounts. Two rows of zeros are at distance 0."""

    name = "braycurtis"
    bounded = True
    requirement = 'amounts of at least 0. Pass the data uncentered, or use metric="canberra"'

    def refuses(self, values: Floats) -> Bools:
        return values < 0

    def formula(self, n_columns: int) -> Formula:
        return formulas.GapsOverSums()


class Hamming(ColumnwiseMeasure):
    """The share of columns that differ: one minus the simple matching coefficient."""

    name = "hamming"
    bounded = True
    takes_categories = True

    def formula(self, n_columns: int) -> Formula:
        return formulas.Mismatches(float(n_columns))


class Jaccard(ColumnwiseMeasure):
    """The share of the items of either row that only one has. Any value but 0 is an item."""

    name = "jaccard"
    bounded = True

    def formula(self, n_columns: int) -> Formula:
        return formulas.UnsharedItems()

    def block(self, left: Matrix, right: Matrix) -> Floats:
        dtype = np.float32 if left.shape[1] < 2**24 else np.float64  # either counts exactly
        left, right = (left != 0).astype(dtype), (right != 0).astype(dtype)
        shared = (right @ left.T).T.toarray() if sparse.issparse(left) else left @ right.T
        unions = np.add.outer(left.sum(axis=1), right.sum(axis=1), dtype=np.float64) - shared
        return np.divide(unions - shared, np.maximum(unions, 1), order="C")


class PackedJaccard(ColumnwiseMeasure):
    """Jaccard distance between rows that hold eight items in each column."""

    name = "packed_jaccard"
    bounded = True
    requirement = "bytes, as np.packbits gives. For wider words, pass X.view(np.uint8)"

    def refuses(self, values: Floats) -> Bools:
        return values != np.clip(np.rint(values), 0, 255)

    def formula(self, n_columns: int) -> Formula:
        return formulas.UnsharedBits()
