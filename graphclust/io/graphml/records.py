"""The texts of ``<data>`` elements, and their conversion to the types that keys declare."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.model.immutable import as_column
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass
class Key:
    """A ``<key>`` element."""

    name: str
    type: str = "string"
    owner: str = "all"
    default: str | None = None


class Records:
    """The data of all nodes, of all edges or the like: a list of texts for each key."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.count = 0
        self._texts: dict[str, list[str | None]] = {}

    def add(self) -> int:
        self.count += 1
        return self.count - 1

    def put(self, key: str, index: int, text: str) -> None:
        texts = self._padded(key, index)
        if index == len(texts):
            texts.append(text)
        else:
            texts[index] = text

    def extend(self, count: int, texts: Mapping[str, list[str]]) -> None:
        for key, column in texts.items():
            self._padded(key, self.count).extend(column)
        self.count += count

    def columns(self, keys: Mapping[str, Key]) -> dict[str, Array]:
        """Return the typed columns by name. Keys that share a name fill one column."""
        with_default = [
            id_
            for id_, key in keys.items()
            if key.default is not None and key.owner in (self.owner, "all")
        ]
        columns: dict[str, Array] = {}
        for id_ in dict.fromkeys([*self._texts, *with_default]):
            key, texts = keys.get(id_) or Key(id_), self._padded(id_, self.count)
            if key.default is not None:
                texts = [key.default if text is None else text for text in texts]
            column = _typed(texts, key)
            if key.name in columns:
                pairs = zip(columns[key.name].tolist(), column.tolist(), strict=True)
                column = as_column([old if new is None else new for old, new in pairs])
            columns[key.name] = column
        return columns

    def _padded(self, key: str, length: int) -> list[str | None]:
        texts = self._texts.setdefault(key, [])
        if (gap := length - len(texts)) > 0:
            if gap > 100:  # many rare keys make a small file a large table
                work = f"A table of {len(self._texts):,} attributes of {length:,} {self.owner}s"
                require_memory(16 * len(self._texts) * length, work, "Remove unused attributes")
            texts.extend([None] * gap)
        return texts


def _integer(text: str) -> int | float:
    try:
        return int(text)
    except ValueError:  # R and Cytoscape write 3.0 and NaN under integer keys
        number = float(text)
        return int(number) if number.is_integer() else number


def _boolean(text: str) -> bool:
    if (truth := _TRUTH.get(text.strip().lower())) is None:
        raise ValueError(f"{text!r} is neither true nor false")
    return truth


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "boolean": _boolean,
    "int": _integer,
    "integer": _integer,
    "long": _integer,
    "float": float,
    "double": float,
}


def _typed(texts: list[Any], key: Key) -> Array:
    parse = _PARSERS.get(key.type.lower())
    if parse is None:
        return np.fromiter(texts, dtype=object, count=len(texts))
    if parse is float:
        with suppress(TypeError, ValueError):  # unless a value is missing
            return np.fromiter(map(parse, texts), dtype=np.float64, count=len(texts))
    try:
        return as_column([parse(text) if text and not text.isspace() else None for text in texts])
    except ValueError as error:
        raise ValueError(
            f"The attribute {key.name!r} is declared as {key.type}, but holds something else "
            f'({error}). Correct the value, or declare attr.type="string".'
        ) from None
