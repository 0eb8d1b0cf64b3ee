"""What each column of a frame holds: numbers, dates, categories, texts, vectors or ids."""

import re
from typing import Any

import numpy as np

from graphclust.model.preparation import Role
from graphclust.prepare.numbers import holds_numbers
from graphclust.runtime.arrays import Array, Floats

PROSE_WORDS = 5  # with so many words in a cell, a column holds documents and not names
CHANCE_REPEATS = 10  # a measurement would repeat a value about so often, and an id never does

_ID = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|zip|zipcode|postcode|phone)|id[\W_].*)|.*[a-z](Id|ID)"
    r"|(?i:index|row|no\.?|nr\.?|#|unnamed: 0)"
)
_KNOWN_CLASS = re.compile(r"class|cluster|label|target", re.IGNORECASE)
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"
_VECTOR = r"\s*\[[-+\d\s.,eE]+\]\s*"
# Scripts without spaces, in which a word has about two characters.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"


def read_column(column: Any, name: Any) -> Array:
    """Copy a pandas column into a NumPy array, in the form that `Source.original` describes."""
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM":
        return column.to_numpy(copy=True)
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported. Give real and imaginary parts as columns.")
    known = column.dropna()
    content = pd.api.types.infer_dtype(known)
    if content == "period":
        return column.dt.to_timestamp().to_numpy()
    if content.startswith("timedelta"):
        return pd.to_timedelta(column).to_numpy()
    if content.startswith("date") or (content == "string" and _all_match(known, _ISO_DATE)):
        dates = pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
        if dates.count() == len(known):
            return dates.dt.tz_localize(None).to_numpy()
    if content == "integer" and len(known) == len(column) and abs(known).max() < 2**63:
        return column.to_numpy(np.int64, copy=True)
    if content != "boolean" and holds_numbers(known):
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    if content == "string" and _all_match(known, _VECTOR):
        known = known.astype(object).map(lambda text: re.findall(r"[^][,\s]+", text))
    if len(known) and isinstance(known.iloc[0], list | tuple | np.ndarray):
        return _vectors(known, column.notna().to_numpy(), name)
    return np.where(column.notna(), column.to_numpy(object), None)


def role_of(values: Array, name: Any, *, is_kept: bool = False) -> Role:
    """Tell what a column holds, from its name and its set of values but never their order.

    A column that ``is_kept`` is not taken for an id or a known class.
    """
    if values.ndim == 2:
        return "vector"
    if not is_kept and _KNOWN_CLASS.fullmatch(str(name)):
        return "known class"
    has_id_name = not is_kept and _ID.fullmatch(str(name)) is not None
    if values.dtype.kind == "O":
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


def is_serial(whole: Floats) -> bool:
    """Tell whether whole numbers all differ although they lie too close to do so by chance."""
    expected_repeats = len(whole) ** 2 / (2 * (np.ptp(whole) + 1))
    return bool(expected_repeats >= CHANCE_REPEATS and len(np.unique(whole)) == len(whole))


def as_numbers(values: Array) -> Floats:
    """Return numbers as floats, dates as seconds since 1970 and durations as seconds."""
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values.astype(float)


def _role_of_objects(values: Array, is_kept: bool) -> Role:
    import pandas as pd

    counts = pd.Series(values).value_counts()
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

    starts = pa.array([value[:200] if isinstance(value, str) else "" for value in values])
    spaced, unspaced = (pc.count_substring_regex(starts, word) for word in (r"\S+", _UNSPACED))
    return float(pc.mean(spaced).as_py() + pc.mean(unspaced).as_py() / 2)


def _all_match(texts: Any, pattern: str) -> bool:
    return len(texts) > 0 and all(map(re.compile(pattern).fullmatch, texts))


def _vectors(known: Any, is_known: Array, name: Any) -> Floats:
    try:
        given = np.array(known.tolist(), dtype=np.float64).reshape(len(known), -1)
    except (ValueError, TypeError):
        raise ValueError(
            f"Column {name!r} holds lists that are not vectors of numbers of one length. "
            "Drop it, or join each list into a text."
        ) from None
    vectors = np.full((len(is_known), given.shape[1]), np.nan)
    vectors[is_known] = given
    return vectors
