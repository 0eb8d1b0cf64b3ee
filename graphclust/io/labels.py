"""The table of each row's cluster."""

import csv
import io
from typing import Any

from graphclust.io.graphml.columns import encode_sets
from graphclust.io.streams import FilePath, replacing, unpacked_name
from graphclust.model import Clustering

LABEL_ENDINGS = (".csv", ".tsv", ".parquet")

_FORMULA = ("=", "+", "-", "@", "\t", "\r")  # what a spreadsheet takes for the start of one


def write_labels(result: Clustering, path: FilePath) -> None:
    """Save each row's name and cluster, and what else the method knows about it.

    The first column is ``name`` or, for rows without names, ``row``, counted from 0. Noise is
    cluster -1. ``cluster_name`` follows if clusters have names. Where clusters overlap,
    ``clusters`` lists all that hold the row.

    Parameters
    ----------
    result : Clustering or fitted estimator
    path : str or Path
        Its ending is ``.csv``, ``.tsv`` or ``.parquet``. In the first two, a text that a
        spreadsheet would run as a formula, such as ``=1+1``, gets an apostrophe in front.
    """
    from pandas import RangeIndex

    result = getattr(result, "clustering_", result)
    if not isinstance(result, Clustering):
        raise TypeError(
            f"result must be a Clustering or a fitted estimator, got {type(result).__name__}."
        )
    ending = unpacked_name(path).suffix.lower()
    if ending not in LABEL_ENDINGS:
        raise ValueError(f"The name {path} must end in one of {', '.join(LABEL_ENDINGS)}.")
    table = result.to_frame()
    if any(result.names):
        table = table.rename(columns={"name": "cluster_name"})
    has_row_names = result.row_names is not None or not isinstance(table.index, RangeIndex)
    row_names = table.index if result.row_names is None else result.row_names
    table = table.reset_index(drop=True)
    if result.members.overlaps:
        table.insert(1, "clusters", encode_sets(result.members.transposed()), allow_duplicates=True)
    table.insert(0, "name" if has_row_names else "row", row_names, allow_duplicates=True)
    with replacing(path) as stream:
        if ending == ".parquet":
            table.to_parquet(stream, index=False)
            return
        text = io.StringIO()
        writer = csv.writer(text, "excel" if ending == ".csv" else "excel-tab")
        writer.writerow(_inert(list(table)))
        columns = (
            _inert(column.to_numpy(object, na_value=None).tolist())
            if column.dtype.kind == "O"
            else column.tolist()
            for _, column in table.items()
        )
        writer.writerows(zip(*columns, strict=True))
        stream.write(text.getvalue().encode(errors="backslashreplace"))


def _inert(cells: list[Any]) -> list[Any]:
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(_FORMULA) else cell
        for cell in cells
    ]
