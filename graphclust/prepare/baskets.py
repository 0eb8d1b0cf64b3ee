"""The gate for baskets: sets of items, in whichever way the user holds them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from scipy import sparse

from graphclust.measures import get_measure
from graphclust.model import Source, as_graph, is_graph
from graphclust.model.immutable import as_column
from graphclust.model.views import counted
from graphclust.prepare.entries import Entries, entries_of_lists, entries_of_matrix, tidied
from graphclust.prepare.layouts import Layout, LayoutName, detect_layout, long_layout
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime import check_choice
from graphclust.runtime.arrays import Array, Ints, Matrix

LEAST_TABLE_ROWS = 20  # fewer lists of equal length that repeat values may do so by chance


class Baskets(Source):
    """A `Source` whose ``data`` is a 0/1 CSR matrix of baskets by items.

    It is also a sequence: ``baskets[i]`` lists the items of basket ``i``.
    """

    @property
    def item_names(self) -> Array:
        """The name of each item, or its column number if it has none."""
        return np.arange(self.n_columns) if self.column_names is None else self.column_names

    def __len__(self) -> int:
        return self.n_rows

    def __getitem__(self, row: Any) -> list[Any]:
        row = range(self.n_rows)[row]
        if isinstance(row, range):
            return [self[index] for index in row]
        start, stop = self.data.indptr[row : row + 2]
        items = self.data.indices[start:stop]
        return (items if self.column_names is None else self.column_names[items]).tolist()

    def __iter__(self) -> Iterator[list[Any]]:
        return (self[row] for row in range(self.n_rows))

    def __repr__(self) -> str:
        return f"Baskets({counted(self.n_rows, 'basket')}, {counted(self.n_columns, 'item')})"


def as_baskets(
    X: Any, *, layout: LayoutName | None = None, basket: Any = None, item: Any = None
) -> Baskets:
    """Check and prepare baskets. Every function that takes baskets calls this on them.

    Names lose their stray spaces, blank and missing items are skipped, and an item counts once
    in a basket. Items are sorted by name, except that a matrix keeps the order of its columns.

    Parameters
    ----------
    X : lists of items, matrix or DataFrame
        The baskets. A dict or a Series of lists also gives them names.
    layout : {"lists", "matrix", "long", "categorical"}, optional
        What a table holds; by default its content tells.

        - ``"lists"``: a basket's items in each row, padded with blanks.
        - ``"matrix"``: a column per item, with counts or true and false.
        - ``"long"``: a row per purchase. Taken for two columns, for columns with names such as
          ``order_id`` and ``product``, and for three columns of ids, dates and names.
        - ``"categorical"``: each ``column=value`` is an item. Unless this layout is named, a
          column of true and false, or of 0 and 1, is a single item.

        Unless the layout is named, a first column of distinct ids names the baskets.
    basket, item : column label, optional
        The columns of a long table. ``basket`` may be a list, such as customer and date.

    Examples
    --------
    >>> baskets = as_baskets([["tea", " milk"], ["milk", "eggs", "milk"]])
    >>> baskets
    Baskets(2 baskets, 3 items)
    >>> list(baskets)
    [['milk', 'tea'], ['eggs', 'milk']]
    """
    layout = checked_layout(layout, basket, item)
    if is_graph(X):
        X = as_graph(X).require_source()
    if isinstance(X, Baskets):
        return X
    held = _unwrapped(X, layout)
    if isinstance(held, Entries):
        return baskets_of(held)
    if layout == "long":
        chosen = long_layout(_column_labels(held), basket, item)
    else:
        chosen = detect_layout(held) if layout is None else Layout(layout)
    prepared = baskets_of(chosen.entries(held), chosen)
    if chosen.name == "matrix" and held.column_names is None:
        return replace(prepared, column_names=None)
    return prepared


def checked_layout(layout: LayoutName | None, basket: Any, item: Any) -> LayoutName | None:
    """Return the layout that the options ask for, if any."""
    check_choice(layout, "layout", (None, *get_args(LayoutName)))
    if basket is None and item is None:
        return layout
    check_choice(layout, "With basket or item, layout", (None, "long"))
    return "long"


def baskets_of(entries: Entries, layout: Layout | None = None) -> Baskets:
    """Give each distinct name a column. New tables will be read by ``layout``."""
    tidy_names = tidied(entries.names)
    names = [name for name in dict.fromkeys(tidy_names) if name is not None]
    if layout is None or layout.name != "matrix":
        names = _sorted(names)  # so that the order of the baskets does not matter
    if not names:
        raise ValueError("The baskets hold no items; at least 1 sample with an item is needed.")
    encoder = BasketEncoder(as_column(names), layout)
    return Baskets(
        encoder.encode(entries._replace(names=tidy_names)),
        get_measure("cosine"),
        encoder,
        row_names=entries.row_names,
        column_names=encoder.item_names,
    )


@dataclass(frozen=True, eq=False)
class BasketEncoder:
    """Puts new baskets into the fitted columns. Items that it has not seen are left out."""

    item_names: Array
    layout: Layout | None

    def __call__(self, X: Any) -> Matrix:
        held = _unwrapped(X, None)
        if isinstance(held, Table):
            layout = self._layout_of(held)
            held = layout.entries(held)
            if layout.name == "matrix" and isinstance(held.names, range):
                held = held._replace(names=self._by_position(len(held.names)))
        return self.encode(held._replace(names=tidied(held.names)))

    def encode(self, entries: Entries) -> Matrix:
        """Return the 0/1 matrix of entries whose names are tidy."""
        column_of = {name: column for column, name in enumerate(self.item_names.tolist())}
        known = np.array([column_of.get(name, -1) for name in entries.names], dtype=np.int32)
        rows, columns = entries.rows, known.take(entries.codes)
        if known.min(initial=0) < 0:
            rows, columns = rows[columns >= 0], columns[columns >= 0]
        return _binary_matrix(rows, columns, (entries.n_rows, len(column_of)))

    def _layout_of(self, table: Table) -> Layout:
        # A few new rows say little about their layout, so the fitted one holds where it can.
        if sparse.issparse(table.values):
            return Layout("matrix")
        fitted = self.layout
        if fitted is None or (fitted.name == "matrix" and not self._is_like_fitted(table)):
            return detect_layout(table)
        if fitted.name == "long" and fitted.item not in _column_labels(table):
            return detect_layout(table)
        return fitted

    def _is_like_fitted(self, table: Table) -> bool:
        if table.column_names is None:
            return not hasattr(table.values, "iloc") and table.values.dtype.kind in "biuf"
        return set(tidied(table.column_names.tolist())) == set(self.item_names.tolist())

    def _by_position(self, n_columns: int) -> list[Any]:
        if n_columns != len(self.item_names):
            raise ValueError(
                f"X has {n_columns} features, but graphclust is expecting {len(self.item_names)} "
                "features as input. Give one column per fitted item, or lists of items."
            )
        return self.item_names.tolist()


def _binary_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    marks = np.ones(len(rows), dtype=bool)
    matrix = sparse.csr_array((marks, (rows.astype(np.int32, copy=False), columns)), shape)
    matrix.data = np.ones(matrix.nnz)
    return matrix


def _unwrapped(X: Any, layout: LayoutName | None) -> Entries | Table:
    """Return the entries of input that has one reading only, and the table of any other."""
    if isinstance(X, Source):
        entries = entries_of_matrix(Table(X.data, X.row_names, X.column_names))
        return entries._replace(names=list(entries.names))
    if isinstance(X, str | bytes | os.PathLike) or not hasattr(X, "__iter__"):
        raise TypeError(
            "Baskets must be lists of items, a matrix or a DataFrame, got "
            f"{type(X).__name__}. To load a file, use read_baskets."
        )
    if isinstance(X, Mapping):
        return entries_of_lists(list(X.values()), as_column(list(X)))
    if len(getattr(X, "shape", ())) > 1:
        return as_table(X)
    if hasattr(X, "iloc"):
        return entries_of_lists(X.tolist(), as_table(X.to_frame()).row_names)
    rows = X if isinstance(X, list) else list(X)
    entries = entries_of_lists(rows)
    if layout != "lists" and (layout is not None or _is_table(rows, entries)):
        return as_table(np.array(rows, dtype=None if _is_binary(entries) else object))
    return entries


def _is_table(rows: Sequence[Any], entries: Entries) -> bool:
    """Whether lists of one length repeat their values, as rows do and baskets do not."""
    if len(rows) == 0 or len(entries.codes) != len(rows) * len(rows[0]):
        return False
    if len(set(map(len, rows))) > 1:
        return False
    codes = np.sort(entries.codes.reshape(len(rows), -1), axis=1)
    repeats = (codes[:, 1:] == codes[:, :-1]).any(axis=1)
    if _is_binary(entries):
        return bool(repeats.any())
    is_text = all(isinstance(name, str) and name.strip() for name in entries.names)
    return is_text and len(rows) >= LEAST_TABLE_ROWS and bool(repeats.mean() > 0.9)


def _is_binary(entries: Entries) -> bool:
    return set(entries.names) <= {0, 1}


def _column_labels(table: Table) -> list[Any]:
    values = table.values
    return list(values.columns if hasattr(values, "iloc") else range(values.shape[1]))


def _sorted(names: list[Any]) -> list[Any]:
    try:
        return sorted(names)
    except TypeError:
        return sorted(names, key=repr)
