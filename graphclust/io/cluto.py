"""CLUTO's matrix and graph files."""

from pathlib import Path

import numpy as np
from scipy import sparse

from graphclust.io.contents import File, load
from graphclust.io.formats import refuse_other_formats
from graphclust.io.numbers import NumberLines, read_numbers
from graphclust.io.streams import FilePath, open_bytes, unpacked_name
from graphclust.model import Graph
from graphclust.model.graph import Kind
from graphclust.runtime import configure
from graphclust.runtime.arrays import Array


class ClutoGraphError(ValueError):
    """A file holds a graph where a matrix of rows was expected."""


class LabeledMatrix(sparse.csr_array):
    """A sparse matrix with the labels that were found beside its file.

    Matrices made from it, such as slices, have no labels.
    """

    row_names: Array | None = None
    column_names: Array | None = None
    classes: Array | None = None


def read_cluto(
    path: FilePath,
    *,
    encoding: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LabeledMatrix:
    """Read a sparse or dense matrix in CLUTO's format, with the label files beside it.

    A sparse file starts with ``rows columns nonzeros`` and then has a line of ``column value``
    pairs for each row, with columns from 1. A dense file starts with ``rows columns``.

    Parameters
    ----------
    path : str or Path
        The matrix, such as ``la1.mat`` or ``la1.mat.gz``.
    encoding : str, optional
        The encoding of the label files; see `read_table`.
    n_jobs, progress : optional
        See `set_config`.

    Returns
    -------
    csr_array
        The values as they are; pass ``weighting="tfidf"`` to a method to reweight counts. Its
        ``column_names``, ``row_names`` and ``classes`` hold the lines of ``la1.mat.clabel``,
        ``.rlabel`` and ``.rclass`` (or of ``la1.clabel`` and so on), or None.
    """
    with configure(n_jobs=n_jobs, progress=progress):
        header, body = _header_and_body(path)
    if len(header) == 1 or (len(header) == 2 and _is_sparse_graph(body, *header)):
        raise ClutoGraphError(f"{path} is a network in CLUTO's graph format. Use read_edges.")
    n_rows, n_columns, *n_stored = header
    if n_stored:
        matrix = _sparse_matrix(body, n_rows, n_columns, n_stored[0], path)
    else:
        matrix = _dense_matrix(body, n_rows, n_columns, path)
    matrix.column_names = _labels(path, ".clabel", n_columns, encoding)
    matrix.row_names = _labels(path, ".rlabel", n_rows, encoding)
    matrix.classes = _labels(path, ".rclass", n_rows, encoding)
    return matrix


def read_cluto_graph(path: FilePath, kind: Kind) -> Graph:
    """Read a square matrix that starts with ``nodes nonzeros``, or with ``nodes`` if dense."""
    (n_nodes, *n_stored), body = _header_and_body(path)
    if not n_stored:
        matrix = _dense_matrix(body, n_nodes, n_nodes, path)
    elif _is_sparse_graph(body, n_nodes, n_stored[-1]):
        matrix = _sparse_matrix(body, n_nodes, n_nodes, n_stored[-1], path)
    else:
        raise ValueError(
            f"{path} is not in CLUTO's graph format, which has a neighbor and a weight for each "
            "edge. Convert a graph in the format of METIS to a list of edges."
        )
    return Graph.from_scipy(matrix, kind=kind, names=_labels(path, ".rlabel", n_nodes, None))


def _header_and_body(path: FilePath) -> tuple[list[int], NumberLines]:
    with open_bytes(path) as stream:
        refuse_other_formats(File(path, "", stream.read(16)))  # MATLAB has the same ending
    lines = read_numbers(path, comment="%")
    filled = np.flatnonzero(lines.lengths)
    header = lines.line(filled[0]).tolist() if len(filled) else []
    if len(header) not in (1, 2, 3) or not all(0 <= n <= 2**53 and n % 1 == 0 for n in header):
        raise ValueError(
            f"{path} must start with the line 'rows columns nonzeros', or 'rows columns' if dense."
        )
    return [*map(int, header)], lines.between(filled[0] + 1, len(lines.lengths))


def _is_sparse_graph(body: NumberLines, n_nodes: int, n_stored: int) -> bool:
    is_dense_matrix = len(body.values) == n_nodes * n_stored
    return len(body.values) == 2 * n_stored and not (is_dense_matrix or (body.lengths % 2).any())


def _sparse_matrix(
    body: NumberLines, n_rows: int, n_columns: int, n_stored: int, path: FilePath
) -> LabeledMatrix:
    lengths = body.lengths
    if (lengths % 2).any():
        line = body.line_numbers[(lengths % 2).argmax()]
        raise ValueError(f"Line {line} of {path} must hold pairs of a column and a value.")
    # A blank line is an empty row, unless the count of rows comes out right without any.
    offsets = body.offsets[: n_rows + 1]
    if np.count_nonzero(lengths) == n_rows:
        offsets = np.append(0, body.offsets[1:][lengths > 0])
    if len(offsets) != n_rows + 1 or offsets[-1] != len(body.values):
        raise _miscount(path, "rows", n_rows, len(lengths))
    if len(body.values) != 2 * n_stored:
        raise _miscount(path, "nonzeros", n_stored, len(body.values) // 2)
    given, values = body.values.reshape(-1, 2).T
    index = np.int32 if max(n_stored, n_columns) < 2**31 else np.int64
    with np.errstate(invalid="ignore"):
        columns: Array = given.astype(index)
    if not (is_valid := (columns == given) & (columns >= 1) & (columns <= n_columns)).all():
        pair = int(is_valid.argmin())
        raise ValueError(
            f"Line {body.line_number_of(2 * pair)} of {path} has column {given[pair]:g}, but "
            f"columns are numbered from 1 to {n_columns}."
        )
    columns -= 1
    parts = values.copy(), columns, (offsets // 2).astype(index)
    return LabeledMatrix(parts, (n_rows, n_columns))


def _dense_matrix(body: NumberLines, n_rows: int, n_columns: int, path: FilePath) -> LabeledMatrix:
    lengths = body.lengths
    if (is_odd := (lengths != n_columns) & (lengths > 0)).any():
        raise ValueError(
            f"Line {body.line_numbers[is_odd.argmax()]} of {path} has {lengths[is_odd.argmax()]} "
            f"values, but the first line promises {n_columns} columns. A sparse file must start "
            "with 'rows columns nonzeros'."
        )
    if np.count_nonzero(lengths) != n_rows:
        raise _miscount(path, "rows", n_rows, np.count_nonzero(lengths))
    return LabeledMatrix(body.values.reshape(n_rows, n_columns))


def _miscount(path: FilePath, things: str, promised: int, found: int | np.integer) -> ValueError:
    return ValueError(
        f"The first line of {path} promises {promised:,} {things}, but {found:,} follow. "
        "The file is cut short or that line is wrong."
    )


def _labels(path: FilePath, suffix: str, count: int, encoding: str | None) -> Array | None:
    matrix = unpacked_name(path)
    stems = matrix, matrix.with_suffix("")
    places = (Path(f"{stem}{suffix}{packed}") for stem in stems for packed in ("", ".gz"))
    if (place := next((place for place in places if place.is_file()), None)) is None:
        return None
    labels = [line.strip() for line in load(place).text(encoding).removesuffix("\n").split("\n")]
    if len(labels) != count:
        labels = [label for label in labels if label]
    if len(labels) != count:
        raise ValueError(
            f"{place} has {len(labels):,} labels, but {path} needs {count:,}. Correct or move it."
        )
    return np.array(labels, dtype=object)
