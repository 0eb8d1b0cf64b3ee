"""A short rule in words that picks out a cluster."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from graphclust.analysis.description.columns import Columns
from graphclust.runtime.arrays import Array, Bools, Floats, Ints, evenly

MOST_CONDITIONS, MOST_LEVELS = 4, 3
LEAST_GAIN = 0.015  # in F1, for one more condition
SLACK = 0.003  # in F1, given up for a rounder threshold
INSIDE_ROWS, OUTSIDE_ROWS = 1_500, 4_000  # on which a rule is chosen
TIME_UNITS = 86_400, 3_600, 60  # seconds

Operator = Literal[">", "<=", "in", "not in", "has", "lacks"]


class Condition(NamedTuple):
    """A test of one column, which a gap always fails.

    ``value`` is a threshold for ">" and "<=", a tuple of categories for "in" and "not in", and
    None for "has" and "lacks".
    """

    column: Any
    operator: Operator
    value: Any = None


class Rule(NamedTuple):
    """A few conditions that pick out a cluster, and how well they do over all rows.

    Attributes
    ----------
    text : str
    precision : float
        The share of the rows that meet the rule which are in the cluster.
    recall : float
        The share of the cluster's rows that meet the rule.
    conditions : tuple of Condition
    needs_all : bool
        Whether a row must meet all conditions, or just one.
    """

    text: str
    precision: float
    recall: float
    conditions: tuple[Condition, ...]
    needs_all: bool

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / ((self.precision + self.recall) or 1)

    def __str__(self) -> str:
        return f"{self.text} (precision {self.precision:.0%}, recall {self.recall:.0%})"


def find_rule(columns: Columns, candidates: Ints, is_inside: Bools, order: Ints) -> Rule | None:
    """Find the rule on the ``candidates`` of highest F1, or None if none beats taking all rows.

    It is chosen on rows sampled from ``order``, and scored on all rows.
    """
    sides = order[is_inside[order]], order[~is_inside[order]]
    if not (len(sides[0]) and len(sides[1]) and len(candidates)):
        return None
    picked = evenly(sides[0], INSIDE_ROWS), evenly(sides[1], OUTSIDE_ROWS)
    weights = [len(side) / len(rows) for side, rows in zip(sides, picked, strict=True)]
    counts = np.repeat(np.diag(weights), list(map(len, picked)), axis=1)
    search = _Search(
        columns, candidates, columns.values(candidates, np.concatenate(picked)), counts
    )
    found = [(search.all_of(), True)] + [(search.any_of(), False)] * (columns.kind != "table")
    rules = [_scored(columns, tests, needs_all, is_inside) for tests, needs_all in found if tests]
    return max(rules, key=lambda rule: rule.f1, default=None)


class _Search:
    """Greedy search on a sample. Its conditions hold column numbers, codes and seconds."""

    def __init__(self, columns: Columns, candidates: Ints, values: Floats, counts: Floats) -> None:
        self.columns, self.values = columns, dict(zip(candidates.tolist(), values.T, strict=True))
        self.counts, self.size = counts, counts[0].sum()  # rows inside and outside, per sampled row
        self.orders = {
            column: np.argsort(own)[: np.count_nonzero(own == own)]
            for column, own in self.values.items()
            if columns.has_amounts
        }

    def all_of(self) -> list[Condition]:
        """Add the best condition while that pays, and each time fit the earlier ones again."""
        chosen: list[Condition] = []
        while len(chosen) < MOST_CONDITIONS:
            kept = self._meeting(chosen)
            longer = [*chosen, self._best(kept, list(self.values))]
            for place in range(len(chosen)):
                others = self._meeting(longer[:place] + longer[place + 1 :])
                longer[place] = self._best(others, [longer[place].column])
            if self._f1_of(self._meeting(longer)) < self._f1_of(kept) + LEAST_GAIN:
                break
            chosen = longer
        return chosen

    def any_of(self) -> list[Condition]:
        """Add the term or item that helps most, while that pays."""
        chosen: list[Condition] = []
        held = np.zeros(self.counts.shape[1], dtype=bool)
        least = self._f1_of(~held)
        while len(chosen) < MOST_CONDITIONS:
            column = max(self.values, key=lambda own: self._f1_of(held | (self.values[own] != 0)))
            wider = held | (self.values[column] != 0)
            if self._f1_of(wider) < self._f1_of(held) + LEAST_GAIN:
                break
            chosen.append(Condition(column, "has"))
            held = wider
        return chosen if self._f1_of(held) >= least + LEAST_GAIN else []

    def _meeting(self, conditions: list[Condition]) -> Bools:
        met = np.ones(self.counts.shape[1], dtype=bool)
        for condition in conditions:
            met &= _meets(condition, self.values[condition.column])
        return met

    def _f1(self, counts: Array) -> Any:
        return 2 * counts[0] / (self.size + counts[0] + counts[1])

    def _f1_of(self, met: Bools) -> float:
        return float(self._f1(self.counts @ met))

    def _best(self, kept: Bools, candidates: list[int]) -> Condition:
        offers = (offer for column in candidates for offer in self._offers(column, kept))
        return max(offers, key=lambda c: self._f1_of(kept & _meets(c, self.values[c.column])))

    def _offers(self, column: int, kept: Bools) -> Iterator[Condition]:
        if column in self.columns.levels:
            yield from self._sets_of_levels(column, kept)
        elif self.columns.has_amounts:
            yield from self._thresholds(column, kept)
        else:
            yield from (Condition(column, "has"), Condition(column, "lacks"))

    def _sets_of_levels(self, column: int, kept: Bools) -> Iterator[Condition]:
        """Offer the few categories that are most often in the cluster, and all but the least."""
        rows = self.orders[column][kept[self.orders[column]]]
        codes, n_levels = self.values[column][rows].astype(int), len(self.columns.levels[column])
        counts = np.array([np.bincount(codes, side, n_levels) for side in self.counts[:, rows]])
        # At the best F1, a category pays if its rows are in the cluster at least half that often.
        bar = self._f1(counts).max(initial=0) / 2
        order = np.argsort(bar * counts.sum(axis=0) - counts[0], kind="stable").tolist()
        for count in range(1, MOST_LEVELS + 1):
            yield Condition(column, "in", tuple(sorted(order[:count])))
        for count in range(1, min(MOST_LEVELS, n_levels - MOST_LEVELS)):
            yield Condition(column, "not in", tuple(sorted(order[-count:])))

    def _thresholds(self, column: int, kept: Bools) -> Iterator[Condition]:
        rows = self.orders[column][kept[self.orders[column]]]
        values, below = self.values[column][rows], np.cumsum(self.counts[:, rows], axis=1)
        steps = np.flatnonzero(values[1:] > values[:-1])
        if not len(steps):
            yield Condition(column, "<=", float(values.max(initial=0)))
            return
        sides: dict[Operator, Floats] = {
            ">": below[:, -1:] - below[:, steps],
            "<=": below[:, steps],
        }
        units = TIME_UNITS if column in self.columns.times else ()
        unit = next((unit for unit in units if values[-1] - values[0] > 3 * unit), 1)
        for operator, counts in sides.items():
            scores = self._f1(counts)
            best, poor = scores.argmax(), np.flatnonzero(scores < scores.max() - SLACK)
            first = poor[poor < best].max(initial=-1) + 1
            last = poor[poor > best].min(initial=len(steps)) - 1
            low, high = values[steps[first]] / unit, values[steps[last] + 1] / unit
            yield Condition(column, operator, unit * _roundest(low, high))


def _roundest(low: float, high: float) -> float:
    """Return a number of few digits that is at least ``low`` and below ``high``."""
    if low <= 0 < high:
        return 0.0
    coarsest = -int(np.floor(np.log10(max(abs(low), abs(high)))))
    for digits in range(coarsest, coarsest + 17):
        for value in (round(float(low + high) / 2, digits), round(float(low), digits)):
            if low <= value < high:
                return value
    return float(low)


def _meets(condition: Condition, values: Floats) -> Bools:
    _, operator, value = condition
    if operator in ("has", "lacks"):
        return values != 0 if operator == "has" else values == 0
    if operator in (">", "<="):
        return values > value if operator == ">" else values <= value
    is_listed = np.logical_or.reduce([values == code for code in value])
    return is_listed if operator == "in" else ~is_listed & ~np.isnan(values)


def _scored(columns: Columns, tests: list[Condition], needs_all: bool, is_inside: Bools) -> Rule:
    values = columns.values(np.array([test.column for test in tests]))
    met = (np.all if needs_all else np.any)(list(map(_meets, tests, values.T)), axis=0)
    n_right = int(np.count_nonzero(met & is_inside))
    tests = [_in_units(columns, test) for test in tests]
    return Rule(
        _in_words(columns, tests, needs_all),
        n_right / max(1, int(met.sum())),
        n_right / int(is_inside.sum()),
        tuple(test._replace(column=columns.name(test.column)) for test in tests),
        needs_all,
    )


def _in_units(columns: Columns, test: Condition) -> Condition:
    if test.column in columns.levels:
        return test._replace(value=tuple(columns.levels[test.column][list(test.value)]))
    if test.value is None:
        return test
    return test._replace(value=columns.in_units(test.column, test.value))


def _in_words(columns: Columns, tests: list[Condition], needs_all: bool) -> str:
    if not needs_all:
        return f"has {_either([columns.word(test.column) for test in tests])}"
    parts = []
    for column in dict.fromkeys(test.column for test in tests):
        word, own = columns.word(column), [test for test in tests if test.column == column]
        bounds = {operator: written(value) for _, operator, value in own}
        if len(own) == 2 and bounds.keys() == {">", "<="}:
            parts.append(f"{bounds['>']} < {word} ≤ {bounds['<=']}")
        else:
            parts += [_phrase(word, operator, value) for _, operator, value in own]
    return " and ".join(parts)


def _phrase(word: str, operator: Operator, value: Any) -> str:
    if operator in ("has", "lacks"):
        return f"{operator} {word}"
    if operator in (">", "<="):
        return f"{word} {'>' if operator == '>' else '≤'} {written(value)}"
    return f"{word} is {'not ' * (operator == 'not in')}{_either(list(map(str, value)))}"


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def written(value: Any) -> str:
    """Write a number in full, and a date or a duration without a time of zero."""
    if isinstance(value, float):
        return format(value, ",.15g" if abs(value) >= 10_000 else ".15g")
    return str(value).removesuffix(" 00:00:00")
