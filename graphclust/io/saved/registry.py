"""The only types that a saved file can hold, each under a name that never changes.

A file stores an object as one of these names and its fields. A class may move, or gain a field with
a default, and old files still load. If a field is renamed or changes its meaning, `restored` must
translate the old one. The files in ``tests/io/saved`` hold every type, and show when that is due.
"""

import dataclasses
import inspect
from functools import cache
from importlib import import_module
from typing import Any

from graphclust.model import Adjacency, Clustering, Dendrogram, Members

# Module, then the name in files and the name in the code.
_TYPES = {
    "model": {
        "about": "About",
        "edges": "Adjacency",
        "call": "Call",
        "clustering": "Clustering",
        "dendrogram": "Dendrogram",
        "distances": "Distances",
        "graph": "Graph",
        "links": "Links",
        "members": "Members",
        "neighbor search": "NeighborSearch",
        "shared neighbors": "SharedNeighbors",
        "source": "Source",
    },
    "model.hypergraph": {"hypergraph": "Hypergraph"},
    "model.leveled": {"leveled clustering": "LeveledClustering"},
    "model.preparation": {"preparation": "Preparation", "prepared column": "PreparedColumn"},
    "partition.community_tree.tree": {"community tree": "CommunityTree"},
    "methods.cluster.hierarchy": {"community hierarchy": "CommunityHierarchy"},
    "methods.cluster.sharded": {"sharded hierarchy": "ShardedHierarchy"},
    "io.graphml.hierarchy": {"hierarchy from graphml": "SavedHierarchy"},
    # Measures
    "measures.columnwise": {
        "bray-curtis": "BrayCurtis",
        "canberra": "Canberra",
        "hamming": "Hamming",
        "jaccard": "Jaccard",
        "mean canberra": "MeanCanberra",
        "minkowski": "Minkowski",
        "packed jaccard": "PackedJaccard",
    },
    "measures.correlation": {
        "absolute correlation": "AbsoluteCorrelation",
        "correlation": "Correlation",
    },
    "measures.gower": {"gower": "Gower"},
    "measures.haversine": {"haversine": "Haversine"},
    "measures.products": {
        "cosine": "Cosine",
        "euclidean": "Euclidean",
        "squared euclidean": "SquaredEuclidean",
    },
    # Steps that prepare new rows
    "builders.guidance.batches": {"unshift": "Unshift"},
    "builders.whitening": {"whiten": "Whiten"},
    "prepare.anndata": {"components": "Components"},
    "prepare.automatic.features": {"features": "Features"},
    "prepare.automatic.frames": {
        "column reader": "ColumnReader",
        "frame reader": "FrameReader",
        "text reader": "TextReader",
    },
    "prepare.automatic.scores": {"column scores": "Scores"},
    "prepare.baskets": {"basket encoder": "BasketEncoder", "baskets": "Baskets"},
    "prepare.encoder": {"encoder": "Encoder", "pick": "Pick"},
    "prepare.gate": {"requirement": "Requirement"},
    "prepare.layouts": {"basket layout": "Layout"},
    "prepare.mixed": {"mixed encoder": "MixedEncoder"},
    "prepare.steps": {
        "chain": "Chain",
        "normalize": "Normalize",
        "project": "Project",
        "rescale": "Rescale",
        "select": "Select",
        "tf-idf": "TfIdf",
    },
    "prepare.text.terms": {"term counter": "TermCounter"},
    # Rules that label new rows
    "builders.grid.boxes": {"label by boxes": "label_by_boxes"},
    "builders.grid.graph": {"label by cells": "label_by_cells"},
    "fitting.kmeans.fit": {"nearest center": "NearestCenter"},
    "fitting.proclus": {"nearest medoid": "NearestMedoid", "subspaces": "Subspaces"},
    "fitting.split_tree": {"plane": "Plane", "plane tree": "PlaneTree"},
    "itemsets.groups": {"label by items": "label_by_items"},
    "partition.divisive": {"splits": "Splits"},
    "refine.outliers": {"fence": "Fence", "outlier scorer": "OutlierScorer"},
    "refine.placement": {"nearest core": "NearestCore"},
}
PLACES = {
    name: (f"graphclust.{module}", attribute)
    for module, names in _TYPES.items()
    for name, attribute in names.items()
}
_NAMES = {attribute: name for name, (_, attribute) in PLACES.items()}


def type_named(name: str) -> Any:
    """Return the class, or the function, that has this name in files."""
    module, attribute = PLACES[name]
    return getattr(import_module(module), attribute)


def stored_as(value: Any) -> tuple[str, dict[str, Any]] | None:
    """Return the name of a value's type and its fields, or None if files cannot hold it."""
    kind: Any = value if inspect.isfunction(value) else type(value)
    name = _NAMES.get(kind.__name__)
    if name is None or type_named(name) is not kind:
        return None
    return name, {field: getattr(value, field) for field in _fields_of(kind)}


def restored(name: str, fields: dict[str, Any]) -> Any:
    """Make an object from what `stored_as` gave, through its constructor and so its checks."""
    kind = type_named(name)
    if unknown := fields.keys() - _fields_of(kind):
        raise ValueError(f"a {name} has no {min(unknown)}")
    if inspect.isfunction(kind):
        return kind
    if not issubclass(kind, Clustering | Dendrogram):
        return _checked(kind(**fields))
    base = Clustering if issubclass(kind, Clustering) else Dendrogram
    arguments = {key: fields.pop(key) for key in fields.keys() & inspect.signature(base).parameters}
    made = object.__new__(kind)
    base.__init__(made, **(arguments | {"verbatim": True} if base is Clustering else arguments))
    return made._copy(**fields)


@cache
def _fields_of(kind: Any) -> tuple[str, ...]:
    """List what an object is made from, which leaves out all that it has cached."""
    if inspect.isfunction(kind):
        return ()
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind) if field.init)
    return tuple({name: 0 for base in kind.__mro__ for name in inspect.get_annotations(base)})


def _checked(made: Any) -> Any:
    """Refuse positions that lie outside their arrays, since compiled loops do not check them."""
    if isinstance(made, Adjacency):
        made.to_scipy().check_format(full_check=True)
    if isinstance(made, Members):
        for ids, limit in (made.owners, made.n_sets), (made.rows, made.n_rows):
            if len(ids) != len(made.rows) or not ((ids >= 0) & (ids < limit)).all():
                raise ValueError("a set has rows that do not exist")
    return made
