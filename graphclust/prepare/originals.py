"""The user's own columns, copied into plain arrays."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from graphclust.model import Source
from graphclust.model.immutable import Immutable
from graphclust.prepare.numbers import holds_numbers
from graphclust.prepare.tables import Table
from graphclust.runtime.arrays import Array, Floats
from graphclust.runtime.memory import is_on_disk

MOST_KEPT = 256  # columns; wider data is a matrix whose single values nobody reads
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"
_AMOUNT = re.compile(
    r"\s*(-?)[$€£¥]?\s*(-?(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0|(?=\.\d))(?:\.\d*)?(?:[eE][-+]?\d\d?)?)"
    r"\s*[%$€£¥]?\s*"
)
_VECTOR = r"\s*\[[-+\d\s.,eE]+\]\s*"


def read_columns(table: Table) -> list[Array]:
    """Copy each column of a dense table."""
    import pandas as pd

    return [read_column(column, name) for name, column in pd.DataFrame(table.values).items()]


def by_name(names: Array | None, columns: Iterable[Array]) -> dict[str, Array]:
    """Key the columns by name, or by position if they have none. A repeated name gains a prime."""
    named: dict[str, Array] = {}
    for position, column in enumerate(columns):
        name = str(position if names is None else names[position])
        while name in named:
            name += "'"
        named[name] = column
    return named


class ColumnViews(Immutable, Mapping[str, Array]):
    """The columns of a read-only matrix, keyed as in `by_name` but never copied."""

    _matrix: Floats
    _places: Mapping[str, int]

    def __init__(self, names: Array | None, matrix: Floats) -> None:
        places = {name: place for place, name in enumerate(by_name(names, matrix.T))}
        self._set(_matrix=matrix, _places=places)

    def __getitem__(self, name: str) -> Array:
        return self._matrix[:, self._places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def with_original(source: Source) -> Source:
    """Keep a table's columns before a step changes them, unless they are sparse or on disk."""
    if source.original is not None or source.is_sparse or source.is_remote:
        return source
    if is_on_disk(source.data) or source.n_columns > MOST_KEPT:
        return source
    return source.with_fields(original=ColumnViews(source.column_names, source.data))


def with_more_rows(original: Mapping[str, Array], table: Table) -> dict[str, Array]:
    """Append new rows to the columns. Where they lack a column, they get gaps."""
    import pandas as pd

    columns, n_rows = [] if table.is_text else read_columns(table), table.values.shape[0]
    new = by_name(table.column_names, columns)
    if len(new) == len(original) and new.keys().isdisjoint(original):  # one side has no names
        new = dict(zip(original, columns, strict=True))
    longer = {}
    for name, old in original.items():
        more = new.get(name)
        if more is None or pd.isna(more).all():
            gap = old.dtype.type("NaT") if old.dtype.kind in "mM" else np.nan
            more = np.full((n_rows, *old.shape[1:]), None if old.dtype.kind in "bO" else gap)
        is_alike = (old.dtype.kind in "mM") == (more.dtype.kind in "mM")
        longer[name] = np.concatenate([old, more], dtype=None if is_alike else object)
    return longer


def read_column(column: Any, name: Any) -> Array:
    """Copy a pandas column into a NumPy array, in the form that `Source.original` describes."""
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM":
        return column.to_numpy(copy=True)
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give real and imaginary parts as columns.")
    known = column.dropna()
    content = pd.api.types.infer_dtype(known)
    if content == "period":
        return column.dt.to_timestamp().to_numpy()
    if content.startswith("timedelta"):
        return pd.to_timedelta(column).to_numpy()
    if content.startswith("date") or (content == "string" and _all_match(known, _ISO_DATE)):
        dates = pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
        if dates.count() == len(known):
            return dates.dt.tz_localize(None).to_numpy()
    if content == "integer" and len(known) == len(column) and abs(known).max() < 2**63:
        return column.to_numpy(np.int64, copy=True)
    if content != "boolean" and holds_numbers(known):
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    if content == "string" and _all_match(known, _VECTOR):
        known = known.astype(object).map(lambda text: re.findall(r"[^][,\s]+", text))
    if len(known) and isinstance(known.iloc[0], list | tuple | np.ndarray):
        return _vectors(known, column.notna().to_numpy(), name)
    if content.startswith("mixed") and not all(isinstance(value, Hashable) for value in known):
        raise TypeError(
            f"Column {name!r} holds containers such as dicts. A cell of this argument must be a "
            "string, a number, a date or a vector."
        )
    return as_objects(column)


def as_objects(column: Any) -> Array:
    """Copy a pandas column into an array of objects, with None for gaps."""
    return np.where(column.notna(), column.to_numpy(object), np.array(None))


def as_numbers(values: Array) -> Floats:
    """Return numbers as floats, dates as seconds since 1970 and durations as seconds.

    Among objects, an amount such as "$1,200.50" is read, and anything else becomes NaN.
    """
    if values.dtype == object:
        found = map(_AMOUNT.fullmatch, map(str, values))
        return np.array([_amount(*match.groups()) if match else np.nan for match in found])
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values.astype(float)


def _amount(sign: str, digits: str) -> float:
    return float(digits.replace(",", "")) * (-1 if sign else 1)


def _all_match(texts: Any, pattern: str) -> bool:
    return len(texts) > 0 and all(map(re.compile(pattern).fullmatch, texts))


def _vectors(known: Any, is_known: Array, name: Any) -> Floats:
    try:
        given = np.array(known.tolist(), dtype=np.float64).reshape(len(known), -1)
    except (ValueError, TypeError):
        raise ValueError(
            f"Column {name!r} holds lists that are not vectors of numbers of one length. "
            "Drop it, or join each list into a text."
        ) from None
    vectors = np.full((len(is_known), given.shape[1]), np.nan)
    vectors[is_known] = given
    return vectors
