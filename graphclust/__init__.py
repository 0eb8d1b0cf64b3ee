"""Clustering of high-dimensional data: every method is a graph plus a way to cut it."""

from graphclust.lazy import names_of_stub

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = names_of_stub(__name__)
