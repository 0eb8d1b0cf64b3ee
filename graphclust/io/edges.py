"""Networks: lists of edges, and the formats of other tools."""

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from graphclust.io.checks import MisreadTableWarning, stray_text, warn_of_spellings
from graphclust.io.cluto import read_cluto_graph
from graphclust.io.contents import File, load
from graphclust.io.delimited import read_delimited
from graphclust.io.formats import NETWORKS, is_sparse_npz, typed_table
from graphclust.io.headers import Header
from graphclust.io.matrices import sparse_matrix
from graphclust.io.streams import FilePath
from graphclust.io.table import table_of
from graphclust.model import Graph
from graphclust.prepare.entries import tidied
from graphclust.runtime import check_choice, ignoring_warnings

if TYPE_CHECKING:
    import pandas as pd

_NODE = r"(node|vertex|gene|protein|user|author|actor|character|word|id)"
_ENDS = [
    (r"(source|src|from|origin|sender)([ _.].*)?", r"(target|dst|dest.*|to|receiver)([ _.].*)?"),
    (rf"{_NODE}[ _.]?(1|a)", rf"{_NODE}[ _.]?(2|b)"),
]
_WEIGHT = r".*(weight|score|similarity|strength|correlation)s?|value|count|w|n"
_DISTANCE = r"dist(ance)?([ _.].*)?"
_NETWORKX_LINE = re.compile(rb"\S+ \S+ \{.*\}\r?(\n|$)")


def read_edges(
    path: FilePath,
    *,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    kind: Literal["distance", "similarity"] | None = None,
    directed: bool | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: Header = "infer",
    encoding: str | None = None,
    sheet: int | str | None = None,
) -> Graph:
    """Read a network: a list of edges, or a GML, GEXF, Pajek or CLUTO graph file.

    An edge list is any table that `read_table` reads, with the two ends of an edge on each line.
    Its nodes are sorted by name. The similarities of an edge that is listed twice add up. A
    Matrix Market or sparse ``.npz`` file is read as an adjacency matrix.

    Parameters
    ----------
    path : str or Path
    source, target : column label, optional
        The columns of the ends: their names or, with no header, their positions from 0. By
        default those with names such as ``source`` and ``target``, or else the first two.
    weight : column label or False, optional
        The column or edge attribute of the weights. By default one with a name such as
        ``weight``, ``score`` or ``distance``, or else the only other column of numbers. With
        False, or no such column, each edge weighs 1.
    kind : {"similarity", "distance"}, optional
        What the weights mean. They are similarities, unless their column is named ``distance``.
    directed : bool, optional
        By default an edge list is undirected, unless its column ``Type`` says "Directed", as
        Gephi writes it. The other formats say so themselves.
    sep, decimal, header, encoding, sheet : optional
        See `read_table`.
    """
    check_choice(kind, "kind", (None, "distance", "similarity"))
    check_choice(directed, "directed", (None, True, False))
    check_choice(decimal, "decimal", (None, ".", ","))
    file = load(path)
    graph = _network(file, kind, weight, encoding)
    if graph is None:
        frame = typed_table(file, encoding)
        if frame is None:
            lines = read_delimited(file, sep, encoding, sheet, spaces_split_words=True)
            with ignoring_warnings(MisreadTableWarning):  # names may mix numbers and words
                frame = table_of(lines, header, decimal=decimal, holds_names=True)
        try:
            graph = _graph_of(frame, source, target, weight, kind, directed)
        except ValueError as error:
            raise ValueError(f"Cannot read edges from {path}. {error}") from None
        warn_of_spellings(() if graph.names is None else graph.names, path)
    if directed is not None and directed != graph.directed:
        graph = graph.to_directed() if directed else graph.to_undirected()
    return graph.without_parallel_edges()


def is_network(file: File) -> bool:
    """Tell whether a file is in a format that holds nothing but networks."""
    return file.ending in NETWORKS or bool(_NETWORKX_LINE.match(file.content[:4096]))


def named_ends(columns: Sequence[Any]) -> tuple[Any, Any] | None:
    """Return two columns with names such as ``source`` and ``target``, if there are such."""
    for tail, head in _ENDS:
        if (tails := _matching(tail, columns)) and (heads := _matching(head, columns)):
            return tails[0], heads[0]
    return None


def _matching(pattern: str, columns: Sequence[Any]) -> list[Any]:
    """Return the columns of such a name. ``FromNodeId`` counts as ``from_node_id``."""
    spaced = (re.sub("(?<=[a-z])(?=[A-Z])", "_", str(name)) for name in columns)
    return [
        name
        for name, words in zip(columns, spaced, strict=True)
        if re.fullmatch(pattern, words, re.I)
    ]


