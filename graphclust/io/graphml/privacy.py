"""Keeping rows of the data out of the cluster models in a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.model import Clustering, Source
from graphclust.runtime.arrays import Array, Ints

LEAST_ROWS_TO_BLEND = 3  # the center or the box of fewer distinct rows gives them away


def models_without_rows(result: Clustering) -> list[Mapping[str, Any]]:
    """Leave out the coordinates that would be rows of the data, such as a lone row's center."""
    source, models = result.graph.source, list(result.models)
    for cluster, model in enumerate(models):
        arrays = [k for k, v in model.items() if isinstance(v, np.ndarray) and v.dtype.kind == "f"]
        if source is None or not arrays:
            continue
        rows = result.members[cluster]
        if len(np.unique(source.groups[rows])) >= LEAST_ROWS_TO_BLEND:
            arrays = [name for name in arrays if _is_among(model[name], source, rows)]
        models[cluster] = {name: value for name, value in model.items() if name not in arrays}
    return models


def _is_among(point: Array, source: Source, rows: Ints) -> bool:
    """Tell whether a point is one of the rows, as a median or a medoid may be."""
    if point.shape != (source.n_columns,):
        return False
    column = int(np.abs(point).argmax())  # one column rules out nearly all rows
    values = source.data[rows, [column] * len(rows)]
    rows = rows[np.isclose(values, point[column], rtol=1e-6, atol=0)]
    return any(np.allclose(_row(source, row), point, rtol=1e-6, atol=0) for row in rows)


def _row(source: Source, row: int) -> Any:
    return source.data[[row]].toarray() if source.is_sparse else source.data[row]
