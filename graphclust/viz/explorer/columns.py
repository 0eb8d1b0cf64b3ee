"""A user's column as the page takes it: numbers, dates, categories or texts."""

from typing import Any

import numpy as np

from graphclust.prepare.originals import as_numbers
from graphclust.runtime.arrays import Array
from graphclust.viz.explorer.packing import narrowed

FEW_LEVELS, MOST_CLASSES, MOST_LEVELS = 12, 100, 1000
LONGEST_LEVEL = 80  # characters

Column = dict[str, Any]


def column_of(name: str, values: Array, *, is_chosen: bool = False) -> Column:
    """A few whole numbers are categories. So are any words that were chosen to color by."""
    import pandas as pd

    if values.dtype.kind == "M":
        return {"name": name, "kind": "date", "values": np.rint(1000 * as_numbers(values))}
    if values.dtype.kind == "m":
        return number_column(f"{name} (seconds)", as_numbers(values))
    if values.dtype.kind == "f" and not (is_chosen and _are_codes(values)):
        return number_column(name, values)
    is_numeric = values.dtype.kind in "iuf"
    keys = values if is_numeric else np.array([text or None for text in as_strings(values)], object)
    codes, levels = pd.factorize(keys, sort=True)
    is_many = len(levels) > (MOST_CLASSES if is_chosen else FEW_LEVELS)
    if is_numeric and is_many and np.abs(levels.astype(float)).max() < 2**53:  # or digits are lost
        return number_column(name, values)
    words = as_strings(levels.astype(int) if values.dtype.kind == "f" else levels)
    is_wordy = is_many and len(levels) > min(MOST_LEVELS, len(values) // 2)
    if not is_chosen and (is_wordy or max(map(len, words), default=0) > LONGEST_LEVEL):
        return {"name": name, "kind": "text", "values": as_strings(values)}
    return {"name": name, "kind": "category", "levels": words, "values": narrowed(codes)}


def number_column(name: str, values: Array) -> Column:
    """Keep the numbers in four bytes each, where that changes none of them."""
    with np.errstate(over="ignore"):
        short = values.astype(np.float32)
    is_exact = np.array_equal(short, values, equal_nan=True)
    return {"name": name, "kind": "number", "values": short if is_exact else values.astype(float)}


def as_strings(values: Array) -> list[str]:
    return ["" if value is None else str(value) for value in values.tolist()]


def _are_codes(values: Array) -> bool:
    """Tell whether floats are a few classes, as when pandas holds whole numbers with gaps."""
    return bool(np.isin(values[~np.isnan(values)], np.arange(-1, FEW_LEVELS)).all())
