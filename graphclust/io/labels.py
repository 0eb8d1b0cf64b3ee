"""The table of each row's cluster."""

import re
from typing import Any

from graphclust.io.graphml.columns import encode_sets, transposed
from graphclust.io.streams import FilePath, replacing, unpacked_name
from graphclust.model import Clustering

LABEL_ENDINGS = (".csv", ".tsv", ".parquet")

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def write_labels(result: Clustering, path: FilePath) -> None:
    """Save each row's name and cluster, and what else the method knows about it.

    The first column is ``name`` or, for rows without names, ``row``, counted from 0. Noise is
    cluster -1. Where clusters overlap, ``clusters`` lists all that hold the row.

    Parameters
    ----------
    result : Clustering
    path : str or Path
        Its ending is ``.csv``, ``.tsv`` or ``.parquet``. In the first two, a text that a
        spreadsheet would run as a formula, such as ``=1+1``, gets an apostrophe in front.
    """
    if not isinstance(result, Clustering):
        raise TypeError(
            f"result must be a Clustering, such as an estimator's clustering_, got "
            f"{type(result).__name__}."
        )
    ending = unpacked_name(path).suffix.lower()
    if ending not in LABEL_ENDINGS:
        raise ValueError(f"The name {path} must end in one of {', '.join(LABEL_ENDINGS)}.")
    table = result.to_frame().reset_index(drop=True)
    if result.members.overlaps:
        table.insert(1, "clusters", encode_sets(transposed(result.members)), allow_duplicates=True)
    if result.row_names is None:
        table.insert(0, "row", table.index, allow_duplicates=True)
    else:
        table.insert(0, "name", result.row_names, allow_duplicates=True)
    with replacing(path) as stream:
        if ending == ".parquet":
            table.to_parquet(stream, index=False)
            return
        table = table.apply(lambda cells: cells.map(_inert) if cells.dtype.kind == "O" else cells)
        # With CRLF, as the standard has it, a cell that holds either character is quoted.
        text = table.rename(columns=_inert).to_csv(
            sep="," if ending == ".csv" else "\t", index=False, lineterminator="\r\n"
        )
        stream.write(text.encode(errors="backslashreplace"))


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
