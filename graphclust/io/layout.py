"""How a table lies in a text file. CleverCSV finds the separator, and pandas does the reading.

Neither looks for a title, a header or a decimal comma. The rule for each is here, and it
refuses a file that it cannot decide.
"""

import csv
import io
import re
from collections import Counter
from itertools import filterfalse, islice, pairwise, zip_longest
from statistics import median_high
from typing import IO, Any, NamedTuple

SAMPLE_LINES = 12  # at least so many, and so many characters
SAMPLE_CHARACTERS = 2**15
SNIFFED_CHARACTERS = 2**12
NO_SEPARATOR = "\x1f"

_NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,]*(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"}
_ZERO_PADDED = re.compile(r"0\d+")
_ENDS_IN_A_FRACTION = {
    ",": re.compile(r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?"),
    ".": re.compile(r"[-+]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?"),
}
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class RaggedTableError(ValueError):
    """Most lines differ in their number of cells."""


class Layout(NamedTuple):
    sep: str
    decimal: str
    thousands: str | None
    first_row: int  # the line on which the data starts, from 0
    names: list[str]  # one per column; empty where the file gives none
    text_columns: list[int]
    has_blanks: bool  # whether a column may be empty


def find_layout(file: IO[str], sep: str | None, decimal: str | None, header: Any) -> Layout:
    """Decide, from the start of a file, the options of `read_table` that are not given."""
    sample = _sample(file)
    sep = sep or _sniffed_separator(sample)
    rows = {line: cells for line, cells in enumerate(_split(sample, sep)) if any(cells)}
    start = header if isinstance(header, int) else _table_start(rows)
    lines = [line for line in rows if line >= start]
    if not lines:
        raise ValueError("It has no rows." if not rows else f"It has no line {header} for header=.")
    top, *below = (rows[line] for line in lines)
    widths = Counter(map(len, below))
    if len(widths) > 2 and max(widths.values()) < 0.8 * len(below):
        raise RaggedTableError(
            f"With sep={sep!r} its lines have from {min(widths)} to {max(widths)} cells, so it "
            "is no table."
        )
    width = max([len(top), *widths])
    columns = list(zip_longest(*below, [""] * width, fillvalue=""))
    has_header = header is not None
    if header == "infer":
        has_header = _is_header(top, columns, has_title=start > min(rows))
    names = top if has_header else []
    if has_header and len(top) == width - 1 and all(column for column in columns[-1][:-1]):
        names = ["", *top]  # R leaves out the cell above the row names
    for line, cells in zip(lines[1:], below, strict=True):
        if any(cells[max(len(names), len(top)) :]):
            raise ValueError(
                f"Line {line + 1} has {len(cells)} cells and line {lines[0] + 1} has {len(top)}, "
                f"with sep={sep!r}. Correct the line, or set sep= or header=."
            )
    numbers = [cell for cells in (below if has_header else [top, *below]) for cell in cells]
    return Layout(
        sep,
        *_number_marks(numbers, decimal),
        first_row=lines[0] + has_header,
        names=names + [""] * (width - len(names)),
        text_columns=[  # codes such as 007 keep their zeros
            index for index, cells in enumerate(columns) if _holds_codes(cells)
        ],
        has_blanks=not all(map(any, columns)),
    )


def _sample(file: IO[str]) -> str:
    lines = file.readlines(SAMPLE_CHARACTERS)
    lines += [file.readline() for _ in range(SAMPLE_LINES - len(lines))]
    if "\0" in (sample := "".join(lines)):
        raise ValueError('It has NUL characters. If it is UTF-16 text, set encoding="utf-16-le".')
    return sample


def _sniffed_separator(sample: str) -> str:
    from clevercsv import Detector

    lines = [line for line in sample.split("\n")[: SAMPLE_LINES * 4] if line.strip()]
    # Spaces separate numbers, but not the words of a text.
    words = lines[-1].split() if lines else []
    spaced = [" "] if len(words) > 1 and _holds_numbers(words[1:]) else []
    start = "\n".join(line[: SNIFFED_CHARACTERS // 4] for line in lines)[:SNIFFED_CHARACTERS]
    dialect = Detector().detect(start, delimiters=[",", ";", "\t", "|", *spaced]) if lines else ""
    sep = getattr(dialect, "delimiter", "")
    has_semicolons = min(line.count(";") for line in lines or [""]) > 0 and '"' not in start
    if dialect is None or (sep == "," and has_semicolons):  # the commas may be decimal marks
        raise ValueError("It is unclear which character separates its cells. Set sep=.")
    return sep or NO_SEPARATOR


def _split(sample: str, sep: str) -> list[list[str]]:
    if sep == " ":
        sample = "\n".join(" ".join(line.split()) for line in sample.split("\n"))
    limit = csv.field_size_limit(max(len(sample), csv.field_size_limit()))  # a cell may be a book
    try:
        rows = csv.reader(io.StringIO(sample), delimiter=sep, skipinitialspace=True)
        return [[cell.strip() for cell in cells] for cells in rows]
    except csv.Error as error:
        raise ValueError(f"It is not delimited text ({error}).") from None
    finally:
        csv.field_size_limit(limit)


def _table_start(rows: dict[int, list[str]]) -> int:
    """Return the first line that is no title: words in the first cell alone, or above a gap."""
    usual = median_high([sum(map(bool, cells)) for cells in rows.values()] or [0])
    for line, cells in rows.items():
        filled = [cell for cell in cells if cell]
        is_apart = line + 1 not in rows and len(filled) < usual - 1
        is_alone = filled == cells[:1] and usual > 1
        if _NUMBER.fullmatch(filled[0]) or not (is_alone or is_apart):
            return line
    return 0


def _is_header(top: list[str], columns: list[Any], *, has_title: bool) -> bool:
    """Tell whether the top row is unlike those below: words above numbers, or words of its own."""
    pairs = [pair for pair in zip(top, columns, strict=False) if pair[0] not in _MISSING]
    numbers = [cell for cell, _ in pairs if _NUMBER.fullmatch(cell)]
    words_above_numbers = (
        _holds_numbers(rest) for cell, rest in pairs if not _NUMBER.fullmatch(cell)
    )
    if not numbers:
        return any(words_above_numbers) or not all(cell in rest for cell, rest in pairs)
    n_words = sum(words_above_numbers)
    counts_columns = numbers == [str(column) for column in range(len(numbers))]
    is_series = counts_columns or _is_series(numbers)
    if n_words >= len(numbers) or (is_series and (n_words or top[0] == "")):
        return True
    if n_words or (is_series and len(numbers) > 1) or top == ["0"] or (has_title and len(top) == 2):
        raise ValueError(
            f"It is unclear whether the row {', '.join(top[:6])} is data or the header. Set "
            "header= to the header's line, counted from 0, or to None; for a single column with "
            'decimal commas, set sep=";".'
        )
    return False


def _is_series(cells: list[str]) -> bool:
    """Whether numbers follow each other as years or wavelengths do, and so may name columns."""
    try:
        steps = [b - a for a, b in pairwise(float(cell.replace(",", ".")) for cell in cells)]
    except ValueError:
        return False
    if len(steps) >= 5:  # fewer often rise or fall by chance
        return min(steps) > 0 or max(steps) < 0
    return steps == [1] or (len(steps) > 1 and min(steps) == max(steps) > 0)


def _holds_numbers(cells: Any) -> bool:
    present = list(islice(filterfalse(_MISSING.__contains__, cells), SAMPLE_LINES))
    return sum(map(bool, map(_NUMBER.fullmatch, present))) > len(present) / 2


def _holds_codes(cells: Any) -> bool:
    return any(map(_ZERO_PADDED.fullmatch, cells)) and all(c.isdecimal() for c in cells if c)


def _number_marks(cells: list[str], decimal: str | None) -> tuple[str, str | None]:
    """Return the decimal mark, and the thousands mark if the other one is in use."""
    with_comma = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    if decimal is None and with_comma:
        telling = [cell for cell in cells if not _MAY_BE_THOUSANDS.fullmatch(cell)]
        proofs = {
            mark: next(filter(form.fullmatch, telling), None)
            for mark, form in _ENDS_IN_A_FRACTION.items()
        }
        if (proofs[","] is None) == (proofs["."] is None):
            raise ValueError(
                f"It is unclear whether the comma in {proofs[','] or with_comma[0]!r} is a decimal "
                'mark. Set decimal="," if so, or decimal=".".'
            )
        decimal = "," if proofs[","] else "."
    decimal = decimal or "."
    other = "," if decimal == "." else "."
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{decimal}\d+)?")
    marked = [cell for cell in cells if other in cell and _NUMBER.fullmatch(cell)]
    return decimal, other if marked and all(map(grouped.fullmatch, marked)) else None
