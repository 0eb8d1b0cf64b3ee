"""Graphs of dense cells in subspaces, for CLIQUE and MAFIA."""
