"""Hierarchies built by merging the closest clusters."""
