"""From texts in any script to counts of their terms."""
