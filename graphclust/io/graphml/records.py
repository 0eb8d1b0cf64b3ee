"""The texts of elements, and their conversion to the types that keys declare."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from graphclust.model.immutable import as_column
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array, Ints

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass
class Key:
    """A ``<key>`` element."""

    name: str
    type: str = "string"
    owner: str = "all"
    default: str | None = None


class Texts:
    """A text for some of the elements, given singly or for a run of them."""

    def __init__(self) -> None:
        self._indexes = array("q")
        self._singles: list[str] = []
        self._runs: list[tuple[int, pa.Array]] = []

    def put(self, index: int, text: str) -> None:
        self._indexes.append(index)
        self._singles.append(text)

    def put_run(self, first: int, texts: pa.Array) -> None:
        self._runs.append((first, texts))

    def in_order(self, count: int) -> pa.Array:
        """Return the last text that each of ``count`` elements got, or null."""
        indexes = [np.arange(first, first + len(texts)) for first, texts in self._runs]
        given: Ints = np.concatenate([self._indexes, *indexes], dtype=np.int64)
        places = np.full(count, -1)
        places[given] = np.arange(len(given))
        singles = pa.array(self._singles, pa.large_string())
        joined = pa.concat_arrays([singles, *(texts for _, texts in self._runs)])
        return joined.take(pa.array(places, mask=places < 0))


class Records:
    """All nodes, all edges or the like: their XML attributes, and their data by key."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.count = 0
        self.attributes: dict[str, Texts] = defaultdict(Texts)
        self.data: dict[str, Texts] = defaultdict(Texts)

    def add(self, **attributes: str) -> int:
        for name, text in attributes.items():
            self.attributes[name].put(self.count, text)
        self.count += 1
        return self.count - 1

    def add_run(self, attributes: Mapping[str, pa.Array], data: Mapping[str, pa.Array]) -> int:
        """Add the elements that these columns describe, and return their number."""
        for table, columns in ((self.attributes, attributes), (self.data, data)):
            for name, texts in columns.items():
                table[name].put_run(self.count, texts)
        self.count += len(texts)
        return len(texts)

    def attribute(self, name: str) -> pa.Array:
        return self.attributes[name].in_order(self.count)

    def columns(self, declared: Mapping[tuple[str, str], Key]) -> dict[str, Array]:
        """Return the typed columns by name. Keys that share a name fill one column."""
        keys = {id_: key for (_, id_), key in declared.items()}
        keys |= {id_: key for (owner, id_), key in declared.items() if owner == self.owner}
        with_default = [
            id_
            for id_, key in keys.items()
            if key.default is not None and key.owner in (self.owner, "all")
        ]
        ids = dict.fromkeys([*self.data, *with_default])
        work = f"A table of {len(ids):,} attributes of {self.count:,} {self.owner}s"
        require_memory(16 * len(ids) * self.count, work, "Remove unused attributes")
        columns: dict[str, Array] = {}
        for id_ in ids:
            key, texts = keys.get(id_) or Key(id_), self.data[id_].in_order(self.count)
            column = _typed(texts if key.default is None else texts.fill_null(key.default), key)
            if key.name in columns:
                pairs = zip(columns[key.name].tolist(), column.tolist(), strict=True)
                column = as_column([old if new is None else new for old, new in pairs])
            columns[key.name] = column
        return columns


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


# For each of GraphML's types: Arrow's, which reads a tidy column at once, and a lenient reader.
_TYPES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "boolean": ("bool", _boolean),
    **dict.fromkeys(("int", "integer", "long"), ("int64", _integer)),
    **dict.fromkeys(("float", "double"), ("float64", float)),
}


def _typed(texts: pa.Array, key: Key) -> Array:
    if key.type.lower() not in _TYPES:
        return texts.to_numpy(zero_copy_only=False)
    arrow_type, parse = _TYPES[key.type.lower()]
    if texts.null_count == 0:
        with suppress(pa.ArrowInvalid):
            return texts.cast(arrow_type).to_numpy(zero_copy_only=False)
    try:
        return as_column(
            [parse(text) if text and not text.isspace() else None for text in texts.to_pylist()]
        )
    except ValueError as error:
        raise ValueError(
            f"The attribute {key.name!r} is declared as {key.type}, but holds something else "
            f'({error}). Correct the value, or declare attr.type="string".'
        ) from None
