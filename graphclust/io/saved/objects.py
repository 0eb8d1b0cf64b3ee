"""From a result's objects to JSON and plain arrays, and back.

Numbers, texts, truth values, None and lists stand for themselves. Anything else is a JSON object
with one key that says what it is, such as ``{"tuple": [1, 2]}``. Arrays, sparse matrices and our
own objects are listed once, each after its parts, and ``{"object": 3}`` points at the fourth.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.io.saved.registry import PLACES, restored, stored_as
from graphclust.io.saved.values import CONVERSIONS
from graphclust.measures.function import FunctionMeasure
from graphclust.model import Call, Clustering, Dendrogram
from graphclust.model.immutable import read_only_matrix
from graphclust.model.remote import RemoteMatrix
from graphclust.runtime.arrays import Array, frozen
from graphclust.selection.lookup import method_named

_ARRAYS = "array", "objects", "sparse"
_CUT = "Dendrogram.cut"


class UnsavableError(TypeError):
    """A result holds something that only code could bring back."""


class Packer:
    """Turns a result into JSON, and collects the ``objects`` and ``arrays`` that it points at."""

    def __init__(self, result: Clustering) -> None:
        self._result = result
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._seen: dict[Hashable, tuple[int, Any]] = {}  # holding a value keeps its id unique

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufUS":
            value = value.item()
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list):
            return self._each(value)
        if type(value) is tuple:
            return {"tuple": self._each(value)}
        if isinstance(value, set | frozenset):
            return {"set": self._each(sorted(value, key=repr))}
        if isinstance(value, Mapping):
            return {"mapping": [self._each(value), self._each(value.values())]}
        if isinstance(value, np.datetime64 | np.timedelta64):
            return {"scalar": [self.pack(np.array([value]))]}
        if isinstance(value, Call):
            return self._call(value)
        for name, conversion in CONVERSIONS.items():
            if isinstance(value, conversion.type):
                return {name: self._each(conversion.to_parts(value))}
        return self._pointer_to(value)

    def _each(self, values: Any) -> list[Any]:
        return [value if type(value) in (str, int) else self.pack(value) for value in values]

    def _pointer_to(self, value: Any) -> dict[str, int]:
        key: Hashable = id(value)
        if isinstance(value, np.ndarray):  # read-only views of one array are many objects
            key = value.ctypes.data, value.shape, value.strides, value.dtype
        if key not in self._seen:
            name, fields = self._parts_of(value)
            packed = {field: self.pack(part) for field, part in fields.items()}
            self._seen[key] = len(self.objects), value
            self.objects.append({"type": name, "fields": packed})
        return {"object": self._seen[key][0]}

    def _parts_of(self, value: Any) -> tuple[str, dict[str, Any]]:
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return "objects", {"shape": value.shape, "items": value.ravel().tolist()}
        if isinstance(value, np.ndarray | RemoteMatrix):
            self.arrays.append(np.asarray(value))
            return "array", {"number": len(self.arrays) - 1}
        if sparse.issparse(value):
            names = "data", "indices", "indptr", "shape"
            return "sparse", {name: getattr(value.tocsr(), name) for name in names}
        if (stored := stored_as(value)) is None:
            raise UnsavableError(_why_not(value))
        if isinstance(value, Call):
            stored[1]["method"] = _name_of_method(value.method)
        if isinstance(value, Clustering) and value is not self._result:
            stored[1]["about"] = None  # an earlier step may hold what the user has since taken away
        return stored

    def _call(self, call: Call) -> Any:
        """Pack the record of a call, or leave it out: the result works without one."""
        n_objects, n_arrays = len(self.objects), len(self.arrays)
        try:
            return self._pointer_to(call)
        except UnsavableError:
            del self.objects[n_objects:], self.arrays[n_arrays:]
            self._seen = {key: seen for key, seen in self._seen.items() if seen[0] < n_objects}
            return None


class Unpacker:
    """Turns the JSON of a `Packer` back into values. It calls only what the registry lists."""

    def __init__(self, read_array: Callable[[int], Array]) -> None:
        self._read_array = read_array
        self._objects: list[Any] = []

    @staticmethod
    def lacks_types(objects: list[dict[str, Any]]) -> bool:
        return not {entry["type"] for entry in objects} <= {*PLACES, *_ARRAYS}

    def unpack_all(self, objects: list[dict[str, Any]], packed: Any) -> Any:
        for entry in objects:
            fields = {name: self._unpack(part) for name, part in entry["fields"].items()}
            self._objects.append(self._made(entry["type"], fields))
        return self._unpack(packed)

    def _unpack(self, packed: Any) -> Any:
        if isinstance(packed, list):
            return [self._unpack(p) if isinstance(p, list | dict) else p for p in packed]
        if not isinstance(packed, dict):
            return packed
        ((kind, parts),) = packed.items()
        match kind, self._unpack(parts):
            case "object", number:
                return self._objects[number]
            case "tuple", items:
                return tuple(items)
            case "set", items:
                return frozenset(items)
            case "mapping", (keys, values):
                return dict(zip(keys, values, strict=True))
            case "scalar", (array,):
                return array[0]
            case _, parts:
                return CONVERSIONS[kind].from_parts(*parts)

    def _made(self, name: str, fields: dict[str, Any]) -> Any:
        if name == "array":
            return frozen(self._read_array(fields["number"]))
        if name == "objects":
            items = fields["items"]
            return frozen(np.fromiter(items, object, len(items)).reshape(fields["shape"]))
        if name == "sparse":
            parts = fields["data"], fields["indices"], fields["indptr"]
            matrix = sparse.csr_array(parts, fields["shape"], copy=True)
            matrix.check_format(full_check=True)
            return read_only_matrix(matrix)
        if name == "call":
            method = _method_named(fields.pop("method"))
            return method and restored(name, {**fields, "method": method})
        return restored(name, fields)


def _method_named(name: str) -> Any:
    """Return a public method of clustering, and never another function, or None."""
    return Dendrogram.cut if name == _CUT else method_named(name)


def _name_of_method(method: Any) -> str:
    name = getattr(method, "__qualname__", "")
    if _method_named(name) is not method:
        raise UnsavableError(name)
    return name


def _why_not(value: Any) -> str:
    if isinstance(value, FunctionMeasure):
        return (
            "This result measures distance with your own function, and a saved file holds no "
            "code. Use a built-in metric, or keep the result with pickle or write_graphml."
        )
    return (
        f"This result holds a {type(value).__name__} ({value!r:.60}), and a saved file holds only "
        "numbers, texts, dates and containers of them. Turn such names or values into texts first."
    )
