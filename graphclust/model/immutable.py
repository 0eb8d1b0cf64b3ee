"""What makes the model's objects immutable, also after pickling."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, Self, TypeVar

import numpy as np
from scipy import sparse

from graphclust.runtime.arrays import Array, Ints, frozen

Value = TypeVar("Value")


class FrozenMap(Mapping[str, Value]):
    """A read-only dict that, unlike ``MappingProxyType``, can be pickled."""

    def __init__(self, items: Mapping[str, Value]) -> None:
        self.__setstate__({"_items": items})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._items: dict[str, Value] = {k: _owned(v) for k, v in state["_items"].items()}

    def __getitem__(self, key: str) -> Value:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


class FrozenList(list[Any]):
    """A read-only list that, unlike a tuple, still equals a list of the same items."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("This list is read-only. Change a copy, made with list(...).")

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _owned, (list(self),)


class Immutable:
    """Base of objects whose attributes are set once, through `_set`."""

    def _set(self, **attributes: Any) -> None:
        self.__dict__.update({name: read_only(value) for name, value in attributes.items()})

    def _copy(self, **changes: Any) -> Self:
        """Return a copy with other values for attributes that nothing is derived from."""
        copy = object.__new__(type(self))
        copy.__dict__.update(vars(self))
        copy._set(**changes)
        return copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: {name} cannot be set.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: {name} cannot be deleted.")


def read_only(value: Any) -> Any:
    """Return a read-only form of an array, or of a container and all that it holds."""
    if isinstance(value, np.ndarray):
        return frozen(value)
    if isinstance(value, sparse.csr_array):
        return read_only_matrix(value)
    if type(value) is tuple:
        return tuple(map(read_only, value))
    if type(value) is list:
        return FrozenList(map(_owned, value))
    if isinstance(value, set):
        return frozenset(value)
    return FrozenMap(value) if isinstance(value, dict) else value


def read_only_matrix(matrix: sparse.csr_array) -> sparse.csr_array:
    """Make a sparse matrix of our own read-only, and return it."""
    matrix.sum_duplicates()  # or SciPy would later try to sort them in place
    for part in "data", "indices", "indptr":
        setattr(matrix, part, frozen(getattr(matrix, part)))
    return matrix


def _owned(value: Any) -> Any:
    """Return `read_only` of a value, copying an array that its giver could still change."""
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value = value.copy()
    if isinstance(value, sparse.csr_array):
        return read_only_matrix(value.copy())
    return tuple(map(_owned, value)) if type(value) is tuple else read_only(value)


def as_column(values: Any) -> Array:
    """Return one attribute as an array: typed if all values share a numeric type, else of objects.

    In an array of objects, None marks a missing value.
    """
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biufO":
        return (
            _objects(values)
            if values.dtype == object and values.flags.writeable
            else _owned(values)
        )
    items: list[Any] = [
        item.item() if isinstance(item, np.number | np.bool_ | np.str_) else item for item in values
    ]
    types = set(map(type, items))
    if types in ({bool}, {float}) or (types == {int} and max(map(abs, items)) < 2**63):
        return np.array(items)
    return _objects(items)


def _objects(items: Any) -> Array:
    has_containers = not {list, dict, set, np.ndarray}.isdisjoint(map(type, items))
    return np.fromiter(map(_owned, items) if has_containers else iter(items), object, len(items))


def agreed_values(column: Array, starts: Ints) -> Array:
    """Return one value for each run of a column: the one that all of it has, or else None."""
    firsts = column[starts]
    is_same = column == np.repeat(firsts, np.diff(starts, append=len(column)))
    agrees = np.logical_and.reduceat(is_same, starts)
    return firsts if agrees.all() else np.where(agrees, firsts, np.array(None))


def as_columns(attributes: Mapping[str, Any], length: int, what: str) -> dict[str, Array]:
    """Apply `as_column` to each attribute, and check that it has one value per ``what``."""
    columns = {name: as_column(values) for name, values in attributes.items()}
    for name, column in columns.items():
        if len(column) != length:
            raise ValueError(f"{name!r} needs one value per {what} ({length}), got {len(column)}.")
    return columns
