"""The explorer. Python prepares a scene, and the code in ``page`` answers from it by itself."""

from graphclust.viz.explorer.view import Explorer, explore

__all__ = ["Explorer", "explore"]
