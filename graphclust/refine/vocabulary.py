"""Moving documents to the cluster whose vocabulary explains them best.

A document's few neighbors share only a small part of its words; a whole cluster shares most.
"""

import numpy as np
from scipy import sparse

from graphclust.model import Members, Source
from graphclust.refine.walks import keeping_clusters
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, Matrix, owners_of

MOST_FILLED = 0.12
LEAST_TERMS = 100
N_PASSES = 4
TOPIC_ODDS = 0.3  # that a word comes from its cluster and not from the collection
DENSE_ENTRIES = 2**24


def has_vocabulary(source: Source) -> bool:
    """Tell whether the rows are like documents: many columns, mostly 0, never negative."""
    if source.measure.name != "cosine" or source.n_columns < LEAST_TERMS:
        return False
    sample = sparse.csr_array(source.data[source.distinct[:1000]])
    is_mostly_empty = sample.count_nonzero() <= MOST_FILLED * np.prod(sample.shape)
    return bool(is_mostly_empty and source.data.min() >= 0)


def unit_documents(counts: Matrix) -> sparse.csr_array:
    """Return the rows at unit length, without the terms that none of them uses."""
    rows = sparse.csr_array(counts, dtype=np.float64, copy=True)
    rows.eliminate_zeros()
    rows.data /= np.repeat(np.sqrt((rows * rows).sum(axis=1)), np.diff(rows.indptr))
    return rows[:, np.flatnonzero(rows.sum(axis=0))]


def by_vocabulary(documents: sparse.csr_array, labels: Ints) -> Ints:
    """Reassign documents by a mixture of their cluster's terms and the collection's.

    Each document is left out of its own cluster, or its rare words would pin it there.
    """
    if not documents.nnz:
        return labels
    odds = TOPIC_ODDS * documents.sum() / documents.sum(axis=0)
    for _ in range(N_PASSES):
        moved = keeping_clusters(labels, _best_clusters(documents, labels, odds))
        if np.array_equal(moved, labels):
            break
        labels = moved
    return labels


def _best_clusters(documents: sparse.csr_array, labels: Ints, odds: Floats) -> Ints:
    totals = Members.from_labels(labels, int(labels.max()) + 1).to_scipy() @ documents
    masses = np.maximum(totals.sum(axis=1), 1e-300)
    lifts = (sparse.diags_array(1 / masses) @ totals @ sparse.diags_array(odds)).log1p().T.tocsr()
    if np.prod(totals.shape) <= DENSE_ENTRIES:
        totals, lifts = totals.toarray(), lifts.toarray()

    def best(start: int, stop: int) -> Ints:
        rows, own = documents[start:stop], labels[start:stop]
        holders, scores = owners_of(rows.indptr), _dense(rows @ lifts)
        rest = np.maximum(totals[own[holders], rows.indices] - rows.data, 0)
        rest_mass = np.maximum(masses[own] - rows.sum(axis=1), 1e-9)
        terms = rows.data * np.log1p(rest * odds[rows.indices] / rest_mass[holders])
        scores[np.arange(len(own)), own] = np.bincount(holders, terms, len(own)) + 1e-12
        return scores.argmax(axis=1)

    return np.concatenate(run_in_chunks(best, len(labels), chunk=1024))


def _dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
