"""GraphML and the readers of data files."""
