"""A clustering in, a better clustering out."""
