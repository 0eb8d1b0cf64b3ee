"""`cluster` and its estimator."""
