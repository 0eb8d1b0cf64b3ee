"""Warnings that point at the user's own line."""

import sys
import warnings


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the first line of code outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("graphclust."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
