"""Adding rows to a result of `cluster`, for as long as its clusters can be trusted to hold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphclust.builders.affinity import as_lengths, with_new_rows
from graphclust.methods.cluster.hierarchy import CommunityHierarchy
from graphclust.model import NOISE, Source
from graphclust.model.leveled import LeveledClustering
from graphclust.neighbors.indexes.base import Rows
from graphclust.neighbors.lists import NeighborLists
from graphclust.refine.placement import N_VOTERS, nearest_rows, vote, winners_of
from graphclust.runtime.arrays import Floats, Ints, Matrix

MOST_GROWTH = 0.1
N_COMPANIONS = 5
MOST_STRANGERS = 512


class Growth(NamedTuple):
    """The last full fit, and those later rows that lie unusually far from all of its rows."""

    fitted: LeveledClustering
    strangers: Ints = np.empty(0, dtype=np.int64)
    gaps: Floats = np.empty(0)  # from each stranger to its nearest fitted row

    def add(
        self, result: LeveledClustering, source: Source, rows: Matrix
    ) -> tuple["Growth", LeveledClustering] | None:
        """Extend ``result`` to a ``source`` that ends in ``rows``. None calls for a new fit."""
        graph = self.fitted.graph
        search, spacing = graph.search, graph.spacing
        if search is None or spacing is None or source.n_rows > (1 + MOST_GROWTH) * graph.n_nodes:
            return None
        known, k = graph.require_source(), max(search.n_neighbors, N_VOTERS)
        if source.texts is not None:  # those of nothing but new words look blank until a new fit
            unread = source.texts[known.n_rows :][source.is_blank[known.n_rows :]]
            if len(set(unread)) > N_COMPANIONS:
                return None
        near = nearest_rows(known, Rows.all_of(rows), k, exact=search.exact)
        gaps = near.distances[:, 0]
        far = np.flatnonzero(as_lengths(gaps, known) > spacing[near.ids[:, 0]])
        growth = self._replace(
            strangers=np.append(self.strangers, result.graph.n_nodes + far)[-MOST_STRANGERS:],
            gaps=np.append(self.gaps, gaps[far])[-MOST_STRANGERS:],
        )
        if len(far) and growth._has_new_group(source, k):
            return None
        assert isinstance(result.hierarchy, CommunityHierarchy)
        hierarchy = replace(result.hierarchy, graph=with_new_rows(result.graph, source, near))
        labels = np.where(known.blank_among(rows), NOISE, self._labels(rows, near))
        labels = np.append(result.labels, labels)
        return growth, LeveledClustering(hierarchy, labels, params=result.params, verbatim=True)

    def _labels(self, rows: Matrix, near: NeighborLists) -> Ints:
        known, labels = self.fitted.graph.require_source(), self.fitted.labels
        voters = NeighborLists(near.ids[:, :N_VOTERS], near.distances[:, :N_VOTERS])
        winners, won = winners_of(vote(known, voters, labels, self.fitted.n_ids))
        twins = known.find(rows)
        return np.select([twins >= 0, won > 0], [labels[twins], winners], labels[near.ids[:, 0]])

    def _has_new_group(self, source: Source, least: int) -> bool:
        """Tell whether enough strangers are closer to several others than to any fitted row."""
        if len(self.strangers) < least:
            return False
        rows = source.data[self.strangers]
        n_closer = (source.measure.block(rows, rows) < self.gaps[:, None]).sum(axis=1)
        return bool(np.count_nonzero(n_closer > N_COMPANIONS) >= least)
