"""The complete graph."""

from typing import Any

from graphclust.measures import Metric
from graphclust.model import Distances, Graph
from graphclust.prepare import Weighting, as_source


def proximity_graph(
    X: Any, *, metric: Metric | None = None, weighting: Weighting | None = None
) -> Graph:
    """Link every pair of rows by their distance.

    The graph costs nothing until its arrays are read. They take 12 n² bytes, and are refused
    if that passes the memory limit.

    Parameters
    ----------
    X, metric, weighting
        See `as_source`.

    Examples
    --------
    >>> proximity_graph([[0], [1], [3]]).weights
    array([1., 3., 1., 2., 3., 2.])
    """
    source = as_source(X, metric=metric, weighting=weighting)
    params = {"builder": "proximity_graph", **source.measure.params}
    return Graph(
        None,
        kind="distance",
        params=params,
        source=source,
        weight_type=Distances.under(source.measure),
    )
