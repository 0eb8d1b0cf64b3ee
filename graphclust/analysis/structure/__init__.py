"""The one test of whether data has groups. It compares with data of the same kind that has none."""
