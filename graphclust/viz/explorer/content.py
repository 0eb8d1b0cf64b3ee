"""What the rows themselves are: their names, texts, columns, items and images."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.analysis.description.columns import Columns, columns_of_matrix, columns_of_source
from graphclust.analysis.profiles import lowest_costs
from graphclust.model import Clustering
from graphclust.prepare.originals import read_column
from graphclust.runtime.arrays import Array, Ints, owners_of
from graphclust.viz.color_column import color_column
from graphclust.viz.explorer.columns import Column, as_strings, column_of, number_column
from graphclust.viz.explorer.packing import narrowed
from graphclust.viz.pictures import pictures_of

# What a browser opens in a few seconds. Texts and items are never cut, since they are searched.
MOST_NUMBERS, MOST_UNNAMED_NUMBERS, MOST_PIXELS = 8_000_000, 2_000_000, 60_000_000
MOST_CHARACTERS = 300_000_000  # a browser's longest string has little more
LONGEST_SIDE = 96  # pixels
OUTLIER_SCORE = "outlier score"


@dataclass
class Content:
    """The parts of a scene that come from the user's data, with notes on what was left out."""

    names: list[str] | None = None
    columns: list[Column] = field(default_factory=list)
    entries: dict[str, Any] | None = None  # a sparse matrix, or baskets
    pictures: dict[str, Any] | None = None
    first_coloring: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def parts(self) -> list[str]:
        """Say in words what is held."""
        kinds = {column["kind"] for column in self.columns}
        entries = None if self.entries is None else self.entries["values"] is not None
        held = {
            "names": self.names,
            "whole texts": "text" in kinds,
            "values": kinds - {"text"} or entries,
            "items": entries is False,
            "images": self.pictures,
        }
        return [part for part, is_held in held.items() if is_held]


def chosen_colors(result: Clustering, color: Any) -> dict[str, Array]:
    """Return the columns that the user's ``color`` stands for."""
    import pandas as pd

    given = color.items() if isinstance(color, Mapping | pd.DataFrame) else [("", color)]
    chosen = {}
    for key, values in () if color is None else given:
        name, column, may_be_codes = color_column(result, values)
        name = OUTLIER_SCORE if name == "outlier_scores" else str(key) or name or "color"
        column = read_column(column, name)
        is_amount = not may_be_codes and column.dtype.kind in "iu"
        chosen[name] = column.astype(float) if is_amount else column
    return chosen


def content_of(result: Clustering, rows: Ints, colors: Mapping[str, Array]) -> Content:
    about, source, content = result.about, result.graph.source, Content()
    names = about.row_names if result.row_names is None and about else result.row_names
    content.names = None if names is None else as_strings(names[rows])
    side = int(np.clip((MOST_PIXELS / max(1, len(rows))) ** 0.5, 1, LONGEST_SIDE))
    if (pictures := pictures_of(result, rows, side)) is not None:
        _, height, width, channels = pictures.shape
        content.pictures = {"height": height, "width": width, "channels": channels}
        content.pictures["pixels"] = pictures
    shows_source = pictures is None or (about is not None and about.images is not None)

    table = _table_of(result, with_source=shows_source)
    has_original = source is not None and source.in_columns.original is not None
    texts = about.texts if about and about.texts is not None else None
    if texts is None and source is not None and not has_original:
        texts = source.in_columns.texts
    if texts is not None:
        content.columns.append({"name": "", "kind": "text", "values": as_strings(texts[rows])})
    matrices = _matrices_of(result, with_source=shows_source)
    _add_table(content, table, [part for part in matrices if part.kind == "table"], rows)
    content.columns = [own for own in content.columns if not _is_names(own, content.names)]
    if sparse_parts := [part for part in matrices if part.kind != "table"]:
        _add_entries(content, sparse_parts[0], rows)

    extras = {name: values for name, values in result.row_attributes.items() if values.ndim == 1}
    content.columns += [
        column_of(name, own[rows]) | {"isExtra": True} for name, own in extras.items()
    ]
    for name, values in colors.items():
        known = [column["name"] for column in content.columns]
        place = known.index(name) if name in known else len(known)
        column = column_of(name, values[rows], is_chosen=True) | {"isExtra": name not in known}
        content.columns[place : place + 1] = [column]
        content.first_coloring = place if content.first_coloring is None else content.first_coloring
    _check_length(content)
    return content


