"""Reading the ``color`` of `plot` and `explore`."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from graphclust.analysis.description.columns import columns_of_about, columns_of_source
from graphclust.model import Clustering
from graphclust.model.members import order_by_name
from graphclust.runtime.arrays import Array


def color_column(result: Clustering, color: Any) -> tuple[str, Any, bool]:
    """Take the name of a column, a value per row, or another result.

    Returns a name, a Series in the order of the rows, and whether whole numbers may be classes.
    """
    import pandas as pd

    if isinstance(color, str):
        values, may_be_codes = _named_column(result, color)
        return color, pd.Series(values), may_be_codes
    other, n_rows = getattr(color, "clustering_", color), len(result.labels)
    is_result = isinstance(other, Clustering)
    values = other.labels if is_result else color
    if np.shape(values) != (n_rows,):
        raise ValueError(
            f"color needs the name of a column or one value per row ({n_rows:,}), got shape "
            f"{np.shape(values)}."
        )
    names = other.row_names if is_result else color.index if isinstance(color, pd.Series) else None
    order = order_by_name(names, result.graph.row_index)
    column = pd.Series(values).iloc[slice(None) if order is None else order]
    return "" if column.name is None else str(column.name), column, True


def _named_column(result: Clustering, name: str) -> tuple[Array, bool]:
    """Find a column, and tell whether its whole numbers could be codes of classes."""
    about, graph, source = result.about, result.graph, result.graph.source
    tables: list[Mapping[str, Array]] = [
        about.table if about else {},
        (source.in_columns.original or {}) if source else {},
        result.row_attributes,
        graph.node_attributes if graph.node_rows is None else {},
    ]
    for table in tables:
        if name in table and table[name].ndim == 1:
            return table[name], True
    if name == "outlier_scores":
        return result.outlier_scores, False
    known = [key for table in tables for key in table]
    parts = (columns_of_about(about) if about else ()) + (
        columns_of_source(source) if source else ()
    )
    for part in parts:
        words = [] if part.names is None else list(map(str, part.names.tolist()))
        if name in words:
            values = part.values(np.array([words.index(name)]))[:, 0]
            return (values != 0 if part.kind == "items" else values), part.kind == "table"
        known += words
    close = get_close_matches(name, set(known))
    advice = f"Did you mean {' or '.join(map(repr, close))}?" if close else "Pass its values."
    raise ValueError(f"color={name!r} is no column of this result's data or about. {advice}")
