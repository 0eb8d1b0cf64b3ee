"""Large matrices, which are often sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.io.cluto import LabeledMatrix
from graphclust.io.contents import File, ending_of, load, naming_format
from graphclust.io.formats import is_sparse_npz
from graphclust.io.streams import FilePath, as_path
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Array


def read_matrix(path: FilePath) -> Any:
    """Read an AnnData file, a Matrix Market file, or a sparse matrix that SciPy saved.

    Parameters
    ----------
    path : str or Path
        It ends in ``.h5ad``, ``.mtx`` or ``.npz``. The first needs the package ``anndata``.

    Returns
    -------
    AnnData or csr_array
        A Matrix Market file of 10x Genomics, with its ``barcodes.tsv`` beside it, is transposed
        so that the rows are cells. It then has ``row_names`` and ``column_names``.
    """
    if ending_of(path) == ".h5ad":
        with naming_format(path, "AnnData (.h5ad)"):
            import anndata

            return anndata.read_h5ad(as_path(path))
    matrix = sparse_matrix(load(path))
    cells = _names_beside(path, ["barcodes"], matrix.shape[1])
    if cells is None:
        return matrix
    matrix = LabeledMatrix(matrix.T)
    matrix.row_names = cells
    matrix.column_names = _names_beside(path, ["features", "genes"], matrix.shape[1])
    return matrix


def sparse_matrix(file: File) -> LabeledMatrix:
    from scipy.io import mmread

    if is_sparse_npz(file):
        matrix = file.parsed("a sparse matrix", sparse.load_npz)
    elif file.ending == ".mtx" or file.content.startswith(b"%%MatrixMarket"):
        matrix = file.parsed("Matrix Market", lambda stream: mmread(stream, spmatrix=False))
    else:
        raise ValueError(f"{file.path} is no .h5ad, .mtx or sparse .npz file. Try read_table.")
    require_memory(8 * matrix.shape[0], f"Reading {file.path}", "Correct its number of rows")
    return LabeledMatrix(matrix)


def _names_beside(path: FilePath, stems: list[str], count: int) -> Array | None:
    """Return the names in a file such as ``genes.tsv``, which gives a symbol after each code."""
    path = as_path(path)
    prefix = path.name.partition("matrix")[0] if "matrix" in path.name else ""
    for name in (f"{prefix}{stem}.tsv{packed}" for stem in stems for packed in ("", ".gz")):
        if (place := path.with_name(name)).is_file():
            names = [line.split("\t")[:2][-1] for line in load(place).text(None).splitlines()]
            return np.array(names, dtype=object) if len(names) == count else None
    return None
