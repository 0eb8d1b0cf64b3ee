"""A source with more rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.prepare.tables import as_table
from graphclust.runtime.arrays import Array, Matrix
from graphclust.runtime.memory import scratch_array


def appended(source: Source, X: Any, rows: Matrix) -> Source:
    """Return the source followed by ``X``, whose prepared form is ``rows``."""
    if source.is_remote:
        raise ValueError(
            "Rows cannot be added to a Dask array. Concatenate the arrays and fit again."
        )
    n_rows = source.n_rows + rows.shape[0]
    if source.is_sparse:
        data = sparse.vstack([source.data, rows], format="csr")
    else:
        dtype = np.result_type(source.data, rows)
        data = scratch_array((n_rows, source.n_columns), dtype, like=source.data)
        np.concatenate([source.data, rows], out=data)
    table, names, texts = as_table(X), None, None
    if source.row_names is not None or table.row_names is not None:
        old = _or_positions(source.row_names, 0, source.n_rows)
        names = np.append(old, _or_positions(table.row_names, source.n_rows, n_rows))
    if source.texts is not None:
        texts = np.append(source.texts, table.values)
    return replace(source, data=data, row_names=names, texts=texts)


def _or_positions(names: Array | None, start: int, stop: int) -> Array:
    return (np.arange(start, stop) if names is None else names).astype(object)
