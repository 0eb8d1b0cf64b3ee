"""Tables in the formats that people keep them in."""

from typing import Literal

import pandas as pd

from graphclust.io import checks
from graphclust.io.cells import typed_frame
from graphclust.io.contents import load
from graphclust.io.delimited import MISSING, Delimited, read_delimited
from graphclust.io.formats import typed_table
from graphclust.io.headers import Header, find_header
from graphclust.io.streams import FilePath
from graphclust.runtime import check_choice, warn_caller


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    thousands: str | None = None,
    header: Header = "infer",
    encoding: str | None = None,
    sheet: int | str | None = None,
) -> pd.DataFrame:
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
        By default the one that fits the file's numbers.
    thousands : str, optional
        The mark that groups digits. By default the other of point and comma, where only that
        reading fits, as in ``1,234.5``.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none.
    encoding : str, optional
        By default UTF-8, UTF-16 or Western European Windows text.
    sheet : int or str, optional
        The sheet of a workbook. By default the first that is more than a cover.

    Returns
    -------
    DataFrame
        All columns, also those of ids and texts. Dates become dates, and cells such as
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
) -> pd.DataFrame:
    """Parse delimited text. With ``holds_names``, ``NA`` is a name and ``0 1`` is no header."""
    gaps = [""] if holds_names else [*MISSING]
    try:
        names, start = find_header(file, header, numbers_are_data=holds_names)
        columns = file.columns(start, len(names), gaps)
        frame = typed_frame(columns, gaps, decimal, thousands)
        filled = frame.dropna(how="all") if frame[0].hasnans else frame
        if (is_extra := checks.extra_rows(filled)).any():
            shown = ", ".join(map(repr, filled[0][is_extra]))
            warn_caller(f"Left out what is not data in {file.path}: the rows {shown}.")
        if len(kept := filled.index[~is_extra].to_numpy()) < len(frame):
            frame = typed_frame([cells.take(kept) for cells in columns], gaps, decimal, thousands)
    except ValueError as error:
        error.args = (f"Cannot read {file.path}. {error}",)
        raise
    frame = _named(frame, names)
    texts = (frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O")
    stray = next(filter(None, map(checks.stray_text, texts)), None)
    for complaint in filter(None, (stray, checks.doubtful_summary(frame))):
        warn_caller(f"Check {file.path}. {complaint}", checks.MisreadTableWarning)
    return frame


def _named(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    unnamed = [column for column, name in enumerate(header) if not name]
    gaps = frame.head(1).isna().all()
    if empty := [column for column in unnamed if gaps[column] and frame[column].count() == 0]:
        frame = frame.drop(columns=empty)
    if not any(header):
        frame.columns = pd.RangeIndex(frame.shape[1])
        return frame
    if frame.columns[0] in unnamed:
        frame = frame.set_index(frame.columns[0]).rename_axis(None)
    names: dict[str, None] = {}
    for column in frame.columns:
        name = header[column]
        names[name if name and name not in names else f"{name} (column {column})".strip()] = None
    frame.columns = pd.Index(list(names))
    return frame
