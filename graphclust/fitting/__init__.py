"""Rows in, a fitted model out, with the graph that the model ends on."""
