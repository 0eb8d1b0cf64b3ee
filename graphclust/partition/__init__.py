"""A graph in, a clustering out."""
