"""Where a table starts below its titles, and whether its first row names the columns."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from statistics import median_high
from typing import Any, Literal

import numpy as np

from graphclust.io.delimited import (
    MISSING,
    NUMBER,
    Delimited,
    check_widths,
    mostly_numbers,
    shape_of,
    usual,
)
from graphclust.prepare.layouts import named_long_layout
from graphclust.runtime import check_integer

Header = int | Literal["infer"] | None

MOST_TITLE_LINES = 20
JUDGED_COLUMNS = 200
UNLIKELY, MOST_UNLIKELY = 0.05, 0.001  # chances that a row of data stands out so much

_COMMON_NAME = re.compile(
    r"(?i)(.*[ _.])?id|name|text|title|source|target|from|to|(node|gene)_?[1a]"
)


class RaggedTableError(ValueError):
    """Most lines differ in their number of cells."""


class UnclearHeaderError(ValueError):
    """The first row could be data or the header."""


def check_header(header: Header) -> None:
    if header not in (None, "infer"):
        check_integer(header, 'header (or None, or "infer")', minimum=0)


def find_header(file: Delimited, header: Any, *, numbers_are_data: bool) -> tuple[list[str], int]:
    """Return each column's name, empty where it has none, and the first line of data."""
    check_header(header)
    if not file.rows:
        raise ValueError("It has no rows.")
    start = _first_line(file.rows, header) if header in (None, "infer") else header
    rows = {line: row for line, row in (file.comments | file.rows).items() if line == start}
    rows |= {line: row for line, row in file.rows.items() if line > start}
    if not rows:
        raise ValueError(f"It has no line {header} for header=.")
    (top, *below), (start, *later) = rows.values(), rows
    widths = Counter(map(len, below))
    if len(widths) > 2 and usual(widths.elements()) is None:
        raise RaggedTableError(
            f"Its lines have from {min(widths)} to {max(widths)} cells, so it is no table."
        )
    is_short = header is not None and {*map(_extent, below)} == {len(top) + 1}
    top = ["", *top] if is_short else top  # R writes no cell above its row names
    check_widths(rows, len(top))
    width = max(len(top), *widths, 0)
    comment = next(reversed(file.comments.values()), [])  # numpy.savetxt writes the header so
    is_names = len(comment) == width and not any(map(NUMBER.fullmatch, comment))
    names = comment if header == "infer" and is_names else [""] * width
    if header is None or (any(names) and mostly_numbers(top)):
        return names, start
    is_certain = header != "infer" or (is_short and not mostly_numbers(top))
    if is_certain or _is_header(file, start, top, below, numbers_are_data):
        return top + [""] * (width - len(top)), later[0] if later else start + 1
    return names, start


