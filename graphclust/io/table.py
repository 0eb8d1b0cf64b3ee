"""Tables in the formats that people keep them in. CleverCSV sniffs, and pandas reads."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import IO, TYPE_CHECKING, Any, Literal

import numpy as np

from graphclust.io.checks import MisreadTableWarning, stray_text, totals_row
from graphclust.io.streams import FilePath, open_text, read_bytes, unpacked_name
from graphclust.prepare.layouts import named_long_layout
from graphclust.runtime import check_choice, check_integer, warn_caller

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SAMPLE_LINES = 24  # at least so many, and so many characters
SAMPLE_CHARACTERS = 2**15
SNIFFED_CHARACTERS = 2**12
NO_SEPARATOR = "\x1f"

_NUMBER = re.compile(r"(?i)[-+]?((?=.?\d)\d*([.,]\d{3})*([.,]\d+|\.)?(e[-+]?\d+)?|inf)")
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"}
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


class RaggedTableError(ValueError):
    """Most lines differ in their number of cells."""


def read_table(
    path: FilePath,
    *,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    thousands: str | None = None,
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
        By default a comma if the first rows have numbers such as ``1,5`` and none with a point.
    thousands : str, optional
        The mark that groups digits. It is never guessed.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none. By default it
        is the table's first line, if that has words above numbers or CleverCSV finds it so.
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
    for name, mark in (("sep", sep), ("thousands", thousands)):
        if mark is not None and (not isinstance(mark, str) or len(mark) != 1):
            raise ValueError(f"{name} must be one character, got {mark!r}.")
    if thousands and thousands == decimal:
        raise ValueError(f"decimal and thousands must differ, got {decimal!r} for both.")
    if thousands and not decimal and thousands in ".,":
        decimal = "," if thousands == "." else "."
    suffix = unpacked_name(path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_binary(path, "Parquet", pd.read_parquet)
    if suffix in (".npy", ".npz"):
        return _read_binary(path, "NumPy", _read_array)
    if suffix in WORKBOOKS:
        cells = _read_binary(path, "a workbook", lambda file: _read_sheet(file, sheet))
        # A sheet has titles and empty rows as a text file has, so it takes the same way.
        text = io.StringIO(cells.to_csv(header=False, index=False, lineterminator="\n"))
        return _read_text(text, path, ",", decimal, thousands, header)
    with open_text(path, encoding) as file:
        return _read_text(file, path, sep, decimal, thousands, header)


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
        cells = pd.read_excel(book, sheet or 0, header=None, dtype=object, na_filter=False)
    return cells.loc[:, (cells != "").any()]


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
    file: IO[str],
    path: FilePath,
    sep: str | None,
    decimal: str | None,
    thousands: str | None,
    header: Any,
) -> "pd.DataFrame":
    import pandas as pd

    with _naming(path):
        lines = file.readlines(SAMPLE_CHARACTERS)
        lines += [file.readline() for _ in range(SAMPLE_LINES - len(lines))]
        sep, quote = _dialect(lines, sep)
        names, body = _names_and_body(_split(lines, sep, quote), header)
        cells = [(column, cell) for row in body.values() for column, cell in enumerate(row)]
        file.seek(0)
        frame = pd.read_csv(
            file,
            sep=r"\s+" if sep == " " else sep,
            quotechar=quote,
            decimal=decimal or _decimal_mark([cell for _, cell in cells]),
            thousands=thousands,
            header=None,
            names=range(len(names)),
            skiprows=min(body, default=len(lines)),
            skipinitialspace=True,
            # Codes such as 007 keep their zeros.
            dtype={at: str for at, c in cells if c.isdecimal() and c[0] == "0" != c} or None,
        )
    for column in np.flatnonzero(frame.dtypes.map(pd.api.types.is_string_dtype)):
        if pd.api.types.is_string_dtype(frame[column].dropna()):
            frame[column] = frame[column].str.rstrip(" ")
    frame = _named(_without_empty_rows(frame), names)
    _warn_of_misreading(frame, path)
    return frame


def _dialect(lines: list[str], sep: str | None) -> tuple[str, str]:
    """Return the separator and the quote, as CleverCSV finds them."""
    from clevercsv import Detector

    if any("\0" in line for line in lines):
        raise ValueError('It has NUL characters. If it is UTF-16 text, set encoding="utf-16-le".')
    lines = [line.rstrip("\n") for line in lines[: 2 * SAMPLE_LINES] if line.strip()] or [""]
    # Spaces separate numbers, but not the words of a text.
    marks = sep or ",;\t|" + " " * _mostly_numbers(lines[-1].split()[1:])
    sample = "\n".join(line[: SNIFFED_CHARACTERS // 4] for line in lines)[:SNIFFED_CHARACTERS]
    found = Detector().detect(sample or "0", delimiters=marks)
    if found is None or (found.delimiter == "," and ";" in lines[-1] and '"' not in sample):
        if sep is None:
            raise ValueError("It is unclear which character separates its cells. Set sep=.")
        return sep, '"'
    return sep or found.delimiter or NO_SEPARATOR, found.quotechar or '"'


def _split(lines: list[str], sep: str, quote: str) -> dict[int, list[str]]:
    """Return the cells of each line that has any. pandas would hide how many a line has."""
    if sep == " ":
        lines = [" ".join(line.split()) + "\n" for line in lines]
    limit = csv.field_size_limit(2**31 - 1)  # a cell may be a book
    try:
        reader = csv.reader(lines, delimiter=sep, quotechar=quote, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        return {line: row for line, row in enumerate(rows) if any(row)}
    finally:
        csv.field_size_limit(limit)


def _names_and_body(
    rows: dict[int, list[str]], header: Any
) -> tuple[list[str], dict[int, list[str]]]:
    """Return a name for each column, empty where the file has none, and the rows of data."""
    # Lines at the top that fill only their first cell are a title, if most lines fill more.
    # Without a header, one that has empty cells is a row with gaps.
    wide = [line for line, row in rows.items() if (any(row[1:]) if header else row[1:])]
    start = wide[0] if len(wide) > len(rows) / 2 else 0
    if header not in (None, "infer"):
        start = header
    body = {line: row for line, row in rows.items() if line >= start}
    if not body:
        raise ValueError(f"It has no line {header} for header=." if rows else "It has no rows.")
    top, *below = body.values()
    widths = Counter(map(len, below))
    if len(widths) > 2 and max(widths.values()) < 0.8 * len(below):
        raise RaggedTableError(
            f"Its lines have from {min(widths)} to {max(widths)} cells, so it is no table."
        )
    if top == ["", *map(str, range(len(top) - 1))] and header == "infer":  # as pandas writes them
        header = start
    if header is not None and below and all(len(row) == len(top) + 1 and row[-1] for row in below):
        top, header = ["", *top], header if _mostly_numbers(top) else start  # as R writes row names
    for line, row in body.items():
        if any(row[len(top) :]):
            raise ValueError(
                f"Line {line + 1} has {len(row)} cells and line {min(body) + 1} has {len(top)}. "
                "Correct the line, or set sep= or header=."
            )
    if header is None or (header == "infer" and not _is_header(top, below, start > min(rows))):
        return [""] * max(map(len, body.values())), body
    del body[min(body)]
    return top + [""] * (max(widths, default=0) - len(top)), body


def _is_header(top: list[str], below: list[list[str]], has_title: bool) -> bool:
    """Words above numbers are a header; numbers, or words that all recur below, are data."""
    columns = zip_longest(*below, [""] * len(top), fillvalue="")
    pairs = [pair for pair in zip(top, columns, strict=False) if pair[0] not in _MISSING]
    numbers = [name for name in top if _NUMBER.fullmatch(name)]
    labels = any(_mostly_numbers(rest) for name, rest in pairs if not _NUMBER.fullmatch(name))
    is_data = not _may_name_columns(numbers) if numbers else all(n in rest for n, rest in pairs)
    if is_data and not (labels or has_title):
        return False
    if not numbers and (labels or not below or named_long_layout(top)):
        return True
    # The sniffer goes by lengths alone, and would take a row with gaps for a header.
    may_sniff = not (numbers or _MISSING & {*top[1:]} or any(n in rest for n, rest in pairs))
    if may_sniff and _sniffs_header([top, *below[:SAMPLE_LINES]]):
        return True
    raise ValueError(
        f"It is unclear whether the row {', '.join(top[:6])[:80]} is data or the header. Set "
        "header= to the header's line, counted from 0, or to None; for a single column with "
        'decimal commas, set sep=";".'
    )


def _sniffs_header(rows: list[list[str]]) -> bool:
    from clevercsv import Detector

    # It sniffs the dialect anew and compares lengths, so it gets plain cells, long ones cut alike.
    plain = (",".join(re.sub(r"\W", "_", cell[:20]) for cell in row) for row in rows)
    return Detector().has_header("\n".join(plain))


def _may_name_columns(numbers: list[str]) -> bool:
    """Whether they count up by one, as years do, or five or more are in order, as wavelengths."""
    steps = np.diff([float(n.replace(",", ".")) for n in numbers if len(re.findall("[.,]", n)) < 2])
    return numbers == ["0"] or {*steps} == {1} or abs(np.sign(steps).sum()) == len(steps) > 3


def _mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in _MISSING]
    return sum(map(bool, map(_NUMBER.fullmatch, present))) > len(present) / 2


def _decimal_mark(cells: list[str]) -> str:
    commas = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    points = (cell for cell in cells if "." in cell and _NUMBER.fullmatch(cell))
    if commas and (all(map(_MAY_BE_THOUSANDS.fullmatch, commas)) or any(points)):
        raise ValueError(
            f"It is unclear whether the comma in {commas[0]!r} is a decimal mark. Set "
            'decimal="," or decimal=".", and thousands= if a mark groups the digits.'
        )
    return "," if commas else "."


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    import pandas as pd

    try:
        yield
    except UnicodeError:
        raise
    except (pd.errors.ParserError, csv.Error) as error:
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


def _warn_of_misreading(frame: "pd.DataFrame", path: FilePath) -> None:
    texts = (frame[name] for name, dtype in frame.dtypes.items() if dtype.kind == "O")
    for complaint in (next(filter(None, map(stray_text, texts)), None), totals_row(frame)):
        if complaint:
            warn_caller(f"Check {path}. {complaint}", MisreadTableWarning)
