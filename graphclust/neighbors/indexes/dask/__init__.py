"""Search of Dask arrays."""
