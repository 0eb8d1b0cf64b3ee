"""Search of sparse rows by an inverted index."""
