"""Graphs whose nodes are the cells of a grid."""
