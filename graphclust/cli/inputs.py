"""From a file to what an estimator takes, with the method and options that suit it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import graphclust as gcl
from graphclust.cli import columns as tables
from graphclust.cli.guessing import Guess, guess_format
from graphclust.io.checks import MisreadTableWarning
from graphclust.io.cluto import ClutoGraphError
from graphclust.model.views import counted
from graphclust.prepare.anndata import cells_of, components_key, is_anndata
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.runtime import ignoring_warnings

BASKET_METHODS = ("ROCK", "HypergraphClustering")
MIXED_METRICS = ("gower", "hamming")


@dataclass
class Input:
    data: Any
    content: str  # such as "a table of 20 rows"
    report: list[str] = field(default_factory=list)
    about: Any = None  # what the rows are, if other numbers are clustered
    method: str = "GraphClustering"
    options: dict[str, Any] = field(default_factory=dict)  # for a method that leaves them open


@dataclass(frozen=True)
class Use:
    """How the data will be clustered, which decides how it is prepared."""

    method: str | None
    metric: Any
    has_weighting: bool = False
    is_fitted: bool = False  # then a saved result prepares the rows

    @property
    def is_automatic(self) -> bool:
        is_default = self.method in (None, "GraphClustering")
        return is_default and self.metric is None and not (self.has_weighting or self.is_fitted)


def read_input(path: Path, format: str | None, reading: Mapping[str, Any], use: Use) -> Input:
    """Read ``path`` with the options in ``reading``, and refuse those that would do nothing."""
    guess = guess_format(path, reading) if format is None else Guess(format)
    read, takes = _READERS[guess.format]
    if unused := [name for name in reading if name not in takes]:
        option = unused[0].replace("_", "-")
        raise ValueError(f"--{option} does not apply to {path}, whose --format is {guess.format}.")
    if guess.format == "table":
        return _table(path, use, guess.table, **reading)
    return _matrix(path, use) if guess.format == "matrix" else read(path, **reading)


def _table(
    path: Path,
    use: Use,
    frame: pd.DataFrame | None,
    *,
    id: str | None = None,
    columns: Sequence[str] = (),
    drop: Sequence[str] = (),
    scale: bool = False,
    **options: Any,
) -> Input:
    if frame is None:
        with ignoring_warnings(MisreadTableWarning):  # refused below, where it touches the result
            frame = gcl.read_table(path, **options)
    chosen = tables.chosen_columns(frame, id, columns, drop)
    if use.is_fitted:
        choice = tables.Choice(chosen, [])
    elif use.is_automatic and not scale:
        choice = tables.prepared(chosen, is_chosen=bool(columns))
    else:
        is_mixed = use.method in BASKET_METHODS or use.metric in MIXED_METRICS
        choice = tables.as_they_are(chosen, is_chosen=bool(columns), with_categories=is_mixed)
        choice = tables.scaled(choice, use.metric) if scale else choice
    suited = {"metric": "gower"} if choice.has_categories else {}
    return Input(choice.data, f"a table of {_size(frame)}", choice.report, options=suited)


def _matrix(path: Path, use: Use) -> Input:
    matrix = gcl.read_matrix(path)
    read = Input(matrix, f"a matrix of {_size(matrix)}")
    rows = cells_of(matrix, use.metric) if is_anndata(matrix) and not use.is_fitted else matrix
    if rows is not matrix:
        is_graph = isinstance(rows, gcl.Graph)
        used = "neighbor graph" if is_graph else f"obsm[{components_key(matrix)!r}]"
        read.data, read.about, read.report = rows, matrix, [f"Using its {used}"]
    elif use.is_automatic:
        read.data = preprocess(matrix)
        read.report.append(f"Preparation: {read.data.preparation}")
    return read


def _size(rows: Any) -> str:
    return f"{counted(rows.shape[0], 'row')} and {counted(rows.shape[1], 'column')}"


def _column(name: str) -> int | str:
    return int(name) if name.isdecimal() else name  # a table without a header numbers its columns


def _edges(path: Path, **options: Any) -> Input:
    columns: dict[str, Any] = {
        key: _column(options[key]) for key in ("source", "target", "weight") & options.keys()
    }
    if options.get("weight", "").lower() == "none":
        columns["weight"] = False
    graph = gcl.read_edges(path, **options | columns)
    weight = graph.params.get("weight")  # only to tell the user
    return _graph(graph, [] if weight is None else [f"Weights: column {weight}, as {graph.kind}"])


def _texts(path: Path, **options: Any) -> Input:
    texts = gcl.read_texts(path, **options)
    return Input(texts, counted(len(texts), "text"))


def _baskets(
    path: Path, *, basket: str = "", item: str = "", basket_layout: Any = None, **options: Any
) -> Input:
    baskets = gcl.read_baskets(
        path,
        layout=basket_layout,
        basket=[*map(_column, basket.split(","))] if basket else None,
        item=_column(item) if item else None,
        **options,
    )
    content = f"{counted(baskets.n_rows, 'basket')} of {counted(baskets.n_columns, 'item')}"
    return Input(baskets, content, method="HypergraphClustering")


def _cluto(path: Path, **options: Any) -> Input:
    try:
        matrix = gcl.read_cluto(path, **options)
    except ClutoGraphError:
        return _edges(path)
    (n_rows, n_columns), values = matrix.shape, matrix.data
    holds_counts = len(values) < n_rows * n_columns / 2 and (values == abs(values.round())).all()
    content = f"a matrix of {_size(matrix)}"
    return Input(matrix, content, options={"weighting": "tfidf"} if holds_counts else {})


def _graphml(path: Path, **options: Any) -> Input:
    saved = gcl.read_graphml(path, **options)
    return _graph(saved.graph if isinstance(saved, gcl.Clustering) else saved)


def _hmetis(path: Path) -> Input:
    return _graph(gcl.read_hmetis(path))


def _graph(graph: Any, report: Sequence[str] = ()) -> Input:
    if isinstance(graph, gcl.Hypergraph):
        return Input(graph, f"a {graph!r}", method="HypergraphClustering")
    size = f"{counted(graph.n_nodes, 'node')} and {counted(graph.n_edges, 'edge')}"
    return Input(graph, f"a network of {size}", [*report])


_TEXT_OPTIONS = ("sep", "header", "encoding", "sheet")
_READERS: dict[str, tuple[Callable[..., Input], tuple[str, ...]]] = {
    "table": (_table, (*_TEXT_OPTIONS, "decimal", "thousands", "id", "columns", "drop", "scale")),
    "edges": (_edges, (*_TEXT_OPTIONS, "decimal", "source", "target", "weight", "kind")),
    "matrix": (_matrix, ()),
    "texts": (_texts, ("encoding",)),
    "baskets": (_baskets, (*_TEXT_OPTIONS, "basket", "item", "basket_layout")),
    "cluto": (_cluto, ("encoding",)),
    "graphml": (_graphml, ("kind", "weight")),
    "hmetis": (_hmetis, ()),
}
