"""Rows that are not data, and signs that a table was not read as its author meant it."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphclust.runtime import ignoring_warnings, warn_caller
from graphclust.runtime.arrays import Bools, Floats

CHECKED_CELLS = 200
MOST_SUMMARIES = 6

_SUMMARY = (
    r"(?i)((grand )?totals?|sum|gesamt|summe|totaal|totale"
    r"|mean|average|avg|median|mittelwert|moyenne|std):?$"
)
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
# As a spreadsheet shows them: $1,200.50, (3.5), 12 %, 4 kg, 01/02/2024.
_DRESSED_NUMBER = re.compile(
    rf"{_NUMBER}|[-+\u2212(]?[$€£¥]?\s?[-\u2212]?\d{{1,3}}(?:[.,'\s]?\d{{3}})*(?:[.,]\d+)?"
    r"(?:\s?[-)%$€£¥]|\s[^\W\d]{1,3})?|\d\d?/\d\d?/\d\d+"
)


class MisreadTableWarning(UserWarning):
    """A table has text among its numbers, or a row that seems to sum up the others."""


def stray_text(column: pd.Series) -> str | None:
    """Explain why a column that mostly holds numbers or dates was read as text, if that is so."""
    if column.dtype.kind != "O" or column.dtype == "category":
        return None
    sample = column.iloc[:: 1 + len(column) // CHECKED_CELLS].dropna()
    if sum(bool(_DRESSED_NUMBER.fullmatch(str(cell))) for cell in sample) <= len(sample) / 2:
        return None
    cells = column.dropna().astype(object).astype(str).astype(object)
    if cells.str.fullmatch("([A-Za-z]+-?)?[0-9]+[A-Z]*").all():  # codes such as 007 and A12
        return None
    strays = cells[~cells.str.fullmatch(_NUMBER, flags=re.ASCII)]
    row, cell = next((strays if len(strays) else cells).items())
    found = f"Column {column.name!r} has {cell!r} in row {row}"
    if cell.count("/") == 2:
        return f"{found}, and nothing tells day from month. Save its dates as 2024-01-31."
    return (
        f"{found}, which is not a plain number. Correct or empty such cells, set decimal= or "
        "thousands=, or set header= if that row is a heading."
    )


def warn_of_spellings(names: Iterable[Any], place: object) -> None:
    """Point out two names that differ only in case, in the width of letters or in a period."""
    seen: dict[str, str] = {}
    for name in (name for name in names if isinstance(name, str) and len(name) > 2):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if seen.setdefault(key, name) != name:
            warn_caller(f"{place} has both {seen[key]!r} and {name!r}. They count as different.")
            return


def extra_rows(frame: pd.DataFrame) -> Bools:
    """Mark footnotes, and rows named "Total", "Mean" or the like that hold such numbers."""
    is_note = np.zeros(len(frame), dtype=bool)
    if frame.shape[1] > 2 and len(frame) > 3 and isinstance(frame.iloc[-1, 0], str):
        is_bare = frame.iloc[:, 1:].isna().all(axis=1).to_numpy()
        is_note |= is_bare & (is_bare.argmax() == (~is_bare).sum() > len(frame) / 2)
    named, values = _named_as_summary(frame), _some_numbers(frame)
    if not named.any():
        return is_note
    rows, rest = values[named], values[~named]
    with np.errstate(all="ignore"), ignoring_warnings(RuntimeWarning):
        rounding = 0.01 * np.nanstd(rest, axis=0) + np.where(rows % 1 == 0, 0.5, 0.05)
        sums = (summary(rest, axis=0) for summary in (np.nansum, np.nanmean, np.nanmedian))
        n_alike = np.array([(abs(rows - s) <= rounding + abs(s) / 100).sum(axis=1) for s in sums])
    return is_note | (named & (n_alike > np.isfinite(rows).sum(axis=1) / 2).any())


def doubtful_summary(frame: pd.DataFrame) -> str | None:
    """Explain that the first or last row seems to sum up the others, if that is so."""
    values, named = _some_numbers(frame), _named_as_summary(frame)
    for place, row in (("last", -1), ("first", 0)) if len(frame) > 3 else ():
        with np.errstate(all="ignore"):
            is_sum = np.isclose(2 * values[row], np.nansum(values, axis=0), rtol=1e-3, atol=0)
        if named[row] or (is_sum & ((values != 0).sum(axis=0) > 3)).sum() > values.shape[1] / 2:
            return f"The {place} row seems to hold the totals or means of the others. Delete it."
    return None


def _some_numbers(frame: pd.DataFrame) -> Floats:
    """Return the last columns of numbers. A few settle it, so a wide table is not added up."""
    places = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][-4:]
    return frame.iloc[:, places].to_numpy(dtype=float, na_value=np.nan)


def _named_as_summary(frame: pd.DataFrame) -> Bools:
    """Mark the few rows whose name, in the index or the first column, is that of a summary."""
    named = np.zeros(len(frame), dtype=bool)
    for names in (frame.index, *(column for _, column in frame.iloc[:, :1].items())):
        if pd.api.types.infer_dtype(names) == "string":
            named |= np.asarray(names.astype("string[pyarrow]").str.match(_SUMMARY, na=False), bool)
    return named & (named.sum() <= min(MOST_SUMMARIES, len(frame) / 3))
