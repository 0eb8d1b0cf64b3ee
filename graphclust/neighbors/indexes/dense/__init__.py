"""Search of dense rows by matrix products."""
