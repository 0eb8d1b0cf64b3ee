"""The preparation that `cluster` chooses by itself when no metric is named."""
