"""Telling how a table holds its baskets."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from graphclust.prepare.entries import (
    Entries,
    entries_of_categories,
    entries_of_lists,
    entries_of_long,
    entries_of_matrix,
)
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Array

LayoutName = Literal["lists", "matrix", "long", "categorical"]

MANY_VALUES = 30  # a column with more distinct values is hardly a category
_SUFFIX = r"s?[ _.-]?(id|no|nr|num|number|code|key|name|description)?"
_BASKET = re.compile(
    rf"(basket|bill|cart|invoice|order|receipt|ticket|tid|trans|transaction|txn){_SUFFIX}", re.I
)
_ITEM = re.compile(rf"(article|description|item|product|sku|stock){_SUFFIX}", re.I)
_ID = re.compile(r"id|name|.*[ _.-]id", re.I)


class Layout(NamedTuple):
    """How to read a table: the layout's name, and the columns that play a part in it."""

    name: LayoutName
    basket: Sequence[Any] = ()
    item: Any = None
    flags: Sequence[int] = ()
    ids: Any = None  # a first column that names the rows and holds no items

    def entries(self, table: Table) -> Entries:
        if self.ids is not None and self.ids in as_frame(table):
            table = _indexed(as_frame(table), self.ids)
        if self.name == "matrix":
            return entries_of_matrix(table)
        frame = as_frame(table)
        if self.name == "long":
            return entries_of_long(frame, list(self.basket), self.item)
        if self.name == "lists":
            return entries_of_lists(frame.to_numpy(dtype=object).tolist(), table.row_names)
        return entries_of_categories(table._replace(values=frame), self.flags)


def as_frame(table: Table) -> Any:
    import pandas as pd

    return table.values if hasattr(table.values, "iloc") else pd.DataFrame(table.values)


def _indexed(frame: Any, ids: Any) -> Table:
    return as_table(frame.set_index(ids))


def long_layout(columns: Sequence[Any], basket: Any = None, item: Any = None) -> Layout:
    """Complete the columns of a long table: by their names, or else the item comes last."""
    if basket is None and item is None and (named := named_long_layout(columns)):
        return named
    basket = basket if basket is None or isinstance(basket, list) else [basket]
    if item is None:
        others = [column for column in columns if column not in (basket or ())]
        item = (_item_columns(others) or others or [None])[-1]
    if basket is None:
        others = [column for column in columns if column != item]
        basket = _matching(_BASKET, others)[:1] or others
    if not basket or item is None:
        raise ValueError(
            f"A long table needs a column of baskets and one of items, got {list(columns)}."
        )
    return Layout("long", basket, item)


def named_long_layout(columns: Sequence[Any]) -> Layout | None:
    """Return the layout of columns with names like ``order_id`` and ``product``, if they are."""
    baskets, items = _matching(_BASKET, columns), _item_columns(columns)
    return Layout("long", baskets[:1], items[-1]) if baskets and items else None


def _item_columns(columns: Sequence[Any]) -> list[Any]:
    """List the columns that name items, with readable names after codes."""
    return sorted(
        _matching(_ITEM, columns), key=lambda name: bool(re.search("name|descr", name, re.I))
    )


def _matching(pattern: re.Pattern[str], columns: Sequence[Any]) -> list[Any]:
    return [name for name in columns if isinstance(name, str) and pattern.fullmatch(name.strip())]


def is_itemset_frame(X: Any) -> bool:
    """Whether this is a frame of mined sets, as mlxtend gives them."""
    return hasattr(X, "iloc") and {"support", "itemsets"} <= set(getattr(X, "columns", ()))


def detect_layout(table: Table) -> Layout:
    """Tell the layout from the table's content, or refuse a table that could be read two ways."""
    values = table.values
    if is_itemset_frame(values):
        raise ValueError("This frame holds itemsets, not baskets. Pass it to itemset_hypergraph.")
    if not hasattr(values, "iloc") and values.dtype.kind in "biuf":
        if isinstance(values, np.ndarray):
            _refuse_codes(values)
        return Layout("matrix")
    frame = as_frame(table).infer_objects()
    flags = [at for at, (_, column) in enumerate(frame.items()) if _is_flag(column)]
    if len(flags) == frame.shape[1]:
        return Layout("matrix")
    if named := named_long_layout(list(frame)):
        return named
    has_header = table.column_names is not None
    if _starts_with_ids(frame):
        ids = frame.columns[0]
        rest = _indexed(frame, ids)
        return detect_layout(rest if has_header else rest._replace(column_names=None))._replace(
            ids=ids
        )
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if frame.shape[1] == 1 and not np.isscalar(frame.iloc[0, 0]):
        raise ValueError("Pass the column of baskets alone, as in frame['items'].")
    if not is_numeric and _is_padded_lists(frame, has_header):
        return Layout("lists")
    if frame.shape[1] == 2 and not flags and not _is_two_categories(frame):
        return long_layout(list(frame))
    if is_numeric:
        _refuse_codes(frame)
        return Layout("matrix")
    if dated := dated_long_layout(frame):
        return dated
    if _is_purchases(frame):
        raise ValueError(
            f"The columns {list(frame)} look like one line per purchase. Name the ones to use in "
            "graphclust.as_baskets or read_baskets, as in basket=['customer', 'date'], "
            "item='product', or pass layout='categorical' there if each row is a basket."
        )
    return Layout("categorical", flags=flags)


