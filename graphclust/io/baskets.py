"""Files of baskets: a basket on each line, or a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, Literal

import numpy as np

from graphclust.io.numbers import NotANumberError, read_numbers
from graphclust.io.streams import PIECE_BYTES, FilePath, open_text, unpacked_name
from graphclust.io.table import WORKBOOKS, read_table
from graphclust.model.immutable import as_column
from graphclust.prepare.baskets import (
    LEAST_TABLE_ROWS,
    Baskets,
    as_baskets,
    baskets_of,
    checked_layout,
)
from graphclust.prepare.entries import Entries, coded_integers, entries_of_lists
from graphclust.prepare.layouts import LayoutName, items_wander, named_long_layout
from graphclust.runtime import check_integer, require_memory
from graphclust.runtime.arrays import owners_of, starts_of_runs

Header = int | Literal["infer"] | None
Rows = list[list[str]]

BINARY_TABLES = (*WORKBOOKS, ".parquet", ".pq", ".npy", ".npz")
SAMPLE_CHARACTERS = 2**14
BYTES_PER_CHARACTER = 12  # a Python string for each item
SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 5
ODD_SHARE = 0.1  # of a table's lines may have another width, such as a title or a total
_NUMBER = re.compile(r"[-+]?[0-9.,]+")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")  # a code such as 007 stays text


def read_baskets(
    path: FilePath,
    *,
    layout: LayoutName | None = None,
    basket: Any = None,
    item: Any = None,
    sep: str | None = None,
    header: Header = "infer",
    encoding: str = "utf-8-sig",
) -> Baskets:
    """Read baskets from a FIMI file, a ragged CSV file or a table.

    In FIMI and ragged files each line lists the items of a basket; blank lines are skipped, and
    a first column of ids names the baskets. Any other file is read by `read_table` and then taken
    as `as_baskets` takes a frame: long, one-hot or categorical.

    Parameters
    ----------
    path : str or Path
        ``.gz``, ``.bz2`` or ``.xz`` may follow the name.
    layout : {"lists", "matrix", "long", "categorical"}, optional
        By default the content tells; see `as_baskets`.
    basket, item : column label, optional
        The columns of a long table: their names or, with no header, their positions from 0.
    sep : str, optional
        The character between items, where a space means any white space.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none.
    encoding : str, default is UTF-8

    Returns
    -------
    Baskets
        A sequence of lists of items, which every function that takes baskets accepts.
    """
    layout = checked_layout(layout, basket, item)
    if header not in (None, "infer"):
        check_integer(header, 'header (or None, or "infer")', minimum=0)
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise ValueError(f"sep must be one character that can separate items, got {sep!r}.")
    entries = None
    if unpacked_name(path).suffix.lower() not in BINARY_TABLES:
        with open_text(path, encoding) as file:
            lines = [*file.readlines(SAMPLE_CHARACTERS), *(file.readline() for _ in range(3))]
        if any("\0" in line for line in lines):
            raise ValueError(f'{path} is binary or UTF-16. For the latter, set encoding="utf-16".')
        between = sep or _separator(lines, path)
        sample = [_trimmed(cells) for cells in _split(lines, between, path, is_whole=False)]
        start = _first_basket(sample, header)
        rows = [cells for cells in sample[start:] if any(cells)]
        if layout == "lists" or (layout is None and _holds_lists(rows, between, path)):
            entries = _read_lists(path, between, encoding, start, rows)
        elif header == "infer" and start == 0 and _starts_with_data(rows):
            header = None
    frame = None if entries else read_table(path, sep=sep, header=header, encoding=encoding)
    try:
        if entries:
            return baskets_of(entries)
        return as_baskets(frame, layout=layout, basket=basket, item=item)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot read baskets from {path}. {error}") from None


def _separator(lines: list[str], path: FilePath) -> str:
    """Return the mark that splits the most lines. Sniffers expect lines of equal length."""
    bare = [re.sub(r'"[^"]*"', '""', line).strip(" \n") for line in lines]
    text = "\n".join(bare)
    if re.fullmatch(r"[0-9 \t\n]*", text) and " " in text:
        return " "
    scores = {mark: (sum(mark in line for line in bare), text.count(mark)) for mark in SEPARATORS}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best][0] == 0:
        return "," if unpacked_name(path).suffix.lower() in (".csv", ".tsv") else " "
    if scores[best] == scores[second] and second != "," != best:
        raise ValueError(f"It is unclear whether {best!r} or {second!r} splits {path}. Set sep=.")
    return second if scores[best] == scores[second] and best == "," else best


def _split(lines: Iterable[str], sep: str, path: FilePath, *, is_whole: bool = True) -> Rows:
    if sep == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows: Rows = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise ValueError(f"Cannot split line {len(rows) + 1} of {path}: {error}.") from None
    if is_whole and (reader.line_num > len(rows) or any("\n" in c for c in chain(*rows[-1:]))):
        line = next(at for at, cells in enumerate(rows) if any("\n" in cell for cell in cells))
        raise ValueError(f"Line {line + 1} of {path} opens a quote and does not close it.")
    return rows


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _first_basket(sample: Rows, header: Header) -> int:
    """Return the line after any titles, and after a header such as ``Item 1, Item 2``."""
    if header != "infer":
        return 0 if header is None else int(header) + 1
    counts = Counter(chain.from_iterable(sample))
    start = 0
    for line, cells in enumerate(sample[:MOST_TITLE_LINES]):
        words = [cell for cell in cells if cell]
        if not words or words[0].startswith(("# ", "sep=")) or words[0] == "#":
            start = line + 1
        elif _is_numbered(words, sample[line + 1 :]):
            return line + 1
        elif len(words) > 1 or counts[words[0]] > 1 or _INTEGER.fullmatch(words[0]):
            break
    return start


def _is_numbered(words: list[str], below: Rows) -> bool:
    """Whether the words count the columns, in the way that a spreadsheet or pandas names them."""
    found = [re.fullmatch(r"(\D*)(\d{1,6})", word) for word in words[1:]]
    parts = [(match[1], int(match[2])) for match in found if match]
    if len(parts) < max(2, len(found)):
        return False
    stem, first = parts[0]
    items = {cell for cells in below for cell in cells[1:]}
    counts_up = first <= 2 and parts == [(stem, first + step) for step in range(len(parts))]
    return counts_up and bool(items) and _shape(words[-1]) not in map(_shape, items)


def _holds_lists(rows: Rows, sep: str, path: FilePath) -> bool:
    """Whether each line is a basket, and not a row of a table."""
    if any(map(named_long_layout, rows[:MOST_TITLE_LINES])):
        return False
    body = rows[1:] if len(rows) > 3 else rows  # the first may be a title, or R's short header
    widths = Counter(map(len, body))
    if len(rows) < 2 or max(widths.values()) < (1 - ODD_SHARE) * len(body):
        return True
    width = widths.most_common(1)[0][0]
    if width == 1 or (sep == " " and not _has_header(rows) and not _repeats(body)):
        if width == 2 and len(rows) >= LEAST_TABLE_ROWS:
            raise ValueError(
                f"It is unclear whether the lines of {path} are baskets of two items, or each a "
                'basket and its item. Set layout="lists" or layout="long".'
            )
        return True
    cells = np.array([row for row in rows if len(row) == width], dtype=object)
    cells = cells[:, 1:] if _has_id_column(rows) else cells
    columns = [list(filter(None, column)) for column in cells[1:].T]
    is_numeric = [all(map(_NUMBER.fullmatch, column)) for column in columns if column]
    is_padded = len({len(column) for column in columns if column}) > 1
    if any(is_numeric) and not (all(is_numeric) and is_padded):
        return False  # ids and quantities meet in other columns by chance
    return items_wander(cells)


def _repeats(rows: Rows) -> bool:
    return sum(len(set(cells)) < len(cells) for cells in rows) > len(rows) / 2


def _has_header(rows: Rows) -> bool:
    """Whether words stand above a column of numbers."""
    shapes = [[_shape(cell) == "0" for cell in column] for column in zip(*rows, strict=False)]
    return any(not column[0] and all(column[1:]) for column in shapes)


def _starts_with_data(rows: Rows) -> bool:
    """Whether the top row's words are of a kind with those below, as ``T1`` is with ``T2``."""
    alike = [
        _shape(top) in map(_shape, below)
        for top, *below in zip(*rows, strict=False)
        if top and _shape(top) != "0"
    ]
    return len(alike) > 0 and sum(alike) >= len(alike) / 2 and not _has_header(rows)


