"""Tables of clusters by columns, and of products by groups."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.analysis.description.columns import Columns
from graphclust.analysis.profiles import cluster_means
from graphclust.model import NOISE, Clustering, Members
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime.arrays import Ints, dense

if TYPE_CHECKING:
    import pandas as pd


def usual_values(columns: Columns, chosen: Ints, members: Members) -> "pd.DataFrame":
    """Return what is usual in each cluster: a median, a mean, a share or the commonest value."""
    import pandas as pd

    lines = pd.RangeIndex(len(members))
    table: dict[int, Any] = {}
    for column, values in zip(chosen.tolist(), columns.values(chosen).T, strict=True):
        own = pd.Series(values[members.rows])
        if column in columns.levels:
            table[column] = _commonest(own, members.owners, columns.levels[column])
        elif not columns.has_amounts:
            table[column] = (own != 0).groupby(members.owners).mean()
        elif columns.kind != "table" or own.dropna().isin((0, 1)).all():  # medians would be 0 or 1
            table[column] = own.groupby(members.owners).mean()
        else:
            medians = own.groupby(members.owners).median()
            table[column] = pd.Series([columns.in_units(column, m) for m in medians], medians.index)
            if columns.times.get(column) == "date" and not (own % 86_400).any():
                table[column] = table[column].dt.floor("D")
    return pd.DataFrame(table, lines).set_axis(list(map(columns.name, table)), axis="columns")


def _commonest(codes: "pd.Series", owners: Ints, levels: Any) -> "pd.Series":
    import pandas as pd

    shares = codes.groupby(owners).value_counts(normalize=True).sort_index()
    best = shares.groupby(level=0).idxmax()
    cells = [f"{levels[int(pair[1])]} ({shares[pair]:.0%})" for pair in best]
    return pd.Series(cells, best.index, dtype=object)


def product_table(result: Clustering, items: Columns | None) -> "pd.DataFrame":
    """Return each item's cluster and, given the baskets, how often it sells there and elsewhere.

    The cut of a hypergraph groups the items itself. Otherwise an item goes to the cluster whose
    share of baskets with it most exceeds that of the other baskets.
    """
    import pandas as pd

    graph = result.graph
    if items is None:
        assert isinstance(graph, Hypergraph)
        table = pd.DataFrame({"cluster": result.node_labels[graph.item_nodes]}, graph.item_names)
        return table.rename_axis("product")
    totals, sizes = items.by_column.count_nonzero(axis=0), result.sizes[:, None]
    shares = dense(cluster_means(items.data, result.members), float)
    rests = (totals - sizes * shares) / np.maximum(len(result.labels) - sizes, 1)
    # A last line stands for no cluster, which is where an item with no excess goes.
    excess = np.vstack([np.zeros(items.n_columns), shares - rests]).astype(np.float32)
    groups: Ints = excess.argmax(axis=0) + NOISE
    if isinstance(graph, Hypergraph) and graph.n_items == items.n_columns:
        groups = result.node_labels[graph.item_nodes]
    at, gap = (groups, np.arange(items.n_columns)), np.full(items.n_columns, np.nan)
    numbers = {
        "cluster": groups,
        "baskets": totals,
        "share": np.vstack([shares, gap])[at],
        "share_rest": np.vstack([rests, gap])[at].clip(0),
    }
    table = pd.DataFrame(numbers, items.names).rename_axis("product")
    return table.sort_values("baskets", ascending=False, kind="stable")
