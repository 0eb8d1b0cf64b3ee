"""The search structures. `base` says what each provides, and `registry` picks one for a source."""