def _has_id_column(rows: Rows) -> bool:
    """Whether the first cells are ids or counts: all of one shape, which no item has."""
    shapes = {_shape(cells[0]) for cells in rows}
    others = {_shape(cell) for cells in rows for cell in cells[1:] if cell}
    is_apart = len(shapes) == 1 and "0" in min(shapes) and bool(others) and not shapes & others
    return is_apart and len(rows) > 1 and (_are_sizes(rows) or _are_distinct(rows))


def _are_sizes(rows: Rows) -> bool:
    return all(cells[0] == str(sum(map(bool, cells[1:]))) for cells in rows)


def _are_distinct(rows: Rows) -> bool:
    return len({cells[0] for cells in rows}) == len(rows)


def _read_lists(path: FilePath, sep: str, encoding: str, start: int, sample: Rows) -> Entries:
    is_fimi = all(map(_INTEGER.fullmatch, chain.from_iterable(sample)))
    if is_fimi and sep in " \t" and start == 0 and (entries := _read_fimi(path)):
        return entries
    rows, codes, words, *_ = _read_cells(path, sep, encoding)
    words = _trimmed(list(words))
    is_filled = np.array(list(map(bool, words)), dtype=bool)[codes] & (rows >= start)
    rows, codes = rows[is_filled], codes[is_filled]
    is_first, row_names = starts_of_runs(rows), None
    rows, n_baskets = np.cumsum(is_first) - 1, int(is_first.sum())
    if _has_id_column(sample):
        ids = [words[code] for code in codes[is_first].tolist()]
        row_names = None if _are_sizes(sample) else as_column(_typed(ids))
        rows, codes = rows[~is_first], codes[~is_first]
    is_item = (np.bincount(codes, minlength=len(words)) > 0).tolist()
    names = [word if kept else "" for word, kept in zip(words, is_item, strict=True)]
    return Entries(rows, codes, _typed(names), n_baskets, row_names)


