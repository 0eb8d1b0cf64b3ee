"""A source with more rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.prepare.automatic.frames import TextReader
from graphclust.prepare.originals import by_name, read_columns, with_more_rows
from graphclust.prepare.steps import Chain
from graphclust.prepare.tables import Table, as_table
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
    new_names = table.row_names
    for name, column in (source.original or {}).items():  # the id column that names the rows
        if (
            new_names is None
            and source.row_names is not None
            and np.array_equal(column, source.row_names)
        ):
            new_names = _column_named(name, table)
    if source.row_names is not None or new_names is not None:
        old = _or_positions(source.row_names, 0, source.n_rows)
        names = np.append(old, _or_positions(new_names, source.n_rows, n_rows))
    if source.texts is not None:
        first = source.transform
        while isinstance(first, Chain):
            first = first.first
        texts = np.append(
            source.texts, (first(X) if isinstance(first, TextReader) else table).values
        )
    original = source.original and with_more_rows(source.original, table)
    base = source.base and appended(source.base, X, source.base.transform(X))
    return replace(source, data=data, row_names=names, texts=texts, original=original, base=base)


def _column_named(name: str, table: Table) -> Array | None:
    return None if table.is_text else by_name(table.column_names, read_columns(table)).get(name)


def _or_positions(names: Array | None, start: int, stop: int) -> Array:
    return (np.arange(start, stop) if names is None else names).astype(object)
