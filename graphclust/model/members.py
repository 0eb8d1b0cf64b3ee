"""The map from nodes or clusters to the rows that they stand for."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphclust.model.immutable import Immutable
from graphclust.runtime.arrays import (
    Array,
    Bools,
    Ints,
    frozen,
    group_by,
    inverse_of,
    starts_of_runs,
)


class Members(Immutable):
    """Sets of rows that may be empty or overlap: ``members[i]`` lists the rows of set ``i``.

    It is stored as pairs: row ``rows[p]`` belongs to set ``owners[p]``. Pairs are distinct,
    and the rows of one set come in rising order.
    """

    owners: Ints
    rows: Ints
    n_sets: int
    n_rows: int

    def __init__(self, owners: Ints, rows: Ints, n_sets: int, n_rows: int) -> None:
        self._set(
            owners=frozen(owners, np.int32),
            rows=frozen(rows, np.int32),
            n_sets=int(n_sets),
            n_rows=int(n_rows),
        )

    @classmethod
    def from_labels(cls, labels: Ints, n_sets: int) -> Self:
        """Put each row in the one set that its label names, or in none if that is negative."""
        rows = np.flatnonzero(labels >= 0)
        return cls(labels[rows], rows, n_sets, len(labels))

    @classmethod
    def from_sets(cls, sets: Sequence[Any], n_rows: int) -> Self:
        """Take the rows of each set, in rising order."""
        owners = np.repeat(np.arange(len(sets)), [len(rows) for rows in sets])
        return cls(owners, np.concatenate([np.empty(0, np.int32), *sets]), len(sets), n_rows)

    @cached_property
    def sizes(self) -> Ints:
        return frozen(np.bincount(self.owners, minlength=self.n_sets))

    @cached_property
    def overlaps(self) -> bool:
        """Whether some row is in several sets."""
        is_covered = np.zeros(self.n_rows, dtype=bool)
        is_covered[self.rows] = True
        return bool(np.count_nonzero(is_covered) < len(self.rows))

    def merged(self, labels: Ints, n_sets: int) -> "Members":
        """Unite the sets that share a label, and drop those whose label is negative."""
        owners, rows = labels.astype(np.int32)[self.owners], self.rows
        if labels[: self.n_sets].min(initial=0) < 0:
            owners, rows = owners[owners >= 0], rows[owners >= 0]
        unites = np.bincount(labels[labels >= 0]).max(initial=0) > 1
        if unites and not (rows[1:] > rows[:-1]).all():
            pairs = np.sort(owners.astype(np.int64) << 32 | rows, kind="stable")  # nearly sorted
            pairs = pairs[starts_of_runs(pairs)]
            owners, rows = pairs >> 32, pairs & 0xFFFFFFFF
        return Members(owners, rows, n_sets, self.n_rows)

    def without_rows(self, is_dropped: Bools) -> "Members":
        """Take the marked rows out of every set."""
        kept = ~is_dropped[self.rows]
        return Members(self.owners[kept], self.rows[kept], self.n_sets, self.n_rows)

    def transposed(self) -> "Members":
        """Return the sets that hold each row."""
        order = np.argsort(self.owners, kind="stable")
        return Members(self.rows[order], self.owners[order], self.n_rows, self.n_sets)

    def to_labels(self) -> Ints:
        """Return the largest set that holds each row (the first among equals), or -1."""
        order = np.argsort(-self.sizes, kind="stable")
        places = np.full(self.n_rows, self.n_sets)
        np.minimum.at(places, self.rows, inverse_of(order)[self.owners])
        return np.append(order, -1)[places]

    def to_scipy(self) -> sparse.csr_array:
        """Return the 0/1 matrix of sets by rows."""
        offsets, rows = self._by_owner
        ones = np.ones(len(rows), dtype=np.int32)
        return sparse.csr_array((ones, rows, offsets), (self.n_sets, self.n_rows), copy=True)

    @cached_property
    def _by_owner(self) -> tuple[Ints, Ints]:
        offsets, order = group_by(self.owners, self.n_sets)
        return offsets, frozen(self.rows[order])

    def __getitem__(self, index: int) -> Ints:
        offsets, rows = self._by_owner
        index = range(self.n_sets)[index]
        return rows[offsets[index] : offsets[index + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return (self[index] for index in range(self.n_sets))

    def __len__(self) -> int:
        return self.n_sets

    def __repr__(self) -> str:
        return f"Members({self.n_sets:,} sets of {self.n_rows:,} rows)"


def order_by_name(given: Any, wanted: Array | None) -> Ints | None:
    """Return where each wanted name stands, if the same names were given in another order."""
    if given is None or wanted is None:
        return None
    import pandas as pd

    have, want = pd.Index(given), pd.Index(wanted)
    if have.equals(want) or not have.is_unique:
        return None
    order = have.get_indexer(want)
    return order if np.array_equal(np.sort(order), np.arange(len(have))) else None


def matched_by_name(values: Any, names: Array | None) -> Any:
    """Put a Series or frame in the order of ``names`` if its index holds them. Others stay."""
    order = order_by_name(values.index, names) if hasattr(values, "iloc") else None
    return values if order is None else values.iloc[order]
