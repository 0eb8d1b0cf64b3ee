"""Cuts into parts of similar size, by METIS."""
