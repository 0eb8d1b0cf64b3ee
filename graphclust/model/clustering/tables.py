"""A result as tables: one line per cluster, or one per row."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.algorithms.cut_scores import node_weights
from graphclust.model.views import brief
from graphclust.runtime.arrays import Array, Ints, evenly

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.model.clustering.result import Clustering

N_EXAMPLES, N_CANDIDATES = 3, 100


def cluster_table(result: "Clustering") -> "pd.DataFrame":
    import pandas as pd

    table: dict[str, Any] = {"name": result.display_names} if any(result.names) else {}
    table |= {"size": result.sizes, "share": result.sizes / max(1, len(result.labels))}
    for name in dict.fromkeys(name for model in result.models for name in model):
        values = [model.get(name) for model in result.models]
        table[name] = [v if v is None or np.isscalar(v) else brief(v) for v in values]
    if any(result.names):  # a given name goes before one in the model
        shown = zip(result.names, table["name"], result.display_names, strict=True)
        table["name"] = [given or found or plain for given, found, plain in shown]
    if (row_names := _row_names(result)) is not None:
        table["examples"] = [brief(row_names[rows]) for rows in _typical_rows(result)]
    frame = pd.DataFrame(table).rename_axis("cluster")
    return frame if result.n_clusters == result.n_ids else frame.iloc[result.ids]


def row_table(result: "Clustering") -> "pd.DataFrame":
    import pandas as pd

    table: dict[str, Any] = {"cluster": result.labels}
    if any(result.names):
        table["name"] = result.names_of(result.labels)
    others = {name: values for name, values in result.row_attributes.items() if name not in table}
    return pd.DataFrame(table | others, index=_row_names(result))


def _row_names(result: "Clustering") -> Array | None:
    if result.row_names is None and result.about is not None:
        return result.about.row_names
    return result.row_names


def _typical_rows(result: "Clustering") -> Iterator[Ints]:
    """Yield a few rows of each cluster: the most central of a sample, or else the best linked."""
    graph, source = result.graph, result.graph.source
    if source is not None and not source.is_remote:
        for rows in result.members:
            sample = evenly(rows[np.argsort(source.rank[rows])], N_CANDIDATES)
            data = source.data[sample]
            totals = source.measure.block(data, data).sum(axis=1) if len(sample) > 2 else sample
            yield sample[np.argsort(totals, kind="stable")[:N_EXAMPLES]]
        return
    inside = node_weights(graph.to_undirected().to_similarity().adjacency, result.node_labels)[0]
    scores = graph.members.to_scipy().T @ inside
    for rows in result.members:
        yield rows[np.argsort(-scores[rows], kind="stable")[:N_EXAMPLES]]
