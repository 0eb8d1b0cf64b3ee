"""Validity scores, diagnostics and descriptions of clusters."""
