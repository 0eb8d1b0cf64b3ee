"""Telling a table, an edge list and baskets apart. A file that could be either is refused."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphclust.io.baskets import first_baskets, holds_lists, packing_mark
from graphclust.io.checks import MisreadTableWarning
from graphclust.io.contents import ARCHIVES, File, archived_files, ending_of, load
from graphclust.io.delimited import NUMBER, SAMPLE_CHARACTERS, Delimited, read_delimited, usual
from graphclust.io.edges import is_network, named_ends
from graphclust.io.formats import is_sparse_npz, typed_table
from graphclust.io.headers import RaggedTableError, UnclearHeaderError
from graphclust.io.matrices import sparse_matrix
from graphclust.io.table import table_of
from graphclust.prepare.layouts import MANY_VALUES, dated_long_layout, named_long_layout
from graphclust.runtime import ignoring_warnings

FORMAT_OF_ENDING = {
    **dict.fromkeys((".basket", ".baskets", ".fimi"), "baskets"),
    **dict.fromkeys((".edges", ".edgelist", ".el", ".ncol"), "edges"),
    **dict.fromkeys((".graphml", ".xml"), "graphml"),
    ".h5ad": "matrix",
    ".mat": "cluto",
    ".hgr": "hmetis",
}
FORMAT_OF_OPTION = {
    **dict.fromkeys(("basket", "item", "basket_layout"), "baskets"),
    **dict.fromkeys(("source", "target", "weight", "kind"), "edges"),
    **dict.fromkeys(("id", "columns", "drop", "scale", "thousands"), "table"),
}
DESCRIPTIONS = {
    "table": "a table",
    "matrix": "a matrix",
    "edges": "a network",
    "baskets": "baskets",
}
LEAST_ROWS = 10  # fewer show no pattern

_AXIS = re.compile(r"(?i)[xyz]|[xv]\d|lat.*|lon.*")
_OF_EDGES = re.compile(r"(?i)type|id|label|kind|timeset|interaction")  # as Gephi and Cytoscape add
_KEY = re.compile(r"(?i).*(id|user|customer|member|client|session)")


class Guess(NamedTuple):
    format: str
    table: pd.DataFrame | None = None  # if it had to be read for the guess


def guess_format(path: Path, reading: Mapping[str, Any], expected: str | None = None) -> Guess:
    """Go by the file's ending, then by the options given, what is expected, and the content."""
    ending = ending_of(path)
    if path.is_dir() or (ending in ARCHIVES and len(archived_files(path)) > 1):
        return Guess("texts")
    if ending in FORMAT_OF_ENDING:
        return Guess(FORMAT_OF_ENDING[ending])
    if implied := [FORMAT_OF_OPTION[name] for name in reading if name in FORMAT_OF_OPTION]:
        return Guess(implied[0])
    file = load(path)
    if expected:
        return Guess("matrix" if file.ending == ".mtx" or is_sparse_npz(file) else expected)
    formats, table = _formats_of_content(file, reading)
    if len(formats) > 1:
        raise ValueError(
            f"{path} could be {' or '.join(DESCRIPTIONS[name] for name in formats)}. Say which "
            f"with {' or '.join(f'--format {name}' for name in formats)}."
        )
    return Guess(formats[0], table)


def _formats_of_content(
    file: File, reading: Mapping[str, Any]
) -> tuple[list[str], pd.DataFrame | None]:
    if is_network(file):
        return ["edges"], None
    if file.ending == ".mtx" or is_sparse_npz(file):
        matrix = sparse_matrix(file)
        return ["matrix", "edges"] if matrix.shape[0] == matrix.shape[1] else ["matrix"], None
    if (table := typed_table(file, reading.get("encoding"))) is not None:
        is_array = file.ending in (".npy", ".npz")
        return ["table"] if is_array else _formats_of_table(table), table
    lines = read_delimited(file, reading.get("sep"), reading.get("encoding"), reading.get("sheet"))
    header = reading.get("header", "infer")
    rows = first_baskets(lines, header)[1]
    if _are_baskets(rows, lines, file.ending):
        return ["baskets"], None
    with ignoring_warnings(MisreadTableWarning):  # the command refuses what touches its result
        if named := _named_format(lines, header, reading.get("decimal")):
            return [named], None
        try:
            table = table_of(lines, header, decimal=reading.get("decimal"))
        except RaggedTableError as error:
            raise ValueError(f"{error} Try --format texts or baskets, or --sep.") from None
        except UnclearHeaderError:  # that question comes later, if it is a table
            return _formats_of_table(table_of(lines, None, decimal=reading.get("decimal"))), None
    return _formats_of_table(table), table


