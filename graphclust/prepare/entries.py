"""Each layout of baskets, reduced to pairs of a basket and an item."""

import re
import unicodedata
from array import array
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model.immutable import as_column
from graphclust.prepare.tables import Table
from graphclust.runtime.arrays import Array, Bools, Ints, offsets_of, owners_of

UNKNOWN = (None, "?")  # ARFF and UCI files mark a missing category with a question mark
_QUANTITY = re.compile(r"(.*[ _.-]|order|item)?(quantity|qty|units)([ _.-]?(sold|ordered))?", re.I)


class Entries(NamedTuple):
    """Basket ``rows[p]`` holds ``names[codes[p]]``. Names may repeat, be untrimmed or be blank."""

    rows: Ints
    codes: Ints
    names: Sequence[Any]
    n_rows: int
    row_names: Array | None = None


def entries_of_lists(baskets: Sequence[Any], row_names: Array | None = None) -> Entries:
    """Take one collection of items per basket."""
    odd_types = {
        kind
        for kind in set(map(type, baskets))
        if issubclass(kind, str | bytes) or not hasattr(kind, "__len__")
    }
    if odd_types:
        row = next(row for row, basket in enumerate(baskets) if type(basket) in odd_types)
        raise TypeError(
            f"Each basket must be a list or set of items, but basket {row} is "
            f"{baskets[row]!r:.60}. Split texts into items first, as in text.split(','), and give "
            "an empty basket as []."
        )
    offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    items: list[Any] = []
    deque(map(items.extend, baskets), maxlen=0)  # twice as quick as chaining them
    return Entries(owners_of(offsets), *_coded(items), len(baskets), row_names)


def _coded(items: list[Any]) -> tuple[Ints, list[Any]]:
    with suppress(TypeError, OverflowError):  # unless all are integers from 0 to 2**32
        return coded_integers(np.asarray(array("I", items)))
    code_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        return np.fromiter(map(code_of.__getitem__, items), np.int32, len(items)), list(code_of)
    except TypeError as error:
        raise TypeError(
            f"Items must be names or numbers ({error}). Give each basket as one flat list."
        ) from None


def coded_integers(values: Ints) -> tuple[Ints, list[int]]:
    """Return each value's position among the distinct values, and those."""
    if values.min(initial=0) < 0 or values.max(initial=0) > 4 * len(values):
        names, codes = np.unique(values, return_inverse=True)
        return codes, names.tolist()
    is_used = np.bincount(values) > 0
    return (np.cumsum(is_used, dtype=np.int32) - 1).take(values), np.flatnonzero(is_used).tolist()


def entries_of_matrix(table: Table) -> Entries:
    """Take one column per item, which a basket holds where the value is positive."""
    values = table.values
    if hasattr(values, "iloc"):
        columns = [_nonzeros(column) for _, column in values.items()]
        rows, amounts = (np.concatenate(part) for part in zip(*columns, strict=True))
        codes = np.repeat(np.arange(len(columns)), [len(found) for found, _ in columns])
    elif sparse.issparse(values):
        stored = sparse.coo_array(values)
        (rows, codes), amounts = stored.coords, stored.data
    else:
        rows, codes = np.nonzero(values)
        amounts = values[rows, codes].astype(np.float64)
    if len(negative := np.flatnonzero(amounts < 0)):
        at = negative[0]
        place = table.locate(int(rows[at]), int(codes[at]))
        raise ValueError(
            f"Baskets need counts or true and false, but {place} is {amounts[at]:g}. "
            "Say which values count as present, as in X > 0."
        )
    held = amounts > 0  # a pivot table leaves NaN where an item is absent
    n_rows, n_columns = values.shape
    names = range(n_columns) if table.column_names is None else table.column_names.tolist()
    return Entries(rows[held], codes[held], names, n_rows, table.row_names)


def _nonzeros(column: Any) -> tuple[Ints, Array]:
    amounts = column.to_numpy(dtype=np.float64, na_value=0)
    rows = np.flatnonzero(amounts)
    return rows, amounts[rows]


