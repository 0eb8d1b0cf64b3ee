"""The pictures that `plot` draws with matplotlib."""
