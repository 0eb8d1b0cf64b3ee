"""Communities: groups with more weight inside than chance would give."""