def entries_of_long(frame: Any, basket: list[Any], item: Any) -> Entries:
    """Take one line per purchase. Baskets come in the order of their first lines."""
    import pandas as pd

    for column in (*basket, item):
        if column not in frame.columns:
            raise ValueError(f"There is no column {column!r}; the columns are {list(frame)}.")
    if pd.api.types.is_list_like(frame[item].iloc[0]):
        frame = frame.explode(item)
    keys = [_basket_ids(frame[column]) for column in basket]
    rows, row_names = keys[0]
    if len(keys) > 1:
        for codes, names in keys[1:]:
            rows = pd.factorize(rows * len(names) + codes)[0]
        first = np.unique(rows, return_index=True)[1]
        parts = [names[codes[first]].tolist() for codes, names in keys]
        row_names = as_column(list(zip(*parts, strict=True)))
    codes, items = _factorized(frame[item])
    for label, column in frame.items():
        is_quantity = isinstance(label, str) and _QUANTITY.fullmatch(label.strip())
        if is_quantity and label not in (*basket, item):
            is_bought = _is_bought(rows, codes, items, column)
            rows, codes = rows[is_bought], codes[is_bought]
            break
    return Entries(rows, codes, items, len(row_names), row_names)


def _is_bought(rows: Ints, codes: Ints, items: list[Any], column: Any) -> Bools:
    """Mark the lines whose item adds up to over 0 in its basket. A missing quantity counts as 1."""
    import pandas as pd

    quantities = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=1)
    if (quantities > 0).all():
        return np.ones(len(rows), dtype=bool)
    same_item = pd.factorize(as_column(items), use_na_sentinel=False)[0]
    pairs = pd.factorize(rows.astype(np.int64) * len(items) + same_item[codes])[0]
    return np.bincount(pairs, quantities)[pairs] > 1e-9  # weights may cancel only up to rounding


def _basket_ids(column: Any) -> tuple[Ints, Array]:
    """Number the values of a column, which may be equal once they are tidy."""
    import pandas as pd

    codes, values = column.factorize()
    if values.dtype.kind in "iu":
        names = values.to_numpy()
    else:
        merged, names = pd.factorize(as_column(tidied(values.tolist())))
        codes = np.append(merged, -1)[codes]
    if len(missing := np.flatnonzero(codes < 0)):
        raise ValueError(
            f"Column {column.name!r} names no basket in row {column.index[missing[0]]}. "
            "Fill it in, or drop that row."
        )
    return codes, names


def entries_of_categories(table: Table, flags: Sequence[int]) -> Entries:
    """Make each ``column=value`` an item. A column in ``flags`` is one item, held where true."""
    frame, all_codes = table.values, []
    names: list[Any] = []
    for position, (label, column) in enumerate(frame.items()):
        codes, values = _factorized(column)
        if any(isinstance(value, float) for value in values) and column.dtype.kind == "f":
            raise ValueError(
                f"Column {label!r} holds fractions, which make no categories. "
                "Drop it, or bin it with pandas.cut."
            )
        all_codes.append(codes + len(names))
        label = str(label).strip()
        if position in flags:
            names += [label if value else None for value in values]
        else:
            names += [None if value in UNKNOWN else f"{label}={value}" for value in values]
    rows = np.tile(np.arange(len(frame)), frame.shape[1])
    return Entries(rows, np.concatenate(all_codes), names, len(frame), table.row_names)


def _factorized(column: Any) -> tuple[Ints, list[Any]]:
    codes, values = column.factorize(use_na_sentinel=False)
    return codes, tidied(values.tolist())


def tidied(names: Sequence[Any]) -> list[Any]:
    """Return names as plain values without stray spaces, and None for blank or missing ones."""
    types = set(map(type, names))
    if types == {str} and all(map(str.isascii, names)):
        return [name.strip() or None for name in names]
    return list(names if types == {int} else map(_tidy, names))


def _tidy(name: Any) -> Any:
    if isinstance(name, np.number | np.bool_):
        name = name.item()
    if isinstance(name, str):  # names that look the same are the same
        return unicodedata.normalize("NFC", name).replace("\xa0", " ").strip() or None
    if isinstance(name, float):  # pandas turns integers into floats beside a missing value
        return None if np.isnan(name) else int(name) if name.is_integer() else name
    return None if type(name).__name__ in ("NAType", "NaTType") else name
