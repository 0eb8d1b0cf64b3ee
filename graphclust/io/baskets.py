"""Files of baskets: a basket on each line, or a table."""

import re
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from graphclust.io.checks import warn_of_spellings
from graphclust.io.contents import load
from graphclust.io.delimited import BYTES_PER_CHARACTER, Delimited, read_delimited, shape_of
from graphclust.io.formats import typed_table
from graphclust.io.headers import Header, check_header
from graphclust.io.numbers import NotANumberError, read_numbers
from graphclust.io.streams import FilePath
from graphclust.io.table import table_of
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
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import owners_of, starts_of_runs

Rows = list[list[str]]

MOST_TITLE_LINES = 8
ODD_SHARE = 0.1  # of a table's lines may have another width, such as a title or a total
_NUMBER = re.compile(r"[-+]?[0-9.,]+")
_LIST_NAME = re.compile(r"(?i)(item|product)(s|[ _.]?list)|baskets?|transactions?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")  # a code such as 007 stays text


def read_baskets(
    path: FilePath,
    *,
    layout: LayoutName | None = None,
    basket: Any = None,
    item: Any = None,
    sep: str | None = None,
    header: Header = "infer",
    encoding: str | None = None,
    sheet: int | str | None = None,
) -> Baskets:
    """Read baskets from a FIMI file, a ragged CSV file or a table.

    In FIMI and ragged files each line lists the items of a basket; blank lines are skipped, and
    a first column of ids names the baskets. A whole basket may also fill one cell, as in
    ``"milk,tea"``. Any other file is read by `read_table`, and then taken as `as_baskets` takes a
    frame: long, one-hot or categorical.

    Parameters
    ----------
    path : str or Path
        Any file that `read_table` takes.
    layout : {"lists", "matrix", "long", "categorical"}, optional
        By default the content tells; see `as_baskets`.
    basket, item : column label, optional
        The columns of a long table: their names or, with no header, their positions from 0.
    sep : str, optional
        The character between items, where a space means any white space.
    header : int, None or "infer", default="infer"
        The line that names the columns, counted from 0, or None if there is none.
    encoding, sheet : optional
        See `read_table`.

    Returns
    -------
    Baskets
        A sequence of lists of items, which every function that takes baskets accepts.
    """
    layout = checked_layout(layout, basket, item)
    check_header(header)
    file, entries = load(path), None
    if (frame := typed_table(file, encoding)) is None:
        lines = read_delimited(file, sep, encoding, sheet, spaces_split_words=True)
        start, rows = first_baskets(lines, header)
        if layout != "long" and (mark := packing_mark(rows)):
            entries = _read_packed(lines, start, mark)
        elif layout == "lists" or (layout is None and holds_lists(rows, lines.sep, path)):
            entries = _read_lists(lines, start, rows)
        else:
            is_data = header == "infer" and start == 0 and _starts_with_data(rows)
            frame = table_of(lines, None if is_data else header)
    try:
        baskets = (
            baskets_of(entries)
            if entries
            else as_baskets(frame, layout=layout, basket=basket, item=item)
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot read baskets from {path}. {error}") from None
    warn_of_spellings(() if baskets.column_names is None else baskets.column_names, path)
    return baskets


def first_baskets(file: Delimited, header: Header) -> tuple[int, Rows]:
    """Return the line on which baskets would start, below titles and a header, and the first."""
    start = _first_line(file.rows) if header == "infer" else 0 if header is None else header + 1
    return start, [cells for line, cells in file.rows.items() if line >= start]


def _first_line(rows: dict[int, list[str]]) -> int:
    """Skip comments, a header such as ``Item 1, Item 2``, and titles, whose words are no items."""
    sample = list(rows.values())
    counts = Counter(word for cells in sample for cell in cells for word in re.split("[,;|]", cell))
    start, is_titled = 0, True
    for at, (line, cells) in enumerate(list(rows.items())[:MOST_TITLE_LINES]):
        words, below = [cell for cell in cells if cell], sample[at + 1 :]
        if _is_numbered(words, below) or _names_lists(cells, below):
            return line + 1
        if any(counts[word] > 1 or _INTEGER.fullmatch(word) for word in words[:1]) or not below:
            break
        is_titled = is_titled and not any(counts[word] > 1 for word in words)
        has_items_below = counts.total() > 2 * len(counts)
        if words[0].startswith("sep=") or (
            is_titled and line + 1 not in rows and (len(words) == 1 or has_items_below)
        ):
            start = line + 1
    return start


def _names_lists(cells: list[str], below: Rows) -> bool:
    """Whether a line such as ``id,items``, or R's ``,itemList``, heads one column of lists."""
    words = [cell for cell in cells if cell]
    if len(words) > 2 or not (packing_mark(below) or any(any(row[2:]) for row in below)):
        return False
    has_ids = _has_id_column(below) and shape_of(cells[0]) != shape_of(below[0][0])
    return (has_ids and len(cells) > 1 and bool(cells[1])) or bool(_LIST_NAME.fullmatch(words[-1]))


def packing_mark(rows: Rows) -> str | None:
    """Return the mark between items, if each basket fills one cell, perhaps after its id."""
    if {*map(len, rows)} not in ({1}, {2}) or (len(rows[0]) == 2 and not _are_distinct(rows)):
        return None
    cells = [row[-1] for row in rows]
    mark = max(",;|", key=lambda mark: sum(mark in cell for cell in cells))
    items = [item.strip(" '\"[]{}") for cell in cells for item in cell.split(mark)]
    is_common = sum(mark in cell for cell in cells) > len(cells) / 4
    return mark if is_common and len({*items}) < 0.8 * len(items) else None


def _read_packed(file: Delimited, start: int, mark: str) -> Entries:
    rows = _split_whole(file, start)
    baskets = [[item.strip(" '\"[]{}") for item in row[-1].split(mark)] for row in rows]
    entries = entries_of_lists(baskets)
    ids = as_column(_typed([row[0] for row in rows])) if len(rows[0]) > 1 else None
    return entries._replace(names=_typed(list(entries.names)), row_names=ids)


def _split_whole(file: Delimited, start: int) -> Rows:
    try:
        return [cells for _, cells in file.split(start)]
    except ValueError as error:
        raise ValueError(f"Cannot read baskets from {file.path}. {error}") from None


def _is_numbered(words: list[str], below: Rows) -> bool:
    """Whether the words count the columns, in the way that a spreadsheet or pandas names them."""
    found = [re.fullmatch(r"(\D*)(\d{1,6})", word) for word in words[1:]]
    parts = [(match[1], int(match[2])) for match in found if match]
    if len(parts) < max(2, len(found)):
        return False
    stem, first = parts[0]
    items = {cell for cells in below for cell in cells[1:]}
    counts_up = first <= 2 and parts == [(stem, first + step) for step in range(len(parts))]
    return counts_up and bool(items) and shape_of(words[-1]) not in map(shape_of, items)


def holds_lists(rows: Rows, sep: str, path: FilePath) -> bool:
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
    shapes = [[shape_of(cell) == "0" for cell in column] for column in zip(*rows, strict=False)]
    return any(not column[0] and all(column[1:]) for column in shapes)


def _starts_with_data(rows: Rows) -> bool:
    """Whether the top row's words are of a kind with those below, as ``T1`` is with ``T2``."""
    alike = [
        shape_of(top) in map(shape_of, below)
        for top, *below in zip(*rows, strict=False)
        if top and shape_of(top) != "0"
    ]
    return len(alike) > 0 and sum(alike) >= len(alike) / 2 and not _has_header(rows)


def _has_id_column(rows: Rows) -> bool:
    """Whether the first cells are ids or counts: all of one shape, which no item has."""
    shapes = {shape_of(cells[0]) for cells in rows}
    others = {shape_of(cell) for cells in rows for cell in cells[1:] if cell}
    is_apart = len(shapes) == 1 and "0" in min(shapes) and bool(others) and not shapes & others
    return is_apart and len(rows) > 1 and (_are_sizes(rows) or _are_distinct(rows))


def _are_sizes(rows: Rows) -> bool:
    return all(cells[0] == str(sum(map(bool, cells[1:]))) for cells in rows)


def _are_distinct(rows: Rows) -> bool:
    return len({cells[0] for cells in rows}) == len(rows)


def _read_lists(file: Delimited, start: int, sample: Rows) -> Entries:
    is_fimi = all(map(_INTEGER.fullmatch, chain.from_iterable(sample)))
    if is_fimi and file.sep in " \t" and start == 0 and (entries := _read_fimi(file.path)):
        return entries
    rows, codes, words, *_ = _read_cells(file, start)
    words = [word.strip() for word in words]
    is_filled = np.array(list(map(bool, words)), dtype=bool)[codes]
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


def _read_cells(file: Delimited, start: int) -> Entries:
    """Split every line. Where no quote can hide a separator, Arrow does it several times faster."""
    import pyarrow as pa
    from pyarrow import compute

    text, sep = file.from_line(start), file.sep
    require_memory(BYTES_PER_CHARACTER * len(text), f"Reading {file.path}", "Split the file")
    if '"' in text:
        return entries_of_lists(_split_whole(file, start))
    lines = compute.split_pattern(pa.array([text], pa.large_string()), "\n").values
    cells = compute.split_pattern(lines, sep)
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
