"""`preprocess`: data as users hold it, made ready for comparing rows."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from graphclust.measures import get_measure
from graphclust.model import Source, is_graph
from graphclust.model.fingerprint import fingerprint_rows
from graphclust.model.immutable import as_column
from graphclust.model.preparation import Preparation, PreparedColumn, Role
from graphclust.prepare.automatic import frames
from graphclust.prepare.automatic.distributions import MOST_COORDINATES, are_counts, share_a_unit
from graphclust.prepare.automatic.features import Features, fit_features
from graphclust.prepare.automatic.roles import may_be_unused, role_of
from graphclust.prepare.automatic.weights import may_hide_noise
from graphclust.prepare.encoder import Encoder, Pick
from graphclust.prepare.gate import as_source, with_tfidf
from graphclust.prepare.numbers import MissingValueError, is_sparse
from graphclust.prepare.originals import by_name, read_columns, with_original
from graphclust.prepare.remote import as_searchable
from graphclust.prepare.steps import Chain, followed_by, steps_of
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Array, Floats, evenly
from graphclust.runtime.memory import is_on_disk

SAMPLE_ROWS, SAMPLE_VALUES, FEWEST_SAMPLED = 5000, 2**19, 500
HEAD_ROWS = 256  # enough to rule out that a column is an id
FEWEST_COUNTED = 200  # columns, from which a dense matrix may hold counts of words or genes


def preprocess(X: Any, *, keep: Collection[Any] = ()) -> Source:
    """Prepare data as `cluster` does when no metric is named.

    In a table, ids and constant columns are left out, numbers and dates are standardized, skewed
    amounts are replaced by their logarithm, categories become indicators, and gaps are filled
    from a similar row. Each column is weighted by the structure that it shows. Columns of one unit,
    such as pixels, embeddings and principal components, keep their scale. Texts and counts become
    tf-idf.

    Parameters
    ----------
    X : DataFrame, array, sparse matrix, AnnData, list of texts, Source or Graph
        The rows. A `Source` is returned as it is, and a graph gives its own.
    keep : collection, optional
        Names of columns that are not to be taken for an id or a known class.

    Returns
    -------
    Source
        Its ``preparation`` says what was done, and its ``transform`` does the same to new rows.

    Examples
    --------
    >>> print(preprocess([[25, 30_000], [47, 92_000], [63, 51_000]]).preparation)
    standardized: 0, 1
    """
    if isinstance(X, Source) or is_graph(X):
        return as_source(X)
    keep = [keep] if isinstance(keep, str) else list(keep)
    with one_blas_thread():
        if type(X).__module__.startswith("dask.array"):
            return _of_matrix(as_searchable(X))
        table = as_table(X)
        if table.is_text:
            return as_source(table).with_fields(preparation=Preparation("texts"))
        if is_sparse(table):
            return _of_matrix(as_source(table))
        return _of_numbers(table, keep) or _of_frame(table, keep)


def _of_numbers(table: Table, keep: list[Any]) -> Source | None:
    """Prepare a table as one matrix, unless it has gaps or columns of other kinds."""
    values, names = table.values, _names(table)
    is_frame = hasattr(values, "iloc")
    dtypes, kinds = (set(values.dtypes), "iufc") if is_frame else ({values.dtype}, "biufc")
    if not all(isinstance(dtype, np.dtype) and dtype.kind in kinds for dtype in dtypes):
        return None
    cells = values.iloc if is_frame else values
    roles: list[Role] = ["number"] * len(names)
    if is_frame or len(names) > MOST_COORDINATES:
        for j in may_be_unused(names, np.asarray(cells[:HEAD_ROWS]).real.astype(np.float64)):
            role = role_of(np.asarray(cells[:, j]).real, names[j], is_kept=names[j] in keep)
            roles[j] = role if role in ("id", "known class") else "number"
    used = tuple(place for place, role in enumerate(roles) if role == "number")
    pick = Pick(len(names), table.column_names, used)
    try:
        source = as_source(pick(table))
    except MissingValueError:
        return None
    if len(used) in (0, len(names)):  # with nothing else, even an id is compared
        return _of_matrix(source)
    original = [np.array(cells[:, place]) for place in range(len(names))]
    fields = _fields(table, original, roles)
    source = source.with_fields(transform=Chain(pick, source.transform), **fields)
    widths = [int(role == "number") for role in roles]
    return _of_matrix(source, list(map(PreparedColumn, names, roles, map(float, widths), widths)))


def _of_matrix(source: Source, columns: list[PreparedColumn] | None = None) -> Source:
    """Prepare finite numbers. ``columns`` are given if some of the input were left out."""
    unchanged = Preparation("unchanged", tuple(columns or ()))
    if source.is_sparse:
        is_counts = are_counts(source.data.data)
        return _as_tfidf(source) if is_counts else source.with_fields(preparation=unchanged)
    sample = _sample(source)
    is_in_memory = not (source.is_remote or is_on_disk(source.data))
    if is_in_memory and _are_dense_counts(sample, source.data):
        return _as_tfidf(source)
    is_one_unit = share_a_unit(sample)
    if is_one_unit and not may_hide_noise(sample):
        return source.with_fields(preparation=unchanged)
    names = _names(Table(source.data, None, source.column_names))
    columns = columns or [PreparedColumn(name, "number", 1.0, 1) for name in names]
    if is_in_memory:
        sample = _sample(source, rounded=True)
    features, columns = fit_features(sample, columns, is_one_unit=is_one_unit)
    if is_one_unit and not any(column.is_noise for column in columns):
        return source.with_fields(preparation=unchanged)
    steps = steps_of(source.transform)
    steps = [replace(step, gaps=True) if isinstance(step, Encoder) else step for step in steps]
    source = with_original(source).with_fields(transform=reduce(Chain, steps))
    return _with_features(source, features, columns, is_one_unit)


def _of_frame(table: Table, keep: list[Any]) -> Source:
    values, names = read_columns(table), _names(table)
    roles = frames.choose_roles(names, values, keep)
    used = [place for place, role in enumerate(roles) if role not in frames.UNUSED]
    fields, pick = _fields(table, values, roles), Pick(len(names), table.column_names, tuple(used))
    if len(used) == 1 and roles[used[0]] == "text":
        columns = list(map(PreparedColumn, names, roles))
        return _of_text_column(pick, values[used[0]], columns).with_fields(**fields)
    readers = frames.fit_readers(table, names, values, roles)
    used = list(readers)
    reader = frames.FrameReader(replace(pick, positions=tuple(used)), tuple(readers.values()))
    coded = reader.read(table, [values[place] for place in used])
    if np.isnan(coded).all():
        raise ValueError("X holds nothing but gaps, so there is nothing to compare.")
    source = Source(coded, get_measure("euclidean"), reader, **fields)
    widths = [readers[place].width if place in readers else 0 for place in range(len(names))]
    columns = list(map(frames.described, values, names, roles, widths))
    sample = _sample(source, rounded=True)
    is_one_unit = all(roles[place] == "number" for place in used) and share_a_unit(sample)
    for place in (place for place in used if readers[place].is_ordered):
        columns[place] = replace(columns[place], role="number")  # its ranks are scaled as one
    features, columns = fit_features(sample, columns, is_one_unit=is_one_unit)
    columns = [replace(column, role=role) for column, role in zip(columns, roles, strict=True)]
    kept = [place for place, column in enumerate(columns) if column.width]
    if len(kept) == 1 and roles[kept[0]] == "text":
        pick = replace(pick, positions=tuple(kept))
        return _of_text_column(pick, values[kept[0]], columns).with_fields(**fields)
    return _with_features(source, features, columns, is_one_unit)


def _of_text_column(pick: Pick, values: Array, columns: list[PreparedColumn]) -> Source:
    """Prepare the one column that is compared as texts, which keeps their terms."""
    source, (place,) = as_source(Table(frames.as_texts(values))), pick.positions
    columns[place] = replace(columns[place], weight=1.0, width=source.n_columns, n_gaps=0)
    transform = Chain(frames.TextReader(pick), source.transform)
    return source.with_fields(transform=transform, preparation=Preparation("texts", tuple(columns)))


def _with_features(
    source: Source, features: Features, columns: list[PreparedColumn], is_one_unit: bool
) -> Source:
    preparation = Preparation("weighted" if is_one_unit else "table", tuple(columns))
    names = as_column([columns[origin].name for origin in preparation.origins])
    return followed_by(source, features, preparation=preparation, column_names=names)


def _are_dense_counts(sample: Floats, data: Floats) -> bool:
    """Tell whether a dense matrix is wide, mostly zeros, and otherwise counts beyond 0, 1 and 2."""
    if sample.shape[1] < FEWEST_COUNTED or np.mean(sample == 0) < 0.5 or sample.max() <= 2:
        return False
    return are_counts(sample) and are_counts(data)


def _as_tfidf(source: Source) -> Source:
    return with_tfidf(source).with_fields(preparation=Preparation("counts"))


def _sample(source: Source, *, rounded: bool = False) -> Floats:
    """Return rows that are chosen by their content, whatever their order.

    If ``rounded``, float32 and float64 give the same rows, at the cost of a pass over all.
    """
    size = int(np.clip(SAMPLE_VALUES // source.n_columns, FEWEST_SAMPLED, SAMPLE_ROWS))
    order = source.order
    if rounded and source.data.dtype == np.float64:
        with np.errstate(over="ignore"):
            prints = fingerprint_rows(source.data.astype(np.float32))
        order = order[np.argsort(prints[order], kind="stable")]
    return source.data[evenly(order, size)].astype(np.float64)


def _names(table: Table) -> list[Any]:
    names = table.column_names
    return list(range(table.values.shape[1])) if names is None else names.tolist()


def _fields(table: Table, columns: list[Array], roles: list[Role]) -> dict[str, Any]:
    """Return what a source keeps of a table. An id without repeats names rows that have no name."""
    ids = (values for values, role in zip(columns, roles, strict=True) if role == "id")
    unique = (values for values in ids if frames.names_each_row(values))
    return {
        "row_names": next(unique, None) if table.row_names is None else table.row_names,
        "has_default_index": table.has_default_index,
        "original": by_name(table.column_names, columns),
    }
