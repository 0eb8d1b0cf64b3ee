"""Exact search under any measure."""
