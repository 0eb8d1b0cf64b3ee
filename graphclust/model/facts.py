"""Typed facts about a graph's edges and weights, which algorithms read in place of ``params``."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, Literal, Self

SQUARED_MEASURES = ("sqeuclidean", "cosine", "correlation", "abs_correlation")


@dataclass(frozen=True)
class NeighborSearch:
    """The k-nearest-neighbor search that a graph's edges come from. See `knn_graph`."""

    n_neighbors: int
    exact: bool = True
    duplicates: Literal["each", "once"] = "each"
    keep_ties: bool = False


@dataclass(frozen=True)
class Distances:
    """The weights are distances between rows, under the measure named ``metric``.

    If ``bounded``, ``1 - d`` is a similarity, and rows at distance 1 have nothing in common.
    """

    metric: str
    bounded: bool = False

    @classmethod
    def under(cls, measure: Any) -> Self:
        return cls(measure.name, measure.bounded)

    @property
    def squared(self) -> bool:
        """Whether the distances grow as the square of a length, as cosine distances do."""
        return self.metric in SQUARED_MEASURES


@dataclass(frozen=True)
class SharedNeighbors:
    """The weights score the neighbors that two rows share. See `snn_graph`."""

    weight: Literal["count", "jaccard", "rank"] = "count"
    min_shared: int = 1


@dataclass(frozen=True)
class Links:
    """The weights count the rows that resemble both ends of an edge. See `link_graph`."""

    min_similarity: float
    sample_size: int | None = None


WeightType = Distances | SharedNeighbors | Links

# What is known of a graph whose edges or weights someone has changed.
UNKNOWN_EDGES: Mapping[str, Any] = {
    "has_whole_lists": False,
    "is_spanning_tree": False,
    "radius": None,
}
FACTS = ("search", "weight_type", "dimension", "has_other_views", *UNKNOWN_EDGES)
_RECORDS = {cls.__name__: cls for cls in (NeighborSearch, Distances, SharedNeighbors, Links)}


def facts_to_json(graph: object) -> dict[str, Any]:
    """Return the facts that are set, as plain values. ``spacing``, an array, is not among them."""
    facts = {name: getattr(graph, name) for name in FACTS}
    return {
        name: {"type": type(fact).__name__, **asdict(fact)} if is_dataclass(fact) else fact  # type: ignore[arg-type]
        for name, fact in facts.items()
        if fact is not None and fact is not False
    }


def facts_from_json(plain: Mapping[str, Any]) -> dict[str, Any]:
    """Turn what `facts_to_json` gave into keywords of `Graph`."""
    facts = {name: plain[name] for name in FACTS if name in plain}
    for name, fact in facts.items():
        if isinstance(fact, Mapping):
            facts[name] = _RECORDS[fact["type"]](**{k: v for k, v in fact.items() if k != "type"})
    return facts
