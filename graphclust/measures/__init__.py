"""Each distance, defined once, with the input that it accepts."""

from graphclust.measures.base import Measure
from graphclust.measures.columnwise import Minkowski
from graphclust.measures.gower import Gower
from graphclust.measures.registry import Metric, get_measure

__all__ = ["Gower", "Measure", "Metric", "Minkowski", "get_measure"]
