"""Distances that add up column by column, in the form that kernels take.

A formula is a named tuple of constants. Its ``fold`` takes one column into two running totals,
and its ``finish``, if it has one, turns them into the result. numba compiles a kernel once for
each type of formula, with these methods inlined. Two zeros never change the totals, so sparse
rows give the very same result as dense ones.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import overload

from graphclust.algorithms.popcount import count_bits
from graphclust.runtime.arrays import Floats

Formula: TypeAlias = Any
Totals = tuple[float, float]

_BITS_OF_2_52 = np.float64(2.0**52).view(np.uint64)


def fold(formula: Formula, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
    """Call the formula's ``fold``, which a kernel cannot do directly."""
    return formula.fold(top, bottom, x, y, column)


def finish(formula: Formula, top: float, bottom: float) -> float:
    """Call the formula's ``finish``. Without one, the result is the first total."""
    return formula.finish(top, bottom) if hasattr(formula, "finish") else top


def _first_total(self: Formula, top: float, bottom: float) -> float:
    return top


_OPTIONS: Any = {"strict": False, "jit_options": {"error_model": "numpy", "forceinline": True}}
overload(fold, **_OPTIONS)(lambda formula, top, bottom, x, y, column: formula.instance_class.fold)
overload(finish, **_OPTIONS)(
    lambda formula, top, bottom: getattr(formula.instance_class, "finish", _first_total)
)


class Gaps(NamedTuple):
    p: float = 1.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + abs(x - y), bottom


class SquaredGaps(NamedTuple):
    p: float = 2.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + (x - y) * (x - y), bottom


class LargestGap(NamedTuple):
    p: float = np.inf

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return abs(x - y) if abs(x - y) > top else top, bottom


class PoweredGaps(NamedTuple):
    p: float

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + abs(x - y) ** self.p, bottom


class WholePoweredGaps(NamedTuple):
    """`PoweredGaps` for a whole exponent below 8, by multiplication."""

    p: int

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        gap = abs(x - y)
        square = gap * gap
        term = (gap if self.p & 1 else 1.0) * (square if self.p & 2 else 1.0)
        return top + term * (square * square if self.p & 4 else 1.0), bottom


class PoweredGapsFromBelow(NamedTuple):
    """A close lower bound on `PoweredGaps` that vectorizes, as the C library's power does not."""

    p: float

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        # A float's bits, read as an integer, are its logarithm to base 2 drawn with straight
        # lines. A cubic adds the curve to within 0.002; the same trick then runs backward.
        # Going by way of 2**52, whose last bits count in ones, needs no slow conversion.
        bits = np.float64(abs(x - y)).view(np.uint64) >> np.uint64(12)
        straight = np.uint64(bits | _BITS_OF_2_52).view(np.float64) * 2.0**-40 - (4096 + 1023)
        part = straight - np.floor(straight)
        power = self.p * (straight + part * (1 - part) * (0.42086 - 0.15638 * part) - 0.002)
        part = power - np.floor(power)
        straight = power - part * (1 - part) * (0.3041 + 0.07838 * part) - 0.001
        bits = np.float64((straight + (4096 + 1023)) * 2.0**40).view(np.uint64)
        term = np.uint64(bits << np.uint64(12)).view(np.float64)
        return top + (term if power > -1000 and abs(x - y) > 1e-300 else 0.0), bottom


class Angles(NamedTuple):
    """Cosine distance of unit rows: exactly 0 if they are equal, and 1 if they share nothing."""

    largest: float = 2.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + (x - y) * (x - y), bottom + x * y

    def finish(self, top: float, bottom: float) -> float:
        return min(top / 2, self.largest) if bottom != 0 else 1.0


class RelativeGaps(NamedTuple):
    divisor: float

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        size = abs(x) + abs(y)
        return top + abs(x - y) / (size if size > 0 else 1.0), bottom

    def finish(self, top: float, bottom: float) -> float:
        return top / self.divisor


class GapsOverSums(NamedTuple):
    if_empty: float = 0.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + abs(x - y), bottom + (x + y)

    def finish(self, top: float, bottom: float) -> float:
        return top / bottom if bottom > 0 else self.if_empty


class Mismatches(NamedTuple):
    divisor: float

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + (1.0 if x != y else 0.0), bottom

    def finish(self, top: float, bottom: float) -> float:
        return top / self.divisor


class UnsharedItems(NamedTuple):
    if_empty: float = 0.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        in_x, in_y = 1.0 if x != 0 else 0.0, 1.0 if y != 0 else 0.0
        return top + abs(in_x - in_y), bottom + (in_x if in_x > in_y else in_y)

    def finish(self, top: float, bottom: float) -> float:
        return top / bottom if bottom > 0 else self.if_empty


class UnsharedBits(NamedTuple):
    if_empty: float = 0.0

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        return top + count_bits(int(x) ^ int(y)), bottom + count_bits(int(x) | int(y))

    def finish(self, top: float, bottom: float) -> float:
        return top / bottom if bottom > 0 else self.if_empty


class MixedGaps(NamedTuple):
    """The second total is how far the weight that counts is from that of two rows of zeros."""

    scales: Floats
    weights: Floats
    zero_weights: Floats  # what a column weighs when both rows have 0 in it
    zero_weight: float  # the sum of these

    def fold(self, top: float, bottom: float, x: float, y: float, column: int) -> Totals:
        gap = abs(x - y) * self.scales[column]
        weight, zero_weight = self.weights[column], self.zero_weights[column]
        counted = zero_weight if abs(x) + abs(y) == 0 else weight
        term = weight * (gap if gap < 1 else 1.0)
        is_known = gap == gap
        return top + (term if is_known else 0.0), bottom + (counted * is_known - zero_weight)

    def finish(self, top: float, bottom: float) -> float:
        weight = bottom + self.zero_weight
        return top / weight if top < weight else 1.0
