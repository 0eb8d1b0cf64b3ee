"""Boxes in the user's columns and units: as node attributes, as rules, and as sets of rows.

An array of boxes has the shape (boxes, features, 2) and means ``low <= x < high``.
"""

import math
from typing import Any, TypeGuard

import numpy as np

from graphclust.builders.grid.cells import column_ranges, dense_values
from graphclust.model import NOISE, Clustering, Graph, Source
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix, frozen

PRINTED_DIGITS = 5  # of an interval's width
ROUNDED_DIGITS = 3


def column_labels(source: Source) -> list[str]:
    """Return a distinct name for each column: the user's, or ``x0``, ``x1`` and so on."""
    if source.column_names is None:
        return [f"x{column}" for column in range(source.n_columns)]
    labels = [name if isinstance(name, str) else f"x{name}" for name in source.column_names]
    if len(set(labels)) < len(labels):
        return [f"{label}[{column}]" for column, label in enumerate(labels)]
    return labels


def bound_attributes(source: Source, features: Ints, boxes: Floats) -> dict[str, Floats]:
    """Return the node attributes ``<column>_low`` and ``<column>_high``; NaN means unbounded."""
    labels = column_labels(source)
    return {
        f"{labels[feature]}_{side}": boxes[:, axis, end]
        for axis, feature in enumerate(features)
        for end, side in enumerate(("low", "high"))
    }


def is_of_cells(graph: object) -> TypeGuard[Graph]:
    """Tell whether this is a graph whose nodes are boxes in the columns of the data."""
    if not isinstance(graph, Graph) or graph.node_rows is None:
        return False
    return any(name == "n_features" or name.endswith("_low") for name in graph.node_attributes)


def node_boxes(graph: Graph) -> tuple[Ints, Floats]:
    """Return the columns that bound any node of a graph of cells, and the box of each node."""
    labels, attributes = column_labels(graph.require_source()), graph.node_attributes
    features = [column for column, label in enumerate(labels) if f"{label}_low" in attributes]
    boxes = np.empty((graph.n_nodes, len(features), 2))
    for axis, feature in enumerate(features):
        for end, side in enumerate(("low", "high")):
            boxes[:, axis, end] = attributes[f"{labels[feature]}_{side}"]
    return np.array(features, dtype=np.int64), boxes


def rows_inside(data: Floats, features: Ints, box: Floats) -> Ints:
    """Return the rows that lie in one box."""
    is_inside = np.empty(len(data), dtype=bool)
    arguments = frozen(data), frozen(features, np.int64), frozen(box, np.float64), is_inside
    run_in_chunks(_mark_inside, len(data), *arguments, chunk=2**18)
    return np.flatnonzero(is_inside)


def label_by_boxes(result: Clustering, rows: Matrix) -> Ints:
    """Give each row the cluster whose boxes hold it: that of most features, then most members."""
    data = dense_values(rows)
    labels = np.full(len(data), NOISE, dtype=np.int64)
    for cluster in sorted(result.clusters, key=lambda c: (len(c.features), c.size, -c.nodes[0])):
        for box in cluster.boxes:
            labels[rows_inside(data, cluster.features, box)] = cluster.label
    return labels


def rounded_outward(low: float, high: float, values: Floats) -> tuple[float, float]:
    """Turn the closed interval into a half-open one of short numbers, whole if ``values`` are."""
    if (values == np.floor(values)).all():
        low, high = math.ceil(low), math.floor(high)
        decimals = min(0, _decimals(high + 1 - low, ROUNDED_DIGITS))
    else:
        decimals = _decimals(high - low or abs(high) / 1000 or 0.001, ROUNDED_DIGITS)
    step = 10.0**-decimals
    below, above = round(float(low), decimals), round(float(high), decimals)
    below = below if below <= low else round(below - step, decimals)
    above = above if above > high else round(above + step, decimals)
    return min(below, low), max(above, math.nextafter(high, math.inf))


class RuleWriter:
    """Puts boxes into words, such as ``31 ≤ age < 45 and income ≥ 52000``."""

    def __init__(self, source: Source) -> None:
        self._labels = column_labels(source)
        self._lows, self._highs = column_ranges(dense_values(source.data))
        self._written: dict[tuple[int, float, float], str] = {}

    def model(self, features: Ints, boxes: Floats) -> dict[str, Any]:
        """Return the model of a cluster that is the union of these boxes."""
        columns = features.tolist()
        rules = [self._box(columns, box) for box in boxes.tolist()]
        rule = rules[0] if len(rules) == 1 else " or ".join(f"({rule})" for rule in rules)
        return {"features": features, "rule": rule, "boxes": boxes}

    def _box(self, columns: list[int], box: list[list[float]]) -> str:
        conditions = []
        for column, (low, high) in zip(columns, box, strict=True):
            if (condition := self._written.get((column, low, high))) is None:
                condition = self._written[column, low, high] = self._condition(column, low, high)
            if condition:
                conditions.append(condition)
        return " and ".join(conditions) or "all rows"

    def _condition(self, column: int, low: float, high: float) -> str:
        """A bound that excludes no fitted row is left unsaid."""
        name, least, most = self._labels[column], self._lows[column], self._highs[column]
        decimals = _decimals(min(high - low, most - least) or 1.0, PRINTED_DIGITS)
        start, end = (repr(round(x, decimals) + 0.0).removesuffix(".0") for x in (low, high))
        if low > least:
            return f"{start} ≤ {name} < {end}" if high <= most else f"{name} ≥ {start}"
        return f"{name} < {end}" if high <= most else ""


def _decimals(width: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(width))


@kernel
def _mark_inside(
    start: int, stop: int, data: Floats, features: Ints, box: Floats, is_inside: Bools
) -> None:
    for row in range(start, stop):
        axis = 0
        while axis < len(features) and box[axis, 0] <= data[row, features[axis]] < box[axis, 1]:
            axis += 1
        is_inside[row] = axis == len(features)
