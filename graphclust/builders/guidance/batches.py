"""Removing the differences between batches, so that neighbors are found across them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.builders.cross_neighbors import checked_batches, rows_of_batches
from graphclust.builders.guidance.alignment import Alignment, squared_distances
from graphclust.measures import Minkowski
from graphclust.model import Graph, Source
from graphclust.prepare.automatic.preprocess import preprocess
from graphclust.prepare.columns import reduce_dimension
from graphclust.prepare.originals import with_original
from graphclust.prepare.steps import Chain, Normalize, followed_by, map_rows
from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Array, Floats, Ints, Matrix, frozen

SAMPLE_ROWS, FEWEST_ROWS = 500, 8
N_ANCHORS, FEWEST_ANCHORS = 1200, 50  # in all, and for each batch
SPARSE_AXES = 50
SHIFTABLE = ("euclidean", "sqeuclidean", "cosine", "correlation")  # and Minkowski's distances


def correct_batches(X: Any, batches: Any) -> Source:
    """Move each batch of rows onto the others, so that clusters do not follow the batch.

    The shift of a batch is the mean difference between mutual nearest neighbors in it and in the
    larger batches. Where groups are shifted differently, what remains is averaged along the
    neighbor graph and removed too. Batches may differ in which groups they hold. The estimate uses
    500 rows of each batch, and a batch of fewer than 8 distinct rows stays where it is.

    Parameters
    ----------
    X : Source, or anything that `preprocess` takes
        Sparse rows, such as counts and texts, are first reduced to 50 principal components.
    batches : one label per row

    Returns
    -------
    Source
        Its ``original`` has the columns as they were. Its ``transform`` moves a new row as the
        nearest of the sampled rows was moved.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 2))
    >>> moved = correct_batches(gcl.as_source(np.r_[X, X + 5]), np.arange(100) // 50).data
    >>> np.allclose(moved[:50], moved[50:])
    True
    """
    given = preprocess(X)
    groups = rows_of_batches(checked_batches(batches, given.n_rows, given.index), given)
    if given.measure.name not in SHIFTABLE and not isinstance(given.measure, Minkowski):
        raise ValueError(
            f"Rows under metric={given.measure.name!r} cannot be moved onto another batch. Leave "
            "the metric out, or cluster knn_graph(X, metric=..., batches=batches)."
        )
    if len(groups) == 1:
        return given
    source = _in_coordinates(given if given.base else with_original(given))
    rows = source.data[np.arange(source.n_rows)]
    groups = [group[~given.is_blank[group]] for group in groups]
    with one_blas_thread():
        step = _align(rows, [group[np.argsort(given.rank[group])] for group in groups], given)
    transform = Chain(source.transform, step)
    return source.with_fields(data=frozen(rows), transform=transform)


def balance_batches(graph: Graph, labels: Array) -> Graph:
    """Scale the edges between each two batches to the weight that they would have by chance."""
    import pandas as pd

    graph, batches = graph.to_undirected(), pd.factorize(labels)[0]
    own, other = batches[graph.tails], batches[graph.indices]
    pairs = np.unique(np.minimum(own, other) * len(batches) + np.maximum(own, other), False, True)[
        1
    ]
    observed = np.bincount(pairs, graph.weights)[pairs] / np.where(own == other, 1, 2)
    volumes = np.bincount(own, graph.weights)
    expected = volumes[own] * volumes[other] / (volumes.sum() or 1)
    weights = graph.weights * expected / np.where(observed > 0, observed, 1)
    return graph.with_weights(weights, kind="similarity")


@dataclass(frozen=True)
class Unshift:
    """Adds to each row the shift of the nearest of the ``anchors``."""

    anchors: Floats
    shifts: Floats

    def __call__(self, data: Matrix) -> Floats:
        return map_rows(self._moved, data, data.shape[1], data.dtype)

    def _moved(self, rows: Floats) -> Floats:
        origin = self.anchors.mean(axis=0)
        nearest = squared_distances(rows - origin, self.anchors - origin).argmin(axis=1)
        return rows + self.shifts[nearest]


def _in_coordinates(source: Source) -> Source:
    """Return dense rows, whose lengths are 1 if the measure ignores them."""
    if source.is_sparse:
        return reduce_dimension(source, min(SPARSE_AXES, *source.data.shape))
    return followed_by(source, Normalize()) if source.measure.name == "cosine" else source


def _align(rows: Floats, groups: list[Ints], source: Source) -> Unshift:
    """Move each batch, in place, onto those before it. Each lists its rows in order of rank."""
    anchors, shifts, placed = [], [], np.empty(0, dtype=np.int64)
    total, n_placed = np.zeros(rows.shape[1]), 0
    for group in filter(len, groups):
        firsts = group[np.unique(source.groups[group], return_index=True)[1]]
        sample, own = firsts[:SAMPLE_ROWS], rows[group]
        before = rows[sample].astype(np.float64)
        moves: Floats = np.zeros((1, rows.shape[1]))
        if min(len(sample), len(placed)) >= FEWEST_ROWS:
            between_means = total / n_placed - own.mean(axis=0, dtype=np.float64)
            moves = Alignment(before, rows[placed].astype(np.float64)).shifts(between_means)
            own = own + moves.astype(own.dtype) if len(moves) == 1 else Unshift(before, moves)(own)
            rows[group] = own
        kept = slice(max(FEWEST_ANCHORS, N_ANCHORS // len(groups)))
        anchors.append(before[kept])
        shifts.append(np.broadcast_to(moves, before.shape)[kept])
        total, n_placed = total + own.sum(axis=0, dtype=np.float64), n_placed + len(own)
        placed = np.append(placed, sample)
        placed = placed[np.argsort(source.rank[placed])[:SAMPLE_ROWS]]
    if not anchors:
        return Unshift(*np.zeros((2, 1, rows.shape[1])))
    return Unshift(np.vstack(anchors).astype(rows.dtype), np.vstack(shifts).astype(rows.dtype))
