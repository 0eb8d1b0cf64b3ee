"""Labeling new rows with a result, which may have been edited since its method made it."""

from typing import Any

import numpy as np

from graphclust.model import NOISE, Clustering, Members, Source
from graphclust.model.degenerate import warn_of_new_rows
from graphclust.model.hypergraph import Hypergraph
from graphclust.neighbors.indexes.base import Rows
from graphclust.prepare.baskets import BasketEncoder
from graphclust.refine.edits import most_held
from graphclust.refine.placement import nearest_rows, place_rows, vote, winners_of
from graphclust.runtime.arrays import Ints, Matrix, evenly

N_NEW_PROBES, N_FITTED_PROBES = 100, 1000
OTHER_UNITS = 2  # times the longest fitted row, or the shortest over this


def predicted(result: Clustering, X: Any, rows: Matrix | None = None) -> Ints:
    """Label new rows by the method's own rule, and then follow the edits.

    ``rows`` is what `prepared` gives for ``X``, if the caller has that already.
    """
    rows = prepared(result, X) if rows is None else rows
    origin, source = result.origin or result, result.graph.source
    labels = (origin.rule or place_rows)(origin, rows)
    is_blank = np.zeros(len(labels), bool) if source is None else source.blank_among(rows)
    is_odd = source is not None and _is_in_other_units(source, X, rows)
    warn_of_new_rows(origin, labels[~is_blank], is_odd)
    if origin is not result:
        labels = _after_edits(result, origin, rows, labels)
    return np.where(is_blank | (result.fence is not None and result.fence(X)), NOISE, labels)


def prepared(result: Clustering, X: Any) -> Matrix:
    """Prepare new rows as the result's own were prepared."""
    graph = result.graph
    if graph.source is not None:
        graph.source.check_unchanged()
        return graph.source.transform(X)
    if isinstance(graph, Hypergraph):  # the names of the items are all that it takes
        return BasketEncoder(graph.item_names, None)(X)
    raise ValueError(
        "predict needs the data to compare new rows with, and an imported graph has none."
    )


def _is_in_other_units(source: Source, X: Any, rows: Matrix) -> bool:
    """Tell whether the new rows are all far longer, or all far shorter, than any fitted row."""
    fitted = source.in_columns
    if fitted.is_sparse or fitted.measure.bounded:
        return False
    rows = rows if fitted is source else fitted.transform(X)
    new = np.linalg.norm(rows[evenly(np.arange(len(rows)), N_NEW_PROBES)], axis=1)
    old = np.linalg.norm(fitted.data[fitted.distinct[:N_FITTED_PROBES]], axis=1)
    return bool(new.min() > OTHER_UNITS * old.max() or OTHER_UNITS * new.max() < old.min())


def _after_edits(result: Clustering, origin: Clustering, rows: Matrix, first: Ints) -> Ints:
    """Send each new row where the rows of its ``first`` cluster went. If they parted, they vote."""
    before, after = origin.labels + 1, result.labels + 1  # noise counts as a cluster here
    groups = (
        Members.from_labels(before, origin.n_ids + 1),
        Members.from_labels(after, result.n_ids + 1),
    )
    heirs, n_inherited = most_held(*groups)
    heirs = np.maximum(heirs, 0)
    labels, source = heirs[first + 1], result.graph.source
    if source is None:
        return labels - 1
    parted = np.flatnonzero((n_inherited < groups[0].sizes)[first + 1])
    if len(parted):
        near = nearest_rows(
            source, Rows(rows, parted.astype(np.int32)), exact=result.graph.is_exact
        )
        may_vote = origin.labels[near.ids] == first[parted, None]
        winners = winners_of(vote(source, near, after, result.n_ids + 1, may_vote))[0]
        labels[parted] = np.where(winners == NOISE, labels[parted], winners)
    twins = source.find(rows)
    return np.where(twins >= 0, result.labels[twins], labels - 1)
