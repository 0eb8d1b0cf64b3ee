"""Tables in the formats that people keep them in."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from graphclust.io.cells import with_types
from graphclust.io.checks import (
    MisreadTableWarning,
    doubtful_summary,
    footnotes,
    stray_text,
    summary_rows,
)
from graphclust.io.contents import load
from graphclust.io.delimited import Delimited, read_delimited
from graphclust.io.formats import typed_table
from graphclust.io.headers import Header, check_header, find_header
from graphclust.io.streams import FilePath
from graphclust.runtime import check_choice, warn_caller

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    thousands: str | None = None,
    header: Header = "infer",
    encoding: str | None = None,
    sheet: int | str | None = None,
) -> "pd.DataFrame":
    """Read a CSV, TSV, Excel, Parquet, Feather, JSON Lines, ARFF or NumPy file.

    Titles, comments, empty rows and rows such as "Total" are left out. A first column without a
    name, as pandas and R write it, becomes the index. Where a file can be read in two ways, the
    error names the option that decides.

    Parameters
    ----------
    path : str or Path
        Its ending names the format; an unknown one stands for delimited text. It may be packed
        (``.gz``, ``.bz2``, ``.xz``), or be the only file in a zip or tar archive.
    sep : str, optional
        The character between cells, where a space means any white space. By default the comma,
        semicolon, tab, bar or space that splits the lines most evenly.
    decimal : {".", ","}, optional
        By default a comma if the file has numbers such as ``1,5`` and none with a point.
    thousands : str, optional
        The mark that groups digits. It is never guessed.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none.
    encoding : str, optional
        By default UTF-8, UTF-16 or Western European Windows text.
    sheet : int or str, optional
        The sheet of a workbook. By default the first that is more than a cover.

    Returns
    -------
    DataFrame
        All columns, also those of ids and texts. ISO dates become dates, and cells such as
        ``[0.5, 1.2]`` become arrays.
    """
    check_choice(decimal, "decimal", (None, ".", ","))
    if thousands is not None and (not isinstance(thousands, str) or len(thousands) != 1):
        raise ValueError(f"thousands must be one character, got {thousands!r}.")
    if thousands and thousands == decimal:
        raise ValueError(f"decimal and thousands must differ, got {decimal!r} for both.")
    if thousands and not decimal and thousands in ".,":
        decimal = "," if thousands == "." else "."
    file = load(path)
    if (frame := typed_table(file, encoding)) is not None:
        return frame
    lines = read_delimited(file, sep, encoding, sheet)
    del file  # frees the bytes
    return table_of(lines, header, decimal=decimal, thousands=thousands)


def table_of(
    file: Delimited,
    header: Header,
    *,
    decimal: str | None = None,
    thousands: str | None = None,
    holds_names: bool = False,
) -> "pd.DataFrame":
    """Parse delimited text. With ``holds_names``, ``NA`` is a name and ``0 1`` is no header."""
    check_header(header)
    with _naming(file.path):
        names, start = find_header(file, header, numbers_are_data=holds_names)
        marks = {"decimal": decimal or ".", "thousands": thousands}
        gaps = {"keep_default_na": False, "na_values": [""]} if holds_names else {}
        frame = _parse(file, start, names=range(len(names)), **marks, **gaps)
        frame = with_types(_named(_without_empty_rows(frame), names), decimal)
        if extra := sorted({*summary_rows(frame), *footnotes(frame)}):
            shown = ", ".join(repr(name) for name in _first_cells(frame)[extra])
            warn_caller(f"Left out what is not data in {file.path}: the rows {shown}.")
            frame = with_types(_without(frame, extra), decimal)
    texts = (frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O")
    for complaint in (next(filter(None, map(stray_text, texts)), None), doubtful_summary(frame)):
        if complaint:
            warn_caller(f"Check {file.path}. {complaint}", MisreadTableWarning)
    return frame


def _parse(file: Delimited, start: int, **options: Any) -> "pd.DataFrame":
    """Let pandas type whole columns and round correctly, neither of which it does by default."""
    import pandas as pd

    content = file.from_line(start).encode(errors="replace")
    options |= {"sep": r"\s+" if file.sep == " " else file.sep, "skipinitialspace": True}
    options |= {"header": None, "low_memory": False, "float_precision": "round_trip"}
    frame = pd.read_csv(io.BytesIO(content), **options)
    # Codes such as 007 keep their zeros, so columns of whole numbers may need a second look.
    numbers = frame.select_dtypes("number")
    whole = numbers.columns[~(numbers.iloc[:: 1 + len(frame) // 99] % 1 > 0).any()].tolist()
    if whole and re.search(rb"0[0-9](?<![\w.:/-]..)", content):
        texts = pd.read_csv(io.BytesIO(content), **options, dtype=dict.fromkeys(whole, str))
        codes = [at for at in whole if texts[at].str.match(r"0\d+ *$", na=False).any()]
        frame[codes] = texts[codes]
    return frame


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    import pandas as pd

    try:
        yield
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"Cannot read {path}. {cause}. Correct that, or set sep=.") from None
    except ValueError as error:
        error.args = (f"Cannot read {path}. {error}",)
        raise


def _without_empty_rows(frame: "pd.DataFrame") -> "pd.DataFrame":
    suspects = frame[frame[0].isna()]
    return _without(frame, suspects.index[suspects.isna().all(axis=1)].tolist())


def _without(frame: "pd.DataFrame", rows: list[int]) -> "pd.DataFrame":
    if not rows:
        return frame
    kept = frame.iloc[np.delete(np.arange(len(frame)), rows)].infer_objects()
    floats = kept.select_dtypes(float)  # those rows may have made floats of whole numbers
    is_whole = ((floats % 1 == 0) & (floats.abs() < 2**53)).all()
    kept = kept.astype(dict.fromkeys(floats.columns[is_whole], np.int64))
    return kept if frame.index.dtype.kind == "O" else kept.reset_index(drop=True)


def _first_cells(frame: "pd.DataFrame") -> Any:
    return np.asarray(frame.index if frame.index.dtype.kind == "O" else frame.iloc[:, 0])


def _named(frame: "pd.DataFrame", header: list[str]) -> "pd.DataFrame":
    import pandas as pd

    unnamed = [column for column, name in enumerate(header) if not name]
    gaps = frame.head(1).isna().all()
    if empty := [column for column in unnamed if gaps[column] and frame[column].count() == 0]:
        frame = frame.drop(columns=empty)
    if not any(header):
        return frame.set_axis(pd.RangeIndex(frame.shape[1]), axis=1)
    if frame.columns[0] in unnamed:
        frame = frame.set_index(frame.columns[0]).rename_axis(None)
    names: dict[str, None] = {}
    for column in frame.columns:
        name = header[column]
        names[name if name and name not in names else f"{name} (column {column})".strip()] = None
    return frame.set_axis(list(names), axis=1)
