"""Measures by name."""

import math
import re
from collections.abc import Callable
from typing import TypeAlias

from graphclust.measures import columnwise
from graphclust.measures.base import Measure
from graphclust.measures.columnwise import Minkowski
from graphclust.measures.correlation import AbsoluteCorrelation, Correlation
from graphclust.measures.function import FunctionMeasure
from graphclust.measures.gower import Gower
from graphclust.measures.haversine import Haversine
from graphclust.measures.products import Cosine, Euclidean, SquaredEuclidean
from graphclust.runtime.arrays import Floats

Metric: TypeAlias = str | Measure | Callable[[Floats, Floats], float]

MEASURES: dict[str, Measure] = {
    measure.name: measure
    for measure in (
        Euclidean(),
        SquaredEuclidean(),
        Minkowski(1),
        Minkowski(math.inf),
        Cosine(),
        Correlation(),
        AbsoluteCorrelation(),
        columnwise.Canberra(),
        columnwise.MeanCanberra(),
        columnwise.BrayCurtis(),
        columnwise.Hamming(),
        columnwise.Jaccard(),
        columnwise.PackedJaccard(),
        Haversine(),
        Gower(),
    )
}

ALIASES = {
    "minkowski": "euclidean",  # SciPy's default is p = 2
    "manhattan": "cityblock",
    "linf": "chebyshev",
    "infinity": "chebyshev",
    "pearson": "correlation",
    "bray_curtis": "braycurtis",
    "matching": "hamming",
    "simple_matching": "hamming",
    "smc": "hamming",
    "tanimoto": "jaccard",
    "packed_tanimoto": "packed_jaccard",
}


def get_measure(metric: Metric) -> Measure:
    """Return the measure that ``metric`` stands for."""
    if isinstance(metric, Minkowski) and metric.p == 2:
        return MEASURES["euclidean"]
    if isinstance(metric, Measure):
        return metric
    if isinstance(metric, str):
        return _named(metric)
    if callable(metric) and not isinstance(metric, type):
        return FunctionMeasure(metric)
    raise _unknown(metric)


def _named(metric: str) -> Measure:
    name = metric.lower().replace("-", "_")
    if name == "precomputed":
        raise ValueError(
            'There is no metric="precomputed". Pass Graph.from_scipy(matrix, kind="distance") '
            "in place of the data."
        )
    if re.fullmatch(r"l\d+(\.\d+)?", name):
        return get_measure(Minkowski(float(name[1:])))
    name = ALIASES.get(name, name)
    if name not in MEASURES:
        raise _unknown(metric)
    return MEASURES[name]


def _unknown(metric: object) -> ValueError:
    return ValueError(
        f"metric must be one of {', '.join(map(repr, MEASURES))}, a Minkowski distance such as "
        f"'l3' or 'l0.5', or a function of two rows, got {metric!r}."
    )
