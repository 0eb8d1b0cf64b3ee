"""The prepared rows from which a graph is built."""

import os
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

WATCHED_VALUES = 2**20


class Distance(Protocol):
    """What the model needs to know of a measure."""

    @property
    def name(self) -> str: ...

    @property
    def params(self) -> dict[str, Any]: ...

    @property
    def bounded(self) -> bool: ...

    def pairs(self, left: Matrix, rows: Ints, right: Matrix, others: Ints) -> Floats: ...

    def block(self, left: Matrix, right: Matrix) -> Floats: ...


@dataclass(frozen=True, eq=False, repr=False)
class Source(Immutable):
    """Prepared data with its names and measure. Builders make one and every result keeps it.

    Attributes
    ----------
    data : ndarray or csr_array
        The prepared matrix. It is the source's own copy, unless the input was a memory map.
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
    has_default_index : bool
        Whether the input was a pandas object whose index counts from 0.
    base : Source or None
        The source that this one was projected from, as by whitening. See `in_columns`.
    counts : csr_array or None
        The input, if it was a matrix of counts of which ``data`` is the tf-idf.
    """

    data: Matrix
    measure: Distance
    transform: Callable[[Any], Matrix]
    row_names: Array | None = None
    column_names: Array | None = None
    texts: Array | None = None
    preparation: Preparation | None = None
    original: Mapping[str, Array] | None = None
    has_default_index: bool = False
    base: "Source | None" = None
    counts: Matrix | None = None

    def __post_init__(self) -> None:
        self._set(**vars(self))

    @property
    def n_rows(self) -> int:
        return int(self.data.shape[0])

    @property
    def n_columns(self) -> int:
        return int(self.data.shape[1])

    @property
    def in_columns(self) -> "Source":
        """The same rows before any projection, in columns that still have a meaning."""
        return self if self.base is None else self.base.in_columns

    @property
    def index(self) -> Array | None:
        """The labels by which pandas would match the rows, or None if only positions can."""
        if self.row_names is None and self.has_default_index:
            return np.arange(self.n_rows)
        return self.row_names

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.data))

    @property
    def is_remote(self) -> bool:
        """Whether the rows are in a Dask array."""
        return isinstance(self.data, RemoteMatrix)

    @property
    def has_categories(self) -> bool:
        """Whether `preprocess` turned categories into some of the columns."""
        return self.preparation is not None and bool(self.preparation.is_category.any())

    @property
    def order(self) -> Ints:
        """The row numbers, sorted by a hash of each row's values and so not by input order."""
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
        return frozen(self.blank_among(self.data)) if self.base is None else self.base.is_blank

    def blank_among(self, rows: Matrix) -> Bools:
        """Mark the prepared ``rows`` that are all zeros under cosine, or were nothing but gaps."""
        if self.measure.name == "gower" and not sparse.issparse(rows):
            return np.asarray(np.isnan(rows).all(axis=1))
        if self.base is not None and self.is_blank.any():  # all blank rows project to one point
            return fingerprint_rows(rows) == self._identity[3][self.groups[self.is_blank.argmax()]]
        fills_gaps = self.base is None and self.preparation and self.preparation.fills_gaps
        are_texts = self.base is None and self.texts is not None
        if self.measure.name != "cosine" and not (fills_gaps or are_texts):
            return np.zeros(rows.shape[0], dtype=bool)
        return rows.per_row(_is_zero) if isinstance(rows, RemoteMatrix) else _is_zero(rows)

    def with_fields(self, **changes: Any) -> Self:
        """Return a changed copy. If ``data`` stays, its rows are not hashed again."""
        changed = replace(self, **changes)
        if "data" not in changes:
            changed._set(
                **{key: vars(self)[key] for key in ("_identity", "_stamp") if key in vars(self)}
            )
        return changed

    def watched(self) -> Self:
        """Note what a memory map holds now, for `check_unchanged`, and return the source."""
        if (stamp := _modified_at(self.data)) is not None:
            self._set(_stamp=stamp, _identity=self._identity)
        return self

    def check_unchanged(self) -> None:
        """Refuse to go on if the rows are in a memory map that has been written to since.

        A sample of the rows is hashed again, or all of them if the file's time has changed.
        """
        if self.base is not None:
            self.base.check_unchanged()
        if "_stamp" not in vars(self) or (stamp := _modified_at(self.data)) is None:
            return
        step = 1 + self.n_rows * self.n_columns // WATCHED_VALUES * (stamp == vars(self)["_stamp"])
        if (fingerprint_rows(self.data[::step]) != self._identity[3][self.groups[::step]]).any():
            raise ValueError(
                "The memory map that this result was made from has changed since. Fit again, or "
                "pass np.array(X), which is copied."
            )
        self._set(_stamp=stamp)

    def subset(self, rows: Ints) -> Self:
        """Return a source of some rows. Rows taken from `distinct` keep their order in it."""
        names, texts = (None if a is None else a[rows] for a in (self.row_names, self.texts))
        original = self.original and {name: a[rows] for name, a in self.original.items()}
        return self.with_fields(
            data=self.data[rows],
            row_names=names,
            texts=texts,
            original=original,
            has_default_index=False,
            base=None if self.base is None else self.base.subset(rows),
            counts=None if self.counts is None else self.counts[rows],
        )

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


def _modified_at(data: Matrix) -> int | None:
    """Return the time of the last write to a memory map's file, or None for other data."""
    while isinstance(data, np.ndarray) and not isinstance(data, np.memmap):
        data = data.base
    if not isinstance(data, np.memmap) or data.filename is None:  # our own files have no name
        return None
    return os.stat(data.filename).st_mtime_ns if os.path.exists(data.filename) else 0


def _is_zero(rows: Matrix) -> Bools:
    return np.diff(rows.indptr) == 0 if sparse.issparse(rows) else ~rows.any(axis=1)
