"""The data behind a graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from graphclust.model.fingerprint import fingerprint_rows
from graphclust.model.immutable import Immutable
from graphclust.model.preparation import Preparation
from graphclust.model.remote import RemoteMatrix
from graphclust.model.views import html_card
from graphclust.runtime.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    Matrix,
    frozen,
    inverse_of,
    starts_of_runs,
)


class Distance(Protocol):
    """What the model needs to know of a measure."""

    @property
    def name(self) -> str: ...

    @property
    def params(self) -> dict[str, Any]: ...

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats: ...

    def block(self, left: Matrix, right: Matrix) -> Floats: ...


@dataclass(frozen=True, eq=False, repr=False)
class Source(Immutable):
    """Prepared data with its names and measure. Builders make one and every result keeps it.

    Attributes
    ----------
    data : ndarray or csr_array
        The prepared matrix. A C-ordered float array is held by reference, not copied.
    measure : Measure
        The distance between rows.
    transform : callable
        Prepares new rows as ``data`` was prepared.
    row_names, column_names, texts : ndarray or None
        As the input gave them. The columns of texts are their terms.
    preparation : Preparation or None
        What `preprocess` did, if it made this source.
    original : mapping of str to ndarray, or None
        A copy of the input's columns, if ``data`` does not show them as they were: numbers with
        NaN for gaps, ``datetime64`` dates, objects with None for gaps, or a matrix of vectors.
    """

    data: Matrix
    measure: Distance
    transform: Callable[[Any], Matrix]
    row_names: Array | None = None
    column_names: Array | None = None
    texts: Array | None = None
    preparation: Preparation | None = None
    original: Mapping[str, Array] | None = None

    def __post_init__(self) -> None:
        self._set(**vars(self))

    @property
    def n_rows(self) -> int:
        return int(self.data.shape[0])

    @property
    def n_columns(self) -> int:
        return int(self.data.shape[1])

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.data))

    @property
    def is_remote(self) -> bool:
        """Whether the rows are in a Dask array."""
        return isinstance(self.data, RemoteMatrix)

    @property
    def order(self) -> Ints:
        """The rows sorted by a hash of their content: a shuffle that ignores the input's order."""
        return self._identity[0]

    @cached_property
    def rank(self) -> Ints:
        """Each row's position in `order`. Ties go to the lowest rank."""
        return frozen(inverse_of(self.order))

    @property
    def distinct(self) -> Ints:
        """The first row of each set of equal rows, by rank. Any prefix is a fair sample."""
        return self._identity[1]

    @property
    def groups(self) -> Ints:
        """Each row's position in `distinct`, which equal rows share."""
        return self._identity[2]

    @property
    def has_duplicates(self) -> bool:
        return len(self.distinct) < self.n_rows

    @cached_property
    def is_blank(self) -> Bools:
        """Mark the rows with nothing to compare, such as a text without a known word."""
        return frozen(self.blank_among(self.data))

    def blank_among(self, rows: Matrix) -> Bools:
        """Mark the prepared ``rows`` that are all zeros under cosine, or all gaps under Gower."""
        if self.measure.name not in ("cosine", "gower"):
            return np.zeros(rows.shape[0], dtype=bool)
        if self.measure.name == "gower":
            is_dense = not sparse.issparse(rows)
            return np.isnan(rows).all(axis=1) if is_dense else np.zeros(rows.shape[0], dtype=bool)
        if isinstance(rows, RemoteMatrix):
            return rows.per_row(_is_zero)
        return _is_zero(rows)

    def with_fields(self, **changes: Any) -> Self:
        """Return a changed copy. If ``data`` stays, its rows are not hashed again."""
        changed = replace(self, **changes)
        if "data" not in changes and "_identity" in vars(self):
            changed._set(_identity=self._identity)
        return changed

    def subset(self, rows: Ints) -> Self:
        """Return a source of some rows. Rows taken from `distinct` keep their order in it."""
        names, texts = (None if a is None else a[rows] for a in (self.row_names, self.texts))
        original = self.original and {name: a[rows] for name, a in self.original.items()}
        return replace(self, data=self.data[rows], row_names=names, texts=texts, original=original)

    def distances(self, rows: Ints, others: Ints) -> Floats:
        """Return the distance from each of ``rows`` to its counterpart in ``others``."""
        data = self.data
        if self.is_remote:
            needed, places = np.unique(np.append(rows, others), return_inverse=True)
            data, (rows, others) = data[needed], np.split(places, 2)
        return self.measure.pairs(data, rows, data, others)

    def find(self, rows: Matrix) -> Ints:
        """Return the row that equals each of the prepared ``rows``, or -1."""
        known, wanted = self._identity[3], fingerprint_rows(rows)
        places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[places] == wanted, self.distinct[places], -1)

    @cached_property
    def _identity(self) -> tuple[Ints, Ints, Ints, Array]:
        prints = fingerprint_rows(self.data)
        order = np.argsort(prints)
        is_first = starts_of_runs(prints[order])
        groups = np.empty(self.n_rows, dtype=np.int32)
        groups[order] = np.cumsum(is_first) - 1
        if not is_first.all():  # the quick sort leaves equal rows in no particular order
            order = np.argsort(groups.astype(np.int64) * self.n_rows + np.arange(self.n_rows))
        distinct = frozen(order[is_first], np.int32)
        return frozen(order, np.int32), distinct, frozen(groups), prints[distinct]

    def __repr__(self) -> str:
        storage = "texts" if self.texts is not None else "sparse" if self.is_sparse else "dense"
        return f"Source({self.n_rows:,} x {self.n_columns:,}, {storage}, {self.measure.name})"

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {"distinct rows": len(self.distinct)}
        for label, names in (("rows", self.row_names), ("columns", self.column_names)):
            if names is not None:
                facts[label] = names
        if self.preparation is not None:
            facts["preparation"] = str(self.preparation)
        return html_card(repr(self), facts)


def _is_zero(rows: Matrix) -> Bools:
    return np.diff(rows.indptr) == 0 if sparse.issparse(rows) else ~rows.any(axis=1)
