"""Clusters of densely linked nodes, with noise between them."""
