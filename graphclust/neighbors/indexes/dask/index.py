"""Search of a Dask array: its rows are dealt to shards, each under an ordinary index.

A shard finds its own neighbors first. Only rows that may have nearer ones elsewhere then travel.
Dask does all scheduling, and rebuilds whatever a lost worker held.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.model.remote import remote_call
from graphclust.neighbors.indexes.base import Index, Rows, Shortcut, Visitor
from graphclust.neighbors.indexes.dask.routing import Router, sample_size
from graphclust.neighbors.indexes.dask.shard import Parcel, Shard
from graphclust.neighbors.indexes.registry import MOST_TREE_COLUMNS
from graphclust.neighbors.lists import NeighborLists
from graphclust.runtime.arrays import Floats, Ints

SHARD_BYTES = 2**27
LEAST_SHARDS = 4


class DistributedIndex(Index):
    """An index for rows on Dask's workers. ``build`` makes the index of each shard."""

    def __init__(self, source: Source, build: Callable[[Source], Index]) -> None:
        super().__init__(source)
        data, measure = source.data, source.measure
        n_shards = max(LEAST_SHARDS, math.ceil(data.array.nbytes / SHARD_BYTES))
        self.router: Router | None = None
        if isinstance(measure, EmbeddedMeasure) and self.rows.size >= sample_size(n_shards):
            sample = self.rows.take(slice(sample_size(n_shards))).load()
            self.router = Router(measure, sample, n_shards)
            self.homes = data.per_row(self.router.homes)[source.distinct]
        else:
            self.homes = np.arange(self.rows.size) % n_shards
        router, shards = dask.delayed(self.router, traverse=False), {}
        self.members: dict[int, Ints] = {}
        for home in np.flatnonzero(np.bincount(self.homes)).tolist():
            self.members[home] = ids = np.flatnonzero(self.homes == home).astype(np.int32)
            ids = ids[np.argsort(source.distinct[ids])]
            rows = data.gathered(source.distinct[ids])
            shards[home] = remote_call(Shard, rows, ids, measure, router, build)
        self.shards: dict[int, Any] = dask.persist(shards)[0]

    def exact_cost(self) -> float:
        n_columns = self.rows.data.shape[1]
        has_shortcut = self.router is not None and n_columns > MOST_TREE_COLUMNS
        return self.rows.size * n_columns / 2 if has_shortcut else 0.0

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        return self._search(queries, k, stretch=1.0, misses=0.0)

    def shortcut(
        self, sample: Rows, truth: NeighborLists, misses: float, are_indexed: bool = False
    ) -> Shortcut:
        """Send rows just far enough to meet most of the sample's true neighbors."""
        assert self.router is not None
        gaps = np.take_along_axis(self.router.gaps(sample.load()), self.homes[truth.ids], axis=1)
        ratios = gaps / np.maximum(self.router.measure.squared_gap(truth.distances[:, -1:]), 1e-300)
        stretch = float(np.quantile(ratios, 1 - misses / 2, method="higher"))
        # Each shard weighs its own costs, and turns exact if that is cheaper.
        return Shortcut(
            partial(self._search, k=truth.ids.shape[1], stretch=stretch, misses=misses), 0, 1
        )

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        if queries is not self.rows:
            for found in self._ask_all(Shard.pairs_within, queries, radius):
                visit(*found)
            return
        for home, shard in self.shards.items():  # one at a time, so that the visitor can stop it
            later = [other for other in self.shards if other > home]
            parcels = remote_call(Shard.parcels, shard, np.array([radius]), 1.0, later)
            own, *foreign = dask.compute(
                remote_call(Shard.pairs_within, shard, None, radius),
                *(
                    remote_call(Shard.pairs_within, self.shards[other], parcels[place], radius)
                    for place, other in enumerate(later)
                ),
            )
            visit(*own)
            for positions, ids, distances in foreign:
                visit(self.members[home][positions], ids, distances)

    def distances(self, queries: Rows, positions: Ints, ids: Ints) -> Floats:
        pairs = np.arange(len(ids))
        if not len(pairs):
            return np.empty(0)
        left, right = queries.take(positions).load(), self.rows.take(ids).load()
        return self.measure.pairs(left, pairs, right, pairs)

    def _search(self, queries: Rows, k: int, stretch: float, misses: float) -> NeighborLists:
        lists = NeighborLists.empty(queries.size, k)
        if queries is not self.rows:
            for positions, found in self._ask_all(Shard.neighbors, queries, k, misses):
                lists.absorb(positions, found)
            return lists
        parts = [self._neighbors_of(home, k, stretch, misses) for home in self.shards]
        for ids, found in dask.compute(*parts):
            lists.put(ids, found)
        return lists

    def _neighbors_of(self, home: int, k: int, stretch: float, misses: float) -> Any:
        shard, others = self.shards[home], [other for other in self.shards if other != home]
        own = remote_call(Shard.own_neighbors, shard, k, misses)
        parcels = remote_call(Shard.parcels, shard, own.distances[:, -1], stretch, others)
        answers = (
            remote_call(Shard.neighbors, self.shards[other], parcels[place], k, misses)
            for place, other in enumerate(others)
        )
        return remote_call(Shard.merged, shard, own, *answers)

    def _ask_all(self, question: Callable[..., Any], queries: Rows, *options: Any) -> Any:
        everyone = Parcel(np.arange(queries.size, dtype=np.int32), queries.load())
        parcel = dask.delayed(everyone, traverse=False)
        shards = self.shards.values()
        return dask.compute(*(remote_call(question, shard, parcel, *options) for shard in shards))
