"""The frequent-set mining engine."""