def _starts_with_ids(frame: Any) -> bool:
    first, label = frame.iloc[:, 0], frame.columns[:1]
    if frame.shape[1] < 3 or not frame.columns.is_unique or first.dtype.kind in "bf":
        return False
    if not np.isscalar(first.iloc[0]) or not first.is_unique or _matching(_ITEM, label):
        return False
    if len(frame) > MANY_VALUES or _matching(_BASKET, label) or _matching(_ID, label):
        return True
    return first.dtype.kind == "O" and all(
        _is_flag(column) for _, column in list(frame.items())[1:]
    )


def _is_two_categories(frame: Any) -> bool:
    """Whether most lines repeat another, as purchases do not."""
    if _matching(_ITEM, frame.columns) or not np.isscalar(frame.iloc[0, 1]):
        return False
    return bool(frame.nunique().max() <= MANY_VALUES and frame.duplicated().mean() > 0.5)


def _is_purchases(frame: Any) -> bool:
    """Whether a column is named for items, or two hold too many values to be categories."""
    is_varied = (frame.nunique() > MANY_VALUES).to_numpy()
    is_whole = [dtype.kind != "f" for dtype in frame.dtypes]
    is_named = _matching(_ITEM, frame.columns)
    return bool(is_named or np.sum(is_varied & is_whole) >= max(2, len(is_varied) / 3))


def dated_long_layout(frame: Any) -> Layout | None:
    """Return the layout of a column of names beside an id and a date that some lines share."""
    kinds = {_kind_of(column): label for label, column in frame.items() if frame.shape[1] == 3}
    if len(kinds) < 3 or not frame.duplicated(basket := [kinds["id"], kinds["date"]]).any():
        return None
    return Layout("long", basket, kinds["name"])


def _kind_of(column: Any) -> str:
    cells = column.dropna().head(MANY_VALUES).astype(str)
    if cells.str.match(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}").all():
        return "date"
    return "id" if cells.str.fullmatch(r"[A-Za-z]{0,3}-?\d+").all() else "name"


def _is_flag(column: Any) -> bool:
    if column.dtype.kind == "b":
        return True
    if column.dtype.name == "category" or column.dtype.kind not in "iufO":
        return False
    if isinstance(column.iloc[0], str):
        return False
    known = column.dropna().to_numpy()
    return bool(((known == 0) | (known == 1)).all()) and (len(known) > 0 or known.dtype != object)


def _refuse_codes(values: Any) -> None:
    if (values != 0).all(axis=None) and (values == values).all(axis=None) and np.max(values) > 1:
        raise ValueError(
            "No value is 0, so as a matrix of counts every basket would hold every item. If the "
            "values are items or categories, pass graphclust.as_baskets(X, layout='lists'), or "
            "layout='long' or 'categorical'; if they are measurements, X > threshold."
        )


def _is_padded_lists(frame: Any, has_header: bool) -> bool:
    if has_header and not frame.iloc[:, -1].isna().any() and not (frame.iloc[:, -1] == "").any():
        return False
    if frame.select_dtypes("number").count().any():  # beside words, these are ids or quantities
        return False
    cells = frame.to_numpy(dtype=object, na_value="")
    return np.isscalar(cells[0, -1]) and items_wander(cells)


def items_wander(cells: Array) -> bool:
    """Whether items fill each row from the left, in whichever column they happen to fall."""
    is_blank = cells == ""
    if (is_blank[:, :-1] > is_blank[:, 1:]).any(axis=1).mean() > 0.1:
        return False
    rows, codes, names, *_ = entries_of_lists(cells.tolist())
    columns = np.tile(np.arange(cells.shape[1]), len(cells))
    rows, columns, codes = (part[~is_blank.ravel()] for part in (rows, columns, codes))
    n_distinct_in_rows = len(np.unique(rows.astype(np.int64) * len(names) + codes))
    recurring = codes[np.bincount(codes)[codes] > 1]
    if len(recurring) == 0:
        return bool(is_blank.any())
    n_columns_of = np.bincount(np.unique(columns * len(names) + codes) % len(names))
    return bool(
        n_distinct_in_rows > 0.8 * len(codes) and (n_columns_of[recurring] > 1).mean() > 0.5
    )
