"""The one gate for input, and the preparation of data."""

from graphclust.prepare.gate import Weighting, as_source

__all__ = ["Weighting", "as_source"]
