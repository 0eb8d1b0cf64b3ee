"""Tables with categories, dates and gaps, as numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphclust.prepare.encoder import Pick
from graphclust.prepare.numbers import check_finite, holds_numbers
from graphclust.prepare.tables import Table
from graphclust.runtime.arrays import Array, Bools, Floats, frozen

UNSEEN = -1.0  # the code of a category that the fitted rows did not have


@dataclass(frozen=True)
class MixedEncoder:
    """Gives each category a code, each date its seconds since 1970 and each gap NaN.

    A category's code is its position in the column's ``levels``. These are in the order of an
    ordered category, and else in that of the alphabet.
    """

    pick: Pick
    kinds: tuple[str, ...]
    levels: tuple[Array | None, ...]
    gaps: bool  # whether they are allowed

    @classmethod
    def fit(cls, table: Table, *, gaps: bool) -> Self:
        columns = _columns(table)
        kinds = tuple(_kind(table, *column) for column in enumerate(columns))
        levels = tuple(map(_levels, columns, kinds))
        return cls(Pick(len(columns), table.column_names), kinds, levels, gaps)

    @property
    def is_nominal(self) -> Bools:
        """Mark the columns of unordered categories."""
        return np.array([kind == "categories" for kind in self.kinds])

    def __call__(self, X: Any) -> Floats:
        table = self.pick(X)
        matrix = np.full(table.values.shape, np.nan)  # one kind of NaN, so equal rows hash alike
        for position, column in enumerate(_columns(table)):
            rows = np.flatnonzero(column.notna())
            if len(rows):
                matrix[rows, position] = self._numbers(table, position, column.iloc[rows])
        check_finite(table, matrix, gaps=self.gaps)
        return frozen(matrix)

    def _numbers(self, table: Table, position: int, known: Any) -> Floats:
        kind, levels = self.kinds[position], self.levels[position]
        if levels is not None:
            code_of = {level: float(code) for code, level in enumerate(levels)}
            codes = np.array([code_of.get(value, UNSEEN) for value in known.tolist()])
            if kind == "ordered categories" and codes.min() == UNSEEN:
                row = known.index[codes.argmin()]
                raise ValueError(
                    f"X has {known[row]!r} in {table.locate(row, position)}, which is none of that "
                    f"column's ordered levels. Use one of {list(levels)}."
                )
            return codes
        if (given := _kind(table, position, known)) != kind:
            raise ValueError(
                f"X has {given} in {table.name_column(position)}, where the fitted rows had "
                f"{kind}. Convert that column."
            )
        return known.to_numpy(dtype=np.float64) if kind == "numbers" else _seconds(known, kind)


def has_categories(table: Table) -> bool:
    """Tell whether any column holds something other than numbers."""
    values = table.values
    if not hasattr(values, "iloc"):
        return values.dtype.kind in "OSUT"
    return any(dtype.kind not in "biufc" for dtype in values.dtypes)


def _columns(table: Table) -> list[Any]:
    import pandas as pd

    values = table.values.toarray() if sparse.issparse(table.values) else table.values
    frame = pd.DataFrame(values).reset_index(drop=True)
    return [column for _, column in frame.items()]


def _kind(table: Table, position: int, column: Any) -> str:
    from pandas.api.types import infer_dtype

    if column.dtype == "category":
        return "ordered categories" if column.cat.ordered else "categories"
    known = column.dropna()
    if column.dtype.kind in "biuf" or holds_numbers(known):
        return "numbers"
    content = infer_dtype(known)
    if content.startswith(("date", "timedelta")):
        return "dates" if content.startswith("date") else "durations"
    if content.startswith("mixed") or content == "complex":
        examples = {type(value): value for value in known.tolist()}
        raise ValueError(
            f"X has values such as {list(examples.values())} in {table.name_column(position)}. "
            "Give that column real numbers alone or texts alone, with None or NaN for gaps."
        )
    return "categories"


def _levels(column: Any, kind: str) -> Array | None:
    if kind == "ordered categories":
        levels = column.cat.categories.tolist()
    elif kind == "categories":
        levels = sorted(column.dropna().unique().tolist(), key=str)
    else:
        return None
    return np.fromiter(levels, object)


def _seconds(known: Any, kind: str) -> Floats:
    import pandas as pd

    if kind == "dates":
        known = pd.to_datetime(known, utc=True) - pd.Timestamp("1970-01-01", tz="UTC")
    return pd.to_timedelta(known).dt.total_seconds().to_numpy()
