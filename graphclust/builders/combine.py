"""One graph from several views of the same rows."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from graphclust.model import Graph, as_graph, is_graph
from graphclust.model.members import order_by_name
from graphclust.runtime import check_choice, check_number
from graphclust.runtime.arrays import Array, Ints


def combine_graphs(
    graphs: Sequence[Any],
    *,
    how: Literal["union", "intersection"] = "union",
    weights: Sequence[float] | None = None,
) -> Graph:
    """Join graphs on the same nodes, such as one from texts and one from their images.

    Each graph is made undirected, and distances become similarities by `Graph.to_similarity`. An
    edge's new weight is ``sum(weights[g] * similarity[g])`` over the graphs ``g`` that have it.
    Nothing is rescaled, so use the same builder for all views, or even them out by ``weights``.

    Parameters
    ----------
    graphs : list of Graph, or of networkx or igraph graphs
        Nodes are matched by name where they have distinct names, and otherwise by position.
    how : {"union", "intersection"}, default="union"
        Keep the edges that any graph has, or only those that all have.
    weights : list of float, optional
        How much each graph counts; 1 by default. A graph of weight 0 adds no edges to a union.

    Returns
    -------
    Graph
        An undirected similarity graph. Its names, its ``source`` and each of its attributes are
        those of the first graph that has them.

    Examples
    --------
    >>> path = Graph.from_edges(3, [0, 1], [1, 2], kind="similarity")
    >>> fork = Graph.from_edges(3, [0, 0], [1, 2], kind="similarity")
    >>> combine_graphs([path, fork], weights=[1, 2]).to_scipy().toarray()
    array([[0., 3., 2.],
           [3., 0., 1.],
           [2., 1., 0.]])
    """
    check_choice(how, "how", ("union", "intersection"))
    views = _aligned(graphs)
    factors = _checked_factors(weights, len(views))
    n_nodes, pairs, values = views[0].n_nodes, [], []
    for view, factor in zip(views, factors, strict=True):
        pairs.append((view.tails * np.int64(n_nodes) + view.indices)[view.once])
        values.append(factor * view.weights[view.once])
    distinct, places = np.unique(np.concatenate(pairs), return_inverse=True)
    sizes = [len(own) for own in pairs]
    if how == "union":
        keep = np.bincount(places, np.repeat(factors, sizes)) > 0
    else:
        keep = np.bincount(places) == len(views)
    attributes = _edge_attributes(views, np.split(places, np.cumsum(sizes)[:-1]), len(distinct))
    return Graph.from_edges(
        n_nodes,
        *np.divmod(distinct[keep], n_nodes),
        np.bincount(places, np.concatenate(values))[keep],
        kind="similarity",
        edge_attributes={name: column[keep].tolist() for name, column in attributes.items()},
        params={"builder": "combine_graphs", "how": how, "weights": factors},
        **_node_fields(views),
    )


def _aligned(graphs: Sequence[Any]) -> list[Graph]:
    """Return the graphs as undirected similarities, with their nodes in one order."""
    if is_graph(graphs) or not len(graphs):
        raise ValueError("graphs must be a list of at least one graph, as in [first, second].")
    views: list[Graph] = []
    names = None
    for place, given in enumerate(graphs):
        view = as_graph(given, f"graphs[{place}]")
        if views and view.n_nodes != views[0].n_nodes:
            raise ValueError(
                f"The graphs must have the same nodes, but graphs[0] has {views[0].n_nodes:,} and "
                f"graphs[{place}] has {view.n_nodes:,}. Use subgraph to keep those that they share."
            )
        order = order_by_name(view.names, names)
        if order is not None:
            view = view.subgraph(order)
        elif names is not None and view.names is not None:
            _check_same_names(names, view.names, place)
        names = view.names if names is None else names
        views.append(view.to_undirected().to_similarity())
    return views


def _check_same_names(names: Array, others: Array, place: int) -> None:
    """Refuse names that overlap in part. Wholly different ones, as of files, match by position."""
    known = set(names.tolist())
    strange = [name for name in others.tolist() if name not in known]
    if 0 < len(strange) < len(others):
        raise ValueError(
            f"graphs[{place}] shares only some nodes with the graphs before it: they have no node "
            f"named {strange[0]!r}. Use subgraph to keep the nodes that all have."
        )


def _checked_factors(weights: Sequence[float] | None, n_graphs: int) -> list[float]:
    if weights is None:
        return [1.0] * n_graphs
    if np.shape(weights) != (n_graphs,):
        raise ValueError(f"weights needs one number per graph ({n_graphs}), got {weights!r}.")
    factors = [check_number(weight, "weights") for weight in weights]
    if not any(factors):
        raise ValueError("weights are all 0. Give at least one graph a positive weight.")
    return factors


def _edge_attributes(views: list[Graph], places: list[Ints], n_edges: int) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for view, own in reversed(list(zip(views, places, strict=True))):  # the first writes last
        for name, values in view.edge_attributes.items():
            columns.setdefault(name, np.full(n_edges, None))[own] = values[view.once]
    return columns


def _node_fields(views: list[Graph]) -> dict[str, Any]:
    main = next((view for view in views if view.source is not None), views[0])
    return {
        "names": next((view.names for view in views if view.names is not None), None),
        "node_attributes": {k: v for view in views[::-1] for k, v in view.node_attributes.items()},
        "node_rows": main.node_rows,
        "given_row_names": main.given_row_names,
        "source": main.source,
        "has_other_views": main.source is not None and any(_adds_to(main, view) for view in views),
    }


def _adds_to(main: Graph, view: Graph) -> bool:
    """Tell whether a view tells apart rows that are equal, or blank, in the data of ``main``."""
    source = main.require_source()
    if view.source is source or main.node_rows is not None:
        return view.has_other_views
    splits_copies = (view.groups[source.distinct][source.groups] != view.groups).any()
    return bool(splits_copies or source.is_blank.any())
