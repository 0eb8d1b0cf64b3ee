"""What the clusters are about: their features, rules, markers and tables."""
