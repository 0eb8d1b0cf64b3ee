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
from dask.base import get_scheduler

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Source
from graphclust.model.remote import is_lost, remote_call
from graphclust.neighbors.indexes.base import Index, Rows, Shortcut, Visitor
from graphclust.neighbors.indexes.dask.routing import Router, sample_size
from graphclust.neighbors.indexes.dask.shard import Parcel, Shard
from graphclust.neighbors.indexes.registry import MOST_TREE_COLUMNS
from graphclust.neighbors.lists import NeighborLists
from graphclust.neighbors.search import MIN_RECALL, SAMPLE_ROWS, planned_misses
from graphclust.runtime.arrays import Floats, Ints, group_by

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
        offsets, ids = group_by(self.homes, n_shards)
        parts = enumerate(np.split(ids.astype(np.int32), offsets[1:-1]))
        self.members: dict[int, Ints] = {home: ids for home, ids in parts if len(ids)}
        self._shards: dict[int, Any] = {}
        self._build, self._scheduler = build, None

    @property
    def shards(self) -> dict[int, Any]:
        """The shards on the workers. They are built anew if their client has closed or changed."""
        if not self._shards or self._scheduler != get_scheduler() or is_lost(self._shards):
            data, picks = self.rows
            targets = np.full(len(data), -1, np.int32)
            targets[picks] = self.homes
            router, shards = dask.delayed(self.router, traverse=False), {}
            for home, rows in data.dealt(targets, max(self.members) + 1).items():
                ids = self.members[home][np.argsort(picks[self.members[home]])]
                shards[home] = remote_call(Shard, rows, ids, self.measure, router, self._build)
            self._shards, self._scheduler = dask.persist(shards)[0], get_scheduler()
        return self._shards

    def exact_cost(self) -> float:
        n_columns = self.rows.data.shape[1]
        has_shortcut = self.router is not None and n_columns > MOST_TREE_COLUMNS
        return self.rows.size * n_columns / 2 if has_shortcut else 0.0

    def nearest(self, queries: Rows, k: int) -> NeighborLists:
        return self._search(queries, k, stretch=1.0, misses=0.0)

    def shortcut(
        self, sample: Rows, truth: NeighborLists, misses: float, are_indexed: bool = False
    ) -> Shortcut:
        stretch = self._stretch(sample, truth, misses)
        # Each shard weighs its own costs, and turns exact if that is cheaper.
        return Shortcut(
            partial(self._search, k=truth.ids.shape[1], stretch=stretch, misses=misses), 0, 1
        )

    def kept_lists(self, k: int, exact: bool | None) -> tuple[dict[int, Any], float]:
        """Search as `search` does, but leave each shard's ids and lists on its worker.

        Also returns the recall, which is measured on a sample.
        """
        if exact or not self.exact_cost():
            return self._lists(k, 1.0, 0.0), 1.0
        sample, planning = self.rows.take(slice(2 * SAMPLE_ROWS)), slice(SAMPLE_ROWS)
        truth = self.nearest(sample, k)
        for misses in planned_misses(MIN_RECALL):
            stretch = self._stretch(sample.take(planning), truth.take(planning), misses)
            lists = dask.persist(self._lists(k, stretch, misses))[0]
            found = NeighborLists.empty(sample.size, k)
            for ids, own in dask.compute(
                *(remote_call(_first, x, sample.size) for x in lists.values())
            ):
                found.put(ids, own)
            if (recall := float(found.recalls(truth, 1)[SAMPLE_ROWS:].mean())) >= MIN_RECALL:
                return lists, recall
        return self.kept_lists(k, exact=True)

    def _stretch(self, sample: Rows, truth: NeighborLists, misses: float) -> float:
        """Return how far rows must be sent to meet most of the sample's true neighbors."""
        assert self.router is not None
        gaps = np.take_along_axis(self.router.gaps(sample.load()), self.homes[truth.ids], axis=1)
        ratios = gaps / np.maximum(self.router.measure.squared_gap(truth.distances[:, -1:]), 1e-300)
        return float(np.quantile(ratios, 1 - misses / 2, method="higher"))

    def within(self, queries: Rows, radius: float, visit: Visitor) -> None:
        if queries is not self.rows:
            for found in self._ask_all(Shard.pairs_within, queries, radius):
                visit(*found)
            return
        shards = self.shards
        for home, shard in shards.items():  # one at a time, so that the visitor can stop it
            later = [other for other in shards if other > home]
            parcels = remote_call(Shard.parcels, shard, np.array([radius]), 1.0, later).persist()
            own, *foreign = dask.compute(
                remote_call(Shard.pairs_within, shard, None, radius),
                *(
                    remote_call(Shard.pairs_within, shards[other], parcels[other], radius)
                    for other in remote_call(list, parcels).compute()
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
        for ids, found in dask.compute(*self._lists(k, stretch, misses).values()):
            lists.put(ids, found)
        return lists

    def _lists(self, k: int, stretch: float, misses: float) -> dict[int, Any]:
        """Return each shard's ids and lists, delayed. Only shards that meet get a task."""
        shards, own, parcels = self.shards, {}, {}
        for home, shard in shards.items():
            own[home] = remote_call(Shard.own_neighbors, shard, k, misses)
            others = np.setdiff1d(list(shards), home)
            reach = own[home].distances[:, -1]
            parcels[home] = remote_call(Shard.parcels, shard, reach, stretch, others)
        own, parcels = dask.persist(own, parcels)
        targets = dask.compute({home: remote_call(list, parcels[home]) for home in shards})[0]
        lists = {}
        for home, shard in shards.items():
            answers = (
                remote_call(Shard.neighbors, shards[other], parcels[home][other], k, misses)
                for other in targets[home]
            )
            lists[home] = remote_call(Shard.merged, shard, own[home], *answers)
        return lists

    def _ask_all(self, question: Callable[..., Any], queries: Rows, *options: Any) -> Any:
        everyone = Parcel(np.arange(queries.size, dtype=np.int32), queries.load())
        parcel = dask.delayed(everyone, traverse=False)
        shards = self.shards.values()
        return dask.compute(*(remote_call(question, shard, parcel, *options) for shard in shards))


def _first(found: tuple[Ints, NeighborLists], n_rows: int) -> tuple[Ints, NeighborLists]:
    kept = np.flatnonzero(found[0] < n_rows)
    return found[0][kept], found[1].take(kept)
