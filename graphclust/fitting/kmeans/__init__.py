"""K-means, for any kind of center."""
