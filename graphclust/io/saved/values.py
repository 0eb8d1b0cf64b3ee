"""Single values that JSON has no form for, which may be a row's name or a category."""

import datetime
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from uuid import UUID

import pandas as pd


class Conversion(NamedTuple):
    """How a value of some type becomes simpler values, and is made from them again."""

    type: Any
    to_parts: Callable[[Any], list[Any]]
    from_parts: Callable[..., Any]


def _text(value: Any) -> list[str]:
    return [str(value)]


def _iso(value: Any) -> list[str]:
    return [value.isoformat()]


# The keys are the names in files. A type comes before those that it derives from.
CONVERSIONS = {
    "float": Conversion(float, _text, float),  # NaN and the infinities
    "bytes": Conversion(bytes, lambda value: [value.hex()], bytes.fromhex),
    "decimal": Conversion(Decimal, _text, Decimal),
    "fraction": Conversion(Fraction, lambda value: [*value.as_integer_ratio()], Fraction),
    "path": Conversion(PurePath, _text, Path),
    "uuid": Conversion(UUID, _text, UUID),
    "range": Conversion(range, lambda value: [value.start, value.stop, value.step], range),
    "NA": Conversion(type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": Conversion(type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "timestamp": Conversion(pd.Timestamp, _iso, pd.Timestamp),
    "datetime": Conversion(datetime.datetime, _iso, datetime.datetime.fromisoformat),
    "date": Conversion(datetime.date, _iso, datetime.date.fromisoformat),
    "time": Conversion(datetime.time, _iso, datetime.time.fromisoformat),
    "duration": Conversion(datetime.timedelta, lambda v: _iso(pd.Timedelta(v)), pd.Timedelta),
    "period": Conversion(pd.Period, lambda value: [str(value), value.freqstr], pd.Period),
    "interval": Conversion(pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
}
