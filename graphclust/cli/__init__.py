"""The graphclust command."""
