"""Lines of cells: their separator, their comments, their first rows and their columns."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from graphclust.io.contents import File
from graphclust.io.formats import WORKBOOKS, refuse_other_formats, sheet_as_csv
from graphclust.io.streams import FilePath
from graphclust.runtime import current_settings, require_memory

SAMPLE_LINES = 24  # the sample has at least so many lines, and so many characters
SAMPLE_CHARACTERS = 2**15
SEPARATORS = "\t;|,"  # of two that fit equally well, the earlier is less likely part of a cell
NO_SEPARATOR = "\x1f"
BYTES_PER_CHARACTER = 12  # where each cell becomes a Python string
USUAL_SHARE = 0.8  # of a table's lines have one width; the others may be titles or totals

NUMBER = re.compile(r"(?i)[-+]?((?=.?\d)\d*([.,]\d{3})*([.,]\d+|\.)?(e[-+]?\d+)?|inf)")
MISSING = {"", "NA", "N/A", "n/a", "#N/A", "#NA", "NaN", "nan", "NULL", "null", "None", "<NA>"}
_QUOTED = r'"[^"]*"'
_COMMENT = "# ", "% ", "##", "%%", "```"


class Delimited(NamedTuple):
    """A text whose comments are blank lines, with one ``sep`` between any two cells."""

    path: FilePath
    text: str
    sep: str
    rows: dict[int, list[str]]  # the first rows that are not empty, by line from 0
    comments: dict[int, list[str]]  # the cells of the comments above them

    def from_line(self, line: int) -> str:
        """Return the text with the earlier lines blank, so that errors keep their numbers."""
        at = 0
        for _ in range(line):
            at = self.text.find("\n", at) + 1 or len(self.text)
        return "\n" * line + self.text[at:]

    def split(self, start: int) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not empty, from line ``start`` on, with its line."""
        require_memory(BYTES_PER_CHARACTER * len(self.text), f"Reading {self.path}", "Split it")
        rows = [*_split(io.StringIO(self.from_line(start) + "\n."), self.sep)]
        if rows[-1][1] != ["."]:
            raise ValueError(f"Line {rows[-1][0] + 1} opens a quote and does not close it.")
        yield from rows[:-1]

    def columns(self, start: int, width: int, gaps: list[str]) -> list[Any]:
        """Return columns of strings. Arrow is the faster, but takes only lines of one width."""
        text, names = self.text, [*map(str, range(width))]
        threads, block = current_settings().n_threads > 1, min(2**21 + 2**12 * width, 2**30)
        reading = {"use_threads": threads, "block_size": block, "skip_rows": start}
        if '"' not in text or not (text.count('"') % 2 or f'{self.sep} "' in text):
            with suppress(ValueError):
                return pyarrow.csv.read_csv(
                    pa.py_buffer(text.encode()),
                    pyarrow.csv.ReadOptions(column_names=names, **reading),
                    pyarrow.csv.ParseOptions(delimiter=self.sep, newlines_in_values='"' in text),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        null_values=gaps,
                        strings_can_be_null=True,
                    ),
                ).columns
        rows = dict(self.split(start))
        check_widths(rows, width)
        columns = islice(zip_longest([""] * width, *rows.values(), fillvalue=""), width)
        known = ([None if cell in gaps else cell for cell in cells[1:]] for cells in columns)
        return [pa.chunked_array([cells], pa.string()) for cells in known]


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
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ")  # what looks alike is alike
    lines = _first_lines(text)
    if text.count("\0", 0, SAMPLE_CHARACTERS) > len(lines):
        raise ValueError(
            f"{file.path} is binary, or UTF-16 without its usual first mark. For the latter, set "
            'encoding="utf-16-le".'
        )
    bare = re.sub(_QUOTED, '""', "".join(lines)).split("\n")
    bare = [line.strip(" ") for line in bare if line.strip() and not line.startswith(_COMMENT)]
    is_spaced = file.ending not in (".csv", ".tsv")
    sep = sep or _separator(bare, is_spaced, spaces_split_words)
    text, comments = _without_comments(text, sep, usual(_width(line, sep) for line in bare))
    if sep == " " and ("\t" in text or re.search(r"(?m)^ |  | $", "".join(lines))):
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    rows = dict(_split(_first_lines(text), sep))
    return Delimited(file.path, text, sep, rows, dict(_split(comments, sep)))


def check_widths(rows: dict[int, list[str]], width: int) -> None:
    for line, row in rows.items():
        if any(row[width:]):
            raise ValueError(
                f"Line {line + 1} has {len(row)} cells and the first has {width}. Correct the "
                "line, or set sep= or header=."
            )


def _split(lines: Iterable[str], sep: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    csv.field_size_limit(2**31 - 1)  # a cell may be a book
    for cells in reader:
        if any(cells := [cell.strip() for cell in cells]):
            yield line, cells
        line = reader.line_num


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
        pieces = [piece for line in lines if best in line for piece in line.split(best)]
        is_prose = len(" ".join(pieces).split()) > 3 * len(pieces)
        if is_prose and best != "," and best not in lines[0]:
            return NO_SEPARATOR  # one column of texts, a few of which hold the mark
    return best if fit(best) else NO_SEPARATOR


def _without_comments(text: str, sep: str, width: int | None) -> tuple[str, list[str]]:
    """Blank the lines that start with ``#`` or ``%``, unless they look like rows, as tags do."""
    top = text[: next(re.finditer(r"(?m)^[^#%`\n]|\Z", text)).start()]
    is_prose = sep == " " or width in (None, 1)  # then the width of a line tells nothing

    def blank(found: re.Match[str]) -> str:
        line = found[0]
        fits = width in (None, _width(line, sep))
        is_heading = found.start() < len(top) and top.startswith(_COMMENT)
        is_marked = line.startswith(_COMMENT) and (is_heading or is_prose)
        return line if line[0] == '"' or (fits and not is_marked) else ""

    if any(mark in text and (text[0] == mark or f"\n{mark}" in text) for mark in "#%`"):
        text = re.sub(rf"(?m){_QUOTED}|^(?:[#%]|```).*", blank, text)
    pairs = zip(top.split("\n"), text[: len(top)].split("\n"), strict=False)
    return text, ["" if kept else line.lstrip("#% ") for line, kept in pairs]
