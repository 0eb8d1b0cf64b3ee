"""The two public functions."""

from typing import Any

from graphclust.io.graphml import foreign, native
from graphclust.io.graphml.viewers import drawing_of, undo_cytoscape
from graphclust.io.streams import FilePath, open_bytes, replacing
from graphclust.model import Clustering, Graph, Kind, as_graph, is_graph
from graphclust.runtime import MemoryLimitError, check_choice, configure


def write_graphml(
    obj: Any, path: FilePath, *, layout: bool = False, progress: bool | None = None
) -> None:
    """Save a graph or a clustering as GraphML, for `read_graphml` and for other tools.

    Nodes carry their ``name``, their ``cluster`` and their attributes. An edge's ``weight`` is a
    similarity, as viewers expect, and a distance is saved beside it as ``distance``. All is kept
    but the rows of the data. If the write fails, an old file stays as it was.

    Parameters
    ----------
    obj : Graph, Clustering, fitted estimator, or a graph of networkx or igraph
        A `Hypergraph` is written in incidence form: each hyperedge is a node.
    path : str or Path
        A name that ends in ``.gz``, ``.bz2`` or ``.xz`` gives a compressed file.
    layout : bool, default=False
        Also give each node a position (``x``, ``y``), its cluster's color (``r``, ``g``, ``b`` and
        ``color``) and a ``label``, so that the file opens as a picture in Gephi.
    progress : bool, optional
        Whether a long write shows a bar.
    """
    from graphclust.io.graphml.writer import write_document  # which loads Arrow

    obj = as_graph(obj) if is_graph(obj) else getattr(obj, "clustering_", obj)
    if not isinstance(obj, Graph | Clustering):
        raise TypeError(
            f"obj must be a graph, a Clustering or a fitted estimator, got {type(obj).__name__}. "
            "Fit an estimator first, and cut a dendrogram."
        )
    with configure(progress=progress), replacing(path) as stream:
        write_document(native.to_document(obj, drawing_of(obj) if layout else {}), stream)


def read_graphml(
    path: FilePath,
    *,
    kind: Kind | None = None,
    weight: str | None = None,
    directed: bool | None = None,
    progress: bool | None = None,
) -> Graph | Clustering:
    """Load a GraphML file, from `write_graphml` or from another tool.

    Parameters
    ----------
    path : str or Path
        The file, which may end in ``.gz``, ``.bz2`` or ``.xz``.
    kind : {"distance", "similarity"}, optional
        What the weights mean. By default, what the file records; else similarity, as is the
        custom in GraphML, or distance if ``weight="distance"``.
    weight : str, optional
        The edge attribute that holds the weights; by default ``weight``. Edges without it weigh 1.
    directed : bool, optional
        Whether edges have a direction; by default, as the file says. Cytoscape's files cannot say,
        so they count as directed only if we wrote them so or two nodes are linked both ways.
    progress : bool, optional
        Whether a long read shows a bar.

    Returns
    -------
    Graph or Clustering
        A `Clustering` if the file was written from one. A file with hyperedges gives a
        `Hypergraph`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graphml(Graph.from_edges(3, [0], [2], kind="distance"), f"{folder}/g.graphml")
    ...     read_graphml(f"{folder}/g.graphml")
    Graph(3 nodes, 1 edge, undirected, distance)
    """
    from graphclust.io.graphml.parser import parse_document  # which loads Arrow

    check_choice(kind, "kind", (None, "distance", "similarity"))
    check_choice(directed, "directed", (None, True, False))
    with configure(progress=progress), open_bytes(path) as stream:
        try:
            document = parse_document(stream)
            undo_cytoscape(document)
            document.directed = document.directed if directed is None else directed
            reader = native if native.VERSION_KEY in document.graph_values else foreign
            return reader.from_document(document, kind, weight)
        except MemoryLimitError:
            raise
        except ValueError as error:
            raise ValueError(f"Cannot read {path}. {error}") from None