def _is_names(column: Column, names: list[str] | None) -> bool:
    """Tell whether this is the column of ids that the rows are named by."""
    return column["kind"] == "text" and bool(column["name"]) and column["values"] == names


def _table_of(result: Clustering, *, with_source: bool) -> dict[str, Array]:
    graph, source = result.graph, result.graph.source
    table = dict(result.about.table) if result.about else {}
    if source is None and graph.node_rows is None:
        table = {**graph.node_attributes, **table}
    elif source is not None and with_source:
        table |= {k: v for k, v in (source.in_columns.original or {}).items() if k not in table}
    return {name: values for name, values in table.items() if values.ndim == 1}


def _matrices_of(result: Clustering, *, with_source: bool) -> list[Columns]:
    """Return the matrix of ``about``, and the clustered one unless it is a mere embedding."""
    about, source, found = result.about, result.graph.source, []
    if about is not None and about.matrix is not None:
        found.append(columns_of_matrix(about.matrix, about.column_names))
    source = source.in_columns if source is not None and with_source else None
    if (
        source is None
        or source.is_remote
        or source.texts is not None
        or source.original is not None
    ):
        return found
    return found + [own for own in columns_of_source(source) if own.is_readable or about is None]


def _add_table(content: Content, table: dict[str, Array], dense: list[Columns], rows: Ints) -> None:
    """Add every column of words, and as many of numbers as there is room for."""
    room = max(2, MOST_NUMBERS // max(1, len(rows)))
    numeric = [name for name, values in table.items() if values.dtype.kind in "iuf"]
    left_out, n_all = set(numeric[room:]), len(numeric) + sum(part.n_columns for part in dense)
    content.columns += [
        column_of(k, values[rows]) for k, values in table.items() if k not in left_out
    ]
    n_held = len(numeric[:room])
    for part in dense:
        own = room if part.names is not None else max(2, MOST_UNNAMED_NUMBERS // max(1, len(rows)))
        values = np.array(part.data[rows, : min(own, room - n_held)].T, order="C")
        content.columns += [number_column(part.word(place), v) for place, v in enumerate(values)]
        n_held += len(values)
    if n_held < n_all:
        content.notes.append(f"Of {n_all:,} columns of numbers, the first {n_held:,} are shown.")


def _add_entries(content: Content, part: Columns, rows: Ints) -> None:
    matrix = sparse.csr_array(part.data[rows])
    has_values, is_whole = part.kind != "items", True
    if has_values and matrix.nnz > MOST_NUMBERS:
        matrix, is_whole = _largest_entries(matrix, max(1, MOST_NUMBERS // len(rows))), False
        content.notes.append(f"Each row shows its {np.diff(matrix.indptr).max()} largest values.")
    is_used = np.bincount(matrix.indices, minlength=part.n_columns) > 0  # others' items stay out
    content.entries = {
        "names": [part.word(column) for column in np.flatnonzero(is_used).tolist()],
        "offsets": matrix.indptr.astype(np.int32),
        "columns": narrowed((np.cumsum(is_used) - 1)[matrix.indices]),
        "values": matrix.data.astype(np.float32) if has_values else None,
        "isWhole": is_whole,
    }


def _largest_entries(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    costs = -np.abs(matrix.data)
    offsets, best = lowest_costs(owners_of(matrix.indptr), costs, matrix.shape[0], count)
    return sparse.csr_array((matrix.data[best], matrix.indices[best], offsets), matrix.shape)


def _check_length(content: Content) -> None:
    texts = [column["values"] for column in content.columns if column["kind"] == "text"]
    if (length := sum(sum(map(len, values)) for values in texts)) > MOST_CHARACTERS:
        raise ValueError(
            f"The texts have {length:,} characters, and a browser takes {MOST_CHARACTERS:,}. "
            "Save a sample with explore(result, max_rows=...).save(path), or pass content=False."
        )
