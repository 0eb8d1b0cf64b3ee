"""Whatever holds the user's rows, reduced to its values and names."""

import sys
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model.immutable import as_column
from graphclust.runtime.arrays import Array


class Table(NamedTuple):
    """Rows before any conversion to numbers."""

    values: Any  # an array, a sparse matrix or a pandas frame; one-dimensional for texts
    row_names: Array | None = None
    column_names: Array | None = None

    @property
    def is_text(self) -> bool:
        return self.values.ndim == 1

    def locate(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell for an error message."""
        place = f"row {row}"
        if self.row_names is not None:
            place += f" ({self.row_names[row : row + 1].tolist()[0]!r})"
        return place if column is None else f"{place}, {self.name_column(column)}"

    def name_column(self, column: int) -> str:
        name = column if self.column_names is None else self.column_names.tolist()[column]
        return f"column {name!r}"


def as_table(X: Any, *, mixed: bool = False) -> Table:
    """Unwrap an array, a sparse matrix, a frame, an AnnData or texts, and check the shape.

    With ``mixed``, numbers that stand beside texts in nested lists stay numbers.
    """
    if _is_instance(X, "polars", "DataFrame"):
        X = _polars_to_pandas(X)
    if _is_instance(X, "pandas", "DataFrame"):
        table = Table(X, _index_names(X.index), _index_names(X.columns))
    elif _is_instance(X, "pandas", "Series"):
        table = Table(X.to_numpy(), _index_names(X.index))
    elif sparse.issparse(X):
        table = Table(X, _given_names(X, "row_names", 0), _given_names(X, "column_names", 1))
    elif all(hasattr(X, name) for name in ("obs_names", "var_names", "X")):
        table = Table(_annotated_values(X), _index_names(X.obs_names), _index_names(X.var_names))
    else:
        table = Table(_as_array(X))
        if mixed and table.values.dtype.kind == "U" and not isinstance(X, np.ndarray):
            table = Table(np.array(X, dtype=object))
    _check_shape(table)
    return table


def _is_instance(value: object, module: str, name: str) -> bool:
    # A library that was never imported cannot have made the value.
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _polars_to_pandas(frame: Any) -> Any:
    import pandas as pd
    import polars as pl

    def convert(column: Any) -> Any:
        if column.dtype == pl.Enum:
            return pd.Categorical(column.to_list(), column.dtype.categories.to_list(), ordered=True)
        return column.to_numpy()

    # Polars' own to_pandas would need pyarrow.
    return pd.DataFrame({column.name: convert(column) for column in frame}, copy=False)


def _index_names(index: Any) -> Array | None:
    import pandas as pd

    if isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index))):
        return None
    return as_column(index.tolist())


def _given_names(matrix: Any, attribute: str, axis: int) -> Array | None:
    names = getattr(matrix, attribute, None)
    if names is not None and len(names) != matrix.shape[axis]:
        raise ValueError(f"X.{attribute} has {len(names)} names, but X has shape {matrix.shape}.")
    return None if names is None else as_column(names)


def _annotated_values(annotated: Any) -> Any:
    values = annotated.X
    if values is None:
        raise ValueError("This AnnData has no X. Pass one of its layers or obsm matrices.")
    if hasattr(values, "to_memory"):  # a sparse matrix in a backed file
        values = values.to_memory()
    return values if sparse.issparse(values) else np.asarray(values)


def _as_array(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        return np.asarray(X.astype(np.float64).filled(np.nan))
    if isinstance(X, list | tuple) and any(isinstance(item, str) for item in X):
        return np.fromiter(X, dtype=object, count=len(X))  # fixed-width strings would be huge
    try:
        values = np.asarray(X)
    except ValueError:
        lengths = [np.size(row) for row in X]
        odd = next((row for row, length in enumerate(lengths) if length != lengths[0]), 0)
        raise ValueError(
            f"Row {odd} of X has {lengths[odd]} values and row 0 has {lengths[0]}. "
            "Give every row the same columns."
        ) from None
    if values.ndim == 0:
        raise TypeError(
            "X must be an array, a sparse matrix, a DataFrame, a list of texts or a Graph, "
            f"got {type(X).__name__}."
        )
    return values


def _check_shape(table: Table) -> None:
    values, shape = table.values, table.values.shape
    if shape[0] == 0:
        raise ValueError(f"X has no rows (shape={shape}); at least 1 sample is needed.")
    if len(shape) == 1 and values.dtype.kind in "OUT":
        is_text = [isinstance(value, str) for value in values]
        if all(is_text):
            return
        if any(is_text):
            row = is_text.index(False)
            raise ValueError(
                f"X is a list of texts, but {table.locate(row)} is {values[row]!r}. "
                "Drop it, or replace it with an empty text."
            )
    if len(shape) != 2:
        fix = "X.reshape(-1, 1) for one column" if len(shape) == 1 else "X.reshape(len(X), -1)"
        raise ValueError(
            f"X must have rows and columns, got shape {shape}. Reshape your data: use {fix}."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
