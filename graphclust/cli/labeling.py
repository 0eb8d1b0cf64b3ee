"""Labeling the rows of a new file with a saved result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphclust as gcl
from graphclust.cli.columns import as_they_are
from graphclust.cli.guessing import guess_format
from graphclust.cli.inputs import Input, Use, read_input
from graphclust.model import Clustering, Source
from graphclust.prepare.baskets import BasketEncoder
from graphclust.prepare.encoder import input_columns
from graphclust.prepare.steps import steps_of


def read_new_rows(path: Path, format: str | None, reading: Mapping[str, Any], model: Any) -> Input:
    """Read a file in the form that ``model`` was fitted on. A few rows would not show that form."""
    source = model.graph.source
    if source is None and not isinstance(model.graph, gcl.Hypergraph):
        raise ValueError("The model was made from a network, so it has no rows to compare with.")
    is_baskets = source is None or isinstance(steps_of(source.transform)[0], BasketEncoder)
    format = format or guess_format(path, reading, "baskets" if is_baskets else "table").format
    read = read_input(path, format, reading, Use(None, None, is_fitted=True))
    if format == "table" and not is_baskets:
        read.data = _like_fitted(read.data, source)
    return read


def labeled(rows: Any, model: Clustering) -> Clustering:
    """Return the new rows in the model's clusters, with its ids and names."""
    labels, names = model.predict(rows), None
    if isinstance(rows, pd.DataFrame):
        names = gcl.preprocess(rows).row_names
    for field in ("row_names", "obs_names", "index") if names is None else ():
        found = getattr(rows, field, None)
        if isinstance(found, np.ndarray | pd.Index) and not isinstance(found, pd.RangeIndex):
            names = found
    graph = gcl.Graph.from_edges(len(labels), [], [], kind="similarity", names=names)
    return Clustering(graph, labels, names=model.names[: labels.max() + 1], verbatim=True)


def _like_fitted(frame: pd.DataFrame, source: Source) -> Any:
    pick = input_columns(source)
    if pick is None or (pick.names is None and pick.n_columns != frame.shape[1]):
        return as_they_are(frame, is_chosen=False, with_categories=False).data
    for name, fitted in (source.original or {}).items():
        # Codes that were text, as 12 is beside A12, may all look like numbers here.
        if name in frame and frame[name].dtype.kind == "i" and isinstance(fitted[0], str):
            frame = frame.assign(**{name: frame[name].astype(str)})
    return frame if pick.names is None else frame.set_axis(pd.Index([*frame], object), axis=1)
