"""The fitted transform that reads new rows just as the first ones were read."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from scipy import sparse

from graphclust.model import Source
from graphclust.prepare.numbers import as_matrix, canonical_csr
from graphclust.prepare.steps import steps_of
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Array, Matrix, frozen


@dataclass(frozen=True)
class Pick:
    """Finds the fitted columns in new rows: by name if both have names, and else by position.

    If ``positions`` are given, only the fitted columns at those are needed.
    """

    n_columns: int
    names: Array | None
    positions: tuple[int, ...] = ()

    def __call__(self, X: Any) -> Table:
        table = as_table(X)
        if table.is_text:
            raise ValueError("The new rows must be numbers or a table, as the fitted rows were.")
        places = self._places(table)
        if places == list(range(table.values.shape[1])):
            return table
        values = table.values.tocsr() if sparse.issparse(table.values) else table.values
        names = None if table.column_names is None else table.column_names[places]
        return table._replace(values=getattr(values, "iloc", values)[:, places], column_names=names)

    def _places(self, table: Table) -> list[int]:
        places = list(self.positions or range(self.n_columns))
        if self.names is None or table.column_names is None:
            if table.values.shape[1] == self.n_columns:
                return places
            raise ValueError(
                f"X has {table.values.shape[1]} features, but graphclust is expecting "
                f"{self.n_columns} features as input. Give the new rows the columns of the "
                "fitted ones."
            )
        given, wanted = table.column_names.tolist(), self.names[places].tolist()
        if given == self.names.tolist():
            return places
        counts = Counter(given)
        for name, count in Counter(wanted).items():
            if counts[name] != 1 or count != 1:
                fault = "lacks" if counts[name] == 0 else "cannot be matched by the repeated"
                raise ValueError(
                    f"X {fault} column {name!r}, which the fitted rows had. "
                    "Give the new rows the columns of the fitted ones."
                )
        place_of = {name: place for place, name in enumerate(given)}
        return [place_of[name] for name in wanted]


def input_columns(source: Source) -> Pick | None:
    """Return the columns that the source was read from, or None if it was read from texts."""
    first = steps_of(source.transform)[0]
    pick = first if isinstance(first, Pick) else getattr(first, "pick", None)
    if pick is None and source.texts is None:
        return Pick(source.n_columns, source.column_names)
    return pick


@dataclass(frozen=True)
class Encoder:
    """Reads new rows of numbers, and stores them sparse or dense as the fitted ones are."""

    pick: Pick
    is_sparse: bool
    gaps: bool = False  # whether a later step fills them

    def __call__(self, X: Any) -> Matrix:
        matrix = as_matrix(self.pick(X), gaps=self.gaps)
        if sparse.issparse(matrix) == self.is_sparse:
            return matrix
        return canonical_csr(matrix) if self.is_sparse else frozen(matrix.toarray())
