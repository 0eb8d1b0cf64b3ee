"""A result written into an AnnData, where scanpy's tools look for it."""

from typing import Any

import numpy as np
from scipy import sparse

from graphclust.analysis.cuts import is_telling
from graphclust.analysis.inputs import as_clustering
from graphclust.builders.affinity import affinity_graph
from graphclust.builders.knn import knn_graph
from graphclust.model import NOISE, Clustering, Graph
from graphclust.model.members import order_by_name
from graphclust.prepare.anndata import WRITER, components_key, has_own_graph, is_anndata
from graphclust.runtime.arrays import Ints, inverse_of, owners_of
from graphclust.viz.colors import label_colors

NEIGHBORS = 15
FAR = 1e9  # between two nodes without an edge, where there is no data to measure in


def write_anndata(result: Any, adata: Any, *, key: str = "graphclust") -> None:
    """Write clusters and their graph into an AnnData, so that scanpy's tools run on them.

    ``obs[key]`` gets each cell's cluster as a category: its name, or else its id, or "noise".
    ``uns[key + "_colors"]`` gets the colors of `plot`. The graph goes where ``sc.pp.neighbors``
    would put it, with its weights scaled to at most 1. If the AnnData has a graph from elsewhere,
    that one stays, and ours is found with ``neighbors_key=key + "_neighbors"``.

    Parameters
    ----------
    result : Clustering or fitted estimator
        If its graph does not link neighbors, as with `KMeans`, one of 15 neighbors is written.
    adata : AnnData
        It has the result's rows, which are matched by name if they have names. It is changed in
        place.
    key : str, default="graphclust"
    """
    import pandas as pd

    if not is_anndata(adata):
        raise TypeError(f"adata must be an AnnData, got {type(adata).__name__}.")
    result = as_clustering(result)
    rows = _rows_of_cells(result, adata)
    graph = _neighbor_graph(result)
    connectivities, distances = (
        sparse.csr_matrix(m) for m in _matrices(graph, rows, result.labels[rows])
    )

    ids = np.unique(result.labels)
    ids = np.append(ids[ids != NOISE], ids[ids == NOISE])
    names = [name or str(id_) for id_, name in enumerate(result.names)] + ["noise"]
    colors = {names[id_]: f"#{bytes(label_colors(id_)).hex()}" for id_ in ids.tolist()}
    adata.obs[key] = pd.Categorical(np.array(names, object)[result.labels[rows]], list(colors))
    adata.uns[f"{key}_colors"] = np.array(list(colors.values()), dtype=object)

    prefix = f"{key}_" if has_own_graph(adata) else ""
    fallback = "X" if adata.X is not None else next(iter(adata.obsm), "X")
    params = {
        "n_neighbors": max(2, round(connectivities.nnz / len(rows))),
        "method": "umap",  # which says that the weights are strengths of at most 1
        "use_rep": components_key(adata) or fallback,
        "writer": WRITER,
    }
    keys = {f"{name}_key": prefix + name for name in ("connectivities", "distances")}
    adata.obsp[keys["connectivities_key"]] = connectivities
    adata.obsp[keys["distances_key"]] = distances
    adata.uns[prefix + "neighbors"] = {**keys, "params": params}


def _rows_of_cells(result: Clustering, adata: Any) -> Ints:
    n_rows, names = len(result.labels), result.row_names
    if adata.n_obs != n_rows:
        raise ValueError(f"adata needs one cell per row ({n_rows:,}), got {adata.n_obs:,}.")
    if names is None and result.about is not None:
        names = result.about.row_names
    if names is None:
        return np.arange(n_rows)
    names = names.astype(str)  # as an AnnData holds them
    if len(unknown := adata.obs_names.difference(names)):
        raise ValueError(
            f"adata has the cell {unknown[0]!r}, and the result has no row of that name. Pass the "
            "AnnData that was clustered."
        )
    order = order_by_name(names, adata.obs_names)
    return np.arange(n_rows) if order is None else order


def _neighbor_graph(result: Clustering) -> Graph:
    graph, source = result.graph, result.graph.source
    if source is not None and not is_telling(graph):
        k = max(1, min(NEIGHBORS, len(source.distinct) - 1))
        graph = affinity_graph(knn_graph(source, k, duplicates="once"))
    if graph.node_rows is not None:
        raise ValueError("The nodes of this result are not rows, so it has no graph of cells.")
    graph = graph.to_undirected().to_similarity()
    return graph.select_edges(graph.weights > 0)


def _matrices(graph: Graph, rows: Ints, labels: Ints) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the strength and the length of each edge, between cells in the order of ``rows``."""
    strengths = sparse.csr_array(graph.to_scipy()[rows], dtype=np.float64)
    strengths.indices = inverse_of(rows)[strengths.indices].astype(strengths.indptr.dtype)
    strengths.has_sorted_indices = False
    strengths.sort_indices()
    tails, heads = owners_of(strengths.indptr), strengths.indices
    if strengths.data.max(initial=0) > 1:  # UMAP skips edges far weaker than the very strongest
        strongest = strengths.max(axis=1).toarray()
        strengths.data /= np.maximum(strongest[tails], strongest[heads])
    if (labels[tails] == labels[heads]).all() and np.ptp(labels):
        # PAGA fails unless some distance is stored between two clusters.
        tails, heads = np.append(tails, labels.argmin()), np.append(heads, labels.argmax())
    if graph.source is None:
        lengths = np.append(1 / strengths.data, np.full(len(tails) - strengths.nnz, FAR))
    else:
        lengths = graph.source.in_columns.distances(rows[tails], rows[heads])
    return strengths.astype(np.float32), sparse.csr_array(
        (lengths, (tails, heads)), strengths.shape
    )
