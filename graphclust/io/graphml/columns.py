"""Columns of any values as columns of one GraphML type, and back."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from graphclust.io.graphml.values import from_json, python_scalar, to_json
from graphclust.model import Members
from graphclust.runtime.arrays import Array

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")
_WIDE = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}


def xml_safe(text: str) -> str:
    r"""Spell out the characters that XML forbids, as JSON would: ``\u0007``."""
    return _FORBIDDEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def is_plain(values: list[Any]) -> bool:
    """Whether GraphML can hold these values as they are, under one type."""
    types = set(map(type, values))
    if types == {int}:
        return max(map(abs, values)) < 2**63
    if types == {str}:
        return not _FORBIDDEN.search("".join(values))
    return types in (set(), {bool}, {float})


def encode_column(column: Array, *, as_text: bool = False) -> tuple[Array, dict[str, str]]:
    """Return a column that GraphML can hold, and the notes that `decode_column` needs."""
    notes = {"dtype": column.dtype.name}
    wide = None if as_text else _WIDE.get(column.dtype.kind)
    if wide is not None and np.can_cast(column.dtype, wide):
        return column.astype(wide, copy=False), notes
    values = [python_scalar(value) for value in column.tolist()]
    present = [value for value in values if value is not None]
    is_text = set(map(type, present)) <= {str}
    if is_plain(present) and (is_text or not as_text):
        return objects(values), notes
    encoding = "escaped" if is_text else "json"
    texts = (None if value is None else xml_safe(_ENCODERS[encoding](value)) for value in values)
    return objects(texts), {**notes, "encoding": encoding}


def decode_column(column: Array, notes: dict[str, Any]) -> Array:
    if "encoding" in notes:
        decode = _DECODERS[notes["encoding"]]
        column = objects(None if text is None else decode(text) for text in column.tolist())
    dtype = np.dtype(notes["dtype"])
    # Another tool may have added nodes or edges that lack the value.
    has_gaps = column.dtype == object and any(value is None for value in column)
    return column if has_gaps or dtype.kind not in "biufO" else column.astype(dtype, copy=False)


def encode_sets(sets: Members) -> Array:
    """Return each set as its numbers, with spaces between."""
    return objects(" ".join(map(str, numbers.tolist())) for numbers in sets)


def decode_sets(column: Array, n_values: int) -> Members:
    words = [(text or "").split() for text in column.tolist()]
    owners = np.repeat(np.arange(len(words)), [len(listed) for listed in words])
    numbers = np.array([int(word) for listed in words for word in listed], dtype=np.int64)
    if numbers.min(initial=0) < 0 or numbers.max(initial=-1) >= n_values:
        raise ValueError(f"a list of rows or clusters goes beyond the {n_values} that there are")
    return Members(owners, numbers, len(words), n_values)


def objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, dtype=object)


_ENCODERS: dict[str, Any] = {"json": to_json, "escaped": lambda text: text.replace("\\", r"\u005c")}
_DECODERS: dict[str, Any] = {
    "json": lambda text: from_json(text or "null"),  # igraph saves a missing text as an empty one
    "escaped": lambda text: _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text),
}
