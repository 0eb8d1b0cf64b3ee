"""Whole results in one file of arrays and JSON, which runs no code when it is loaded."""

from graphclust.io.saved.archive import load, save

__all__ = ["load", "save"]
