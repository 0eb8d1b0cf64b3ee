"""Known labels and links, written on a graph so that every later cut sees them."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from graphclust.model import Graph, as_graph
from graphclust.model.members import matched_by_name
from graphclust.refine.guidance.constraints import CANNOT_LINK, KNOWN, MUST_LINK, Constraints
from graphclust.runtime.arrays import Array, Ints

UNKNOWN = ("-1", "")


def guided_graph(
    graph: Graph, *, known: Any = None, must_link: Any = None, cannot_link: Any = None
) -> Graph:
    """Add what is known of the nodes to a similarity graph. `cluster` obeys it in every cut.

    The node attribute ``known_label`` holds the labels, and the edge attributes ``must_link`` and
    ``cannot_link`` mark the pairs. A pair that had no edge gets one of weight 0.

    Parameters
    ----------
    graph : Graph
        A similarity graph, such as ``result.graph``. What it already holds is replaced.
    known : one label per node, or a mapping from some nodes to their labels, optional
        Of any type, with -1, None or NaN where unknown. A Series is matched by its index.
    must_link, cannot_link : pairs of nodes, optional
        By position, or by names that are not integers.

    Raises
    ------
    ValueError
        If the labels and the links contradict each other. It names two rows.

    Examples
    --------
    >>> import networkx as nx
    >>> guided = guided_graph(nx.barbell_graph(10, 0), known={0: "left", 19: "right"})
    >>> gcl.cluster(guided).names
    ('left', 'right')
    """
    graph = as_graph(graph)
    if graph.kind != "similarity" or graph.node_rows is not None:
        raise ValueError(
            f"Guidance needs a similarity graph with one node for each row, got {graph!r}. Use "
            "affinity_graph(knn_graph(X))."
        )
    if known is not None:
        labels = _checked_labels(known, graph)
        graph = graph.replace(node_attributes={**graph.node_attributes, KNOWN: labels})
    given = {MUST_LINK: must_link, CANNOT_LINK: cannot_link}
    if links := {k: _checked_pairs(v, k, graph) for k, v in given.items() if v is not None}:
        graph = _with_links(graph.to_undirected(), links)
    Constraints.of(graph)
    return graph


def index_of_nodes(graph: Graph) -> Array | None:
    """Return the names by which a Series is matched to the nodes."""
    return graph.source.index if graph.names is None and graph.source else graph.names


def _checked_labels(known: Any, graph: Graph) -> Array:
    """Return the label of each node as text, or None."""
    import pandas as pd

    nodes: Ints = np.arange(graph.n_nodes)
    if isinstance(known, pd.Series) and len(known) < graph.n_nodes and _has_names(known, graph):
        place = pd.Index(nodes if graph.names is None else graph.names).get_indexer(known.index)
        nodes = place if (place >= 0).all() else _positions(known.index, "known", graph)
    elif isinstance(known, Mapping):
        nodes, known = _positions(list(known), "known", graph), list(known.values())
    else:
        known = matched_by_name(known, index_of_nodes(graph))
    if isinstance(known, str) or getattr(known, "ndim", 1) != 1 or len(known) != len(nodes):
        raise ValueError(
            f"known needs one label per row ({graph.n_nodes:,}), with -1 or None where unknown, "
            f"got shape {np.shape(known)}."
        )
    codes, values = pd.factorize(pd.Series(known, dtype=object))
    texts = [None if text in UNKNOWN else text for text in map(_as_text, values)]
    labels = np.full(graph.n_nodes, None)
    labels[nodes] = np.array([*texts, None], dtype=object)[codes]
    return labels


def _has_names(series: Any, graph: Graph) -> bool:
    """Tell whether a short Series has an index that picks rows, and is not just cut short."""
    is_counting = np.array_equal(series.index, np.arange(len(series)))
    return not is_counting and (graph.names is None or len(set(graph.names)) == graph.n_nodes)


def _as_text(label: Any) -> str:
    """Integers among gaps arrive as floats, and are named as integers."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label).strip()


def _checked_pairs(pairs: Any, name: str, graph: Graph) -> Ints:
    listed = np.array(pairs if hasattr(pairs, "shape") else list(map(_as_list, pairs)), object)
    if listed.size and listed.shape[1:] != (2,):
        raise ValueError(f"{name} must be pairs of rows, such as [(0, 5), (2, 9)].")
    ends = _positions(listed.ravel(), name, graph).reshape(-1, 2)
    for row in ends[ends[:, 0] == ends[:, 1], 0][: int(name == CANNOT_LINK)]:
        raise ValueError(f"cannot_link pairs row {row} with itself.")
    return ends[ends[:, 0] != ends[:, 1]]


def _as_list(pair: Any) -> Any:
    return list(pair) if isinstance(pair, Set) else pair


def _positions(rows: Any, name: str, graph: Graph) -> Ints:
    """Find rows that are given by position or by name."""
    if all(isinstance(row, int | np.integer) for row in rows):
        positions = np.array(rows, dtype=np.int64)
        for row in positions[(positions < 0) | (positions >= graph.n_nodes)][:1]:
            raise ValueError(f"{name} has row {row}, but rows go from 0 to {graph.n_nodes - 1}.")
        return positions
    places: dict[Any, int] = {}
    for place, row in enumerate([] if graph.names is None else graph.names.tolist()):
        places[row] = -1 if row in places else place
    for row in (row for row in rows if places.get(row, -1) < 0):
        how_many = "several rows have" if row in places else "no row has"
        raise ValueError(f"{name} has {row!r}, but {how_many} that name. Give integer positions.")
    return np.array([places[row] for row in rows])


def _with_links(graph: Graph, links: dict[str, Ints]) -> Graph:
    n_nodes, once = graph.n_nodes, graph.once
    keys = graph.tails[once].astype(np.int64) * n_nodes + graph.indices[once]
    marked = {name: np.sort(pairs, axis=1) @ [n_nodes, 1] for name, pairs in links.items()}
    linked = np.unique(np.concatenate(list(marked.values())))
    added = linked[~np.isin(linked, keys)]
    keys = np.append(keys, added)
    columns = {
        name: np.append(values[once], np.full(len(added), False if values.dtype == bool else None))
        for name, values in graph.edge_attributes.items()
    }
    columns = {MUST_LINK: np.zeros(len(keys), dtype=bool), **columns}
    columns |= {name: np.isin(keys, pairs) for name, pairs in marked.items()}
    listed = n_nodes, *np.divmod(keys, n_nodes), np.pad(graph.weights[once], (0, len(added)))
    new = Graph.from_edges(*listed, kind="similarity", edge_attributes=columns)
    return graph.replace(edges=new.edges, edge_attributes=new.edge_attributes)
