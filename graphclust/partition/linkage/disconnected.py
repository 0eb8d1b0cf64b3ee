"""The top of a hierarchy whose graph falls into several components."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.measures.blocks import Tiles
from graphclust.model import NOISE, Dendrogram, Graph, Kind, Source
from graphclust.runtime import check_choice, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, group_by, offsets_of, owners_of

SAMPLE_ROWS = 2048  # in all, and so also the most components that are compared with each other
ROWS_PER_COMPONENT = 128


def joins_by_data(graph: Graph, join_nearest: bool | None) -> bool:
    """Settle the option ``join_nearest``. By default no edge may have been removed by hand."""
    check_choice(join_nearest, "join_nearest", (None, True, False))
    return is_unedited(graph) if join_nearest is None else join_nearest


def is_unedited(graph: Graph) -> bool:
    """Tell whether a graph holds all the pairs that a search of its rows found."""
    return graph.is_implicit or graph.has_whole_lists or graph.radius is not None


def joined_dendrogram(
    graph: Graph,
    merges: Ints,
    heights: Floats,
    *,
    kind: Kind = "distance",
    leaves: Ints | None = None,
    params: Mapping[str, Any] | None = None,
    by_data: bool = True,
) -> Dendrogram:
    """Make a `Dendrogram` whose leftover trees are joined by their distance in ``graph.source``.

    The joins keep their infinite distance or similarity 0, since no edge supports them; the data
    only decides their order, by average linkage on a sample of each tree's rows. Where there are
    thousands of trees, the smallest first join their nearest larger one.
    """
    tree = Dendrogram(graph, merges, heights, kind=kind, leaves=leaves, params=params)
    n_merges, source = len(heights), graph.source
    if source is None or not by_data or tree.n_leaves - n_merges <= 2:
        return tree
    n_made = tree.n_leaves + n_merges
    node_roots = np.append(tree.roots_after(n_merges), NOISE)[tree.leaves]
    row_roots = graph.members.merged(node_roots, n_made).to_labels()[source.order]
    rows, row_roots = source.order[row_roots >= 0], row_roots[row_roots >= 0]
    roots, firsts, owners, sizes = np.unique(
        row_roots, return_index=True, return_inverse=True, return_counts=True
    )
    if len(roots) < 2:
        return tree
    by_size = np.lexsort((firsts, -sizes))
    rows = rows[group_by(np.argsort(by_size)[owners], len(roots))[1]]
    joins = _join(source, rows, sizes[by_size])
    ids = np.append(roots[by_size], n_made + np.arange(len(joins)))
    merges = np.vstack([tree.merges[:n_merges], ids[joins]])
    heights = tree.heights[: len(merges)]
    return Dendrogram(graph, merges, heights, kind=kind, leaves=leaves, params=params)


def _join(source: Source, rows: Ints, sizes: Ints) -> Ints:
    """Return the merges of components of falling sizes, whose rows are listed one after another."""
    from scipy.cluster.hierarchy import linkage  # ours would cost a first call seconds to compile

    n_all, n_large, offsets = len(sizes), min(len(sizes), SAMPLE_ROWS), offsets_of(sizes)
    quotas = np.minimum(sizes[:n_large], min(ROWS_PER_COMPONENT, SAMPLE_ROWS // n_large))
    starts = offsets_of(quotas)
    owners = owners_of(starts)
    sample = rows[offsets[owners] + np.arange(len(owners)) - starts[owners]]
    n_sampled, small = len(sample), rows[offsets[n_large:-1]]
    tiles = Tiles(source.measure, source.data[np.append(sample, small)])

    def to_large(start: int, stop: int) -> Floats:
        distances = tiles(slice(start, stop), slice(0, n_sampled))
        return np.add.reduceat(distances, starts[:-1], axis=1) / quotas

    hosts = run_in_chunks(
        lambda start, stop: to_large(n_sampled + start, n_sampled + stop).argmin(axis=1),
        len(small),
        chunk=256,
        label="Joining components",
    )
    ids: Ints = np.arange(n_large)
    joins = []
    for guest, host in reversed(list(enumerate(np.concatenate([ids[:0], *hosts]), n_large))):
        joins.append((ids[host], guest))
        ids[host] = n_all + len(joins) - 1
    blocks = np.vstack(run_in_chunks(to_large, n_sampled, chunk=256))
    means = np.add.reduceat(blocks, starts[:-1]) / quotas[:, None]
    merges = linkage(means[np.triu_indices(n_large, 1)], "average")[:, :2].astype(np.int64)
    ids = np.append(ids, n_all + len(joins) + np.arange(len(merges)))
    return np.vstack([np.array(joins, dtype=np.int64).reshape(-1, 2), ids[merges]])
