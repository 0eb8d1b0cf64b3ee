"""Tables in the formats that people keep them in."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, Literal

import numpy as np

from graphclust.io.checks import MisreadTableWarning, stray_text, totals_row
from graphclust.io.layout import Layout, RaggedTableError, find_layout
from graphclust.io.streams import FilePath, open_text, read_bytes, unpacked_name
from graphclust.model.degenerate import warn_caller
from graphclust.runtime import check_choice, check_integer

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: int | Literal["infer"] | None = "infer",
    encoding: str = "utf-8-sig",
    sheet: int | str | None = None,
) -> "pd.DataFrame":
    """Read a CSV, TSV, Excel, Parquet or NumPy file, as the end of its name says.

    Titles above the header, empty rows and empty unnamed columns are left out. A first column
    without a name, as pandas and R write it, becomes the index. Where a file can be read in two
    ways, the error names the option that decides.

    Parameters
    ----------
    path : str or Path
        Any other ending is read as delimited text. ``.gz``, ``.bz2`` or ``.xz`` may follow.
    sep : str, optional
        The character between cells, where a space means any white space. By default CleverCSV
        chooses among comma, semicolon, tab, bar and space.
    decimal : {".", ","}, optional
        By default, the one that the first rows use.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none. By default it
        is the table's first line, unless that has numbers wherever the lines below have.
    encoding : str, default is UTF-8
        Such as ``"cp1252"`` or ``"utf-16"``.
    sheet : int or str, optional
        The sheet of a workbook. By default the first, with a warning if there are others.

    Returns
    -------
    DataFrame
        All columns, also those of ids and texts.
    """
    import pandas as pd

    check_choice(decimal, "decimal", (None, ".", ","))
    if header not in (None, "infer"):
        check_integer(header, 'header (or None, or "infer")', minimum=0)
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1):
        raise ValueError(f"sep must be one character, got {sep!r}.")
    suffix = unpacked_name(path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_binary(path, "Parquet", pd.read_parquet)
    if suffix in (".npy", ".npz"):
        return _read_binary(path, "NumPy", _read_array)
    if suffix in WORKBOOKS:
        cells = _read_binary(path, "a workbook", lambda file: _read_sheet(file, sheet))
        # A sheet has titles and empty rows as a text file has, so it takes the same way.
        text = io.StringIO(cells.to_csv(header=False, index=False, lineterminator="\n"))
        return _read_text(text, path, ",", decimal, header)
    with open_text(path, encoding) as file:
        return _read_text(file, path, sep, decimal, header)


def _read_binary(path: FilePath, form: str, read: Callable[[IO[bytes]], Any]) -> "pd.DataFrame":
    content = io.BytesIO(read_bytes(path))
    try:
        return read(content)
    except ImportError:
        raise
    except Exception as error:  # each library has exceptions of its own for a damaged file
        raise ValueError(f"Cannot read {path} as {form}: {error}") from error


def _read_sheet(file: IO[bytes], sheet: int | str | None) -> "pd.DataFrame":
    import pandas as pd

    with pd.ExcelFile(file, engine="calamine") as book:
        if sheet is None and len(book.sheet_names) > 1:
            warn_caller(f"Reading the first of the sheets {book.sheet_names}. Choose with sheet=.")
        return pd.read_excel(book, sheet or 0, header=None, dtype=object, na_filter=False)


def _read_array(file: IO[bytes]) -> "pd.DataFrame":
    import pandas as pd

    array = np.load(file, allow_pickle=False)
    if isinstance(array, np.lib.npyio.NpzFile):
        if len(array.files) != 1:
            raise ValueError(f"it holds the arrays {array.files}. Save one with numpy.save.")
        array = array[array.files[0]]
    if array.ndim not in (1, 2):
        raise ValueError(f"it has shape {array.shape}. Save it as rows and columns.")
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)


def _read_text(
    file: IO[str], path: FilePath, sep: str | None, decimal: str | None, header: Any
) -> "pd.DataFrame":
    import pandas as pd

    with _naming(path):
        layout = find_layout(file, sep, decimal, header)
        file.seek(0)
        frame = pd.read_csv(
            file,
            sep=r"\s+" if layout.sep == " " else layout.sep,
            decimal=layout.decimal,
            thousands=layout.thousands,
            header=None,
            names=range(len(layout.names)),
            skiprows=layout.first_row,
            skipinitialspace=True,
            dtype=dict.fromkeys(layout.text_columns, str) or None,
        )
    for column in np.flatnonzero(frame.dtypes.map(pd.api.types.is_string_dtype)):
        if pd.api.types.is_string_dtype(frame[column].dropna()):
            frame[column] = frame[column].str.rstrip(" ")
    frame = _named(_without_empty_rows(frame), layout)
    _warn_of_misreading(frame, path)
    return frame


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    import pandas as pd

    try:
        yield
    except UnicodeError:
        raise
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"Cannot read {path}. {cause}. Correct that, or set sep=.") from None
    except ValueError as error:
        kind = RaggedTableError if isinstance(error, RaggedTableError) else ValueError
        raise kind(f"Cannot read {path}. {error}") from None


def _without_empty_rows(frame: "pd.DataFrame") -> "pd.DataFrame":
    suspects = frame[frame[0].isna()]
    empty = suspects.index[suspects.isna().all(axis=1)]
    if len(empty) == 0:
        return frame
    frame = frame.drop(index=empty).reset_index(drop=True).infer_objects()
    floats = frame.select_dtypes(float)  # the gaps made floats of whole numbers
    is_whole = ((floats % 1 == 0) & (floats.abs() < 2**53)).all()
    return frame.astype(dict.fromkeys(floats.columns[is_whole], np.int64))


def _named(frame: "pd.DataFrame", layout: Layout) -> "pd.DataFrame":
    import pandas as pd

    unnamed = [column for column, name in enumerate(layout.names) if not name]
    is_empty = frame[unnamed].count() == 0 if layout.has_blanks else pd.Series([], dtype=bool)
    if is_empty.any():
        frame = frame.drop(columns=is_empty.index[is_empty])
    if not any(layout.names):
        return frame.set_axis(pd.RangeIndex(frame.shape[1]), axis=1)
    if frame.columns[0] in unnamed:
        frame = frame.set_index(frame.columns[0]).rename_axis(None)
    names: dict[str, None] = {}
    for column in frame.columns:
        name = layout.names[column]
        names[name if name and name not in names else f"{name} (column {column})".strip()] = None
    return frame.set_axis(list(names), axis=1)


def _warn_of_misreading(frame: "pd.DataFrame", path: FilePath) -> None:
    texts = (frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O")
    for complaint in (next(filter(None, map(stray_text, texts)), None), totals_row(frame)):
        if complaint:
            warn_caller(f"Check {path}. {complaint}", MisreadTableWarning)
