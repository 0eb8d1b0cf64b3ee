"""Measures by name."""

from typing import TypeAlias

from graphclust.measures.base import Measure
from graphclust.measures.products import Cosine, Euclidean
from graphclust.runtime import check_choice

Metric: TypeAlias = str | Measure

MEASURES: dict[str, Measure] = {"euclidean": Euclidean(), "cosine": Cosine()}


def get_measure(metric: Metric) -> Measure:
    """Return the measure that ``metric`` names."""
    if isinstance(metric, Measure):
        return metric
    if metric == "precomputed":
        raise ValueError(
            'There is no metric="precomputed". Pass Graph.from_scipy(matrix, kind="distance") '
            "in place of the data."
        )
    check_choice(metric, "metric", MEASURES)
    return MEASURES[metric]
