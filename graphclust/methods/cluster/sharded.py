"""`cluster` for many rows on Dask's workers, whose neighbor lists never reach the client.

Each shard groups its rows into small communities. The client gets their labels and the links
between them, and clusters the communities as if each were one of its rows, with a weight.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.builders.affinity import FAINT, intrinsic_dimension, weigh_lists
from graphclust.methods.cluster.hierarchy import CommunityHierarchy
from graphclust.model import (
    Adjacency,
    Dendrogram,
    Distances,
    Graph,
    Members,
    NeighborSearch,
    Source,
)
from graphclust.model.remote import remote_call
from graphclust.neighbors.cache import index_of
from graphclust.neighbors.lists import NeighborLists
from graphclust.partition.communities.louvain import louvain
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime.arrays import Floats, Ints, offsets_of, owners_of, sums_by

FEWEST_ROWS = 100_000  # below this, the whole graph is small enough to send
N_NEIGHBORS = 15
COMMUNITY_SIZE = 50  # the least mean, or more if the communities would pass MOST_COMMUNITIES
MOST_COMMUNITIES = 1_000_000


@dataclass(frozen=True, eq=False)
class ShardedHierarchy(CommunityHierarchy):
    """Cuts a graph of communities. ``delegates`` has the same edges, between one row of each."""

    delegates: Graph = field(kw_only=True)

    @cached_property
    def dendrogram(self) -> Dendrogram:
        tree = self._tree
        result = CommunityTree(
            self.graph, tree.merges, tree.heights, kind=tree.kind, leaves=tree.leaves
        )
        vars(result).update(features=tree.features)
        return result

    def _labels(self, n_clusters: int | None) -> Ints:
        return self._of_delegates._labels(n_clusters)

    @property
    def _tree(self) -> CommunityTree:
        return self._of_delegates._tree

    @property
    def _has_structure(self) -> bool:
        return self._of_delegates._has_structure

    @cached_property
    def _of_delegates(self) -> CommunityHierarchy:
        return CommunityHierarchy(self.delegates, seed=self.seed)


def is_sharded(rows: Any, n_clusters: int | None) -> bool:
    """Tell whether the rows are remote and many, and the clusters far larger than communities."""
    if not isinstance(rows, Source) or not rows.is_remote or len(rows.distinct) < FEWEST_ROWS:
        return False
    return 4 * (n_clusters or 1) * _community_size(rows) < len(rows.distinct)


def sharded_hierarchy(
    source: Source, n_neighbors: int | None, exact: bool | None, min_size: int, seed: int
) -> ShardedHierarchy:
    """Search the rows and contract their affinity graph on the workers."""
    import dask

    k = n_neighbors or N_NEIGHBORS
    index: Any = index_of(source, k + 1)
    lists, recall = index.kept_lists(k + 1, exact)
    options = Distances.under(source.measure).squared, _community_size(source)
    parts = dask.compute(*(remote_call(_contract, own, *options) for own in lists.values()))
    starts = offsets_of(np.array([len(part.spacing) for part in parts]))
    labels = np.empty(len(source.distinct), np.int32)
    for home, part, start in zip(lists, parts, starts, strict=False):
        labels[index.members[home]] = start + part.labels

    n_nodes = int(starts[-1])
    blocks = [
        part.links(start, labels, n_nodes) for part, start in zip(parts, starts, strict=False)
    ]
    links = sparse.vstack(blocks, format="csr")
    # A community that is apart from all others must not count as a row with nothing to compare.
    links = links + sparse.eye_array(n_nodes, k=1, format="csr") * FAINT
    links = links + links.T
    edges = Adjacency.of(links.indptr, links.indices, links.data)
    params = {"builder": "cluster", "n_neighbors": k, **source.measure.params}
    params |= {"exact": exact is True, "estimated_recall": recall}
    firsts = np.full(n_nodes, len(labels), np.int32)
    np.minimum.at(firsts, labels, np.arange(len(labels), dtype=np.int32))
    members = Members.from_labels(labels[source.groups], n_nodes)
    delegates = Graph(
        edges,
        kind="similarity",
        source=source.subset(source.distinct[firsts]),
        node_attributes={"sample_weight": members.sizes / members.sizes.mean()},
        search=NeighborSearch(1, exact=False),
        spacing=np.concatenate([part.spacing for part in parts]),
        dimension=float(np.median([part.dimension for part in parts])),
    )
    graph = Graph(edges, kind="similarity", params=params, source=source, node_rows=members)
    return ShardedHierarchy(graph, min_size, seed, delegates=delegates)


def _community_size(source: Source) -> float:
    return max(COMMUNITY_SIZE, len(source.distinct) / MOST_COMMUNITIES)


class _Contracted(NamedTuple):
    """What a shard sends. Its communities are numbered from 0."""

    labels: Ints  # of its rows, by rising id
    inner: sparse.csr_array  # weights from community to community
    outer: sparse.csr_array  # and from community to the id of a row in another shard
    spacing: Floats
    dimension: float

    def links(self, start: int, labels: Ints, n_nodes: int) -> sparse.csr_array:
        """Return the weights to all communities, given the first of these and all rows' labels."""
        shape, inner, outer = (len(self.spacing), n_nodes), self.inner, self.outer
        links = sparse.csr_array(
            (outer.data, labels[outer.indices], outer.indptr), shape, copy=True
        )
        links.sum_duplicates()
        links += sparse.csr_array((inner.data, inner.indices + start, inner.indptr), shape)
        # Only the heaviest stay, as in a neighbor graph, or there would be some for every row.
        owners = owners_of(links.indptr)
        order = np.lexsort((links.indices, -links.data, owners))
        links.data[order[np.arange(len(order)) - links.indptr[owners] >= N_NEIGHBORS]] = 0
        links.eliminate_zeros()
        return links


def _contract(found: tuple[Ints, NeighborLists], squared: bool, size: float) -> _Contracted:
    """Weigh a shard's lists, and group its rows by the edges among them."""
    ids, lists = found
    order = np.argsort(ids)
    ids, heads, lengths = ids[order], lists.ids[order, 1:], lists.distances[order, 1:]
    lengths, (n_rows, k) = np.sqrt(lengths) if squared else lengths, heads.shape
    tails = np.arange(n_rows).repeat(k).reshape(n_rows, k)
    places = np.minimum(np.searchsorted(ids, heads), n_rows - 1)
    is_own = ids[places] == heads
    places = np.where(is_own, places, tails)  # a row stands in for its neighbors in other shards
    knn = Adjacency.of(np.arange(n_rows + 1) * k, places.ravel(), lengths.ravel())
    dimension = intrinsic_dimension(Graph(knn, kind="distance", directed=True))
    weights, spacing = weigh_lists(places, lengths, dimension)

    edges = Adjacency.from_pairs(tails[is_own], places[is_own], weights[is_own], n_rows)
    resolution = n_rows / size / 8
    while (labels := louvain(edges, resolution)).max() * size > n_rows and resolution > 1:
        resolution /= 2
    n_labels, sources = int(labels.max()) + 1, labels[tails]

    def summed(is_kept: Any, targets: Ints, width: int) -> sparse.csr_array:
        pairs = sources[is_kept], targets[is_kept]
        return sparse.csr_array((weights[is_kept].astype(np.float32), pairs), (n_labels, width))

    inner = summed(is_own & (sources != labels[places]), labels[places], n_labels)
    outer = summed(~is_own, heads, int(heads.max()) + 1)
    spacing = np.exp(sums_by(labels, np.log(spacing)) / np.bincount(labels))
    return _Contracted(labels.astype(np.int32), inner, outer, spacing, dimension)
