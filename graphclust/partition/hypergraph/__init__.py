"""Cuts of hypergraphs."""
