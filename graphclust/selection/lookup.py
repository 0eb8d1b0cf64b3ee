"""Finding a public method of clustering by its name, without importing the others."""

import inspect
from typing import Any

import graphclust
from graphclust.model import Clustering, Dendrogram


def method_named(name: Any) -> Any:
    """Return the estimator class or the partitioner of that name, in any case, or None."""
    if not isinstance(name, str):
        return None
    for known in dir(graphclust):
        if known.lower() == name.lower():
            found = getattr(graphclust, known)
            if hasattr(found, "fit") or issubclass(returned_by(found), Clustering | Dendrogram):
                return found
    return None


def returned_by(function: Any) -> type:
    returned = function.__annotations__.get("return") if inspect.isfunction(function) else None
    return returned if isinstance(returned, type) else object
