"""The columns, terms or items in which clusters are described."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from graphclust.model import About, Source
from graphclust.model.immutable import as_column
from graphclust.model.preparation import Role
from graphclust.prepare import as_source
from graphclust.prepare.automatic.distributions import are_counts
from graphclust.prepare.automatic.frames import as_texts, choose_roles
from graphclust.prepare.baskets import Baskets
from graphclust.prepare.originals import as_numbers
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, dense, evenly

Kind = Literal["table", "terms", "items", "counts", "logged", "weights"]

SAMPLE_VALUES = 2**19
WIDE = 50  # columns, from which one cannot read them all
FEW = 12  # columns or categories
LONGEST_CATEGORY = 30  # characters
LARGEST_LOGARITHM = 20  # of a count
LARGEST_USUAL_COUNT = 20  # half of the counts that are not 0 are at most this, unlike pixels


@dataclass(frozen=True, eq=False)
class Columns:
    """Rows as a matrix of numbers, with what is needed to put these into words.

    Attributes
    ----------
    kind : str
        A "table" is dense, with NaN for gaps. All others are mostly zeros: the tf-idf of "terms",
        0/1 "items", "counts", "logged" counts, and any other "weights".
    data : ndarray or csr_array
    names : ndarray or None
    levels : mapping of int to ndarray
        For each column of categories, the values that its codes stand for.
    times : mapping of int to str
        "date" or "duration" for each column that holds seconds.
    positions : ndarray of int, or None
        Where each column stood in the user's table, if some were left out.
    texts : ndarray or None
        The texts that terms were counted in.
    """

    kind: Kind
    data: Matrix
    names: Array | None = None
    levels: Mapping[int, Array] = field(default_factory=dict)
    times: Mapping[int, str] = field(default_factory=dict)
    positions: Ints | None = None
    texts: Array | None = None

    @property
    def n_columns(self) -> int:
        return int(self.data.shape[1])

    @property
    def is_expression(self) -> bool:
        return self.kind in ("counts", "logged")

    @property
    def has_amounts(self) -> bool:
        """Whether a reader cares how large a value is, and not only whether it is there."""
        is_many_weights = self.kind == "weights" and self.n_columns > WIDE
        return self.kind not in ("terms", "items") and not is_many_weights

    @cached_property
    def has_words(self) -> bool:
        """Whether the names say more than a position does, which "pca7" and "pixel_3" do not."""
        if self.names is None or self.kind in ("terms", "items"):
            return self.names is not None
        if not any(isinstance(name, str) for name in self.names.tolist()):
            return False
        stems = {re.sub(r"\d+", "", str(name)) for name in self.names.tolist()}
        return self.is_expression or len(stems) > 1 or self.n_columns <= FEW

    @property
    def is_readable(self) -> bool:
        """Whether a column means something to a reader: it has a name, or is one of a few."""
        return self.has_words or self.n_columns <= WIDE

    def name(self, column: int) -> Any:
        return column if self.names is None else self.names[column : column + 1].tolist()[0]

    def word(self, column: int) -> str:
        name = self.name(column)
        is_word = isinstance(name, str) or (self.kind == "items" and self.names is not None)
        return str(name) if is_word else f"column {name}"

    def in_units(self, column: int, number: float) -> Any:
        """Turn seconds back into a date or a duration."""
        if column not in self.times:
            return number
        import pandas as pd

        convert = pd.to_datetime if self.times[column] == "date" else pd.to_timedelta
        return convert(np.round(number, 0 if abs(number) > 60 else 6), unit="s")

    def values(self, columns: Ints, rows: Ints | slice = slice(None)) -> Floats:
        """Return some columns as a dense matrix."""
        if sparse.issparse(self.data):
            return self.by_column[:, columns].toarray()[rows].astype(np.float64)
        cells = (rows, columns) if isinstance(rows, slice) else np.ix_(rows, columns)
        return np.asarray(self.data[cells], dtype=np.float64)

    def subset(self, rows: Ints) -> "Columns":
        return replace(self, data=self.data[rows], texts=None)

    @cached_property
    def by_column(self) -> sparse.csc_array:
        return sparse.csc_array(self.data)

    @cached_property
    def expression(self) -> sparse.csc_array:
        """The values to test. Counts are scaled to the median total of a row, and logged."""
        matrix = self.by_column.astype(np.float64)
        if self.kind == "counts":
            totals = matrix.sum(axis=1)
            scales = totals / np.median(totals[totals > 0])
            matrix.data = np.log1p(matrix.data / np.where(scales > 0, scales, 1)[matrix.indices])
        matrix.eliminate_zeros()
        return matrix


_KNOWN: "WeakKeyDictionary[Any, tuple[Columns, ...]]" = WeakKeyDictionary()


def columns_of_source(source: Source) -> tuple[Columns, ...]:
    """Return what the user gave, as far as a source still holds it."""
    if source not in _KNOWN:
        _KNOWN[source] = _of_source(source.in_columns)
    return _KNOWN[source]


def columns_of_about(about: About) -> tuple[Columns, ...]:
    """Return the terms, genes or table in ``about``. Images have no columns to speak of."""
    if about not in _KNOWN:
        if about.matrix is not None:
            _KNOWN[about] = (columns_of_matrix(about.matrix, about.column_names),)
        elif about.texts is not None and _are_categories(about.texts):
            column = np.where(about.texts == "", None, about.texts)  # type: ignore[call-overload]
            _KNOWN[about] = columns_of_table({"about": column}, ["category"])
        elif about.texts is not None:
            _KNOWN[about] = columns_of_texts(about.texts)
        else:
            _KNOWN[about] = columns_of_table(about.table, []) if about.table else ()
    return _KNOWN[about]


def _are_categories(texts: Array) -> bool:
    """Tell whether texts are a few short values, such as the names of classes."""
    values = set(texts.tolist())
    return len(values) <= min(FEW, len(texts) // 2) and max(map(len, values)) <= LONGEST_CATEGORY


def _of_source(source: Source) -> tuple[Columns, ...]:
    if source.texts is not None:
        return (Columns("terms", source.data, source.column_names, texts=source.texts),)
    if isinstance(source, Baskets):
        return (Columns("items", source.data, source.column_names),)
    if source.original is not None:
        prepared = source.preparation.columns if source.preparation else ()
        return columns_of_table(source.original, [column.role for column in prepared])
    data = source.data if source.counts is None else source.counts
    return (columns_of_matrix(data[:] if source.is_remote else data, source.column_names),)


def columns_of_table(table: Mapping[str, Array], roles: list[Role]) -> tuple[Columns, ...]:
    """Return a table's numbers, dates and categories, and the terms of its texts.

    Ids, constants and vectors say nothing to a reader. Without ``roles``, they are inferred.
    """
    import pandas as pd

    names, values = list(table), list(table.values())
    roles = _roles(names, values, roles)
    used = [place for place, role in enumerate(roles) if role in ("number", "date", "category")]
    numbers, levels, times = [], {}, {}
    for column, place in enumerate(used):
        if roles[place] == "category":
            found = sorted(pd.factorize(values[place])[1].tolist(), key=str)
            levels[column] = np.fromiter(found, object)
            codes = pd.Index(levels[column], dtype=object).get_indexer(values[place].astype(object))
            numbers.append(np.where(codes < 0, np.nan, codes))
        else:
            numbers.append(as_numbers(values[place]))
        if values[place].dtype.kind in "mM" and column not in levels:
            times[column] = "date" if values[place].dtype.kind == "M" else "duration"
    parts: list[Columns] = []
    if texts := [as_texts(values[place]) for place, role in enumerate(roles) if role == "text"]:
        parts += columns_of_texts(np.fromiter(map(" ".join, zip(*texts, strict=True)), object))
    if used:
        has_names = names != list(map(str, range(len(names))))
        kept = as_column([names[place] if has_names else place for place in used])
        data = np.column_stack(numbers)
        data[np.isinf(data)] = np.nan  # such as a ratio to 0, in a column that was never compared
        kind = "table" if levels or times else columns_of_matrix(data, None).kind
        is_unnamed = not has_names and len(used) == len(names)
        parts.append(
            Columns(kind, data, None if is_unnamed else kept, levels, times, np.array(used))
        )
    return tuple(parts)


def _roles(names: list[str], values: list[Array], known: list[Role]) -> list[Role]:
    import pandas as pd

    classes = [name for name in names if name.lower() in ("class", "cluster", "label", "target")]
    roles = list(known) or choose_roles(names, values, classes)
    for place, column in enumerate(values):  # in a small table, categories look like ids
        if roles[place] == "id" and column.dtype == object:
            counts = pd.Series(column).value_counts()
            roles[place] = "category" if len(counts) <= FEW and counts.max() > 1 else "id"
    return roles


def columns_of_texts(texts: Array) -> tuple[Columns, ...]:
    """Return the terms of texts, or nothing if they share none."""
    try:
        return _of_source(as_source(texts))
    except ValueError:
        return ()


def columns_of_matrix(data: Matrix, names: Array | None) -> Columns:
    """Tell the kind of a matrix from its values, so that dense and sparse copies agree."""
    n_rows, n_columns = data.shape
    sample = data[evenly(np.arange(n_rows), max(20, SAMPLE_VALUES // n_columns))]
    sample = dense(sample)
    filled = np.mean(sample != 0, axis=0)
    is_full = (filled.mean() if n_columns > WIDE else filled.max()) > 0.5
    if is_full or n_columns == 1 or np.isnan(sample).any():
        return Columns("table", data.toarray() if sparse.issparse(data) else data, names)
    return Columns(_kind_of_values(sample[sample != 0]), data, names)


def _kind_of_values(values: Floats) -> Kind:
    if (values == 1).all():
        return "items"
    if are_counts(values) and np.median(values) <= LARGEST_USUAL_COUNT:
        return "counts"
    is_logged = values.min() > 0 and 1 < values.max() < LARGEST_LOGARITHM
    return "logged" if is_logged and (values != np.floor(values)).any() else "weights"
