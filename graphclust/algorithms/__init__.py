"""General algorithms on plain arrays, which know nothing of graphs' meaning or of users' data."""
