"""What to cluster in an AnnData."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.measures import Metric
from graphclust.model import Graph
from graphclust.model.immutable import as_column
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.gate import as_source
from graphclust.prepare.steps import Chain
from graphclust.prepare.tables import Table, as_table
from graphclust.runtime.arrays import Floats, evenly

WRITER = "graphclust"  # in the record of a graph that `write_anndata` stored
CHECKED_CELLS, LEAST_RECALL = 50, 0.9


def is_anndata(X: Any) -> bool:
    return all(hasattr(X, name) for name in ("obs_names", "obsm", "obsp", "uns"))


def has_own_graph(adata: Any) -> bool:
    """Tell whether an AnnData has a neighbor graph that `write_anndata` did not put there."""
    is_ours = _record(adata).get("writer") == WRITER
    return not is_ours and ("connectivities" in adata.obsp or "distances" in adata.obsp)


def components_key(adata: Any) -> str | None:
    """Return the key in ``obsm`` that its neighbors were found in, or else that of the PCA."""
    used = _record(adata).get("use_rep")
    keys = [used] * has_own_graph(adata) + ["X_pca"]
    return next((key for key in keys if key is not None and key in adata.obsm), None)


def cells_of(adata: Any, metric: Metric | None = None, *, needs_rows: bool = False) -> Any:
    """Return what `cluster` takes from an AnnData: its components, its graph, or else its ``X``.

    A graph that only lists the nearest cells in the components is passed over for these, which
    give better clusters and can place new cells. With ``needs_rows``, any graph is passed over.
    """
    key, graph = components_key(adata), None
    if has_own_graph(adata) and not needs_rows and metric is None:
        graph = _graph_of(adata)
    if key is None:
        return adata if graph is None else graph
    step = Components(key, int(_record(adata).get("n_pcs") or 0) or None)
    table = step(adata)
    if graph is not None and not _lists_nearest(graph, table.values):
        return graph
    source = preprocess(table) if metric is None else as_source(table, metric=metric)
    return source.with_fields(transform=Chain(step, source.transform))


@dataclass(frozen=True)
class Components:
    """A step that takes the leading columns of ``obsm[key]`` from an AnnData, or from a matrix."""

    key: str
    n_columns: int | None

    def __call__(self, X: Any) -> Table:
        if not is_anndata(X):
            table = as_table(X)
            return Table(
                getattr(table.values, "iloc", table.values)[:, : self.n_columns], table.row_names
            )
        if self.key not in X.obsm:
            raise ValueError(
                f"The new cells need obsm[{self.key!r}], in the components of the fitted cells."
            )
        return Table(
            np.asarray(X.obsm[self.key])[:, : self.n_columns], as_column(X.obs_names.tolist())
        )


def _record(adata: Any) -> Any:
    return adata.uns.get("neighbors", {}).get("params", {})


def _graph_of(adata: Any) -> Graph:
    names = adata.obs_names.tolist()
    if "connectivities" not in adata.obsp:
        return Graph.from_scipy(
            adata.obsp["distances"], kind="distance", directed=True, names=names
        )
    graph = Graph.from_scipy(adata.obsp["connectivities"], kind="similarity", names=names)
    graph = graph.select_edges(graph.weights > 0)
    is_of_umap = _record(adata).get("method") == "umap"
    if not is_of_umap or not 0 < graph.weights.min(initial=1) < graph.weights.max(initial=0) <= 1:
        return graph
    # UMAP's weights fall so steeply that they shatter cell types. They are exp(-length) at heart.
    return graph.with_weights(np.sqrt(1 - np.log(graph.weights)), kind="distance")


def _lists_nearest(graph: Graph, points: Floats) -> bool:
    """Tell whether a sample of cells are linked to their nearest, as many as any is linked to."""
    from scipy.spatial.distance import cdist

    cells = evenly(np.arange(len(points)), CHECKED_CELLS)
    count, points = max(1, int(graph.degrees[cells].min())), np.asarray(points, dtype=np.float64)
    shares = []
    for cell in cells:
        distances = cdist(points[[cell]], points, "sqeuclidean")[0]
        linked = distances[graph.indices[graph.indptr[cell] : graph.indptr[cell + 1]]]
        reach = np.partition(distances, min(count, len(points) - 1))[min(count, len(points) - 1)]
        shares.append(min(1, np.count_nonzero(linked <= reach) / count))
    return bool(np.mean(shares) >= LEAST_RECALL)
