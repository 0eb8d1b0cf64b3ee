"""Putting what is known of the rows into their graph: labels, links, weights and batches."""
