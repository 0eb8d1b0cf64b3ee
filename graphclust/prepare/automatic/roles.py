"""What each column of a frame holds: numbers, dates, categories, texts, vectors or ids."""

import re
from typing import Any

import numpy as np

from graphclust.model.preparation import Role
from graphclust.prepare.automatic.scores import MOST_LEVELS
from graphclust.prepare.originals import as_numbers
from graphclust.runtime.arrays import Array, Floats, Ints

PROSE_WORDS = 5  # with so many words in a cell, a column holds documents and not names
MOST_GAP_MARKS = 3
CHANCE_REPEATS = 10  # a measurement would repeat a value about so often, and an id never does

_ID = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|zip|zipcode|postcode|phone)|id[\W_].*)|.*[a-z](Id|ID)"
    r"|(?i:index|row|no\.?|nr\.?|#|unnamed: 0)"
)
_KNOWN_CLASS = re.compile(r"class|cluster|label|target", re.IGNORECASE)
# Scripts without spaces, in which a word has about two characters.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"


def role_of(values: Array, name: Any, *, is_kept: bool = False) -> Role:
    """Tell what a column holds, from its name and its set of values but never their order.

    A column that ``is_kept`` is not taken for an id or a known class.
    """
    if values.ndim == 2:
        return "vector"
    if not is_kept and _KNOWN_CLASS.fullmatch(str(name)):
        return "known class"
    has_id_name = not is_kept and _ID.fullmatch(str(name)) is not None
    if values.dtype.kind == "O" and (has_id_name or not _are_written_numbers(values)):
        return "id" if has_id_name else _role_of_objects(values, is_kept)
    numbers = as_numbers(values)
    known = numbers[~np.isnan(numbers)]
    if not len(known) or known.min() == known.max():
        return "constant"
    if values.dtype.kind in "bM":
        return "date" if values.dtype.kind == "M" else "category"
    if not is_kept and (known == np.floor(known)).all() and (has_id_name or is_serial(known)):
        return "id"
    return "number"


def may_be_unused(names: list[Any], head: Floats) -> Ints:
    """Return the numeric columns that could be ids or classes, judging by names and a few rows."""
    head = np.sort(head, axis=0)
    differ = ((head[1:] > head[:-1]) | np.isnan(head[1:])).all(axis=0)
    is_named = [bool(_ID.fullmatch(str(n)) or _KNOWN_CLASS.fullmatch(str(n))) for n in names]
    return np.flatnonzero((differ & ~(head > np.floor(head)).any(axis=0)) | np.array(is_named))


def is_serial(whole: Floats) -> bool:
    """Tell whether whole numbers all differ although they lie too close to do so by chance."""
    steps = np.diff(np.sort(whole))  # their median ignores a jump, as to a new year's invoices
    return bool(steps.all() and len(whole) / (2 * np.median(steps)) >= CHANCE_REPEATS)


def _are_written_numbers(values: Array) -> bool:
    """Tell whether objects are many different numbers, but for a mark of gaps such as "?"."""
    distinct = np.fromiter(set(values.tolist()) - {None}, object)
    if len(distinct) <= MOST_LEVELS or not any(isinstance(value, str) for value in distinct):
        return False
    parts = distinct[:MOST_LEVELS], distinct  # a few first, which settles it for texts
    return all(np.isnan(as_numbers(part)).sum() <= MOST_GAP_MARKS for part in parts)


def _role_of_objects(values: Array, is_kept: bool) -> Role:
    import pandas as pd

    counts = pd.Series(values, dtype=object).value_counts()
    if len(counts) < 2:
        return "constant"
    is_varied = len(counts) > counts.sum() / 2
    words = mean_words(counts.index)
    if words >= PROSE_WORDS and (is_varied or len(counts) ** 2 > counts.sum()):
        return "text"
    if not is_varied:
        return "category"
    return "text" if is_kept else "id"


def mean_words(values: Any) -> float:
    """Return the mean number of words in the values of a column."""
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = (value[:200] if isinstance(value, str) else "" for value in values)
    starts = pa.array([text.encode(errors="ignore") for text in texts], pa.string())
    spaced, unspaced = (pc.count_substring_regex(starts, word) for word in (r"\S+", _UNSPACED))
    return float(pc.mean(spaced).as_py() + pc.mean(unspaced).as_py() / 2)
