"""From columns of text to typed columns. Every cell has a say, so order does not matter."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Array

LONG = 2000  # cells, from which a column is worth a thread

_DATE = r"\d{1,4}[-/. ]\w{1,3}[-/. ]\d{1,4}([T ]\d\d?:\d\d.*)?"
_DATE_FORMATS = "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y"
_VECTOR = r"\[\s*[-+.\d][-+.,\deE\s]*\]"


def typed_frame(
    columns: list[Any], gaps: list[str], decimal: str | None, thousands: str | None
) -> pd.DataFrame:
    """Make numbers, dates, vectors or truth values of each column whose cells all are such."""
    marks = decimal or ".", thousands
    numbers = _each_as_numbers(columns, *marks)
    rest = {at: _trimmed(cells, gaps) for at, cells in enumerate(columns) if numbers[at] is None}
    is_marked = any(_has(each, ",") and _any(each, r"[-+\d.]+,[\d.,]+") for each in rest.values())
    if is_marked and not (decimal or thousands):
        numbers = _by_fitting_marks([rest.get(at, cells) for at, cells in enumerate(columns)])
    else:
        for at, cells in rest.items():
            numbers[at] = _numbers(cells, *marks)
    typed = [_others(rest[at]) if found is None else found for at, found in enumerate(numbers)]
    if len({column.dtype for column in typed}) == 1 and typed[0].dtype.kind in "if":
        return pd.DataFrame(np.array(typed).T, copy=False)  # quicker for thousands of columns
    return pd.DataFrame(dict(enumerate(typed)))


def _each_as_numbers(columns: list[Any], decimal: str, thousands: str | None) -> list[Any]:
    convert = partial(_numbers, decimal=decimal, thousands=thousands)
    return run_tasks(convert, columns) if len(columns[0]) > LONG else [*map(convert, columns)]


def _by_fitting_marks(columns: list[Any]) -> list[Array | None]:
    """Read the numbers as 1,234.5 or as 1.234,5, if one way fits all that the other fits."""
    ways = [_each_as_numbers(columns, ".", ","), _each_as_numbers(columns, ",", ".")]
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
    may_be_whole = not cells.null_count and "." not in str(cells[:1].to_pylist())
    if may_be_whole and (whole := _cast(cells, pa.int64())) is not None:
        is_padded = compute.starts_with(cells, "0").to_numpy() & (whole != 0)
        return None if is_padded.any() else whole
    values = _cast(cells, pa.float64())
    if values is None or (values > np.floor(values)).any():
        return values
    return None if _any(cells, r"0\d+|\d{16,}") else values  # a float would round a long id


def _cast(cells: Any, kind: Any) -> Array | None:
    with suppress(pa.ArrowInvalid):
        if len(cells) > LONG:
            cells[:9].cast(kind)  # Arrow is slow to fail on a whole column
        return np.asarray(cells.cast(kind))
    return None


def _trimmed(cells: Any, gaps: list[str]) -> Any:
    if _has(cells, " "):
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
    """Search the bytes of all cells at once, which is many times faster than cell by cell."""
    return any(mark.encode() in bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)


def _matches(cells: Any, pattern: str) -> Any:
    return compute.match_substring_regex(cells, f"^({pattern})$")


def _any(cells: Any, pattern: str) -> bool:
    return any(compute.any(_matches(part, pattern)).as_py() for part in (cells[:9], cells))


def _all(cells: Any, pattern: str) -> bool:
    parts = cells[:9], cells
    return all(compute.all(_matches(part, pattern), min_count=0).as_py() for part in parts)
