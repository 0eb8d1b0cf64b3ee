"""Exact minimum spanning trees."""
