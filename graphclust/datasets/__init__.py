"""Generators of data with known clusters."""

from graphclust.lazy import names_of_stub

__getattr__, __dir__, __all__ = names_of_stub(__name__)
