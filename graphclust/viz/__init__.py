"""Layouts, plots and the explorer."""
