"""Signs that a table was not read as its author meant it."""

import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

CHECKED_CELLS = 200

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
# As a spreadsheet shows one: $1,200.50, (3.5), 12 %, 4 kg. A date has too many parts to match.
_DRESSED_NUMBER = re.compile(
    rf"{_NUMBER}|[-+\u2212(]?[$€£¥]?\s?[-\u2212]?\d{{1,3}}(?:[.,'\s]?\d{{3}})*(?:[.,]\d+)?"
    r"(?:\s?[-)%$€£¥]|\s[^\W\d]{1,3})?"
)


class MisreadTableWarning(UserWarning):
    """A table has text among its numbers, or ends in a row of totals."""


def stray_text(column: "pd.Series") -> str | None:
    """Explain why a column that mostly holds numbers was read as text, if that is so."""
    if column.dtype.kind != "O" or column.dtype == "category":
        return None
    sample = column.head(CHECKED_CELLS).dropna()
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


def totals_row(frame: "pd.DataFrame") -> str | None:
    """Explain that the last row holds the sums of the others, if that is so."""
    if len(frame) < 4:
        return None
    # A few columns settle it, and a wide table is not added up in full.
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"][-4:]
    n_sums = 0
    for name in names:
        values = frame[name].to_numpy(dtype=float)
        with np.errstate(all="ignore"):
            is_sum = np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0)
        if is_sum and np.count_nonzero(values) > 3:
            n_sums += 1
    if n_sums <= len(names) / 2:
        return None
    return "The last row holds the totals of the rows above. Delete that row."
