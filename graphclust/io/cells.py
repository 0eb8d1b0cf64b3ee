"""From columns of text to typed columns. Every cell has a say, so order does not matter."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from graphclust.runtime.arrays import Array

_DATE = r"\d{1,4}[-/. ]\w{1,3}[-/. ]\d{1,4}([T ]\d\d?:\d\d.*)?"
_DATE_FORMATS = "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y"
_VECTOR = r"\[\s*[-+.\d][-+.,\deE\s]*\]"


def typed_frame(
    columns: list[Any], gaps: list[str], decimal: str | None, thousands: str | None
) -> pd.DataFrame:
    """Make numbers, dates, vectors or truth values of each column whose cells all are such."""
    numbers = [_numbers(cells, decimal or ".", thousands) for cells in columns]
    rest = {at: _trimmed(cells, gaps) for at, cells in enumerate(columns) if numbers[at] is None}
    is_marked = any(_any(cells, r"[-+]?[\d.]+,[\d.,]+") for cells in rest.values())
    if is_marked and not (decimal or thousands):
        numbers = _by_fitting_marks([rest.get(at, cells) for at, cells in enumerate(columns)])
    else:
        numbers = [
            _numbers(rest[at], decimal or ".", thousands) if at in rest else found
            for at, found in enumerate(numbers)
        ]
    typed = (_others(rest[at]) if found is None else found for at, found in enumerate(numbers))
    return pd.DataFrame(dict(enumerate(typed)))


def _by_fitting_marks(columns: list[Any]) -> list[Array | None]:
    """Read the numbers as 1,234.5 or as 1.234,5, if one way fits all that the other fits."""
    ways = [[_numbers(cells, *marks) for cells in columns] for marks in (".,", ",.")]
    point, comma = ({at for at, found in enumerate(way) if found is not None} for way in ways)
    marked = (columns[at].filter(_matches(columns[at], ".*,.*")) for at in sorted(point | comma))
    if not (point > comma or comma > point) and (examples := next(filter(len, marked), None)):
        raise ValueError(
            f"It is unclear whether the comma in {examples[0].as_py()!r} is a decimal mark. Set "
            'decimal="," or decimal=".", and thousands= if a mark groups the digits.'
        )
    return ways[comma > point]


def _numbers(cells: Any, decimal: str, thousands: str | None) -> Array | None:
    """Return the column as numbers, or None if it holds other cells, or codes such as 007."""
    if thousands and _has(cells, thousands):
        group = re.escape(thousands)
        if not _all(cells, rf"[^{group}]*|[-+]?[1-9]\d?\d?({group}\d{{3}})+([{decimal}]\d+)?"):
            return None
        cells = compute.replace_substring(cells, thousands, "")
    if decimal == ",":
        if _has(cells, "."):
            return None
        cells = compute.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        cells[:9].cast(pa.float64())  # a few cells rule out most columns of text
        values: Array = cells.cast(pa.float64()).to_numpy()
        if (values > np.floor(values)).any():
            return values
        if not _any(cells, r"0\d+"):
            is_whole = not cells.null_count and _all(cells, r"-?\d+")
            if is_whole or not _any(cells, r"\d{16,}"):  # a float would round such an id
                return cells.cast(pa.int64()).to_numpy() if is_whole else values
    return None


def _trimmed(cells: Any, gaps: list[str]) -> Any:
    cells = compute.utf8_trim(cells, " ")
    cells = compute.if_else(compute.is_in(cells, pa.array(gaps)), None, cells)
    is_quoted = _all(cells, "'.*'")  # as Weka and SQL do
    return compute.utf8_trim(cells, "'") if is_quoted else cells


def _others(cells: Any) -> Any:
    if _all(cells, _VECTOR):
        with suppress(ValueError):
            lists = (cell and cell[1:-1].replace(",", " ").split() for cell in cells.to_pylist())
            return np.fromiter((each and np.array(each, float) for each in lists), object)
    if _all(cells, "(?i:true|false)"):
        return cells.cast(pa.bool_()).to_pandas()
    texts = cells.to_pandas()
    if _all(cells, _DATE) and _all(cells, r".*\d{4}.*"):
        times = " %H:%M:%S"[: 3 * n + 3] if (n := texts.dropna().min().count(":")) else ""
        has_zone = _any(cells, r".{16,}(Z|[-+]\d\d:?\d*)")
        readings = []
        for form in ("ISO8601", *(form + times for form in _DATE_FORMATS)):
            with suppress(ValueError):
                readings.append(pd.to_datetime(texts, format=form, utc=has_zone))
        if len(readings) == 1:  # with two, nothing tells the day from the month
            return readings[0]
    return texts


def _has(cells: Any, mark: str) -> bool:
    return any(compute.any(compute.match_substring(p, mark)).as_py() for p in (cells[:9], cells))


def _matches(cells: Any, pattern: str) -> Any:
    return compute.match_substring_regex(cells, f"^({pattern})$")


def _any(cells: Any, pattern: str) -> bool:
    return any(compute.any(_matches(part, pattern)).as_py() for part in (cells[:9], cells))


def _all(cells: Any, pattern: str) -> bool:
    parts = cells[:9], cells
    return all(compute.all(_matches(part, pattern), min_count=0).as_py() for part in parts)
