"""Benchmarks of graphclust beside its peers. Run them with ``python -m benchmarks``."""
