"""Signs that a table was not read as its author meant it."""

import re
from typing import TYPE_CHECKING

import numpy as np

from graphclust.runtime import ignoring_warnings
from graphclust.runtime.arrays import Bools, Floats

if TYPE_CHECKING:
    import pandas as pd

CHECKED_CELLS = 200
MOST_SUMMARIES = 6

_SUMMARIES = np.nansum, np.nanmean, np.nanmedian
_SUMMARY_NAMES = [
    spell(word) + colon
    for word in (
        *("total", "totals", "grand total", "sum", "gesamt", "summe", "totaal", "totale"),
        *("mean", "average", "avg", "median", "mittelwert", "moyenne", "std"),
    )
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
]

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
# As a spreadsheet shows one: $1,200.50, (3.5), 12 %, 4 kg. A date has too many parts to match.
_DRESSED_NUMBER = re.compile(
    rf"{_NUMBER}|[-+\u2212(]?[$€£¥]?\s?[-\u2212]?\d{{1,3}}(?:[.,'\s]?\d{{3}})*(?:[.,]\d+)?"
    r"(?:\s?[-)%$€£¥]|\s[^\W\d]{1,3})?"
)


class MisreadTableWarning(UserWarning):
    """A table has text among its numbers, or a row that sums up the others."""


def stray_text(column: "pd.Series") -> str | None:
    """Explain why a column that mostly holds numbers was read as text, if that is so."""
    if column.dtype.kind != "O" or column.dtype == "category":
        return None
    sample = column.iloc[:: 1 + len(column) // CHECKED_CELLS].dropna()
    if sum(bool(_DRESSED_NUMBER.fullmatch(str(cell))) for cell in sample) <= len(sample) / 2:
        return None
    cells = column.dropna().astype(object).astype(str).astype(object)
    if cells.str.fullmatch("[0-9]+").all():  # codes such as 007
        return None
    strays = cells[~cells.str.fullmatch(_NUMBER, flags=re.ASCII)]
    if strays.empty:
        return (
            f"Column {column.name!r} has numbers as text, such as {cells.iloc[0]!r}. Convert it, "
            "or set decimal=."
        )
    return (
        f"Column {column.name!r} has {strays.iloc[0]!r} in row {strays.index[0]}, which is not a "
        "plain number. Correct or empty such cells, or set header= if that row is a heading."
    )


def summary_rows(frame: "pd.DataFrame") -> list[int]:
    """Return the rows that say "Total", "Mean" or the like, and hold just that of the others."""
    named = _named_as_summary(frame)
    if not named.any():
        return []
    values = _some_numbers(frame)
    rest = values[~named]
    with np.errstate(all="ignore"), ignoring_warnings(RuntimeWarning):
        spread = np.nanstd(rest, axis=0, ddof=1)
        summaries = [spread, *(summary(rest, axis=0) for summary in _SUMMARIES if len(rest))]
    found = []
    for row in np.flatnonzero(named).tolist():
        cells = values[row]
        rounding = 0.01 * spread + np.where(cells % 1 == 0, 0.5, 0.05)
        n_alike = max(np.isclose(cells, each, 0.01, rounding).sum() for each in summaries)
        if n_alike > np.isfinite(cells).sum() / 2 or np.isnan(cells).all():
            found.append(row)
    return found


def footnotes(frame: "pd.DataFrame") -> list[int]:
    """Return the last rows if they fill just the first cell with text, and no other row does."""
    if frame.shape[1] < 3 or len(frame) < 4 or not frame.iloc[-1, 1:].isna().all():
        return []
    rows = np.flatnonzero(frame.iloc[:, 1:].isna().all(axis=1))
    is_text = isinstance(frame.iloc[-1, 0], str)
    return rows.tolist() if is_text and rows[0] == len(frame) - len(rows) > len(rows) else []


def doubtful_summary(frame: "pd.DataFrame") -> str | None:
    """Explain that the first or last row seems to sum up the others, if that is so."""
    if len(frame) < 4:
        return None
    values, named = _some_numbers(frame), _named_as_summary(frame)
    for place, row in (("last", -1), ("first", 0)):
        with np.errstate(all="ignore"):
            is_sum = np.isclose(2 * values[row], np.nansum(values, axis=0), rtol=1e-3, atol=0)
        n_sums = (is_sum & (np.count_nonzero(values, axis=0) > 3)).sum()
        if named[row] or n_sums > values.shape[1] / 2:
            return f"The {place} row seems to hold the totals or means of the others. Delete it."
    return None


def _some_numbers(frame: "pd.DataFrame") -> Floats:
    """Return the last columns of numbers. A few settle it, so a wide table is not added up."""
    places = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][-4:]
    return frame.iloc[:, places].to_numpy(dtype=float, na_value=np.nan)


def _named_as_summary(frame: "pd.DataFrame") -> Bools:
    """Mark the few rows whose name, in the index or the first column, is that of a summary."""
    named = np.zeros(len(frame), dtype=bool)
    for names in (frame.index, *(column for _, column in frame.iloc[:, :1].items())):
        if names.dtype.kind == "O":
            named |= np.asarray(names.isin(_SUMMARY_NAMES))
    return named & (named.sum() <= min(MOST_SUMMARIES, len(frame) / 3))
