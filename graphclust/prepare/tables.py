"""Whatever holds the user's rows, reduced to its values and names."""

import sys
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.model import Source, is_graph
from graphclust.model.immutable import as_column
from graphclust.runtime.arrays import Array, Ints

FILE_ADVICE = " To cluster a file, read it first, for example with read_table."
ODD_ROWS: dict[Any, str] = {
    bytes: "bytes. Decode them to texts first",
    dict | np.void: "records. Pass pandas.DataFrame(X)",
    set | frozenset: "sets. To compare them as baskets, pass as_baskets(X)",
    sparse.sparray | sparse.spmatrix: "sparse matrices. Join them with scipy.sparse.vstack(X)",
}


class Table(NamedTuple):
    """Rows before any conversion to numbers."""

    values: Any  # an array, a sparse matrix or a pandas frame; one-dimensional for texts
    row_names: Array | None = None
    column_names: Array | None = None
    has_default_index: bool = False  # whether pandas numbers the rows from 0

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


def as_table(X: Any) -> Table:
    """Unwrap an array, a sparse matrix, a frame, an AnnData or texts, and check the shape."""
    if isinstance(X, Table):
        return X
    if is_graph(X):  # networkx's would pass for a list of its nodes
        raise TypeError("X is a graph, but rows of data are needed here.")
    if _is_instance(X, "polars", "DataFrame") or _is_instance(X, "pyarrow", "Table"):
        return as_table(X.to_pandas())._replace(has_default_index=False)
    if _is_instance(X, "pandas", "DataFrame"):
        table = Table(X, _index_names(X.index), _index_names(X.columns))
    elif _is_instance(X, "pandas", "Series"):
        table = Table(_as_array(X.to_numpy()), _index_names(X.index))
        if table.is_text and len(X) and X.dtype.kind in "biufmM":
            raise ValueError(
                "X is a Series, but it must have rows and columns. Reshape your data: use "
                "X.to_frame() for one column, or X.to_frame().T for one row."
            )
    elif _is_instance(X, "anndata.abc", "CSRDataset", "CSCDataset"):  # the X of a backed file
        table = Table(X.to_memory())
    elif sparse.issparse(X):
        table = Table(X, _given_names(X, "row_names", 0), _given_names(X, "column_names", 1))
    elif all(hasattr(X, name) for name in ("obs_names", "var_names", "X")):
        if (values := X.X) is None:
            raise ValueError("This AnnData has no X. Pass one of its layers or obsm matrices.")
        table = Table(as_table(values).values, _index_names(X.obs_names), _index_names(X.var_names))
    else:
        table = Table(_as_array(X))
    _check_shape(table)
    if _is_instance(X, "pandas", "DataFrame", "Series"):
        return table._replace(has_default_index=table.row_names is None)
    return table


def _is_instance(value: object, module: str, *names: str) -> bool:
    # A library that was never imported cannot have made the value.
    return isinstance(value, tuple(getattr(sys.modules.get(module), name, ()) for name in names))


def _index_names(index: Any) -> Array | None:
    import pandas as pd

    if isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index))):
        return None
    return as_column(index.tolist())


def _given_names(matrix: Any, attribute: str, axis: int) -> Array | None:
    names = getattr(matrix, attribute, None)
    if names is not None and len(names) != matrix.shape[axis]:
        raise ValueError(f"X.{attribute} has {len(names)} names, but X has shape {matrix.shape}.")
    return None if names is None else as_column(names).copy()


def _as_array(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(X.astype(np.float64), np.nan))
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
            + (FILE_ADVICE if isinstance(X, str | PathLike) else "")
            + (" Pass pandas.DataFrame(X)." if isinstance(X, dict) else "")
        )
    if values.dtype.kind == "U" and isinstance(X, list | tuple):
        return np.array(X, dtype=object)  # numbers that stand beside texts stay numbers
    if values.ndim == 1 and len(values) and isinstance(values[0], list | tuple | np.ndarray):
        return _as_array(list(values))  # a column that holds one vector in each row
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
                "Drop it, or replace it with an empty text. If X is one row of a frame, pass it "
                "as a frame, as in frame.iloc[[0]]."
            )
    for kind, advice in ODD_ROWS.items():
        if len(shape) == 1 and isinstance(values[0], kind):
            raise ValueError(f"The rows of X are {advice}.")
    if len(shape) != 2:
        fix = "X.reshape(-1, 1) for one column" if len(shape) == 1 else "X.reshape(len(X), -1)"
        raise ValueError(
            f"X must have rows and columns, got shape {shape}. Reshape your data: use {fix}."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def take_rows(X: Any, rows: Ints) -> Any:
    """Return some rows of data, in the form in which it came."""
    from sklearn.utils import _safe_indexing

    if isinstance(X, Source):
        return X.subset(rows)
    if not sparse.issparse(X) and not hasattr(X, "__getitem__"):
        X = np.asarray(X)
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)
