"""Tables with categories, dates and gaps, as numbers."""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.prepare.encoder import fitted_columns
from graphclust.prepare.numbers import check_finite, holds_numbers
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Floats, frozen

UNSEEN = -1.0  # the code of a category that the fitted rows did not have


class MixedEncoder:
    """Gives each category a code, each date its seconds since 1970 and each gap NaN.

    Codes follow the order of an ordered category, and else the alphabet, never the rows.
    """

    def __init__(self, *, gaps: bool) -> None:
        self.gaps = gaps

    def fit_transform(self, table: Table) -> Floats:
        self.column_names = table.column_names
        columns = _columns(table)
        self._kinds = [_kind(table, *column) for column in enumerate(columns)]
        self._levels = [
            _levels(column, kind) for column, kind in zip(columns, self._kinds, strict=True)
        ]
        self.is_nominal = np.array(self._kinds) == "categories"
        return self._encode(table, columns)

    def __call__(self, X: Any) -> Floats:
        """Prepare new rows with the codes of the fitted ones."""
        table = fitted_columns(as_table(X), len(self._kinds), self.column_names)
        return self._encode(table, _columns(table))

    def _encode(self, table: Table, columns: list[Any]) -> Floats:
        matrix = np.full(table.values.shape, np.nan)  # one kind of NaN, so equal rows hash alike
        for position, column in enumerate(columns):
            rows = np.flatnonzero(column.notna())
            if len(rows):
                matrix[rows, position] = self._numbers(table, position, column.iloc[rows])
        check_finite(table, matrix, gaps=self.gaps)
        return frozen(matrix)

    def _numbers(self, table: Table, position: int, known: Any) -> Floats:
        kind, levels = self._kinds[position], self._levels[position]
        if levels is not None:
            codes = np.array([levels.get(value, UNSEEN) for value in known.tolist()])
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


def _levels(column: Any, kind: str) -> dict[Any, float] | None:
    if kind == "ordered categories":
        levels = column.cat.categories.tolist()
    elif kind == "categories":
        levels = sorted(column.dropna().unique().tolist(), key=str)
    else:
        return None
    return {level: float(code) for code, level in enumerate(levels)}


def _seconds(known: Any, kind: str) -> Floats:
    import pandas as pd

    if kind == "dates":
        known = pd.to_datetime(known, utc=True) - pd.Timestamp("1970-01-01", tz="UTC")
    return pd.to_timedelta(known).dt.total_seconds().to_numpy()
