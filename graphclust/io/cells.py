"""Types that pandas leaves as text. Every cell of a column has a say, so order does not matter."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_NUMBER = r"[-+]?\d+([.,]\d{3})*([.,]\d+)?([eE][-+]?\d+)?"
_MAY_BE_THOUSANDS = r"[-+]?[1-9]\d{0,2}(,\d{3})+|[^,]*"
_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"
_VECTOR = r"\[\s*[-+.\d][-+.,\deE\s]*\]"


def with_types(frame: "pd.DataFrame", decimal: str | None) -> "pd.DataFrame":
    """Trim the columns of text, and convert those of decimal commas, ISO dates or vectors."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import compute

    numbers = {}
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        if pd.api.types.infer_dtype(frame[name]) != "string" or not frame[name].count():
            continue
        given = pa.array(frame[name], pa.large_string(), from_pandas=True)
        cells = compute.utf8_rtrim(given, " ")
        if _all(cells, _NUMBER) and not _any(cells, r"0\d+|\d{16,}"):
            numbers[name] = cells
        elif _all(cells, _VECTOR):
            frame[name] = _vectors(cells.to_pylist(), frame.index)
        elif _all(cells, "'.*'"):  # as Weka and SQL quote
            frame[name] = frame[name].str.rstrip(" ").str[1:-1]
        elif cells != given:
            frame[name] = frame[name].str.rstrip(" ")
        if _all(cells, _DATE):
            has_zone = _any(cells, r".{16,}(Z|[-+]\d\d:?\d*)")
            with suppress(ValueError):  # a code such as 1234-56-78 is no date
                frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=has_zone)
    is_comma = decimal is None and _has_decimal_commas(frame, [*numbers.values()])
    for name, cells in numbers.items():
        if not _any(cells, r".*\..*" if is_comma or decimal == "," else ".*,.*"):
            kind = pa.int64() if _all(cells, r"-?\d+") else pa.float64()
            with suppress(ValueError):  # several marks in a number
                typed = compute.replace_substring(cells, ",", ".").cast(kind)
                frame[name] = typed.to_numpy(zero_copy_only=False)
    return frame


def _matches(cells: Any, pattern: str) -> Any:
    from pyarrow import compute

    return compute.match_substring_regex(cells, f"^({pattern})$")


def _any(cells: Any, pattern: str) -> bool:
    from pyarrow import compute

    return bool(compute.any(_matches(cells, pattern)).as_py())


def _all(cells: Any, pattern: str) -> bool:
    from pyarrow import compute

    parts = cells[:9], cells  # a few cells rule out most columns
    return all(compute.all(_matches(part, pattern), min_count=0).as_py() for part in parts)


def _has_decimal_commas(frame: "pd.DataFrame", columns: list[Any]) -> bool:
    if not (commas := [cells for cells in columns if _any(cells, ".*,.*")]):
        return False
    has_points = (frame.select_dtypes(float) % 1 > 0).any(axis=None)
    has_points = has_points or any(_any(cells, r".*\..*") for cells in columns)
    if has_points or all(_all(cells, _MAY_BE_THOUSANDS) for cells in commas):
        example = commas[0].filter(_matches(commas[0], ".*,.*"))[0].as_py()
        raise ValueError(
            f"It is unclear whether the comma in {example!r} is a decimal mark. Set "
            'decimal="," or decimal=".", and thousands= if a mark groups the digits.'
        )
    return True


def _vectors(cells: list[str | None], index: Any) -> "pd.Series":
    """Read lists as Python and NumPy print them: with commas or spaces between the numbers."""
    import pandas as pd

    arrays = (cell and np.array(cell[1:-1].replace(",", " ").split(), float) for cell in cells)
    return pd.Series(np.fromiter(arrays, object, len(cells)), index)
