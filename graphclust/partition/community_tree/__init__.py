"""The tree of communities that `cluster` builds, the confidence of its splits, and its cuts."""
