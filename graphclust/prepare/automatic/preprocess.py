"""`preprocess`: data as users hold it, made ready for comparing rows."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.measures import get_measure
from graphclust.model import Graph, Source
from graphclust.model.immutable import as_column
from graphclust.model.preparation import Preparation, PreparedColumn
from graphclust.prepare.automatic import frames
from graphclust.prepare.automatic.distributions import share_a_unit
from graphclust.prepare.automatic.features import fit_features
from graphclust.prepare.gate import as_source
from graphclust.prepare.remote import as_searchable
from graphclust.prepare.steps import followed_by
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Floats, Matrix, evenly

SAMPLE_ROWS, SAMPLE_VALUES, FEWEST_SAMPLED = 5000, 2**19, 500


def preprocess(X: Any, *, keep: Collection[Any] = ()) -> Source:
    """Prepare data as `cluster` does when no metric is named."""
    if isinstance(X, Source | Graph):
        return as_source(X)
    if type(X).__module__.startswith("dask."):
        return _of_matrix(as_searchable(X))
    table = as_table(X)
    if table.is_text:
        return replace(as_source(X), preparation=Preparation("texts"))
    if sparse.issparse(table.values):
        if _holds_counts(table.values):
            return replace(as_source(X, weighting="tfidf"), preparation=Preparation("counts"))
        return replace(as_source(X), preparation=Preparation("unchanged"))
    if isinstance(table.values, np.ndarray) and table.values.dtype.kind in "biuf":
        return _of_matrix(as_source(X))
    return _of_frame(table, keep)


def _holds_counts(matrix: Matrix) -> bool:
    values = matrix.tocsr().data
    return bool(len(values) and values.min() >= 0 and (values % 1 == 0).all())


def _of_matrix(source: Source) -> Source:
    if share_a_unit(_sample(source)):
        return source.with_fields(preparation=Preparation("unchanged"))
    names = range(source.n_columns) if source.column_names is None else source.column_names
    return _as_features(source, [PreparedColumn(name, "number", 1, 1) for name in names])


def _of_frame(table: Table, keep: Collection[Any]) -> Source:
    values = frames.read_columns(table)
    names = list(range(len(values))) if table.column_names is None else table.column_names.tolist()
    roles = frames.choose_roles(names, values, keep)
    used = [place for place, role in enumerate(roles) if role not in frames.UNUSED]
    readers = {
        place: frames.fit_reader(values[place], names[place], roles[place]) for place in used
    }
    reader = frames.FrameReader(
        tuple(readers.values()), tuple(used), len(names), table.column_names
    )
    columns = [
        frames.described(*column, readers[place].width if place in readers else 0)
        for place, column in enumerate(zip(values, names, roles, strict=True))
    ]
    source = Source(
        reader.read(table, [values[place] for place in used]),
        get_measure("euclidean"),
        reader,
        row_names=table.row_names,
        original={str(name): column for name, column in zip(names, values, strict=True)},
    )
    return _as_features(source, columns)


def _as_features(source: Source, columns: list[PreparedColumn]) -> Source:
    with one_blas_thread():
        features, columns = fit_features(_sample(source), columns)
    preparation = Preparation("table", tuple(columns))
    names = as_column([columns[origin].name for origin in preparation.origins])
    return followed_by(source, features, preparation=preparation, column_names=names)


def _sample(source: Source) -> Floats:
    size = int(np.clip(SAMPLE_VALUES // source.n_columns, FEWEST_SAMPLED, SAMPLE_ROWS))
    return source.data[evenly(source.order, size)].astype(np.float64)
