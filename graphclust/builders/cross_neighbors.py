"""Neighbors of one set of rows in another: across batches, or in other data."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import Adjacency, Graph, Source
from graphclust.model.members import matched_by_name
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.search import search
from graphclust.prepare.tables import as_table
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Array, Floats, Ints, offsets_of, owners_of


def edges_into_groups(
    source: Source, queries: Ints, groups: list[Ints], counts: list[int], once: bool, **options: Any
) -> tuple[Adjacency, bool, float]:
    """Link each query row to its ``counts[g]`` nearest other rows in each of ``groups``.

    Returns the lists, nearest first, whether all searches were exact, and their lowest recall.
    """
    queries = queries[np.argsort(source.rank[queries])].astype(np.int32)  # a fair sample leads
    edges, is_exact, recall = [], True, 1.0
    for rows, count in zip(groups, counts, strict=True):
        targets = source.subset(rows)
        length = min(count + 1, len(targets.distinct))  # a row may find itself
        with one_blas_thread():
            found = search(index_of(targets, length), Rows(source.data, queries), length, **options)
        lists = found.lists.ids, found.lists.distances
        edges.append(_first_rows(queries, rows, targets, *lists, count, once))
        is_exact, recall = is_exact and found.exact, min(recall, found.recall)
    tails, heads, distances = map(np.concatenate, zip(*edges, strict=True))
    order = np.lexsort((source.rank[heads], distances, tails))
    listed = tails[order], heads[order], distances[order]
    return Adjacency.from_sorted(*listed, source.n_rows), is_exact, recall


def _first_rows(
    queries: Ints, rows: Ints, targets: Source, ids: Ints, distances: Floats, count: int, once: bool
) -> tuple[Ints, Ints, Floats]:
    """Turn lists of distinct targets into edges to each query's first ``count`` other rows."""
    sizes = np.bincount(targets.groups)
    copies = np.ones_like(ids) if once else sizes[ids]
    room = np.maximum(count + 1 - (copies.cumsum(axis=1) - copies), 0)
    offsets = offsets_of(np.minimum(copies, room).ravel())
    entry = owners_of(offsets)
    copy, line = np.arange(len(entry)) - offsets[entry], entry // ids.shape[1]
    heads = rows[targets.order[offsets_of(sizes)[ids.ravel()[entry]] + copy]]
    kept = np.flatnonzero(heads != queries[line])
    starts = offsets_of(np.bincount(line[kept], minlength=len(queries)))
    kept = kept[np.arange(len(kept)) - starts[line[kept]] < count]
    return queries[line[kept]], heads[kept], distances.ravel()[entry[kept]]


def checked_batches(batches: Any, n_rows: int, index: Array | None) -> Array:
    """Return the batch of each row. A Series is matched to the rows' ``index``."""
    import pandas as pd

    if np.shape(batches) != (n_rows,):
        raise ValueError(
            f"batches needs one label per row ({n_rows:,}), got shape {np.shape(batches)}."
        )
    labels = pd.Series(matched_by_name(batches, index))
    if labels.isna().any():
        raise ValueError(
            f"batches has no label for row {labels.isna().argmax()}. Give each a batch."
        )
    return labels.to_numpy()


def rows_of_batches(labels: Array, source: Source) -> list[Ints]:
    """Return the rows of each batch, the largest batch first."""
    import pandas as pd

    groups = pd.Series(labels).groupby(pd.factorize(labels)[0]).indices.values()
    return sorted(groups, key=lambda rows: (-len(rows), source.rank[rows].min()))


def shares_of(n_neighbors: int, n_batches: int) -> list[int]:
    """Divide the neighbors evenly among the batches. The first take what is left over."""
    each, extra = divmod(max(n_neighbors, n_batches), n_batches)
    return [each + (batch < extra) for batch in range(n_batches)]


def stacked(X: Any, known: Source) -> Source:
    """Return the rows of ``X``, prepared as ``known`` was, followed by those of ``known``."""
    if isinstance(X, Source | Graph):
        raise TypeError("With among, X must be raw rows, so that both can be prepared alike.")
    data, table = known.transform(X), as_table(X)
    parts = [data, known.data]
    sides = (table.row_names, data.shape[0]), (known.row_names, known.n_rows)
    names = [np.arange(size) if given is None else given for given, size in sides]
    is_named = any(given is not None for given, _ in sides)
    return replace(
        known,
        data=sparse.vstack(parts, format="csr") if known.is_sparse else np.vstack(parts),
        row_names=np.concatenate(names, dtype=object) if is_named else None,
        texts=None if known.texts is None else np.concatenate([table.values, known.texts]),
    )