def _named_format(file: Delimited, header: Any, decimal: str | None) -> str | None:
    """Tell edges or baskets by their column names and first rows, to spare a second reading."""
    if len(file.text) > 4 * SAMPLE_CHARACTERS:
        first = file._replace(text=file.text[: file.text.rfind("\n", 0, 2 * SAMPLE_CHARACTERS) + 1])
        with suppress(ValueError), ignoring_warnings(UserWarning):
            table = table_of(first, header, decimal=decimal)
            is_named = named_ends(list(table)) or named_long_layout(list(table))
            if is_named and (formats := _formats_of_table(table)) in (["edges"], ["baskets"]):
                return formats[0]
    return None


def _are_baskets(rows: list[list[str]], file: Delimited, ending: str) -> bool:
    """Whether each line lists items, which recur in other lines."""
    items = [cell for row in rows for cell in row if cell]
    if packing_mark(rows):  # prose and vectors have commas too
        words = [word for row in rows for word in re.split("[,;|]", row[-1])]
        is_short = sum(len(word.split()) for word in words) < 3 * len(words)
        return is_short and not any("." in word for word in words)
    if len(items) < 2 * len({*items}) and ending != ".dat":
        return False
    numbers = [cell for cell in items if NUMBER.fullmatch(cell)]
    if not rows or not all(map(str.isdecimal, numbers)):
        return False
    if usual(map(len, rows)) is None:
        return True
    if len(numbers) == len(items):  # a FIMI file lists each basket's items in order
        is_fimi = ending == ".dat" and len(rows[0]) > 2 and all(map(all, rows))
        return is_fimi and all((np.diff([*map(float, row)]) > 0).all() for row in rows)
    is_padded = usual(sum(map(bool, row)) for row in rows) is None
    is_wide = usual(map(len, rows)) not in (1, 2) and (is_padded or not numbers)
    return is_wide and holds_lists(rows, ",", file.path)


def _formats_of_table(table: pd.DataFrame) -> list[str]:
    """List what a table could be. The whole of it decides, since its first rows may be sorted."""
    names = list(table)
    if len(table) < 2 or len(names) < 2:
        return ["table"]
    ends = named_ends(names)
    if ends and _hold_names(table, ends):
        has_weights = "weight" in (str(name).lower() for name in names) and _overlap(table, ends)
        if has_weights or sum(not _OF_EDGES.fullmatch(str(name)) for name in names) <= 3:
            return ["edges"]
        return ["table", "edges"] if len(names) <= 8 or _overlap(table, ends) > 0 else ["table"]
    if (long := named_long_layout(names)) and _hold_names(table, (long.basket[0], long.item)):
        return ["table"] if table[long.basket[0]].is_unique else ["baskets"]
    if len(names) > 3 or len(table) < LEAST_ROWS:
        return ["table"]
    if len(names) == 3 and dated_long_layout(table):
        return ["baskets"]
    return _formats_of_pairs(table) if _hold_names(table, names[:2]) else ["table"]


def _formats_of_pairs(table: pd.DataFrame) -> list[str]:
    """Judge two columns of names or whole numbers, whose own names say nothing."""
    pairs, names = table.iloc[:, :2], list(table)[:2]
    n_values = len(pd.unique(pairs.astype(str).to_numpy().ravel()))
    are_numbers = [dtype.kind in "iuf" for dtype in pairs.dtypes]
    has_header, overlap = isinstance(names[0], str), _overlap(table, names)
    is_varied = (~pairs.duplicated()).mean() > 0.9 or n_values > MANY_VALUES
    has_weights = table.shape[1] == 2 or table.dtypes.iloc[2].kind in "iuf"
    if n_values > 1.5 * len(table) or not has_weights or all(map(_AXIS.fullmatch, map(str, names))):
        return ["table"]
    if not any(are_numbers) and overlap > 0.3:
        return ["edges"] if is_varied else ["table", "edges"] if n_values > 9 else ["table"]
    if all(are_numbers) and not has_header:
        return ["table", "edges", "baskets"]
    is_loop = pairs.iloc[:, 0].to_numpy() == pairs.iloc[:, 1].to_numpy()
    if all(are_numbers) and overlap > 0.3 and is_varied and not is_loop.any():
        return ["table", "edges"]
    is_keyed = not are_numbers[1] or _KEY.fullmatch(str(names[0]))
    repeats = (pairs.nunique() < 0.9 * len(pairs)).all() and pairs.duplicated().mean() < 0.3
    return ["table", "baskets", "edges"] if is_keyed and repeats else ["table"]


def _hold_names(table: pd.DataFrame, columns: Any) -> bool:
    """Whether the columns hold texts or whole numbers, and so could name nodes or items."""

    def holds_names(column: pd.Series) -> bool:
        if column.dtype.kind == "f":
            return not (column % 1 > 0).any()
        return column.dtype.kind in "iuO" and all(map(np.isscalar, column.dropna().head(1)))

    return all(holds_names(table[name]) for name in columns)


def _overlap(table: pd.DataFrame, columns: Any) -> float:
    """Return the share of one column's values that the other has too, whichever is larger."""
    first, second = ({*map(str, table[name].unique())} for name in columns)
    return len(first & second) / min(len(first), len(second))
