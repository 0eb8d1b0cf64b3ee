"""A source with more rows."""

from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import Source
from graphclust.prepare.automatic.frames import TextReader
from graphclust.prepare.gate import Requirement, as_source, measured
from graphclust.prepare.numbers import canonical_csr
from graphclust.prepare.originals import by_name, read_columns, with_more_rows
from graphclust.prepare.steps import Chain, TfIdf, steps_of
from graphclust.prepare.tables import Table, as_table
from graphclust.prepare.text.terms import TermCounter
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
    table, steps = as_table(X), steps_of(source.transform)
    changes = {"data": data, "row_names": _row_names(source, table, n_rows)}
    if source.texts is not None:
        texts = steps[0](X) if isinstance(steps[0], TextReader) else table
        changes["texts"] = np.append(source.texts, texts.values)
    if source.counts is not None:
        before = steps[: list(map(type, steps)).index(TfIdf)]
        counts = canonical_csr(reduce(Chain, before)(X))
        changes["counts"] = sparse.vstack([source.counts, counts], format="csr")
    if source.original is not None:
        changes["original"] = with_more_rows(source.original, table)
    if source.base is not None:
        changes["base"] = appended(source.base, X, source.base.transform(X))
    return source.with_fields(**changes)


def with_new_terms(source: Source) -> Source:
    """Choose the vocabulary of texts afresh, unless the user has prepared them further."""
    steps = steps_of(source.transform)
    if source.texts is None or {*map(type, steps)} - {TextReader, TermCounter, TfIdf, Requirement}:
        return source
    fresh = as_source(Table(source.texts))
    if isinstance(steps[0], TextReader):
        fresh = fresh.with_fields(transform=Chain(steps[0], fresh.transform))
    fresh = measured(fresh, source.measure)  # type: ignore[arg-type]
    return source.with_fields(
        data=fresh.data, transform=fresh.transform, column_names=fresh.column_names
    )


def _row_names(source: Source, table: Table, n_rows: int) -> Array | None:
    old, new = source.row_names, table.row_names
    if old is not None and new is None and not table.is_text:
        for name, column in (source.original or {}).items():
            if np.array_equal(column, old):  # the id column that names the rows
                new = by_name(table.column_names, read_columns(table)).get(name)
    if old is None and new is None:
        return None
    n_old = source.n_rows
    return np.append(_or_positions(old, 0, n_old), _or_positions(new, n_old, n_rows))


def _or_positions(names: Array | None, start: int, stop: int) -> Array:
    return (np.arange(start, stop) if names is None else names).astype(object)
