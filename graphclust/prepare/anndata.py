"""What to cluster in an AnnData."""

from typing import Any

import numpy as np

from graphclust.model import Graph

WRITER = "graphclust"  # in the record of a graph that `write_anndata` stored


def is_anndata(X: Any) -> bool:
    return all(hasattr(X, name) for name in ("obs_names", "obsm", "obsp", "uns"))


def has_own_graph(adata: Any) -> bool:
    """Tell whether an AnnData has a neighbor graph that `write_anndata` did not put there."""
    is_ours = adata.uns.get("neighbors", {}).get("params", {}).get("writer") == WRITER
    return not is_ours and ("connectivities" in adata.obsp or "distances" in adata.obsp)


def components_key(adata: Any) -> str | None:
    """Return the key in ``obsm`` that its neighbors were found in, or else that of the PCA."""
    used = adata.uns.get("neighbors", {}).get("params", {}).get("use_rep")
    keys = [used] * has_own_graph(adata) + ["X_pca"]
    return next((key for key in keys if key is not None and key in adata.obsm), None)


def cells_of(adata: Any, *, needs_rows: bool = False) -> Any:
    """Return an AnnData's neighbor graph, else its components, else the AnnData for its ``X``.

    With ``needs_rows``, as for a search with other options, the graph is passed over.
    """
    import pandas as pd

    if has_own_graph(adata) and not needs_rows:
        names = adata.obs_names.tolist()
        if "connectivities" in adata.obsp:
            return Graph.from_scipy(adata.obsp["connectivities"], kind="similarity", names=names)
        return Graph.from_scipy(
            adata.obsp["distances"], kind="distance", directed=True, names=names
        )
    key = components_key(adata)
    return adata if key is None else pd.DataFrame(np.asarray(adata.obsm[key]), adata.obs_names)