def _network(file: File, kind: Any, weight: Any, encoding: str | None) -> Graph | None:
    kind = kind or "similarity"
    if file.ending == ".mtx" or is_sparse_npz(file):
        return Graph.from_scipy(sparse_matrix(file), kind=kind)
    if file.ending in (".graph", ".mat"):
        return read_cluto_graph(file.path, kind)
    if not is_network(file):
        return None
    import networkx as nx

    def parse(stream: Any) -> Any:
        if file.ending == ".gexf":
            return _by_label(nx.read_gexf(stream))
        text = file.text(encoding)
        if file.ending == ".gml":  # networkx refuses repeated edges unless it is told of them
            text = re.sub(r"graph\s*\[", "graph [ multigraph 1 ", text, count=1)
            return _by_label(nx.parse_gml(text, label=None))
        if file.ending == ".net":
            return _pajek(text)
        return nx.parse_edgelist(io.StringIO(text), create_using=nx.MultiGraph)

    network = file.parsed(NETWORKS.get(file.ending, "an edge list of networkx"), parse)
    names = list(dict.fromkeys(name for *_, values in network.edges(data=True) for name in values))
    if weight not in (None, False, *names):
        raise ValueError(f"The edges of {file.path} have no {weight!r}. They have {names}.")
    if weight is None:
        weight = [*_matching("weight", names), *_matching("value", names), False][0]
    return Graph.from_networkx(network, kind=kind, weight=weight or "")


def _pajek(text: str) -> Any:
    """Read with igraph, since networkx misses the edges of a file that does not list its nodes."""
    import tempfile

    import igraph

    with tempfile.TemporaryDirectory() as folder:  # igraph reads from files only
        with open(f"{folder}/copy.net", "w", encoding="utf-8") as copy:
            copy.write(text)
        graph = igraph.Graph.Read_Pajek(copy.name)
    numbers = range(1, graph.vcount() + 1)
    graph.vs["label"] = graph.vs["name"] if "name" in graph.vs.attributes() else numbers
    return _by_label(graph.to_networkx())


def _by_label(network: Any) -> Any:
    """Name the nodes by their labels, if each has its own."""
    import networkx as nx

    labels = dict(network.nodes(data="label"))
    if len({*map(repr, labels.values())} - {"None"}) < len(network):
        return network
    for _, values in network.nodes(data=True):
        for name in ("label", "name", "_igraph_index"):
            values.pop(name, None)
    return nx.relabel_nodes(network, labels)


def _graph_of(
    frame: "pd.DataFrame", source: Any, target: Any, weight: Any, kind: Any, directed: bool | None
) -> Graph:
    columns = list(frame)
    for name in (source, target, weight):
        if name is not None and name is not False and name not in columns:
            raise ValueError(f"There is no column {name!r}; the columns are {columns}.")
    given = [name for name in (source, target, weight) if name is not None and name is not False]
    free = [
        name
        for name in dict.fromkeys([*(named_ends(columns) or ()), *columns])
        if name not in given
    ]
    if len(frame) == 0 or len(free) < [source, target].count(None):
        raise ValueError("It needs a line for each edge, with a column for each of its two ends.")
    ends = [free.pop(0) if name is None else name for name in (source, target)]
    weight = _weight_column(frame, free) if weight is None else weight
    if directed is None:
        types = [frame[name].astype(str).str.lower() for name in _matching("type", free)]
        directed = any((column == "directed").all() for column in types)
    is_distance = weight is not False and _matching(_DISTANCE, [weight])
    names, tails, heads = _nodes(frame, ends)
    return Graph.from_edges(
        len(names),
        tails,
        heads,
        None if weight is False else _weights(frame[weight]),
        kind=kind or ("distance" if is_distance else "similarity"),
        directed=directed,
        names=names,
        params={"builder": "read_edges", "weight": None if weight is False else str(weight)},
    )


def _weight_column(frame: "pd.DataFrame", others: list[Any]) -> Any:
    if named := [*_matching("weight", others), *_matching(f"{_WEIGHT}|{_DISTANCE}", others)]:
        return named[0]
    others = [name for name in others if not _matching(r"(.*[ _.])?id|index", [name])]
    numeric = [
        name for name in others if frame[name].dtype.kind in "iuf" or stray_text(frame[name])
    ]
    is_time = len(numeric) == 1 and (
        _matching("(.*[ _.])?(time.*|date|year)", numeric) or _are_timestamps(frame[numeric[0]])
    )
    if len(numeric) > 1 or is_time:
        raise ValueError(
            f"It is unclear whether one of the columns {numeric} holds weights. Name it with "
            "weight=, or set weight=False."
        )
    return numeric[0] if numeric else False


def _are_timestamps(column: "pd.Series") -> bool:
    return column.dtype.kind in "iu" and column.min() > 10**8


def _weights(column: "pd.Series") -> Any:
    import pandas as pd

    weights = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(odd := np.flatnonzero(~np.isfinite(weights))):
        raise ValueError(
            f"Column {column.name!r} has {column.iloc[odd[:1]].tolist()[0]!r} in row {odd[0]}, "
            "which is no weight. Correct it, or set weight=False."
        )
    return weights


def _nodes(frame: "pd.DataFrame", ends: list[Any]) -> tuple[list[Any], Any, Any]:
    """Return the sorted names, and each edge's ends. 7 in one column is "7" in the other."""
    import pandas as pd

    codes, found = pd.factorize(np.concatenate([frame[name].to_numpy() for name in ends]))
    found = tidied(found.tolist())
    if any(isinstance(name, str) for name in found):
        found = [name if name is None else str(name) for name in found]
    merged, names = pd.factorize(pd.Series(found), sort=True)
    codes = np.append(merged, -1)[codes].reshape(2, -1)
    if (codes < 0).any():
        end, row = np.argwhere(codes < 0)[0]
        raise ValueError(f"Column {ends[end]!r} names no node in row {row}. Fill it in.")
    return names.tolist(), codes[0], codes[1]
