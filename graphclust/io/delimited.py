"""Lines of cells: their separator, their comments, and a sample of the first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphclust.io.contents import File
from graphclust.io.formats import WORKBOOKS, refuse_other_formats, sheet_as_csv
from graphclust.io.streams import FilePath

SAMPLE_LINES = 24  # the sample has at least so many lines, and so many characters
SAMPLE_CHARACTERS = 2**15
SEPARATORS = "\t;|,"  # of two that fit equally well, the earlier is less likely part of a cell
NO_SEPARATOR = "\x1f"
USUAL_SHARE = 0.8  # of a table's lines have one width; the others may be titles or totals

NUMBER = re.compile(r"(?i)[-+]?((?=.?\d)\d*([.,]\d{3})*([.,]\d+|\.)?(e[-+]?\d+)?|inf)")
MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"}
_QUOTED = r'"[^"]*"'


class Delimited(NamedTuple):
    """A text whose comments are blank lines. A ``sep`` of a space means any white space."""

    path: FilePath
    text: str
    sep: str
    rows: dict[int, list[str]]  # the first rows that are not empty, by line from 0
    comments: dict[int, list[str]]  # the cells of the comments among them

    def from_line(self, line: int) -> str:
        """Return the text with the earlier lines blank, so that errors keep their numbers."""
        at = 0
        for _ in range(line):
            at = self.text.find("\n", at) + 1 or len(self.text)
        return "\n" * line + self.text[at:]


def read_delimited(
    file: File,
    sep: str | None,
    encoding: str | None,
    sheet: int | str | None,
    *,
    spaces_split_words: bool = False,
) -> Delimited:
    """Decode a text file or take a workbook's sheet, and find how its lines split into cells."""
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"sep must be one character that can separate cells, got {sep!r}.")
    if file.ending in WORKBOOKS:
        text, sep = file.parsed("a workbook", lambda stream: sheet_as_csv(stream, sheet)), ","
    else:
        refuse_other_formats(file)
        text = file.text(encoding)
    lines = _first_lines(text)
    if text.count("\0", 0, SAMPLE_CHARACTERS) > len(lines):
        raise ValueError(
            f"{file.path} is binary, or UTF-16 without its usual first mark. For the latter, set "
            'encoding="utf-16-le".'
        )
    bare = re.sub(_QUOTED, '""', "".join(lines)).split("\n")
    bare = [line.strip(" ") for line in bare if line.strip() and not line.startswith(("# ", "% "))]
    is_spaced = file.ending not in (".csv", ".tsv")
    sep = sep or _separator(bare, is_spaced, spaces_split_words)
    text, comments = _without_comments(text, sep, usual(_width(line, sep) for line in bare))
    rows = {line: cells for line, cells in split(_first_lines(text), sep, file.path) if any(cells)}
    cells = {line: next(split([words], sep, file.path))[1] for line, words in comments.items()}
    return Delimited(file.path, text, sep, rows, cells)


def split(lines: Iterable[str], sep: str, path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """Yield the line on which each row starts, and its cells. pandas would hide their number."""
    if sep == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    csv.field_size_limit(2**31 - 1)  # a cell may be a book
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num
    except csv.Error as error:
        raise ValueError(f"Cannot split line {line + 1} of {path}: {error}.") from None


def usual(widths: Iterable[int]) -> int | None:
    """Return the width that most lines have, or None if the lines are ragged."""
    counts = Counter(widths)
    width, count = max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return width if count >= USUAL_SHARE * counts.total() else None


def mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return sum(map(bool, map(NUMBER.fullmatch, present))) > len(present) / 2


def shape_of(cell: str) -> str:
    """Return a cell with 0 for each run of digits, so that ``T1`` and ``T25`` are alike."""
    return re.sub(r"\d+", "0", cell)


def _first_lines(text: str) -> list[str]:
    end = 0
    for _ in range(SAMPLE_LINES):
        end = text.find("\n", end) + 1 or len(text)
    end = text.find("\n", max(end - 1, SAMPLE_CHARACTERS)) + 1 or len(text)
    return io.StringIO(text[:end]).readlines()


def _width(line: str, sep: str) -> int:
    return len(line.split(None if sep == " " else sep))


def _separator(lines: list[str], is_spaced: bool, spaces_split_words: bool) -> str:
    """Return the mark that is in the most lines, and in the most lines equally often."""

    def fit(mark: str) -> int:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return counts.total() + max(counts.values(), default=0)

    best, text = max(SEPARATORS, key=fit), "\n".join(lines)
    if " " in text and re.fullmatch(r"[0-9\s]*", text):
        return " "
    if sum(best in line for line in lines) < len(lines) / 2:
        are_numbers = bool(lines) and mostly_numbers(lines[-1].split()[1:])
        is_even = (usual(_width(line, " ") for line in lines) or 0) > 1
        if are_numbers or (is_spaced and (is_even or (spaces_split_words and not fit(best)))):
            return " "
    return best if fit(best) else NO_SEPARATOR


def _without_comments(text: str, sep: str, width: int | None) -> tuple[str, dict[int, str]]:
    """Blank the lines that start with ``#`` or ``%``, unless they look like rows, as tags do."""
    above: dict[int, str] = {}
    end_of_top = 0

    def blank(found: re.Match[str]) -> str:
        nonlocal end_of_top
        line = found[0]
        is_on_top = found.start() - end_of_top < 9 and not text[end_of_top : found.start()].strip()
        is_marked = line[0] == "`" or line.startswith(("# ", "% ") if sep == " " else "# ")
        if line[0] == '"' or not (is_marked or width not in (None, _width(line, sep))):
            return line
        if is_on_top:
            above[text.count("\n", 0, found.start())], end_of_top = line.lstrip("#% "), found.end()
        elif sep != " " and _width(line, sep) == width != 1:
            return line
        return ""

    if any(mark in text and (text[0] == mark or f"\n{mark}" in text) for mark in "#%`"):
        text = re.sub(rf"(?m){_QUOTED}|^(?:[#%]|```).*", blank, text)
    return text, above
