"""File formats that another library reads in one call, and those that we can only name."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from graphclust.io.contents import File
from graphclust.runtime import warn_caller

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MATRICES = {".h5ad": "AnnData", ".mtx": "Matrix Market"}
NETWORKS = {".gml": "GML", ".gexf": "GEXF", ".net": "Pajek", ".graph": "CLUTO's graph format"}
LEAST_SHEET_SHARE = 0.1  # a sheet with fewer of the fullest sheet's cells is a cover or notes

_UNREAD = {
    ".h5 .hdf5 .hdf .loom .nc": "HDF5. Load it with h5py, pandas.read_hdf or scanpy",
    ".rds .rda .rdata": "R data. Save it from R as CSV, or load it with pyreadr",
    ".sav .por": "SPSS data. Load it with pandas.read_spss, which needs pyreadstat",
    ".pkl .pickle .joblib": "a pickle, which can run code. If you trust it, load it in Python",
    ".pt .pth .safetensors": "a file of tensors. Load it with torch, and save it with numpy.save",
    ".db .sqlite .sqlite3 .duckdb": "a database. Query it with pandas.read_sql",
    ".pdf .doc .docx .odt .rtf .pptx": "a formatted document. Save its text as a .txt file",
    ".png .jpg .jpeg .tif .tiff .gif": "an image. Load images with Pillow, and pass an array",
    ".7z .rar .zst": "an archive that Python cannot open. Unpack it first",
    ".html .htm": "a web page. Load its tables with pandas.read_html",
    ".dot .gv .sif .gdf .cys .gephi": "a network of another tool. Export it as GraphML",
    ".svm .libsvm .svmlight": "LIBSVM data. Load it with sklearn.datasets.load_svmlight_file",
    ".graphml": "GraphML. Use read_graphml",
    **{ending: f"a matrix in {form} format. Use read_matrix" for ending, form in MATRICES.items()},
    **{ending: f"a network in {form}. Use read_edges" for ending, form in NETWORKS.items()},
}
_UNREAD_BY_START = {
    b"MATLAB": "a MATLAB file. Load it with scipy.io.loadmat",
    b"\x89HDF": _UNREAD[".h5 .hdf5 .hdf .loom .nc"],
    b"PK\x03\x04": "a zip archive or a workbook. Give its name the right ending",
    b"\x1f\x8b": "packed with gzip. Add .gz to its name",
    b"%%MatrixMarket": _UNREAD[".mtx"],
}


def refuse_other_formats(file: File) -> None:
    """Refuse a file that is not plain lines of cells, saying what it is and what reads it."""
    by_ending = (what for endings, what in _UNREAD.items() if file.ending in endings.split())
    by_start = (what for start, what in _UNREAD_BY_START.items() if file.content.startswith(start))
    if what := next(by_ending, None) or next(by_start, None):
        raise ValueError(f"{file.path} is {what}.")


def is_sparse_npz(file: File) -> bool:
    return file.ending == ".npz" and b"format.npy" in file.content[-4096:]  # the list of names


def typed_table(file: File, encoding: str | None) -> "pd.DataFrame | None":
    """Read a format that knows its columns and their types. For any other, return None."""
    import pandas as pd

    if is_sparse_npz(file):
        raise ValueError(f"{file.path} is a sparse matrix of SciPy. Use read_matrix.")
    json = partial(pd.read_json, dtype=False, precise_float=True)
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # dtype=False did not cover dates
        json = partial(json, convert_dates=False)
    readers: dict[str, tuple[str, Callable[[IO[bytes]], Any]]] = {
        ".parquet .pq": ("Parquet", pd.read_parquet),
        ".feather .arrow .ftr": ("Feather", pd.read_feather),
        ".npy .npz": ("NumPy", _read_array),
        ".jsonl .ndjson": (
            "JSON Lines",
            lambda _: json(io.StringIO(file.text(encoding)), lines=True),
        ),
        ".json": ("JSON", lambda _: json(io.StringIO(file.text(encoding)))),
        ".arff": ("ARFF", lambda _: _read_arff(file.text(encoding))),
        ".dta": ("Stata", pd.read_stata),
        ".sas7bdat": ("SAS", partial(pd.read_sas, format="sas7bdat", encoding="infer")),
    }
    found = (reader for endings, reader in readers.items() if file.ending in endings.split())
    return next((file.parsed(*reader) for reader in found), None)


def _read_array(stream: IO[bytes]) -> "pd.DataFrame":
    import pandas as pd

    array = np.load(stream, allow_pickle=False)
    if isinstance(array, np.lib.npyio.NpzFile):
        if len(array.files) != 1:
            raise ValueError(f"it holds the arrays {array.files}. Save one with numpy.save.")
        array = array[array.files[0]]
    if array.ndim not in (1, 2):
        raise ValueError(f"it has shape {array.shape}. Save it as rows and columns.")
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)


def _read_arff(text: str) -> "pd.DataFrame":
    import pandas as pd
    from scipy.io.arff import loadarff

    if re.search(r"(?im)^@data\s+\{|^@attribute.*\sstring\s*$", text) or not text.isascii():
        raise ValueError("SciPy reads neither sparse rows, strings nor accents. Use liac-arff.")
    frame = pd.DataFrame(loadarff(io.StringIO(text))[0])
    for name in frame.select_dtypes(object):
        frame[name] = frame[name].str.decode("ascii").mask(frame[name] == b"?").astype("category")
    return frame


def sheet_as_csv(stream: IO[bytes], sheet: int | str | None) -> str:
    """Return a sheet as CSV, since it has the titles and empty rows that such a file has."""
    import pandas as pd

    sheets = pd.read_excel(
        stream,
        None if sheet is None else [sheet],
        header=None,
        dtype=object,
        na_filter=False,
        engine="calamine",
    )
    sizes = {name: int((cells != "").to_numpy().sum()) for name, cells in sheets.items()}
    chosen = next(name for name in sizes if sizes[name] >= LEAST_SHEET_SHARE * max(sizes.values()))
    if len(filled := [name for name in sizes if sizes[name]]) > 1:
        warn_caller(f"Reading {chosen!r} of the sheets {filled}. Choose another with sheet=.")
    cells = sheets[chosen].loc[:, (sheets[chosen] != "").any()]
    return str(cells.to_csv(header=False, index=False, lineterminator="\n"))
