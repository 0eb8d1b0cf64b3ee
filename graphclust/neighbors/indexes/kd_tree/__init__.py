"""Search of rows with few columns."""
