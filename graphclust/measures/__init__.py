"""Each distance, defined once, with the input that it accepts."""

from graphclust.measures.base import Measure
from graphclust.measures.registry import Metric, get_measure

__all__ = ["Measure", "Metric", "get_measure"]