def _extent(row: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((len(row) - at for at, cell in enumerate(reversed(row)) if cell), 0)


def _first_line(rows: dict[int, list[str]], header: Header) -> int:
    """Skip titles: take the fullest row of names above the data, or else the first wide row."""
    width, headings = median_high(map(_extent, rows.values())), {}
    is_numeric = [mostly_numbers(cells[-40:]) for cells in _columns([*rows.values()])]
    for line, row in [*rows.items()][: MOST_TITLE_LINES if header else 0]:
        words = [cell not in MISSING and not NUMBER.fullmatch(cell) for cell in row]
        if any(map(all, zip(words, is_numeric, strict=False))) or _has_common_names(row):
            headings[line] = _extent(row), sum(words), line > 0 and line - 1 not in rows
        elif _extent(row) >= width:
            break
    best = max(headings, key=headings.__getitem__, default=None)
    if best is not None and headings[best][0] >= max(width - 1, min(width, 2)):
        return best
    # With no header, a line that has empty cells is a row with gaps.
    is_wide = {line: (_extent(row) if header else len(row)) > 1 for line, row in rows.items()}
    return max(rows, key=is_wide.__getitem__) if width > 1 else min(rows)


def _columns(rows: list[list[str]]) -> list[tuple[str, ...]]:
    return [*zip_longest(*(row[:JUDGED_COLUMNS] for row in rows), fillvalue="")]


def _has_common_names(row: list[str]) -> bool:
    return any(map(_COMMON_NAME.fullmatch, row[:3])) or bool(named_long_layout(row[:40]))


def _is_header(
    file: Delimited, line: int, top: list[str], below: list[list[str]], numbers_are_data: bool
) -> bool:
    pairs = [(name, column) for name, *column in _columns([top, *below]) if name not in MISSING]
    numbers = [pair for pair in pairs if NUMBER.fullmatch(pair[0])]
    words = [pair for pair in pairs if not NUMBER.fullmatch(pair[0])]
    labels = [name for name, column in words if mostly_numbers(column)]
    if top == ["", *map(str, range(len(top) - 1))]:  # as pandas writes an array
        return True
    if numbers:
        verdict = False if numbers_are_data else _are_names(numbers)
        if labels and not verdict:
            verdict = (len(labels) >= len(numbers) and "".join(labels) != "?" * len(labels)) or None
    elif labels or not below:
        verdict = True
    elif any(_recurs(name, file, line, below) for name, _ in words[:8]):
        verdict = False
    elif _has_common_names(top):
        verdict = True
    elif any(name != shape_of(name) in map(shape_of, column) for name, column in words):
        verdict = False
    else:
        chance = _chance(words, str, shape_of, len, lambda cell: " " in cell)
        verdict = (chance < UNLIKELY and not MISSING & {*top[1:]}) or None
    if verdict is None or (not verdict and line > min(file.rows) and _may_be_row(file)):
        raise UnclearHeaderError(
            f"It is unclear whether the row {', '.join(top[:6])[:80]} is data or the header. Set "
            "header= to the header's line, counted from 0, or to None; for a single column with "
            'decimal commas, set sep=";".'
        )
    return verdict


def _may_be_row(file: Delimited) -> bool:
    """Whether what was skipped as a title touches the data, as a row with gaps would."""
    first, second = [*file.rows][:2]
    return second == first + 1 and not file.rows[first][0].startswith("sep=")


def _recurs(word: str, file: Delimited, line: int, below: list[list[str]]) -> bool:
    """Whether a cell stands anywhere further down too, as data does and a name does not."""
    if any(word in row for row in below):
        return True
    rest, marks = file.from_line(line + 1), (file.sep, "\n")
    return any(f"{before}{word}{after}" in rest for before in marks for after in marks)


def _are_names(pairs: list[tuple[str, list[str]]]) -> bool | None:
    """Whether numbers name their columns, as years and wavelengths do. None is for doubt."""
    steps = np.diff([float(re.sub(r"[.,](?=.*[.,])", "", n).replace(",", ".")) for n, _ in pairs])
    if not len(steps) or abs(np.sign(steps).mean()) < 0.9:
        return None if [name for name, _ in pairs] == ["0"] else False
    is_even = np.isclose(steps, np.median(steps) if len(steps) > 1 else 1).mean() > 0.9
    chance = _chance(pairs, lambda cell: re.sub(r"\d", "0", cell))
    if len(steps) > 1 and len(pairs[0][1]) > 9 and chance < MOST_UNLIKELY:
        return True if is_even else None
    return None if is_even or len(steps) > 4 else False


def _chance(pairs: Sequence[tuple[str, Sequence[str]]], *traits: Callable[[str], Any]) -> float:
    """Estimate the chance that a row of data has traits that no row below it has.

    In one column this is the Good-Turing estimate: the share of cells whose trait is unique.
    """

    def of_column(cell: str, column: Sequence[str], trait: Callable[[str], Any]) -> float:
        counts = Counter(map(trait, column))
        n_unique = [*counts.values()].count(1)
        return 1 if trait(cell) in counts else (n_unique + 0.5) / (len(column) + 1)

    return math.prod(min(of_column(*pair, trait) for trait in traits) for pair in pairs[:40])
