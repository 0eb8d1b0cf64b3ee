"""Hypergraphs of items that sell together."""
