"""Estimators: each composes builders, partitioners and refiners."""
