"""A frame of any columns as one matrix of numbers and codes, with NaN for gaps."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.model.preparation import PreparedColumn, Role
from graphclust.prepare.automatic.roles import mean_words, role_of
from graphclust.prepare.columns import reduce_dimension
from graphclust.prepare.encoder import Pick
from graphclust.prepare.gate import as_source
from graphclust.prepare.numbers import check_finite
from graphclust.prepare.originals import as_numbers, read_columns
from graphclust.prepare.steps import Normalize, Step, followed_by
from graphclust.prepare.tables import Table, as_table
from graphclust.prepare.text.terms import NoTermsError
from graphclust.runtime.arrays import Array, Floats, Matrix, evenly, frozen

TEXT_COMPONENTS, SAMPLE_TEXTS = 50, 10_000
UNSEEN = -1.0  # the code of a category that the fitted rows did not have
UNUSED = "id", "known class", "constant"


@dataclass(frozen=True)
class ColumnReader:
    """Turns one column into numbers. A category has its ``levels``, and a text its ``embed``."""

    name: Any
    role: Role
    width: int = 1
    levels: Array | None = None
    embed: Step | None = None
    is_written: bool = False  # whether its numbers came as texts
    is_ordered: bool = False  # whether its levels are in order, so that the codes are ranks

    def __call__(self, values: Array) -> Matrix:
        if self.embed is not None:
            topics = self.embed(as_texts(values))
            return np.where(topics.any(axis=1, keepdims=True), topics, np.nan)
        if self.levels is not None:
            return self._codes(values)[:, None]
        if all(value is None or value != value for value in values.flat):
            return np.full((len(values), self.width), np.nan)
        is_alike = (values.dtype.kind == "M") == (self.role == "date")
        if values.dtype == object:
            is_alike = self.is_written
        if not is_alike or values.size != len(values) * self.width:
            content = f"vectors of {self.width}" if self.role == "vector" else f"{self.role}s"
            raise ValueError(f"Column {self.name!r} must hold {content}, as in the fitted rows.")
        return as_numbers(values).reshape(len(values), -1)

    def _codes(self, values: Array) -> Floats:
        import pandas as pd

        places, found = pd.factorize(values)
        known = {level: code for code, level in enumerate(np.asarray(self.levels).tolist())}
        unseen = np.nan if self.is_ordered else UNSEEN
        return np.array([*(known.get(level, unseen) for level in found.tolist()), np.nan])[places]


@dataclass(frozen=True)
class TextReader:
    """Takes the texts from new rows: the picked column of a frame, or texts given alone."""

    pick: Pick

    def __call__(self, X: Any) -> Table:
        table = as_table(X)
        return table if table.is_text else Table(as_texts(read_columns(self.pick(table))[0]))


@dataclass(frozen=True)
class FrameReader:
    """Reads the picked columns of new rows."""

    pick: Pick
    readers: tuple[ColumnReader, ...]

    def __call__(self, X: Any) -> Matrix:
        table = self.pick(X)
        return self.read(table, read_columns(table))

    def read(self, table: Table, columns: list[Array]) -> Matrix:
        parts = [reader(values) for reader, values in zip(self.readers, columns, strict=True)]
        matrix = np.hstack(parts)
        names = np.fromiter((reader.name for reader in self.readers), object)
        widths = [part.shape[1] for part in parts]
        check_finite(Table(matrix, table.row_names, np.repeat(names, widths)), matrix, gaps=True)
        return frozen(matrix)


def choose_roles(names: list[Any], columns: list[Array], keep: Collection[Any]) -> list[Role]:
    """Give each column a role, such that at least one is compared."""
    pairs = list(zip(columns, names, strict=True))
    roles = [role_of(values, name, is_kept=name in keep) for values, name in pairs]
    if any(role not in UNUSED for role in roles):
        return roles
    # Short titles look like names, and a counter like an id, until there is nothing else.
    words = [mean_words(values) if values.dtype == object else 0 for values in columns]
    best = max(range(len(roles)), key=lambda place: (roles[place] != "constant", words[place]))
    roles[best] = role_of(*pairs[best], is_kept=True)
    if roles[best] == "constant":
        roles[best] = "category"
    return roles


def fit_readers(
    table: Table, names: list[Any], columns: list[Array], roles: list[Role]
) -> dict[int, ColumnReader]:
    """Return a reader for each column that can be compared, by its position."""
    readers, used = {}, [j for j, role in enumerate(roles) if role not in UNUSED]
    dtypes = dict(enumerate(getattr(table.values, "dtypes", ())))
    for j in used:
        if roles[j] == "category" and getattr(dtypes.get(j), "ordered", False):
            levels = np.fromiter(dtypes[j].categories, object)
            readers[j] = ColumnReader(names[j], "category", levels=levels, is_ordered=True)
            continue
        try:
            readers[j] = _fit_reader(columns[j], names[j], roles[j])
        except NoTermsError:
            if not readers and j == used[-1]:
                raise
    return readers


def _fit_reader(values: Array, name: Any, role: Role) -> ColumnReader:
    """Learn a category's levels, or the leading components of the tf-idf vectors of texts."""
    import pandas as pd

    if role == "category":
        levels = sorted(pd.factorize(values)[1].tolist(), key=repr)
        return ColumnReader(name, role, levels=np.fromiter(levels, object))
    if role == "text":
        terms = as_source(as_texts(values))
        terms = terms.subset(evenly(terms.order, SAMPLE_TEXTS))
        width = max(1, min(TEXT_COMPONENTS, min(terms.data.shape) - 1))
        topics = followed_by(reduce_dimension(terms, width, method="svd"), Normalize())
        return ColumnReader(name, role, width, embed=topics.transform)
    width = values.shape[1] if role == "vector" else 1
    return ColumnReader(name, role, width, is_written=values.dtype == object)


def described(values: Array, name: Any, role: Role, width: int) -> PreparedColumn:
    import pandas as pd

    values = as_numbers(values) if role == "number" else values
    n_gaps = int(pd.isna(values).reshape(len(values), -1).any(axis=1).sum())
    return PreparedColumn(name, role, float(width > 0), width, n_gaps=n_gaps)


def names_each_row(values: Array) -> bool:
    """Tell whether a column has another value in each row, and no gap."""
    known = {value for value in values.tolist() if value is not None and value == value}
    return len(known) == len(values)


def as_texts(values: Array) -> Array:
    """Return a column as texts, with an empty one for each gap."""
    texts = ("" if value is None or value != value else str(value) for value in values)
    return np.fromiter(texts, object, len(values))