def _read_cells(path: FilePath, sep: str, encoding: str) -> Entries:
    """Split every line. Where no quote can hide a separator, Arrow does it several times faster."""
    import pyarrow as pa
    from pyarrow import compute

    pieces: list[str] = []
    with open_text(path, encoding) as file:
        while piece := file.read(PIECE_BYTES):
            pieces.append(piece)
            n_bytes = BYTES_PER_CHARACTER * sum(map(len, pieces))
            require_memory(n_bytes, f"Reading {path}", "Split the file")
    text = "".join(pieces)
    if '"' in text:
        return entries_of_lists(_split(io.StringIO(text), sep, path))
    lines = compute.split_pattern(pa.array([text], pa.large_string()), "\n").values
    cells = (
        compute.utf8_split_whitespace(lines) if sep == " " else compute.split_pattern(lines, sep)
    )
    coded = cells.values.dictionary_encode()
    rows = owners_of(cells.offsets.to_numpy())
    return Entries(rows, coded.indices.to_numpy(), coded.dictionary.to_pylist(), len(lines))


def _typed(words: list[str]) -> list[Any]:
    """Return the words as integers if all of them are, so that every format gives one result."""
    if all(_INTEGER.fullmatch(word) for word in words if word):
        return [int(word) if word else None for word in words]
    return words


def _read_fimi(path: FilePath) -> Entries | None:
    """Scan the file as integers. Return None if it has other words too."""
    try:
        lines = read_numbers(path, whole=True)
    except NotANumberError:
        return None
    offsets = np.append(0, lines.offsets[1:][lines.lengths > 0])
    return Entries(owners_of(offsets), *coded_integers(lines.values), len(offsets) - 1)
