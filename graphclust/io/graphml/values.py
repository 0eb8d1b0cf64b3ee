"""Python values as JSON, for what GraphML has no type for. Reading one never runs code.

A value that JSON lacks becomes ``{"$tag": content}``.
"""

import json
import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array

_SCALARS = {type(None), bool, int, float, str}


class _Form(NamedTuple):
    type: Any
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


def to_json(value: Any) -> str:
    """Return the text from which `from_json` makes an equal value of the same type."""
    return json.dumps(_tagged(value), ensure_ascii=False, separators=(",", ":"))


def from_json(text: str) -> Any:
    return json.loads(text, object_hook=_untagged)


def python_scalar(value: Any) -> Any:
    """Return a NumPy number, boolean or string as Python's own, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufcU" else value


def _tagged(value: Any) -> Any:
    value = python_scalar(value)
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return value if set(map(type, value)) <= _SCALARS else [_tagged(item) for item in value]
    if isinstance(value, Mapping) and all(type(key) is str and key[:1] != "$" for key in value):
        return {key: _tagged(item) for key, item in value.items()}
    # pandas comes first, since its times are subclasses of Python's.
    for tag, form in ((_pandas_forms() if "pandas" in sys.modules else {}) | _FORMS).items():
        if isinstance(value, form.type):
            return {tag: _tagged(form.pack(value))}
    raise TypeError(f"a {type(value).__name__} cannot be saved ({value!r:.60})")


def _untagged(record: dict[str, Any]) -> Any:
    tag = next(iter(record), "")
    if not tag.startswith("$"):
        return record
    return (_FORMS.get(tag) or _pandas_forms()[tag]).unpack(record[tag])


def _pack_array(array: Array) -> list[Any]:
    items = array.astype(np.int64) if array.dtype.kind in "mM" else array
    dtype = "O" if array.dtype.kind == "T" else array.dtype.str
    return [dtype, list(array.shape), items.ravel().tolist()]


def _unpack_array(content: list[Any]) -> Array:
    dtype, shape, items = content
    require_memory(np.dtype(dtype).itemsize * len(items), "An array in the file", "Check the file")
    return np.fromiter(items, dtype, len(items)).reshape(shape)


def _pack_moment(moment: datetime) -> list[str | None]:
    zone = moment.tzinfo  # zoneinfo calls its name key, and pytz calls it zone
    return [moment.isoformat(), getattr(zone, "key", None) or getattr(zone, "zone", None)]


def _in_zone(moment: Any, zone: str | None) -> Any:
    if zone is None:
        return moment
    return moment.astimezone(ZoneInfo(zone) if type(moment) is datetime else zone)


def _in_fixed_order(items: set[Any]) -> list[Any]:
    return sorted(items, key=repr)


_FORMS = {
    "$tuple": _Form(tuple, list, tuple),
    "$set": _Form(set, _in_fixed_order, set),
    "$frozenset": _Form(frozenset, _in_fixed_order, frozenset),
    "$dict": _Form(Mapping, lambda mapping: [list(pair) for pair in mapping.items()], dict),
    "$array": _Form(np.ndarray, _pack_array, _unpack_array),
    "$numpy_time": _Form(np.datetime64 | np.timedelta64, np.asarray, lambda array: array[()]),
    "$bytes": _Form(bytes, bytes.hex, bytes.fromhex),
    "$complex": _Form(complex, repr, complex),
    "$decimal": _Form(Decimal, str, Decimal),
    "$uuid": _Form(UUID, str, UUID),
    "$datetime": _Form(
        datetime, _pack_moment, lambda parts: _in_zone(datetime.fromisoformat(parts[0]), parts[1])
    ),
    "$date": _Form(date, date.isoformat, date.fromisoformat),
    "$time": _Form(time, time.isoformat, time.fromisoformat),
    "$timedelta": _Form(
        timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
}


@cache
def _pandas_forms() -> dict[str, _Form]:
    """Return the forms of what a DataFrame's index may hold."""
    import pandas as pd

    return {
        "$na": _Form(type(pd.NA), lambda _: None, lambda _: pd.NA),
        "$nat": _Form(type(pd.NaT), lambda _: None, lambda _: pd.NaT),
        "$timestamp": _Form(
            pd.Timestamp, _pack_moment, lambda parts: _in_zone(pd.Timestamp(parts[0]), parts[1])
        ),
        "$pandas_timedelta": _Form(pd.Timedelta, str, pd.Timedelta),
        "$period": _Form(
            pd.Period,
            lambda period: [period.ordinal, period.freqstr],
            lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
        ),
        "$interval": _Form(
            pd.Interval,
            lambda interval: [interval.left, interval.right, interval.closed],
            lambda parts: pd.Interval(*parts),
        ),
    }
