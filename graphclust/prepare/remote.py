"""The gate for methods that can leave a Dask array where it is."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from graphclust.measures import Metric, get_measure
from graphclust.model import Source
from graphclust.model.remote import RemoteMatrix
from graphclust.prepare.gate import Weighting, as_source
from graphclust.runtime import configure
from graphclust.runtime.arrays import Array


def as_searchable(
    X: Any, *, metric: Metric | None = None, weighting: Weighting | None = None
) -> Source:
    """Prepare data as `as_source` does, but check a Dask array on its workers and keep it there."""
    if "dask.array" not in sys.modules or not isinstance(X, sys.modules["dask.array"].Array):
        return as_source(X, metric=metric, weighting=weighting)
    if weighting is not None or (metric is not None and get_measure(metric).takes_gaps):
        raise ValueError(
            'weighting and metric="gower" learn from all rows, so they cannot take a Dask array. '
            "Pass X.compute()."
        )
    if not isinstance(X._meta, np.ndarray):
        raise ValueError("A Dask array needs dense NumPy chunks. Pass X.compute() instead.")
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    first = as_source(X[:1].compute(), metric=metric)
    checked = X.rechunk({1: -1}).map_blocks(_checked, metric, meta=first.data[:0])
    source = replace(first, data=RemoteMatrix(checked))
    source.distinct  # noqa: B018  (reads every chunk, so that bad values are refused now)
    return source


def _checked(chunk: Array, metric: Metric | None, block_info: Any = None) -> Array:
    if not len(chunk):
        return chunk.astype(block_info[None]["dtype"])
    try:
        with configure(n_jobs=1, progress=False):
            return as_source(chunk, metric=metric).data
    except ValueError as error:
        start = block_info[0]["array-location"][0][0]
        raise ValueError(f"In the chunk that starts at row {start}: {error}") from None
