"""From a file to what an estimator takes, with the method and options that suit it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import graphclust as gcl
from graphclust.io.checks import MisreadTableWarning
from graphclust.io.streams import unpacked_name
from graphclust.io.table import RaggedTableError
from graphclust.model.views import counted

FORMAT_OF_ENDING = {
    **dict.fromkeys((".basket", ".baskets", ".dat", ".fimi"), "baskets"),
    **dict.fromkeys((".graphml", ".xml"), "graphml"),
    ".mat": "cluto",
    ".hgr": "hmetis",
}
BASKET_METHODS = ("ROCK", "HypergraphClustering")
MIXED_METRICS = ("gower", "hamming")


@dataclass
class Input:
    data: Any
    content: str  # such as "20 rows"
    report: list[str] = field(default_factory=list)
    method: str = "GraphClustering"
    options: dict[str, Any] = field(default_factory=dict)  # for a method that leaves them open


def read_input(
    path: Path, format: str | None, reading: Mapping[str, Any], method: str | None, metric: Any
) -> Input:
    """Read ``path`` with the options in ``reading``, and refuse those that would do nothing."""
    if format is None:
        try:
            return read_input(path, _format_of(path, reading), reading, method, metric)
        except RaggedTableError as error:
            baskets = read_input(path, "baskets", reading, method, metric)
            if baskets.data.data.nnz < 2 * baskets.data.n_columns:  # items would recur
                raise ValueError(f"{error} Try --format texts or baskets, or --sep.") from None
            return baskets
    read, takes = _READERS[format]
    if unused := [name for name in reading if name not in takes]:
        option = unused[0].replace("_", "-")
        raise ValueError(f"--{option} does not apply to {path}, whose --format is {format}.")
    if format == "table":
        return _table(path, method, metric, **reading)
    return read(path, **reading)


def _format_of(path: Path, reading: Mapping[str, Any]) -> str:
    if path.is_dir():
        return "texts"
    names_baskets = reading.keys() & {"basket", "item", "basket_layout"}
    ending = unpacked_name(path).suffix.lower()
    return FORMAT_OF_ENDING.get(ending, "baskets" if names_baskets else "table")


def _table(
    path: Path,
    method: str | None,
    metric: Any,
    *,
    id: str | None = None,
    columns: Sequence[str] = (),
    drop: Sequence[str] = (),
    scale: bool = False,
    **options: Any,
) -> Input:
    from graphclust.cli.columns import choose_columns, dominant_column, refuse_gaps

    # choose_columns refuses these faults where they touch the result.
    with warnings.catch_warnings(action="ignore", category=MisreadTableWarning):
        frame = gcl.read_table(path, **options)
    mixed = method in BASKET_METHODS or metric in MIXED_METRICS
    data, report, has_categories = choose_columns(
        frame, id=id, columns=columns, drop=drop, with_categories=mixed
    )
    is_numeric = data.ndim == 2 and not has_categories
    if scale and not is_numeric:
        raise ValueError("--scale needs columns of numbers alone. Choose them with --columns.")
    if is_numeric and not mixed:
        refuse_gaps(data)
    if scale:
        data = gcl.scale(data, metric=metric)
    elif is_numeric and not mixed:
        report += dominant_column(data)
    suited = {"metric": "gower"} if has_categories else {}
    return Input(data, counted(len(frame), "row"), report, options=suited)


def _texts(path: Path, **options: Any) -> Input:
    texts = gcl.read_texts(path, **options)
    return Input(texts, counted(len(texts), "text"))


def _baskets(
    path: Path, *, basket: str = "", item: str = "", basket_layout: Any = None, **options: Any
) -> Input:
    def column(name: str) -> int | str:  # a table without a header numbers its columns
        return int(name) if name.isdecimal() else name

    baskets = gcl.read_baskets(
        path,
        layout=basket_layout,
        basket=[*map(column, basket.split(","))] if basket else None,
        item=column(item) if item else None,
        **options,
    )
    content = f"{counted(baskets.n_rows, 'basket')} of {counted(baskets.n_columns, 'item')}"
    return Input(baskets, content, method="HypergraphClustering")


def _cluto(path: Path, **options: Any) -> Input:
    matrix = gcl.read_cluto(path, **options)
    (n_rows, n_columns), values = matrix.shape, matrix.data
    holds_counts = len(values) < n_rows * n_columns / 2 and (values == abs(values.round())).all()
    content = f"{counted(n_rows, 'row')} of {counted(n_columns, 'column')}"
    return Input(matrix, content, options={"weighting": "tfidf"} if holds_counts else {})


def _graphml(path: Path, **options: Any) -> Input:
    saved = gcl.read_graphml(path, **options)
    return _graph(saved.graph if isinstance(saved, gcl.Clustering) else saved)


def _hmetis(path: Path) -> Input:
    return _graph(gcl.read_hmetis(path))


def _graph(graph: Any) -> Input:
    method = "HypergraphClustering" if isinstance(graph, gcl.Hypergraph) else "GraphClustering"
    return Input(graph, f"a {graph!r}", method=method)


_TEXT_OPTIONS = ("sep", "decimal", "thousands", "header", "encoding")
_READERS: dict[str, tuple[Callable[..., Input], tuple[str, ...]]] = {
    "table": (_table, (*_TEXT_OPTIONS, "sheet", "id", "columns", "drop", "scale")),
    "texts": (_texts, ("encoding",)),
    "baskets": (_baskets, ("sep", "header", "encoding", "basket", "item", "basket_layout")),
    "cluto": (_cluto, ("encoding",)),
    "graphml": (_graphml, ("kind", "weight")),
    "hmetis": (_hmetis, ()),
}
