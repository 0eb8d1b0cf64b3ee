"""Data or a graph in, a graph out."""
