"""A frame of any columns as one matrix of numbers and codes, with NaN for gaps."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.model.preparation import PreparedColumn, Role
from graphclust.prepare.automatic.roles import as_numbers, mean_words, read_column, role_of
from graphclust.prepare.columns import reduce_dimension
from graphclust.prepare.encoder import fitted_columns
from graphclust.prepare.gate import as_source
from graphclust.prepare.numbers import check_finite
from graphclust.prepare.steps import Normalize, Step, followed_by
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Array, Floats, Matrix, frozen

TEXT_COMPONENTS = 50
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

    def __call__(self, values: Array) -> Matrix:
        if self.embed is not None:
            return self.embed(as_texts(values))
        if self.levels is not None:
            return self._codes(values)[:, None]
        if values.dtype.kind == "f" and np.isnan(values).all():
            return np.full((len(values), self.width), np.nan)
        is_alike = (values.dtype.kind == "M") == (self.role == "date") and values.dtype != object
        if not is_alike or values.size != len(values) * self.width:
            content = f"vectors of {self.width}" if self.role == "vector" else f"{self.role}s"
            raise ValueError(f"Column {self.name!r} must hold {content}, as in the fitted rows.")
        return as_numbers(values).reshape(len(values), -1)

    def _codes(self, values: Array) -> Floats:
        import pandas as pd

        places, found = pd.factorize(values)
        known = {level: code for code, level in enumerate(np.asarray(self.levels).tolist())}
        return np.array([*(known.get(level, UNSEEN) for level in found.tolist()), np.nan])[places]


@dataclass(frozen=True)
class FrameReader:
    """Reads the columns in use from new rows, by name if they have names."""

    readers: tuple[ColumnReader, ...]
    positions: tuple[int, ...]
    n_columns: int
    column_names: Array | None

    def __call__(self, X: Any) -> Matrix:
        table = as_table(X)
        if table.is_text and len(self.readers) == 1:
            return self.read(table, [table.values])
        table = fitted_columns(table, self.n_columns, self.column_names, self.positions)
        return self.read(table, read_columns(table))

    def read(self, table: Table, columns: list[Array]) -> Matrix:
        parts = [reader(values) for reader, values in zip(self.readers, columns, strict=True)]
        matrix = parts[0] if len(parts) == 1 else np.hstack(parts)
        names = np.fromiter((reader.name for reader in self.readers), object)
        widths = [part.shape[1] for part in parts]
        check_finite(Table(matrix, table.row_names, np.repeat(names, widths)), matrix, gaps=True)
        return frozen(matrix) if isinstance(matrix, np.ndarray) else matrix


def read_columns(table: Table) -> list[Array]:
    """Copy each column of a table into a NumPy array."""
    import pandas as pd

    return [read_column(column, name) for name, column in pd.DataFrame(table.values).items()]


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


def fit_reader(values: Array, name: Any, role: Role) -> ColumnReader:
    """Learn a category's levels, or the leading components of the tf-idf vectors of texts."""
    import pandas as pd

    if role == "category":
        levels = sorted(pd.factorize(values)[1].tolist(), key=repr)
        return ColumnReader(name, role, levels=np.fromiter(levels, object))
    if role == "text":
        terms = as_source(as_texts(values))
        width = max(1, min(TEXT_COMPONENTS, min(terms.data.shape) - 1))
        topics = followed_by(reduce_dimension(terms, width, method="svd"), Normalize())
        return ColumnReader(name, role, width, embed=topics.transform)
    return ColumnReader(name, role, values.shape[1] if role == "vector" else 1)


def described(values: Array, name: Any, role: Role, width: int) -> PreparedColumn:
    import pandas as pd

    n_gaps = int(pd.isna(values).reshape(len(values), -1).any(axis=1).sum())
    return PreparedColumn(name, role, float(width > 0), width, n_gaps=n_gaps)


def as_texts(values: Array) -> Array:
    """Return a column as texts, with an empty one for each gap."""
    texts = ("" if value is None or value != value else str(value) for value in values)
    return np.fromiter(texts, object, len(values))
