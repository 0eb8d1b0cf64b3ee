"""The nearest-neighbor search engine."""
