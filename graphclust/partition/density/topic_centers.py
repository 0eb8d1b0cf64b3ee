"""Growing topics from their cores, by the words of the whole topic and not of one neighbor."""

from typing import cast

import numpy as np
from scipy import sparse

from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import NOISE, Members, Source
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Bools, Floats, Ints, Matrix

N_PASSES = 4
KEPT_SHARE = 2 / 3  # of the documents, which stay in their topic however close the runner-up is
CLEAR_LEAD = 2.0  # times the runner-up's similarity, with which any other stays too
MOST_DENSE_ENTRIES = 2**23


def settle_topics(source: Source, cores: Ints, min_size: int) -> Ints:
    """Move each document to the nearest major topic, and leave out those that fit worst.

    The cores' smaller topics attract nobody, and keep the documents that no major topic keeps.
    """
    seeds = cores[source.distinct]
    sizes = np.bincount(cores + 1)
    is_major = (seeds != NOISE) & (sizes[seeds + 1] >= min_size)
    if not is_major.any():
        return cores
    topics, labels = np.unique(seeds[is_major]), np.full(len(seeds), NOISE)
    labels[is_major] = np.searchsorted(topics, seeds[is_major])
    units = cast(EmbeddedMeasure, source.measure).embed(source.data[source.distinct])
    units = units[:, :-1].astype(np.float32)  # the last axis stands for empty documents
    # Seen from the origin, the largest topic is nearest to all by the words that all share.
    center = np.ravel(units.mean(axis=0)) * (len(topics) > 1)
    for _ in range(N_PASSES):
        labels, best, second = _nearest_topics(units, center, labels, len(topics))
    fit = best - second / CLEAR_LEAD
    is_kept = (fit >= np.quantile(fit, 1 - KEPT_SHARE)) | _is_clear(best, second)
    minor = np.where(is_major, NOISE, seeds)
    return np.where(is_kept & (labels != NOISE), topics[labels], minor)[source.groups]


def _is_clear(best: Floats, second: Floats) -> Bools:
    return (best > CLEAR_LEAD * second) & (second > 0)


def _nearest_topics(
    units: Matrix, center: Floats, labels: Ints, n_topics: int
) -> tuple[Ints, Floats, Floats]:
    """Return each document's best topic, and its reach toward the best two from ``center``.

    A document is left out of its own topic's mean, or it would never leave a small one.
    """
    sums = (Members.from_labels(labels, n_topics).to_scipy().astype(np.float32) @ units).T
    # The center is taken off the products, which keeps documents and sums sparse.
    sizes = np.bincount(labels + 1, minlength=n_topics + 1)[1:].astype(np.float32)
    along, center_square = sums.T @ center, center @ center
    shifts = along - sizes * center_square
    squares = (sums * sums).sum(axis=0) - sizes * (along + shifts)
    if sparse.issparse(sums):
        is_small = sums.shape[0] * n_topics <= MOST_DENSE_ENTRIES
        sums = sums.toarray(order="C") if is_small else sums.tocsr()
    nearest, (best, second) = np.empty_like(labels), np.empty((2, len(labels)))

    def compare(start: int, stop: int) -> None:
        products = units[start:stop] @ sums
        products = products.toarray() if sparse.issparse(products) else products
        members = np.flatnonzero(labels[start:stop] != NOISE)
        own = members, labels[start + members]
        shares_words = products > 0
        shares_words[own] = products[own] > 1 + 1e-5
        offsets = units[start:stop] @ center
        products -= offsets[:, None] * sizes + shifts
        reaches = products / np.sqrt(np.maximum(squares, 1e-12))
        with_others = products[own] - (1 - 2 * offsets[members] + center_square)
        rest = squares[own[1]] - products[own] - with_others
        reaches[own] = np.where(rest > 1e-3, with_others / np.sqrt(rest.clip(1e-3)), 0)
        reaches *= shares_words
        top = np.arange(stop - start), reaches.argmax(axis=1)
        nearest[start:stop] = np.where(reaches[top] > 1e-6, top[1], NOISE)
        best[start:stop], reaches[top] = reaches[top], 0
        second[start:stop] = reaches.max(axis=1)

    run_in_chunks(compare, len(labels), chunk=512, label="Topics")
    return nearest, best, second
