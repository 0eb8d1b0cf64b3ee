"""A graph in, a clustering out. Each family of partitioners has a folder."""
